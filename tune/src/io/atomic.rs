//! Files that are whole or absent, whenever the process dies.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::paths::folder_of;
use super::system::{RealPath, rename};

pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(contents.as_ref()).with_context(|| cannot_write(path))?;
    file.commit()
}

/// Without waiting for the disk. Readers never see half a file, but a power cut may leave an empty one.
pub fn write_lazily(path: &Path, contents: &[u8]) -> Result<()> {
    let mut file = AtomicFile::create(path)?;
    file.write_all(contents).with_context(|| cannot_write(path))?;
    file.replace_target()
}

/// Unbuffered. It takes the place of its target on [`commit`](Self::commit); dropped, it leaves no trace.
pub struct AtomicFile {
    temporary: NamedTempFile,
    target: PathBuf,
}

impl AtomicFile {
    pub fn create(path: &Path) -> Result<Self> {
        Self::create_via(path, None)
    }

    /// A kill leaves the temporary file behind: in `folder`, which must be on the same disk, or else beside `path`.
    pub fn create_via(path: &Path, folder: Option<&Path>) -> Result<Self> {
        // Write through a symbolic link instead of replacing it.
        let target = path.real_path().unwrap_or_else(|_| path.to_owned());
        let folder = folder.unwrap_or(folder_of(&target));
        let existing = fs::metadata(&target).ok();
        anyhow::ensure!(
            existing.as_ref().is_none_or(fs::Metadata::is_file),
            "{}: not a plain file",
            cannot_write(path)
        );
        temper_params::system::ensure_writable(path).with_context(|| cannot_write(path))?;
        // Opened by hand to get the usual file mode: tempfile's own is private.
        let temporary = tempfile::Builder::new()
            .prefix(".tune-")
            .make_in(folder, |name| File::options().read(true).write(true).create_new(true).open(name))
            .with_context(|| cannot_write(path))?;
        if let Some(existing) = existing {
            temper_params::system::take_access_of(&existing, temporary.as_file())
                .with_context(|| cannot_write(path))?;
        }
        Ok(Self { temporary, target })
    }

    pub fn commit(self) -> Result<()> {
        self.temporary.as_file().sync_all().with_context(|| cannot_write(&self.target))?;
        self.replace_target()
    }

    fn replace_target(self) -> Result<()> {
        // Windows cannot always rename a file that is open.
        let mut temporary = self.temporary.into_temp_path();
        rename(&temporary, &self.target).with_context(|| cannot_write(&self.target))?;
        temporary.disable_cleanup(true);
        Ok(())
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.temporary.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.temporary.as_file_mut().flush()
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_old_file_stays_until_the_commit() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("file");
        write(&path, "old").unwrap();
        let mut abandoned = AtomicFile::create(&path).unwrap();
        abandoned.write_all(b"half").unwrap();
        drop(abandoned);
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        write(&path, "new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }
}
