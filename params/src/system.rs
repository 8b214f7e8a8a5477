//! Replacing and locking files, which Unix and Windows do differently. Replacing a file must neither override nor change
//! who may read and write it.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;
use std::time::Duration;

/// The pauses double from the first, so these come to about four seconds.
const RETRIES: u32 = 12;
const FIRST_PAUSE: Duration = Duration::from_millis(1);
/// Windows gives one of these codes for a file that another process has open: access denied, and a violation of sharing
/// or of a lock.
const IN_USE_ON_WINDOWS: [i32; 3] = [5, 32, 33];

/// On Windows a virus scanner or an indexer holds each new file for a moment, and nothing can replace it meanwhile.
pub fn patiently<T>(attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retried(if cfg!(windows) { &IN_USE_ON_WINDOWS } else { &[] }, std::thread::sleep, attempt)
}

fn retried<T>(
    passing: &[i32],
    mut pause: impl FnMut(Duration),
    mut attempt: impl FnMut() -> io::Result<T>,
) -> io::Result<T> {
    for retry in 0..RETRIES {
        match attempt() {
            Err(error) if error.raw_os_error().is_some_and(|code| passing.contains(&code)) => {
                pause(FIRST_PAUSE * (1 << retry))
            }
            result => return result,
        }
    }
    attempt()
}

pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    patiently(|| fs::rename(&from, &to))
}

/// It is never truncated, since Windows lets no one change a file that another process has locked.
pub fn open_lock_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(path)
}

/// What stands for a folder in a lock. Where the folder itself can be locked, no file is left behind.
pub(crate) fn open_folder_to_lock(dir: &Path) -> io::Result<File> {
    if cfg!(unix) { File::open(dir) } else { open_lock_file(&dir.join(".lock")) }
}

/// A rename would replace a read-only file, and the superuser may write to any.
pub fn ensure_writable(path: &Path) -> io::Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        return Err(io::Error::other("it is read-only\n  make it writable, if it may be changed"));
    }
    Ok(())
}

/// Gives a `replacement` the owner, the group and the mode of the `existing` file.
pub fn take_access_of(existing: &Metadata, replacement: &File) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        // An owner need not be a member of the file's group, and then cannot give that group a new file.
        fchown(replacement, None, Some(existing.gid())).ok();
        if replacement.metadata()?.uid() != existing.uid() {
            fchown(replacement, Some(existing.uid()), None).map_err(|_| {
                io::Error::other("it belongs to another user, who would lose it\n  work on a copy")
            })?;
        }
    }
    replacement.set_permissions(existing.permissions())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The result of an attempt that fails so often with this code, and the time that it has waited.
    fn after_failing(mut failures: u32, code: i32) -> (Result<(), Option<i32>>, Duration) {
        let mut waited = Duration::ZERO;
        let attempt = || {
            let left = failures.checked_sub(1);
            failures = left.unwrap_or(0);
            left.map_or(Ok(()), |_| Err(io::Error::from_raw_os_error(code)))
        };
        let result = retried(&IN_USE_ON_WINDOWS, |pause| waited += pause, attempt);
        (result.map_err(|error| error.raw_os_error()), waited)
    }

    #[test]
    fn only_a_file_that_is_in_use_is_waited_for_and_not_for_ever() {
        assert_eq!(after_failing(3, 32), (Ok(()), Duration::from_millis(7)));
        assert_eq!(after_failing(u32::MAX, 5), (Err(Some(5)), Duration::from_millis(4095)));
        assert_eq!(after_failing(1, 2), (Err(Some(2)), Duration::ZERO));
    }
}
