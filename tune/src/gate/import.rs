//! `tune params import`: a write-back that the user asks for outright. It is a run, so that it can be undone.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::policy::Policy;
use super::write::write_back;
use crate::formats::networks::NetworkTrial;
use crate::io::quoted;
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::subject::{Difference, Subject, Version, exchange};

pub struct Import {
    subject: Subject,
    file: PathBuf,
    no_write: bool,
    /// Against a network that cannot evaluate.
    objection: Option<String>,
    old: Version,
    new: Version,
    written: bool,
}

#[derive(Serialize)]
pub struct Imported {
    #[serde(flatten)]
    pub difference: Difference,
    pub written: bool,
    pub run: PathBuf,
}

impl Import {
    /// `output_buckets` settles the shape of a network of bullet's.
    pub fn new(subject: Subject, file: &Path, output_buckets: Option<usize>, no_write: bool) -> Result<Self> {
        let old = subject.load()?;
        let (new, objection) = if let Some(source) = old.source() {
            (source.with_file(file)?.into(), None)
        } else {
            let new = exchange::with_file(old.set()?, file, output_buckets)?;
            let network = old.set()?.choice.change_to(&new.choice).and(new.choice.network_in_play());
            let objection = network.and_then(|network| NetworkTrial::of(network).objection());
            (new.into(), objection)
        };
        Ok(Self { subject, file: file.to_owned(), no_write, objection, old, new, written: false })
    }
}

impl Method for Import {
    const KIND: &'static str = "import";
    type Settings = Subject;
    type State = ();
    type Outcome = Imported;

    fn settings(&self) -> &Subject {
        &self.subject
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        self.subject.save_result(run, &self.old, &self.new)?;
        InputHash::of_all([&self.file].into_iter().filter(|file| !file.is_dir()))
    }

    /// There is nothing to compute, and so nothing to interrupt or resume.
    fn take_steps(&mut self, _: &RunDir, _: &mut Steps) -> Result<()> {
        Ok(())
    }

    fn conclude(&mut self, run: &RunDir) -> Result<()> {
        let policy = Policy { no_write: self.no_write, ..Policy::default() };
        let fate = write_back(&self.subject, run, [&self.old, &self.new], &policy, self.objection.clone())?;
        if self.old.differs_from(&self.new) {
            log::info!("{}", fate.lines(&quoted(run.path()), None).join("\n"));
        }
        self.written = fate.is_in_use();
        Ok(())
    }

    fn report(&self, run: &RunDir) -> Option<(Imported, Report)> {
        let difference = self.old.difference_to(&self.new);
        let mut page = Report::new(&format!("Import: {}", self.file.display()));
        page.table(&Difference::COLUMNS, difference.rows());
        page.facts(difference.eval.iter().map(|change| ("The eval changes", change.clone())));
        Some((Imported { difference, written: self.written, run: run.path().to_owned() }, page))
    }
}
