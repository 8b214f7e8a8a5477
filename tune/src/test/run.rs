//! A queue of tests as a run. All its state is in the files of the `queue`, and each SPRT is a match that resumes.

use anyhow::{Result, ensure};

use super::outcome::Verdict;
use super::summary::Summary;
use super::{Request, queue, trial};
use crate::games::Backend;
use crate::io::progress::{self, Outlook};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};
use crate::subject::{Checkout, Subject};

pub struct Tests<'a> {
    subject: Subject,
    checkout: Checkout,
    /// Those that a new run begins with.
    first: Vec<Request>,
    backend: &'a Backend,
}

impl<'a> Tests<'a> {
    pub fn new(subject: Subject, first: Vec<Request>, backend: &'a Backend) -> Result<Self> {
        Ok(Self { checkout: Checkout::of(&subject)?, subject, first, backend })
    }

    /// A test that failed is tried again. With `games`, each that is undecided plays on to that many.
    pub fn resumed(run: &RunDir, subject: Subject, games: Option<u64>, backend: &'a Backend) -> Result<Self> {
        let (tests, mut entries) = (Self::new(subject, Vec::new(), backend)?, queue::entries(run.path())?);
        ensure!(!entries.is_empty(), "{} is damaged: it has no tests", run.path().display());
        for entry in &mut entries {
            let plays_on =
                |it: &mut Verdict| *it == Verdict::Failed || (*it == Verdict::Undecided && games.is_some());
            entry.outcome.verdict.take_if(plays_on);
            if entry.outcome.verdict.is_none() {
                entry.request.plan.games = games.or(entry.request.plan.games);
                entry.save()?;
            }
        }
        queue::reopen(run.path());
        Ok(tests)
    }
}

impl Method for Tests<'_> {
    const KIND: &'static str = queue::KIND;
    type Settings = Subject;
    type State = ();
    type Outcome = Summary;

    fn settings(&self) -> &Subject {
        &self.subject
    }

    fn install(&mut self, run: &RunDir) -> Result<Vec<InputHash>> {
        queue::add(run.path(), &self.first, &self.checkout).map(|()| Vec::new())
    }

    fn take_steps(&mut self, run: &RunDir, steps: &mut Steps) -> Result<()> {
        let draw = || {
            let summary = Summary::of(run.path()).ok()?;
            Some((serde_json::to_value(&summary).ok()?, summary.page()))
        };
        steps.while_showing(draw, || {
            while let Some(mut entry) = queue::next(run.path())? {
                progress::expect(Outlook::OneStage);
                trial::run(&mut entry, &self.checkout, self.backend)?;
            }
            Ok(())
        })
    }

    fn report(&self, run: &RunDir) -> Option<(Summary, Report)> {
        let summary = Summary::of(run.path()).ok()?;
        let page = summary.page();
        Some((summary, page))
    }
}
