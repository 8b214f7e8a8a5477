//! Writing to a parameter folder: locked, atomic, and only the values that changed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::document::Document;
use crate::set::builtin_document;
use crate::{Change, Element, Error, EvalChoice, ParamFile, ParamSet};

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

/// The folder's lock and its set.
fn open(dir: &Path) -> Result<(File, ParamSet), Error> {
    fs::create_dir_all(dir).map_err(Error::writing(dir))?;
    let lock = lock(dir).map_err(Error::writing(dir))?;
    if !ParamFile::ALL.iter().any(|file| dir.join(file.file_name()).exists()) {
        ParamSet::builtin().save(dir)?;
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

fn lock(dir: &Path) -> io::Result<File> {
    // Where a folder itself can be locked, no lock file is left behind.
    let file = if cfg!(unix) { File::open(dir)? } else { File::create(dir.join(".lock"))? };
    file.lock()?;
    Ok(file)
}

/// Stages every file before it renames any, so that a full disk changes nothing.
pub(crate) fn replace_files(
    dir: &Path,
    files: impl IntoIterator<Item = (&'static str, Vec<u8>)>,
) -> Result<(), Error> {
    fs::create_dir_all(dir).map_err(Error::writing(dir))?;
    let mut staged = Vec::new();
    for (name, bytes) in files {
        let path = dir.join(name);
        // A link keeps pointing at its target, which is what gets replaced.
        let path = fs::canonicalize(&path).unwrap_or(path);
        staged.push((stage(&path, &bytes).map_err(Error::writing(&path))?, path));
    }
    for (temporary, path) in staged {
        temporary.persist(&path).map_err(|failure| Error::writing(&path)(failure.error))?;
    }
    Ok(())
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let dir = path.parent().unwrap_or(Path::new("."));
    // Created as any file is, since a temporary file's usual mode is private.
    let mut temporary = tempfile::Builder::new().make_in(dir, |name| File::create_new(name))?;
    temporary.write_all(bytes)?;
    temporary.as_file().sync_all()?;
    if let Ok(existing) = fs::metadata(path) {
        temporary.as_file().set_permissions(existing.permissions())?;
    }
    Ok(temporary)
}
