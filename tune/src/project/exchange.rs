//! Values and networks taken from other tools' files.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use temper_params::{Change, EvalChoice, ParamSet};

use super::{Difference, ParamsHome, WritePolicy, network_file, write_back};
use crate::formats::spsa::{Config, Kind, Row};
use crate::report::Report;
use crate::run::{InputHash, Method, RunDir, Steps};

const THOUSAND: f64 = 1000.0;

/// Takes the values of an SPSA config or result, or a network. It is a run, so that it can be undone.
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
    #[serde(flatten)]
    pub difference: Difference,
    pub written: bool,
    pub run: PathBuf,
}

impl Import {
    /// `output_buckets` settles the shape of a network of bullet's.
    pub fn new(
        home: ParamsHome,
        file: &Path,
        output_buckets: Option<usize>,
        policy: WritePolicy,
    ) -> Result<Self> {
        let old = home.load()?;
        let mut new = old.clone();
        match network_file::read(file, output_buckets)? {
            Some(network) => new.choice = EvalChoice::of(Some(network.into())),
            None => new = with_values(&old, &Config::read(file)?)?,
        }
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
        let difference = Difference::between(&self.old, &self.new);
        let row = |Change { name, old, new }: &Change| vec![name.clone(), old.to_string(), new.to_string()];
        let mut page = Report::new(&format!("Import: {}", self.file.display()));
        page.table(&["name", "old", "new"], difference.changes.iter().map(row));
        page.facts(difference.eval.iter().map(|change| ("The eval changes", change.clone())));
        Some((Imported { difference, written: self.written, run: run.path().to_owned() }, page))
    }
}

fn with_values(set: &ParamSet, config: &Config) -> Result<ParamSet> {
    for note in &config.notes {
        log::info!("note: {note}");
    }
    let mut new = set.clone();
    for row in &config.rows {
        let value = whole_value(row, set);
        value
            .and_then(|value| Ok(new.set(&row.name.to_lowercase(), value)?))
            .with_context(|| config.place(row.line))?;
    }
    let rounded: Vec<_> = config.rows.iter().filter(|row| row.value.fract() != 0.0).collect();
    if let Some(Row { line, name, value, .. }) = rounded.first() {
        let others = if rounded.len() > 1 {
            format!(", and {} more likewise", rounded.len() - 1)
        } else {
            String::new()
        };
        log::info!(
            "note: {}: {name} is rounded from {value} to {}{others}",
            config.place(*line),
            value.round()
        );
    }
    Ok(new)
}

/// Many countries write 1650 as 1.650. That reading is credible if it is the nearer one to the value in use.
fn whole_value(row: &Row, set: &ParamSet) -> Result<i32> {
    let Row { name, value, .. } = row;
    let grouped = value * THOUSAND;
    let may_be_grouped = row.kind == Kind::Unstated { whole: false }
        && row.range.is_none()
        && (1.0..THOUSAND).contains(&value.abs())
        && grouped.round() / THOUSAND == *value;
    if let Some(element) = set.element(&name.to_lowercase()).filter(|_| may_be_grouped) {
        let (now, grouped) = (f64::from(element.value), grouped.round());
        ensure!(
            !(element.min..=element.max).contains(&(grouped as i32))
                || (value - now).abs() <= (grouped - now).abs(),
            "{name}: {value:.3} may mean {grouped}, as it is {now} now\n  write {grouped} or {}, without a separator",
            value.round()
        );
    }
    Ok(value.round() as i32)
}
