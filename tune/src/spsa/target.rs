//! What is tuned: which player, which of its parameters, and over what ranges.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Parameter;
use super::parameter::MIN_INTEGER_PROBE;
use crate::formats::spsa::{Config, Format, Kind, Row};
use crate::games::{EngineInfo, OptionKind, Player, Seat, Value};
use crate::subject::source::Dials;
use crate::subject::{Param, Selection, Values, Version};

/// An eval weight without a range may move by this share of its size, and at least by this much.
const EVAL_REACH_SHARE: f64 = 0.25;
const MIN_EVAL_REACH: f64 = 40.0;

/// Which parameters the user asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Wanted {
    pub config: Option<PathBuf>,
    pub only: Vec<String>,
    pub freeze: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub player: Player,
    /// Every line of the result, with whether it is tuned. The others are held at their start.
    pub parameters: Vec<(Parameter, bool)>,
    /// The format of the result, if it has a file.
    pub format: Option<Format>,
    /// The parameters that are numbers in the source.
    #[serde(default)]
    pub constants: Vec<String>,
    /// How the player is given those, if it needs no build for them.
    #[serde(default)]
    pub dials: Option<Dials>,
}

impl Target {
    /// `player` plays the `version`, and has declared `info`.
    pub fn new(version: &Version, player: Player, info: &EngineInfo, wanted: &Wanted) -> Result<Self> {
        let selection = Selection { only: &wanted.only, freeze: &wanted.freeze, ignores_case: true };
        let (parameters, format, constants) = if let Some(path) = &wanted.config {
            let config = Config::read(path)?;
            (of_config(&config, &player, info, selection)?, config.format, Vec::new())
        } else {
            let params = version.tunable_by_games(&player, info, &wanted.only)?;
            let constants = params.iter().filter(|it| it.needs_build).map(|it| it.name.clone()).collect();
            let parameters = choose(params, selection)?.into_iter().map(|one| (one, true)).collect();
            (parameters, (!player.is_in_process()).then_some(Format::Openbench), constants)
        };
        let target = Self { player, parameters, format, constants, dials: None };
        ensure!(target.tuned().next().is_some(), "no parameter is left to tune\n  check --only and --freeze");
        Ok(target)
    }

    pub fn tuned(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|(_, tuned)| *tuned).map(|(parameter, _)| parameter)
    }

    /// Every parameter, with `values` as the starts of the tuned ones.
    pub fn at(&self, values: &[f64]) -> Vec<Parameter> {
        let mut values = values.iter().copied();
        let moved = |(parameter, tuned): &(Parameter, bool)| {
            let held = || own_value(&self.player, &parameter.name).unwrap_or(parameter.start);
            let start =
                if *tuned { values.next().expect("each tuned parameter has a value") } else { held() };
            Parameter { start, ..parameter.clone() }
        };
        self.parameters.iter().map(moved).collect()
    }

    /// A seat in which `player` plays with `values`, unless they need a build.
    pub fn seat(&self, player: &Arc<Player>, values: &[f64]) -> Seat {
        let mut seat = Seat { player: Arc::clone(player), values: self.options_at(values) };
        self.dials.iter().for_each(|dials| dials.set(&mut seat, &self.values_at(values)));
        seat
    }

    /// What the engine must be told to play with `values`.
    pub fn options_at(&self, values: &[f64]) -> Vec<(String, Value)> {
        let option = |Parameter { name, integer, start, .. }| {
            (name, if integer { Value::Int(start as i64) } else { Value::Float(start) })
        };
        self.at(values).into_iter().filter(|it| !self.constants.contains(&it.name)).map(option).collect()
    }

    /// What a version is made with: the constants if any is tuned, and else the options.
    pub fn values_at(&self, values: &[f64]) -> Values {
        let tunes_constants = self.tunes_constants();
        let wanted =
            self.at(values).into_iter().filter(|it| self.constants.contains(&it.name) == tunes_constants);
        wanted.map(|parameter| (parameter.name, parameter.start)).collect()
    }

    pub fn needs_builds(&self) -> bool {
        self.tunes_constants() && self.dials.is_none()
    }

    pub fn tunes_constants(&self) -> bool {
        self.tuned().any(|parameter| self.constants.contains(&parameter.name))
    }
}

