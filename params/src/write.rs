//! Writing to a parameter folder: locked, all or nothing, and only the values that changed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::choice::NETWORK_FILE;
use crate::document::Document;
use crate::network::Network;
use crate::set::{builtin_document, holds_a_set};
use crate::{Change, Element, Error, EvalChoice, ParamFile, ParamSet};

/// New files are gathered in this subfolder. Renaming it to [`COMMITTED`] is the moment of the write.
const STAGED: &str = ".staged";
/// Its files replace those of the set. If the writer is killed, the next reader finishes that.
const COMMITTED: &str = ".committed";

/// Applies `changes` to the files as they are now, so that other edits survive.
///
/// Unless `force` is set, nothing is written if one of these same values is neither its old nor its
/// new value. A folder without a set gets the built-in one first.
pub fn write_back(dir: &Path, changes: &[Change], force: bool) -> Result<(), Error> {
    let (_lock, mut set) = open(dir)?;
    let was_edited =
        |change: &&Change| set.get(&change.name).is_some_and(|now| now != change.old && now != change.new);
    let names: Vec<String> = changes.iter().filter(was_edited).map(|change| change.name.clone()).collect();
    if !names.is_empty() && !force {
        return Err(Error::Edited { dir: dir.to_owned(), names });
    }
    for change in changes {
        set.set(&change.name, change.new)?;
    }
    let changed: Vec<&Element> = changes.iter().filter_map(|change| set.element(&change.name)).collect();
    let touched =
        ParamFile::ALL.into_iter().filter(|&file| changed.iter().any(|element| element.file == file));
    let contents = touched.map(|file| Ok((file.file_name(), edited_bytes(dir, file, &changed)?)));
    replace_files(dir, contents.collect::<Result<Vec<_>, Error>>()?)
}

/// Puts the eval of `new` in play. Unless `force` is set, the one in play must be that of `old` or `new`.
pub fn write_choice(dir: &Path, old: &EvalChoice, new: &EvalChoice, force: bool) -> Result<(), Error> {
    let (_lock, ParamSet { choice: now, .. }) = open(dir)?;
    if !force && [old, new].iter().all(|choice| now.change_to(choice).is_some()) {
        return Err(Error::Edited {
            dir: dir.to_owned(),
            names: vec![format!("it plays {}", now.describe())],
        });
    }
    replace_files(dir, new.files(Some(&now)))
}

/// Replaces a network file that cannot be read, and keeps that file beside it as `network.nnue.damaged`.
pub fn replace_damaged_network(dir: &Path, network: &Network) -> Result<(), Error> {
    let _lock = lock(dir)?;
    let damaged = fs::read(dir.join(NETWORK_FILE)).ok().map(|bytes| ("network.nnue.damaged", bytes));
    replace_files(dir, damaged.into_iter().chain([(NETWORK_FILE, network.to_bytes())]))
}

/// The folder's lock and its set.
fn open(dir: &Path) -> Result<(File, ParamSet), Error> {
    let lock = lock(dir)?;
    if !holds_a_set(dir) {
        replace_files(dir, ParamSet::builtin().files())?;
    }
    Ok((lock, ParamSet::load(dir)?))
}

/// An entry that the file lacks is added only if one of its values changed.
fn edited_bytes(dir: &Path, file: ParamFile, changed: &[&Element]) -> Result<Vec<u8>, Error> {
    let reference = builtin_document(file);
    let document = Document::read(dir, file, reference)?;
    let mut needed = document.missing_from(reference);
    needed.retain(|entry| changed.iter().any(|element| element.entry == *entry));
    let values: HashMap<&str, i32> =
        changed.iter().map(|element| (element.name.as_str(), element.value)).collect();
    let document = document.extended(reference, &needed)?;
    Ok(document.bytes_with(|old| values.get(old.name.as_str()).copied().unwrap_or(old.value)))
}

/// Creates the folder if need be, and finishes a write that was cut off.
pub(crate) fn lock(dir: &Path) -> Result<File, Error> {
    let locked = || {
        fs::create_dir_all(dir)?;
        // Where a folder itself can be locked, no lock file is left behind.
        let file = if cfg!(unix) { File::open(dir)? } else { File::create(dir.join(".lock"))? };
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
    let staged = dir.join(STAGED);
    let replace = || {
        fs::remove_dir_all(&staged).ok();
        fs::create_dir(&staged)?;
        for (name, bytes) in files {
            let mut file = File::create_new(staged.join(name))?;
            file.write_all(&bytes).and_then(|()| file.sync_all())?;
            if let Ok(existing) = fs::metadata(dir.join(name)) {
                file.set_permissions(existing.permissions())?;
            }
        }
        fs::rename(&staged, dir.join(COMMITTED))?;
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
            fs::rename(file.path(), target)?;
        }
    }
    fs::remove_dir(dir.join(COMMITTED))
}
