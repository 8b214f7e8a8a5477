//! What is tuned: which engine, which of its parameters, and over what ranges.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use temper_params::{Element, EvalChoice, Glob, ParamFile, ParamSet};

use super::Parameter;
use super::parameter::MIN_INTEGER_PROBE;
use crate::formats::spsa::{Config, Format, Kind, Row};
use crate::games::{EngineInfo, OptionKind, Player, Program, Value};

/// An eval weight without bounds may move by this share of its size, and at least by this much.
const EVAL_REACH_SHARE: f64 = 0.25;
const MIN_EVAL_REACH: f64 = 40.0;
/// Options that set up the machine or the game. A glob passes over them.
const SETUP_OPTIONS: [&str; 6] = ["*threads", "*hash", "multipv", "move*overhead", "uci_*", "*cache"];

/// Which parameters the user asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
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
    /// The parameters that are numbers in the source, and no options.
    #[serde(default)]
    pub constants: Vec<String>,
}

impl Target {
    pub fn new(player: Player, info: &EngineInfo, selection: &Selection) -> Result<Self> {
        let all_tuned = |parameters: Vec<Parameter>| parameters.into_iter().map(|one| (one, true)).collect();
        let (parameters, format) = match (&selection.config, &player.program) {
            (Some(path), _) => {
                let config = Config::read(path)?;
                (of_config(&config, &player, info, selection)?, config.format)
            }
            (None, Program::Temper(set)) => {
                (all_tuned(of_set(set, &selection.only, &selection.freeze)?), None)
            }
            (None, Program::Uci(_)) => {
                (all_tuned(of_spins(&player, info, selection)?), Some(Format::Openbench))
            }
        };
        let mut target = Self { player, parameters, format, constants: Vec::new() };
        ensure!(target.tuned().next().is_some(), "no parameter is left to tune\n  check --only and --freeze");
        target.play_the_tuned_eval();
        Ok(target)
    }

    /// Eval weights would change nothing while a network plays.
    fn play_the_tuned_eval(&mut self) {
        let tunes_weights = self.set().is_some_and(|set| self.tuned().any(|it| set.is_eval_weight(&it.name)));
        if let Program::Temper(set) = &mut self.player.program
            && tunes_weights
            && set.choice.network_in_play().is_some()
        {
            log::info!(
                "note: the set plays with its network, and this run with the hand-written eval that it tunes\n  \
                 to put the result in play: tune params use hand"
            );
            set.choice = EvalChoice::of(None);
        }
    }

    pub fn tuned(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|(_, tuned)| *tuned).map(|(parameter, _)| parameter)
    }

    /// The set that our own engine starts from.
    pub fn set(&self) -> Option<&ParamSet> {
        match &self.player.program {
            Program::Temper(set) => Some(set),
            Program::Uci(_) => None,
        }
    }

    /// Every parameter, with `values` as the starts of the tuned ones.
    pub fn at(&self, values: &[f64]) -> Vec<Parameter> {
        let mut values = values.iter().copied();
        let moved = |(parameter, tuned): &(Parameter, bool)| {
            let held =
                || self.set().and_then(|set| set.get(&parameter.name)).map_or(parameter.start, f64::from);
            let start =
                if *tuned { values.next().expect("each tuned parameter has a value") } else { held() };
            Parameter { start, ..parameter.clone() }
        };
        self.parameters.iter().map(moved).collect()
    }

    /// What the engine must be told to play with `values`.
    pub fn options_at(&self, values: &[f64]) -> Vec<(String, Value)> {
        let option = |Parameter { name, integer, start, .. }| {
            (name, if integer { Value::Int(start as i64) } else { Value::Float(start) })
        };
        self.at(values).into_iter().filter(|it| !self.constants.contains(&it.name)).map(option).collect()
    }

    /// What the engine must be built with to play with `values`.
    pub fn constants_at(&self, values: &[f64]) -> HashMap<String, f64> {
        let constants = self.at(values).into_iter().filter(|it| self.constants.contains(&it.name));
        constants.map(|constant| (constant.name, constant.start)).collect()
    }

    pub fn needs_builds(&self) -> bool {
        self.tuned().any(|parameter| self.constants.contains(&parameter.name))
    }

    /// A player that has `values` built in.
    pub fn player_at(&self, name: &str, values: &[f64]) -> Result<Player> {
        let mut player = Player { name: name.to_owned(), ..self.player.clone() };
        for Parameter { name, start, .. } in self.at(values) {
            match &mut player.program {
                Program::Temper(set) => set.set(&name, start as i32)?,
                Program::Uci(_) if self.constants.contains(&name) => {}
                Program::Uci(_) => player.options.push((name, start.to_string())),
            }
        }
        Ok(player)
    }
}

/// Our own parameters: those of the search, unless `only` names others.
pub fn of_set(set: &ParamSet, only: &[String], freeze: &[String]) -> Result<Vec<Parameter>> {
    let wanted = |element: &&Element| element.file == ParamFile::Search || !only.is_empty();
    let elements = set.select(only, freeze)?.into_iter().filter(wanted);
    Ok(elements.filter(|element| element.min < element.max).map(of_element).collect())
}