/// Those of the search, unless `--only` names others.
pub fn choose(mut params: Vec<Param>, selection: Selection) -> Result<Vec<Parameter>> {
    let names: Vec<_> = params.iter().map(|it| it.name.as_str()).collect();
    let mut chosen =
        selection.choose(&names, |it| params[it].is_of_search && params[it].is_tuned)?.into_iter();
    params.retain(|it| chosen.next() == Some(true) && it.limits[0] < it.limits[1]);
    let with_range = |Param { name, value, limits: [min, max], has_range, step, is_integer, .. }| {
        ensure!(
            (min..=max).contains(&value),
            "{name} is {value}, which is outside its range, {min} to {max}\n  \
             mend the range, or start an option within it, as in ENGINE,{name}={max}"
        );
        let reach = if has_range {
            f64::INFINITY
        } else {
            (value.abs() * EVAL_REACH_SHARE).max(MIN_EVAL_REACH).round()
        };
        let usual = Parameter::new(&name, is_integer, value, min.max(value - reach), max.min(value + reach));
        Ok(Parameter { c_end: step.unwrap_or(usual.c_end), ..usual })
    };
    params.into_iter().map(with_range).collect()
}

/// A parameter set keeps its own value where a config has another, unless that is tuned.
fn own_value(player: &Player, name: &str) -> Option<f64> {
    player.set()?.get(name).map(f64::from)
}

fn of_config(
    config: &Config,
    player: &Player,
    info: &EngineInfo,
    selection: Selection,
) -> Result<Vec<(Parameter, bool)>> {
    config.notes.iter().for_each(|note| log::info!("note: {note}"));
    let mut parameters = Vec::new();
    for row in &config.rows {
        let fit = || {
            ensure!(
                row.range.is_some(),
                "{} has values but no ranges\n  give the settings file instead",
                config.source
            );
            fit_to_option(row, info)
        };
        let mut parameter = fit().with_context(|| config.place(row.line))?;
        if let Some(own) = own_value(player, &row.name.to_lowercase()) {
            parameter.name.make_ascii_lowercase();
            if own != parameter.start {
                log::info!(
                    "note: {} starts at the config's {}, not at the set's {own}",
                    parameter.name,
                    parameter.start
                );
            }
        }
        parameters.push(parameter);
    }
    let chosen =
        selection.choose(&parameters.iter().map(|it| it.name.as_str()).collect::<Vec<_>>(), |_| true)?;
    Ok(parameters.into_iter().zip(chosen).collect())
}

fn fit_to_option(row: &Row, info: &EngineInfo) -> Result<Parameter> {
    let option = info.option(&row.name)?;
    let wide_probes = row.range.is_some_and(|range| range.c_end >= MIN_INTEGER_PROBE);
    let integer = match (&option.kind, row.kind) {
        (OptionKind::Spin { .. }, Kind::Float) => {
            bail!(
                "{} is declared float, but the engine takes only integers for it\n  declare it int",
                row.name
            )
        }
        (OptionKind::Spin { .. }, _) | (OptionKind::Text { .. }, Kind::Int) => true,
        (OptionKind::Text { .. }, Kind::Float) => false,
        (OptionKind::Text { default }, Kind::Unstated { whole }) => {
            whole && wide_probes && !default.contains('.')
        }
        _ => bail!("the option {:?} does not take a number", option.name),
    };
    let parameter = row.parameter(integer)?;
    info.check_range(&row.name, [parameter.min, parameter.max]).map(|()| parameter)
}
