//! The games of a test, and the presets that they start from.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use crate::games::{GameSettings, Limit, Rules};
use crate::gate::{LONG_FACTOR, LONG_PLIES};
use crate::stats::{Bounds, Model, Sprt};
use crate::subject::Subject;
use crate::subject::source::{CONFIG_FILE, Preset};

/// Their bounds are in normalized Elo. The first is the default.
const USUAL_PRESETS: [(&str, [f64; 2]); 2] = [("gain", [0.0, 5.0]), ("simplification", [-5.0, 0.0])];
const USUAL_CLOCK: &str = "8+0.08";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Those of the first SPRT.
    pub conditions: GameSettings,
    /// The limit of the second, if there is one.
    pub long_limit: Option<Limit>,
    pub sprt: Sprt,
    /// The most of each SPRT.
    pub games: Option<u64>,
    /// For both sides.
    pub options: Vec<(String, String)>,
    /// The games are played even if both sides search alike.
    pub always_plays: bool,
    pub seed: u64,
}

/// Reads `NAME=VALUE`.
pub fn option_of(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE, such as Hash=16")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

impl Plan {
    /// `None` takes the default preset.
    pub fn of_preset(name: Option<&str>, subject: &Subject, seed: u64) -> Result<Self> {
        let (name, place) = (name.unwrap_or(USUAL_PRESETS[0].0), subject.place().unwrap_or("".as_ref()));
        let mut all =
            if let Subject::Outside(project) = subject { project.config()?.test } else { BTreeMap::new() };
        for (usual, bounds) in USUAL_PRESETS {
            all.entry(usual.to_owned()).or_default().sprt.get_or_insert(bounds);
        }
        let preset = all.get(name).with_context(|| {
            let names: Vec<_> = all.keys().map(String::as_str).collect();
            format!(
                "there is no preset {name:?}\n  choose among {}, or add [test.{name}] to {CONFIG_FILE}",
                names.join(", ")
            )
        })?;
        let mut plan = Self::of(preset, seed).with_context(|| format!("[test.{name}] in {CONFIG_FILE}"))?;
        plan.conditions.book = preset.book.as_ref().map(|book| place.join(book));
        Ok(plan)
    }

    fn of(Preset { sprt, tc, long_tc, games, options, .. }: &Preset, seed: u64) -> Result<Self> {
        let clock = |text: &str| Limit::parse_clock(text).map_err(|cause| anyhow!("{text:?}: {cause}"));
        let ([elo0, elo1], limit) =
            (sprt.unwrap_or(USUAL_PRESETS[0].1), clock(tc.as_deref().unwrap_or(USUAL_CLOCK))?);
        ensure!(elo0 < elo1, "sprt needs bounds [LOW, HIGH]");
        ensure!(*games != Some(0), "games must be above 0");
        let rate = Sprt::DEFAULT_ERROR_RATE;
        Ok(Self {
            conditions: GameSettings { limit, book: None, rules: Rules::default() },
            long_limit: Some(long_tc.as_deref().map_or(Ok(Self::longer(limit)), clock)?),
            sprt: Sprt::new(Bounds { elo0, elo1 }, rate, rate, Model::default())?,
            games: *games,
            options: options
                .iter()
                .map(|it| option_of(it).map_err(|cause| anyhow!("{it:?}: {cause}")))
                .collect::<Result<_>>()?,
            always_plays: false,
            seed,
        })
    }

    pub fn longer(limit: Limit) -> Limit {
        limit.lengthened(LONG_FACTOR, LONG_PLIES)
    }

    /// Each SPRT's name, which is also its folder, and its limit.
    pub(super) fn stages(&self) -> impl Iterator<Item = (&'static str, Limit)> {
        [("short", self.conditions.limit)].into_iter().chain(self.long_limit.map(|limit| ("long", limit)))
    }
}
