//! The tests of a run as they stand: as JSON, as text and as a page.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::outcome::{Outcome, Verdict};
use super::queue::{self, Entry};
use crate::io::progress::count;
use crate::io::{from_here, quoted};
use crate::report::Report;
use crate::report::table::{self, printable};
use crate::run::Listing;

const COLUMNS: [&str; 6] = ["test", "base", "verdict", "limit", "games", "result"];

#[derive(Serialize)]
pub struct Summary {
    #[serde(serialize_with = "as_json")]
    tests: Vec<Entry>,
    /// As "1 accepted, 2 waiting".
    result: String,
    run: PathBuf,
}

/// A test has the keys of its last match beside its own.
fn as_json<S: Serializer>(entries: &[Entry], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(entries.iter().map(|Entry { request, outcome, folder, .. }| {
        let mut keys = outcome.stages.last().map(|stage| stage.figures.clone()).unwrap_or_default();
        let own =
            json!({ "name": request.name, "commit": request.commit, "base": request.base, "run": folder });
        for object in [own, json!(outcome)] {
            keys.extend(if let Value::Object(object) = object { object } else { Default::default() });
        }
        keys.entry("games").or_insert(0.into());
        keys
    }))
}

impl Summary {
    pub fn of(run: &Path) -> Result<Self> {
        let tests = queue::entries(run)?;
        let mut states: Vec<_> = tests.iter().map(state_of).collect();
        states.sort();
        let counted: Vec<_> =
            states.chunk_by(String::eq).map(|same| format!("{} {}", same.len(), same[0])).collect();
        Ok(Self { tests, result: counted.join(", "), run: run.to_owned() })
    }

    pub fn table(&self) -> String {
        table::aligned(&COLUMNS, self.tests.iter().map(row))
    }

    pub(super) fn page(&self) -> Report {
        let mut page = Report::new("Tests of patches");
        page.table(&COLUMNS, self.tests.iter().map(row));
        for entry in self.tests.iter().filter(|entry| entry.outcome.verdict.is_some()) {
            page.heading(&format!("{}: {}", entry.request.name, state_of(entry)))
                .preformatted(&block(&entry.outcome));
        }
        page
    }
}

fn state_of(Entry { outcome, folder, .. }: &Entry) -> String {
    let unfinished = if folder.join("new").exists() { "begun" } else { "waiting" };
    outcome.verdict.map_or(unfinished.to_owned(), |verdict| verdict.to_string())
}

/// The figures are those of the last SPRT that has begun, as its own status gives them.
fn row(entry @ Entry { request, outcome, folder, .. }: &Entry) -> Vec<String> {
    let begun = request
        .plan
        .stages()
        .filter_map(|(stage, limit)| Some((limit, Listing::of(&folder.join(stage)).ok()?.status)));
    let [limit, games, result] = match begun.last() {
        Some((limit, status)) => {
            let counted = outcome
                .verdict
                .and(outcome.stages.last())
                .and_then(|stage| stage.figures.get("games")?.as_u64());
            let games = counted.or(status.progress.map(|progress| progress.done)).unwrap_or(0);
            let result = status.headline.result.unwrap_or_default();
            [
                limit.to_string(),
                count(games),
                result.trim_end_matches(&format!(", {}", state_of(entry))).to_owned(),
            ]
        }
        None => [
            String::new(),
            String::new(),
            outcome.speed.map_or(String::new(), |speed| format!("speed {speed}")),
        ],
    };
    vec![request.name.clone(), format!("{:.10}", request.base), state_of(entry), limit, games, result]
}

/// For the commit message, or else what went wrong.
fn block(Outcome { verdict, error, bench, speed, stages, .. }: &Outcome) -> String {
    if let Some(error) = error {
        return error.clone();
    }
    let played = stages.iter().map(|stage| format!("At {}:\n{}", stage.limit, stage.text));
    let unchanged = (*verdict == Some(Verdict::Identical)).then(|| "No functional change.".to_owned());
    let speed = speed.map(|speed| format!("Speed: {speed}, in {} pairs of benches", speed.pairs));
    let paragraphs = played.chain(unchanged).chain(speed).chain(bench.map(|nodes| format!("Bench: {nodes}")));
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for entry in &self.tests {
            writeln!(
                f,
                "== {}: {}\n{}\n",
                printable(&entry.request.name),
                state_of(entry),
                block(&entry.outcome)
            )?;
        }
        writeln!(f, "{}", self.table())?;
        let has = |verdict| self.tests.iter().any(|entry| entry.outcome.verdict == Some(verdict));
        if has(Verdict::Identical) {
            writeln!(f, "A change to the time management looks identical too; --always-play tests it.")?;
        }
        if has(Verdict::Undecided) {
            writeln!(f, "To play on: tune test --resume {} --games N", quoted(from_here(&self.run)))?;
        }
        writeln!(f, "Report: {}", self.run.join("report.html").display())
    }
}
