//! Writing numbers into the author's source: merged by name, and in all files or none.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::Project;
use super::files::{self, WORK_FOLDER};
use super::numbers::{Files, Source, holds_source};
use crate::formats::code;
use crate::io::atomic;
use crate::run::RunDir;
use crate::subject::change::Change;
use crate::subject::edited::Edited;

/// In a run folder: the result that the run wrote back before its budget was raised.
const EARLIER: &str = "earlier";
/// Each file's text before and after a write that has begun.
const PENDING: &str = "write/pending.json";

impl Project {
    /// What a run started from, and what it ended with.
    pub fn sources_of_run(run: &Path) -> Result<[Source; 2]> {
        let [old, new] = ["old", "new"].map(|name| run.join(name));
        ensure!(
            holds_source(&old) && holds_source(&new),
            "{} has no new source\n  it is no finished run on an engine with a tune.toml",
            run.display()
        );
        Ok([Source::saved_in(&old)?, Source::saved_in(&new)?])
    }

    /// Writes a run's changes, or with `undo` takes them back. Returns what that changed on disk.
    pub fn apply(&self, run: &Path, undo: bool, force: bool) -> Result<Vec<Change>> {
        let mut sources = Self::sources_of_run(run)?;
        sources.rotate_left(undo.into());
        self.write(run, &sources[0], &sources[1], force)
    }

    /// Before `new` replaces a former result that is in use, this keeps that one, so that it can be undone.
    pub fn keep_earlier(&self, run: &RunDir, old: &Source, new: &Source) -> Result<()> {
        if let Ok(former) = Source::saved_in(&run.new_dir())
            && former.files != new.files
            && self.holds(old, &former)
        {
            former.save(&run.path().join(EARLIER))?;
        }
        Ok(())
    }

    pub fn holds_earlier(&self, run: &Path, old: &Source) -> bool {
        Source::saved_in(&run.join(EARLIER)).is_ok_and(|earlier| self.holds(old, &earlier))
    }

    /// Whether the source on disk has all that `new` changes.
    pub fn holds(&self, old: &Source, new: &Source) -> bool {
        let (changes, on_disk) =
            (old.changes_to(new), self.read(old.config.clone()).map(|source| source.values()));
        !changes.is_empty()
            && on_disk.is_ok_and(|values| changes.iter().all(|it| values.get(&it.name) == Some(&it.new)))
    }

    pub fn write(&self, run: &Path, from: &Source, to: &Source, force: bool) -> Result<Vec<Change>> {
        self.finish_pending_write()?;
        let _lock = self.lock()?;
        let unreadable = |error| Edited(format!("the source was edited meanwhile: {error:#}"));
        let on_disk = Source::new(to.config.clone(), |file| files::read_source(&self.root, file))
            .map_err(unreadable)?;
        let earlier = Source::saved_in(&run.join(EARLIER)).ok();
        let bases: Vec<_> = [from].into_iter().chain(&earlier).collect();
        let mut merged = on_disk.files_with(&values_to_write(&on_disk, &bases, to, force)?);
        // A file that no one has touched gets the very bytes of the other version, spaces included.
        for (file, text) in &mut merged {
            if bases.iter().any(|base| base.files.get(file) == on_disk.files.get(file)) {
                text.clone_from(&to.files[file]);
            }
        }
        let changed = merged.iter().filter(|(file, text)| on_disk.files[*file] != **text);
        let pending: BTreeMap<_, _> =
            changed.map(|(file, text)| (file, [&on_disk.files[file], text])).collect();
        let staged =
            pending.iter().map(|(file, [_, text])| self.stage(file, text)).collect::<Result<Vec<_>>>()?;
        let journal = self.root.join(WORK_FOLDER).join(PENDING);
        atomic::write(&journal, serde_json::to_vec(&pending)?)?;
        staged.into_iter().try_for_each(atomic::AtomicFile::commit)?;
        fs::remove_file(journal)?;
        Ok(on_disk.changes_to(&Source::new(to.config.clone(), |file| Ok(merged[file].clone()))?))
    }

    fn stage(&self, file: &str, text: &str) -> Result<atomic::AtomicFile> {
        let mut staged =
            atomic::AtomicFile::create_via(&self.root.join(file), Some(&self.work_dir("write")?))?;
        std::io::Write::write_all(&mut staged, &code::bytes_of(text))
            .with_context(|| format!("cannot write {file}"))?;
        Ok(staged)
    }

    fn lock(&self) -> Result<File> {
        let lock = File::create(self.work_dir("write")?.join("lock"))?;
        // A file system without locks is no reason to refuse.
        lock.lock().ok();
        Ok(lock)
    }

    /// Completes a write that was killed between two files, unless the author has undone the part that was written.
    pub(super) fn finish_pending_write(&self) -> Result<()> {
        let journal = self.root.join(WORK_FOLDER).join(PENDING);
        let Some(_lock) = journal.exists().then(|| self.lock()).transpose()? else { return Ok(()) };
        let Ok(bytes) = fs::read(&journal) else { return Ok(()) };
        let pending: BTreeMap<String, [String; 2]> =
            serde_json::from_slice(&bytes).with_context(|| format!("{} is damaged", journal.display()))?;
        let holds =
            |file: &str, text: &String| files::read_source(&self.root, file).is_ok_and(|it| it == *text);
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

/// The values in which `to` differs from a base. Each must be on disk as one of them has it, in a table of its old shape.
fn values_to_write(
    on_disk: &Source,
    bases: &[&Source],
    to: &Source,
    force: bool,
) -> Result<HashMap<String, f64>> {
    let changes: Vec<_> = bases.iter().flat_map(|base| base.changes_to(to)).collect();
    let values: HashMap<_, _> = changes.iter().map(|change| (change.name.clone(), change.new)).collect();
    let known: Vec<_> = bases.iter().chain([&to]).map(|source| source.values()).collect();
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
