//! Writing numbers and a network into the author's source: merged by name, and in all files or none.

use std::collections::{BTreeMap, HashMap};
use std::fs;

use anyhow::{Context, Result, bail, ensure};

use super::Project;
use super::files::{self, WORK_FOLDER};
use super::numbers::{Files, Source};
use crate::formats::code;
use crate::io::atomic;
use crate::subject::change::{Edited, Values};

const FOLDER: &str = "write";
/// Each file's text before and after a write that has begun.
const PENDING: &str = "write/pending.json";

impl Project {
    pub fn write(&self, from: &Source, to: &Source, force: bool) -> Result<()> {
        self.finish_pending_write()?;
        let _lock = self.lock(FOLDER)?;
        let on_disk = Source::read(&self.root, to.config.clone())?;
        let mut merged = on_disk.with(&values_to_write(&on_disk, from, to, force)?)?;
        if from.network_change_to(to).is_some() {
            let is_known = [from, to].iter().any(|it| it.network_change_to(&on_disk).is_none());
            let file = &to.network_config()?.file;
            ensure!(on_disk.network.is_some(), Edited(format!("the network {file} was removed meanwhile")));
            ensure!(is_known || force, Edited(format!("the network {file} was replaced meanwhile")));
            merged = merged.with_network_of(to).map_err(|error| Edited(format!("{error:#}")))?;
        }
        let (mut merged, before) = (merged.files_to_build(), on_disk.files_to_build());
        // A file that no one has touched gets the very bytes of the other version, spaces included.
        for (file, text) in to.files.iter().filter(|it| from.files.get(it.0) == on_disk.files.get(it.0)) {
            merged.insert(file.clone(), text.clone());
        }
        let changed = merged.iter().filter(|(file, text)| before[*file] != **text);
        let pending: BTreeMap<_, _> = changed.map(|(file, text)| (file, [&before[file], text])).collect();
        let staged =
            pending.iter().map(|(file, [_, text])| self.stage(file, text)).collect::<Result<Vec<_>>>()?;
        let journal = self.root.join(WORK_FOLDER).join(PENDING);
        atomic::write(&journal, serde_json::to_vec(&pending)?)?;
        staged.into_iter().try_for_each(atomic::AtomicFile::commit)?;
        Ok(fs::remove_file(journal)?)
    }

    fn stage(&self, file: &str, text: &str) -> Result<atomic::AtomicFile> {
        let mut staged =
            atomic::AtomicFile::create_via(&self.root.join(file), Some(&self.work_dir(FOLDER)?))?;
        std::io::Write::write_all(&mut staged, &code::bytes_of(text))
            .with_context(|| format!("cannot write {file}"))?;
        Ok(staged)
    }

    pub(super) fn has_pending_write(&self) -> bool {
        self.root.join(WORK_FOLDER).join(PENDING).exists()
    }

    /// Completes a write that was killed between two files, unless the author has undone the part that was written.
    pub(super) fn finish_pending_write(&self) -> Result<()> {
        let journal = self.root.join(WORK_FOLDER).join(PENDING);
        let Some(_lock) = journal.exists().then(|| self.lock(FOLDER)).transpose()? else { return Ok(()) };
        let Ok(bytes) = fs::read(&journal) else { return Ok(()) };
        let pending: BTreeMap<String, [String; 2]> =
            serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged", journal.display()))?;
        let holds =
            |file: &str, text: &String| files::read_replaceable(&self.root, file).is_ok_and(|it| it == *text);
        let is_half_done = pending.iter().any(|(file, [_, after])| holds(file, after));
        let left: Files = pending
            .into_iter()
            .filter(|(file, [before, _])| is_half_done && holds(file, before))
            .map(|(file, [_, after])| (file, after))
            .collect();
        for (file, text) in left {
            self.stage(&file, &text)?.commit()?;
            log::warn!("a write-back was cut short, and is now completed in {file}");
        }
        Ok(fs::remove_file(journal)?)
    }
}

/// The values in which `to` differs. Each must be on disk as one of the two versions has it, in a table of its old shape.
fn values_to_write(on_disk: &Source, from: &Source, to: &Source, force: bool) -> Result<Values> {
    let values: Values = from.changes_to(to).into_iter().map(|change| (change.name, change.new)).collect();
    let known = [from.values(), to.values()];
    let entries_on_disk: HashMap<_, _> = on_disk.entries.iter().map(|entry| (&entry.name, entry)).collect();
    for entry in
        to.entries.iter().filter(|entry| entry.elements().any(|(name, _)| values.contains_key(&name)))
    {
        let is_alike =
            |other: &&super::Entry| other.elements().map(|it| it.0).eq(entry.elements().map(|it| it.0));
        let current = entries_on_disk.get(&entry.name).copied().filter(is_alike).ok_or_else(|| {
            Edited(format!("{}: {} was removed or given another shape meanwhile", entry.file, entry.name))
        })?;
        for (name, number) in current.elements().filter(|(name, _)| values.contains_key(name) && !force) {
            if !known.iter().any(|values| values.get(&name) == Some(&number.value)) {
                let (file, line, value) = (&current.file, number.line, number.value);
                bail!(Edited(format!(
                    "{file}, line {line}: {name} was edited meanwhile, and is now {value}"
                )));
            }
        }
    }
    Ok(values)
}
