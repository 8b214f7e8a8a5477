//! A parameter folder on disk: finding it, locking it, and replacing its files all at once.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::choice::{CHOICE_FILE, NETWORK_FILE};
use crate::system::{ensure_writable, open_folder_to_lock, rename, take_access_of};
use crate::{Error, ParamFile};

/// New files are gathered in this subfolder. Renaming it to [`COMMITTED`] is the moment of the write.
const STAGED: &str = ".staged";
/// Its files replace those of the set. If the writer is killed, the next reader finishes that.
const COMMITTED: &str = ".committed";

/// `params/` in `start` or the nearest folder above it.
pub fn find_dir(start: &Path) -> Option<PathBuf> {
    start.ancestors().map(|dir| dir.join("params")).find(|dir| holds_a_set(dir))
}

pub fn holds_a_set(dir: &Path) -> bool {
    ParamFile::ALL.iter().any(|file| dir.join(file.file_name()).exists())
}

/// Whether `path` is one of the files of a set, or a link to one.
pub fn is_part_of_a_set(path: &Path) -> bool {
    let names = ParamFile::ALL.map(|file| file.file_name());
    let is_part = |path: &Path| {
        names.iter().chain(&[CHOICE_FILE, NETWORK_FILE]).any(|name| path.ends_with(name))
            && path.parent().is_some_and(holds_a_set)
    };
    fs::canonicalize(path).is_ok_and(|target| is_part(path) || is_part(&target))
}

/// Creates the folder if need be, and finishes a write that was cut off.
pub(crate) fn lock(dir: &Path) -> Result<File, Error> {
    let locked = || {
        fs::create_dir_all(dir)?;
        let file = open_folder_to_lock(dir)?;
        file.lock()?;
        install_committed(dir).map(|()| file)
    };
    locked().map_err(Error::writing(dir))
}

pub(crate) fn finish_interrupted(dir: &Path) -> Result<(), Error> {
    if dir.join(COMMITTED).exists() { lock(dir).map(drop) } else { Ok(()) }
}

/// The caller holds the lock. After a kill or a full disk, either every file is replaced or none.
pub(crate) fn replace_files(
    dir: &Path,
    files: impl IntoIterator<Item = (&'static str, Vec<u8>)>,
) -> Result<(), Error> {
    let (staged, files) = (dir.join(STAGED), Vec::from_iter(files));
    for path in files.iter().map(|(name, _)| dir.join(name)) {
        ensure_writable(&path).map_err(Error::writing(&path))?;
    }
    let replace = || {
        fs::remove_dir_all(&staged).ok();
        fs::create_dir(&staged)?;
        for (name, bytes) in files {
            let mut file = File::create_new(staged.join(name))?;
            file.write_all(&bytes).and_then(|()| file.sync_all())?;
            if let Ok(existing) = fs::metadata(dir.join(name)) {
                take_access_of(&existing, &file)?;
            }
        }
        rename(&staged, dir.join(COMMITTED))?;
        install_committed(dir)
    };
    replace().map_err(Error::writing(dir))
}

fn install_committed(dir: &Path) -> io::Result<()> {
    let Ok(files) = fs::read_dir(dir.join(COMMITTED)) else { return Ok(()) };
    for file in files.collect::<io::Result<Vec<_>>>()? {
        // A link keeps pointing at its target, which may be on another disk.
        let target = dir.join(file.file_name());
        if target.is_symlink() {
            fs::copy(file.path(), target).and_then(|_| fs::remove_file(file.path()))?;
        } else {
            rename(file.path(), target)?;
        }
    }
    fs::remove_dir(dir.join(COMMITTED))
}
