//! Values taken from other tools' files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;
use temper_params::{Change, ParamSet};

use super::{ParamsHome, WritePolicy, write_back};
use crate::formats::spsa::Config;
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};

/// Takes the values of an SPSA config or result. It is a run, so that it can be undone.
pub struct Import {
    home: ParamsHome,
    file: PathBuf,
    policy: WritePolicy,
    old: ParamSet,
    new: ParamSet,
    written: bool,
}

#[derive(Serialize)]
pub struct Imported {
    pub changes: Vec<Change>,
    pub written: bool,
    pub run: PathBuf,
}

impl Import {
    pub fn new(home: ParamsHome, file: &Path, policy: WritePolicy) -> Result<Self> {
        let old = home.load()?;
        let new = with_values(&old, &Config::read(file)?)?;
        Ok(Self { home, file: file.to_owned(), policy, old, new, written: false })
    }
}

impl Method for Import {
    const KIND: &'static str = "import";
    type Settings = ParamsHome;
    type State = ();
    type Outcome = Imported;

    fn settings(&self) -> &ParamsHome {
        &self.home
    }

    fn state(&self) -> &() {
        &()
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        run.save_sets(&self.old, &self.new)?;
        InputHash::of_all([&self.file])
    }

    /// There is nothing to compute, and so nothing to interrupt or resume.
    fn take_steps(&mut self, _: &RunDir, _: &mut Steps) -> Result<()> {
        Ok(())
    }

    fn conclude(&mut self, run: &RunDir) -> Result<()> {
        self.written = write_back(&self.home, run, &self.old, &self.new, self.policy, None)?;
        Ok(())
    }

    fn report(&self, run: &RunDir) -> Option<(Imported, Report)> {
        let changes = self.old.changes_to(&self.new);
        let row = |Change { name, old, new }: &Change| vec![name.clone(), old.to_string(), new.to_string()];
        let mut page = Report::new(&format!("Import: {}", self.file.display()));
        page.table(&["name", "old", "new"], changes.iter().map(row));
        Some((Imported { changes, written: self.written, run: run.path().to_owned() }, page))
    }
}

fn with_values(set: &ParamSet, config: &Config) -> Result<ParamSet> {
    for note in &config.notes {
        log::info!("note: {note}");
    }
    let mut set = set.clone();
    for row in &config.rows {
        set.set(&row.name.to_lowercase(), row.value.round() as i32)
            .with_context(|| config.place(row.line))?;
    }
    let rounded = config.rows.iter().filter(|row| row.value.fract() != 0.0).count();
    if rounded > 0 {
        log::info!("note: values rounded to whole numbers: {rounded}");
    }
    Ok(set)
}
