//! `tune runs`

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use serde::Serialize;

use super::common::CommonFlags;
use crate::io::progress::{Reading, duration};
use crate::report::table::{aligned, printable};
use crate::run::{Listing, Status, list};

const EXAMPLES: &str = "\
Examples:
  tune runs
  tune runs spsa-0001";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct RunsArgs {
    /// Show only this run, given by its folder or its name
    #[arg(value_name = "RUN")]
    run: Option<PathBuf>,

    #[command(flatten)]
    common: CommonFlags,
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    named: Option<&'a Listing>,
    runs: &'a [Listing],
}

impl RunsArgs {
    pub fn run(self) -> Result<()> {
        let Some(named) = &self.run else {
            let folder = self.common.runs_dir()?;
            let runs = list(&folder)?;
            return self.common.print(&Shown { named: None, runs: &runs }, &overview(&folder, &runs));
        };
        let path = if named.exists() { named.clone() } else { self.common.runs_dir()?.join(named) };
        let runs = [Listing::of(&path)?];
        self.common.print(&Shown { named: runs.first(), runs: &runs }, &details(&runs[0]))
    }
}

fn overview(folder: &Path, runs: &[Listing]) -> String {
    if runs.is_empty() {
        return format!("There are no runs in {}.", folder.display());
    }
    let name = |it: &Listing| it.run.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let row = |it: &Listing| {
        let Status { kind, state, headline, .. } = &it.status;
        let result = headline.result.clone().unwrap_or_default();
        vec![
            name(it),
            kind.clone(),
            state.name().to_owned(),
            progress(&it.status),
            time_left(&it.status),
            result,
        ]
    };
    let mut text =
        aligned(&["Run", "Kind", "State", "Progress", "Time left", "Result"], runs.iter().map(row));
    for run in runs {
        let error =
            run.status.error.as_ref().map(|error| format!("{} stopped: {}", name(run), one_line(error)));
        let resume = run.resume.as_ref().map(|command| format!("To continue {}: {command}", name(run)));
        text.extend(error.into_iter().chain(resume).map(|line| format!("\n{}", printable(&line))));
    }
    text
}

fn details(Listing { run, status, resume, report }: &Listing) -> String {
    let updated = jiff::Timestamp::from_second(status.updated).ok().filter(|_| status.updated > 0);
    let players = status.headline.versions.iter().map(|(name, version)| format!("{name} ({version})"));
    let facts = [
        ("Run", Some(run.display().to_string())),
        ("Kind", Some(status.kind.clone())),
        ("State", Some(status.state.name().to_owned())),
        ("Error", status.error.as_deref().map(one_line)),
        ("Progress", Some(progress(status))),
        ("Time left", Some(time_left(status))),
        ("Result", status.headline.result.clone()),
        ("Players", Some(players.collect::<Vec<_>>().join(", "))),
        ("As of", updated.map(|time| time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())),
        ("Report", report.as_ref().map(|page| page.display().to_string())),
        ("Continue", resume.clone()),
    ];
    let known =
        facts.into_iter().filter_map(|(label, value)| Some((label, value.filter(|it| !it.is_empty())?)));
    known.map(|(label, value)| format!("{label:<10} {}\n", printable(&value))).collect()
}

fn progress(status: &Status) -> String {
    let counts = status.progress.as_ref().map(Reading::counts);
    [status.part.clone(), counts].into_iter().flatten().collect::<Vec<_>>().join(": ")
}

fn time_left(status: &Status) -> String {
    status.progress.as_ref().and_then(|progress| progress.seconds_left).map_or(String::new(), duration)
}

fn one_line(error: &str) -> String {
    error.replace("\n  ", "; ")
}
