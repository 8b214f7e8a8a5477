//! `status.json`: how far a run has come, for other processes to read.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::io::progress::{Reading, count};

pub(super) const STATUS: &str = "status.json";

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    Running,
    #[default]
    Stopped,
    Finished,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    pub kind: String,
    /// As typed after `tune`.
    pub command: String,
    pub state: RunState,
    /// The folder, within this run's, of the run that it is waiting for. The progress is then that one's.
    pub part: Option<String>,
    pub progress: Option<Reading>,
    #[serde(flatten)]
    pub headline: Headline,
    /// Why it stopped, unless it was told to or killed.
    pub error: Option<String>,
    /// Seconds since 1970.
    pub updated: i64,
    /// Since it was started or last resumed, and how many of those went into reports.
    pub seconds: f64,
    pub reporting_seconds: f64,
}

/// The gist of a result, whatever the kind of run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Headline {
    pub result: Option<String>,
    pub elo: Option<f64>,
    pub elo_error: Option<f64>,
    pub verdict: Option<String>,
    pub written: Option<bool>,
    /// The commit or hash of each player, by its name.
    pub versions: BTreeMap<String, String>,
}

impl Headline {
    /// From the keys that every `report.json` spells alike.
    pub(super) fn of(report: &Value, is_finished: bool) -> Self {
        let with_error = |of: &Value| {
            let error = of["elo_error"].as_f64().map_or(String::new(), |error| format!(" ± {error:.1}"));
            of["elo"].as_f64().map(|elo| format!("{elo:+.1}{error} Elo"))
        };
        let leader = &report["standings"][0];
        let is_tournament = !leader.is_null() && report["total_games"] != report["games"];
        let strength = match is_tournament {
            true => leader["name"]
                .as_str()
                .zip(with_error(leader))
                .map(|(name, elo)| format!("{name} leads with {elo}")),
            false => with_error(report).or_else(|| {
                let [wins, losses, draws] = ["wins", "losses", "draws"].map(|key| report[key].as_u64());
                leader.as_object().and(Some(format!("+{} -{} ={}", wins?, losses?, draws?)))
            }),
        };
        let last_stage = report["stages"].as_array().and_then(|stages| stages.last());
        let loss = last_stage.map_or(&report["validation_loss"]["after"], |stage| &stage["validation_loss"]);
        let fallback = (loss.as_f64().map(|loss| format!("held-out loss {loss:.6}")))
            .or(report["positions"].as_u64().map(|positions| format!("{} positions", count(positions))));
        let fallback =
            fallback.or(report["result"].as_str().filter(|_| report["tests"].is_array()).map(str::to_owned));
        let verdict = report["verdict"].as_str().map(str::to_owned);
        let written = report["written"].as_bool().or(report["promoted"].as_bool());
        let fate = written
            .filter(|_| is_finished)
            .map(|written| if written { "written back" } else { "not written back" });
        let parts = [
            strength.or(fallback),
            report["llr"].as_f64().map(|llr| format!("LLR {llr:.2}")),
            verdict.clone().filter(|_| is_finished),
            fate.map(str::to_owned),
        ];
        let mut matches = [report, &report["confirm"], &report["verify"]].into_iter();
        let versions = matches.find_map(|played| serde_json::from_value(played["versions"].clone()).ok());
        let result = parts.into_iter().flatten().reduce(|text, part| text + ", " + &part);
        Self {
            result,
            elo: report["elo"].as_f64(),
            elo_error: report["elo_error"].as_f64(),
            verdict,
            written,
            versions: versions.unwrap_or_default(),
        }
    }
}

impl RunState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Stopped => "stopped",
            Self::Finished => "finished",
        }
    }
}

/// Ready for a shell.
pub(super) fn resume_command(command: &str, run: &Path) -> String {
    format!("tune {command} --resume {}", crate::io::quoted(run))
}
