//! Who may read and write a file, which replacing it must neither override nor change.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;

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