fn of_element(element: &Element) -> Parameter {
    let [value, min, max] = [element.value, element.min, element.max].map(f64::from);
    let reach = (value.abs() * EVAL_REACH_SHARE).max(MIN_EVAL_REACH).round();
    let (min, max) =
        if element.bounded { (min, max) } else { (min.max(value - reach), max.min(value + reach)) };
    Parameter::new(&element.name, true, value, min, max)
}

fn of_spins(player: &Player, info: &EngineInfo, selection: &Selection) -> Result<Vec<Parameter>> {
    let mut spins = Vec::new();
    for option in &info.options {
        if let OptionKind::Spin { default, min, max } = option.kind
            && min < max
        {
            let given = player.options.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(&option.name));
            let start = given.and_then(|(_, value)| value.parse().ok()).unwrap_or(default);
            spins.push(Parameter::new(&option.name, true, start as f64, min as f64, max as f64));
        }
    }
    let unmatched = |pattern: &str| match info.option(pattern) {
        Ok(option) => {
            format!("{:?} is not a spin option with a range\n  give it one in a --config file", option.name)
        }
        Err(nearest) => format!("no spin option matches: {nearest}"),
    };
    let chosen = selection.choose(&spins, unmatched)?;
    let mut parameters = Vec::new();
    for (spin, _) in spins.into_iter().zip(chosen).filter(|(_, chosen)| *chosen) {
        let named = selection.only.iter().any(|pattern| pattern.eq_ignore_ascii_case(&spin.name));
        if named || !SETUP_OPTIONS.iter().any(|pattern| matches(pattern, &spin.name)) {
            let Parameter { name, start, min, max, .. } = &spin;
            ensure!(
                (min..=max).contains(&start),
                "{name} has the default {start}, which is outside its own range, {min} to {max}\n  \
                 mend that in the engine, or give the player a start within the range, as in ENGINE,{name}={max}"
            );
            parameters.push(spin);
        } else {
            log::info!("note: {} is set-up, and is tuned only if --only names it in full", spin.name);
        }
    }
    Ok(parameters)
}

fn of_config(
    config: &Config,
    player: &Player,
    info: &EngineInfo,
    selection: &Selection,
) -> Result<Vec<(Parameter, bool)>> {
    for note in &config.notes {
        log::info!("note: {note}");
    }
    let fit = |row: &Row| {
        let source = &config.source;
        ensure!(row.range.is_some(), "{source} has values but no ranges\n  give the settings file instead");
        match &player.program {
            Program::Temper(set) => fit_to_set(row, set),
            Program::Uci(_) => fit_to_option(row, info),
        }
    };
    let fitted = config.rows.iter().map(|row| fit(row).with_context(|| config.place(row.line)));
    let parameters = fitted.collect::<Result<Vec<_>>>()?;
    let chosen = selection
        .choose(&parameters, |pattern| format!("nothing in {} matches {pattern:?}", config.source))?;
    Ok(parameters.into_iter().zip(chosen).collect())
}

fn fit_to_set(row: &Row, set: &ParamSet) -> Result<Parameter> {
    ensure!(row.kind != Kind::Float, "{} is declared float, but Temper's parameters are integers", row.name);
    let parameter = Parameter { name: row.name.to_lowercase(), ..row.parameter(true)? };
    let mut checked = set.clone();
    for bound in [parameter.min, parameter.max] {
        checked.set(&parameter.name, bound as i32)?;
    }
    if let Some(on_disk) = set.get(&parameter.name).filter(|&value| f64::from(value) != parameter.start) {
        log::info!(
            "note: {} starts at the config's {}, not at the set's {on_disk}",
            parameter.name,
            parameter.start
        );
    }
    Ok(parameter)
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
    for bound in [parameter.min, parameter.max] {
        info.check_value(&row.name, &bound.to_string()).context("the range is wider than the engine's")?;
    }
    Ok(parameter)
}

/// UCI option names ignore letter case.
fn matches(pattern: &str, name: &str) -> bool {
    Glob::new(&pattern.to_lowercase()).matches(&name.to_lowercase())
}

impl Selection {
    /// Which of the parameters `only` and `freeze` leave. A glob that matches nothing is an error.
    pub(super) fn choose(
        &self,
        parameters: &[Parameter],
        unmatched: impl Fn(&str) -> String,
    ) -> Result<Vec<bool>> {
        for pattern in self.only.iter().chain(&self.freeze) {
            ensure!(parameters.iter().any(|parameter| matches(pattern, &parameter.name)), unmatched(pattern));
        }
        let any = |patterns: &[String], name: &str| patterns.iter().any(|pattern| matches(pattern, name));
        let chosen = |name: &str| (self.only.is_empty() || any(&self.only, name)) && !any(&self.freeze, name);
        Ok(parameters.iter().map(|parameter| chosen(&parameter.name)).collect())
    }
}
