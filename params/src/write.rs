//! Writing back: only the values that changed, into the files as they are now.

use std::fs;
use std::path::Path;

use crate::choice::NETWORK_FILE;
use crate::document::Document;
use crate::folder::{holds_a_set, lock, replace_files};
use crate::network::Network;
use crate::set::builtin_document;
use crate::{Change, Element, Error, ParamFile, ParamSet};

/// Writes what differs between `old` and `new`, the eval in play included, so that other edits survive.
///
/// Unless `force` is set, nothing is written if one of these same values is neither its old nor its
/// new value. A folder without a set gets the built-in one first, and plays the eval of `new`.
pub fn write_back(dir: &Path, old: &ParamSet, new: &ParamSet, force: bool) -> Result<(), Error> {
    let _lock = lock(dir)?;
    let is_created = !holds_a_set(dir);
    if is_created {
        replace_files(dir, ParamSet::builtin().files())?;
    }
    let (mut set, changes) = (ParamSet::load(dir)?, old.exact_changes_to(new));
    let was_edited =
        |change: &&Change| set.get(&change.name).is_some_and(|now| now != change.old && now != change.new);
    let mut names: Vec<_> = changes.iter().filter(was_edited).map(|change| change.name.clone()).collect();
    let plays_otherwise = |other: &ParamSet| set.choice.change_to(&other.choice).is_some();
    let switches_eval = old.choice.change_to(&new.choice).is_some();
    if switches_eval && !is_created && plays_otherwise(old) && plays_otherwise(new) {
        names.push(format!("it plays {}", set.choice.describe()));
    }
    if !names.is_empty() && !force {
        return Err(Error::Edited { dir: dir.to_owned(), names });
    }
    for change in &changes {
        set.set(&change.name, change.new)?;
    }
    let changed: Vec<&Element> = changes.iter().filter_map(|change| set.element(&change.name)).collect();
    let mut files =
        if switches_eval || is_created { new.choice.files(Some(&set.choice)) } else { Vec::new() };
    for file in ParamFile::ALL {
        if changed.iter().any(|element| element.file == file) {
            files.push((file.file_name(), edited_bytes(dir, file, &set, &changed)?));
        }
    }
    replace_files(dir, files)
}

/// Replaces a network file that cannot be read, and keeps that file beside it as `network.nnue.damaged`.
pub fn replace_damaged_network(dir: &Path, network: &Network) -> Result<(), Error> {
    let _lock = lock(dir)?;
    let damaged = fs::read(dir.join(NETWORK_FILE)).ok().map(|bytes| ("network.nnue.damaged", bytes));
    replace_files(dir, damaged.into_iter().chain([(NETWORK_FILE, network.to_bytes())]))
}

/// An entry that the file lacks is added only if one of its values changed.
fn edited_bytes(dir: &Path, file: ParamFile, set: &ParamSet, changed: &[&Element]) -> Result<Vec<u8>, Error> {
    let reference = builtin_document(file);
    let document = Document::read(dir, file, reference)?;
    let mut needed = document.missing_from(reference);
    needed.retain(|entry| changed.iter().any(|element| element.entry == *entry));
    Ok(document.extended(reference, &needed)?.bytes_with(&|name| set.value_in_file(name)))
}
