//! One build for all the games of SPSA. Each constant is set in it through a UCI option, or else read as it starts.
//!
//! Such a build is used only if, given other values, it searches as a real build with those values does.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::numbers::{Files, Source, bare_name};
use super::scratch::Builder;
use super::tuning_flag;
use crate::formats::code::{self, Wanted};
use crate::games::{
    self, DIALS_VARIABLE, EngineInfo, OptionKind, Player, Program, SampleSearch, Seat, Value,
};
use crate::io::interrupt;
use crate::subject::change::Values;
use crate::subject::param::Param;
use crate::subject::saved_player::SavedPlayer;

/// A spin option holds a real number in such parts.
const SCALES: [f64; 5] = [1.0, 10.0, 100.0, 1000.0, 10_000.0];
/// The values of the trial are this share of their ranges from the start.
const TRIAL_REACH: f64 = 0.1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dials {
    /// Whether the build has the `tuning_flag` on.
    has_flag: bool,
    options: Vec<OptionDial>,
    /// The constants that are read from a variable, in order.
    read_at_start: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OptionDial {
    constant: String,
    option: String,
    /// `None` for an option that takes real numbers.
    scale: Option<f64>,
}

impl OptionDial {
    /// The option that has the constant's name, value and range, if there is one.
    fn of(constant: &Param, info: &EngineInfo) -> Option<Self> {
        let option = info.find(bare_name(&constant.name))?;
        let scale = match &option.kind {
            OptionKind::Spin { default, .. } => {
                // Whole parts of 1 would be too coarse for a real number, even if it is whole now.
                let mut scales = SCALES.into_iter().skip(usize::from(!constant.is_integer));
                Some(scales.find(|scale| (constant.value * scale).round() == *default as f64)?)
            }
            OptionKind::Text { .. } => constant.is_integer.then_some(1.0),
            _ => return None,
        };
        let dial = Self { constant: constant.name.clone(), option: option.name.clone(), scale };
        let takes = |end: &f64| info.check_value(&dial.option, &dial.setting(*end).to_string()).is_ok();
        constant.limits.iter().all(takes).then_some(dial)
    }

    fn setting(&self, value: f64) -> Value {
        self.scale.map_or(Value::Float(value), |scale| Value::Int((value * scale).round() as i64))
    }
}

impl Dials {
    /// `None` if each set of values needs a build of its own. `usual` is the engine as it is.
    pub fn find(
        builder: &Builder,
        source: &Source,
        usual: &Player,
        constants: &[Param],
    ) -> Result<Option<Self>> {
        let Program::Uci(usual) = &usual.program else { return Ok(None) };
        let mut first = Self { has_flag: source.config.tuning_flag.is_some(), ..Self::default() };
        let with_options =
            if first.has_flag { first.player(builder, source, None)?.program } else { usual.clone() };
        let info = games::declared(&with_options)?;
        for constant in constants {
            match OptionDial::of(constant, &info) {
                Some(dial) => first.options.push(dial),
                None => first.read_at_start.push(constant.name.clone()),
            }
        }
        let names = constants.iter().map(|it| it.name.clone()).collect();
        let without_options =
            Some(Self { read_at_start: names, ..Self::default() }).filter(|it| *it != first);
        let mut ways: Vec<_> = [first].into_iter().chain(without_options).collect();
        ways.retain(|way| way.files(builder, source).is_ok_and(|files| files.is_some()));
        let Some(trial) = ways.first().map(|way| way.trial_values(constants)) else { return Ok(None) };

        log::info!("Trying whether one build can play all the values");
        let (is_unchanged, expected) = builder.with(|scratch| {
            scratch.build_to_play(&source.files_with(&trial))?;
            let program = scratch.program()?;
            let is_unchanged = scratch.compiled_engine().is_some() && program.sha256 == usual.sha256;
            Ok((is_unchanged, SampleSearch::of(&program).filter(SampleSearch::repeats)))
        })?;
        for way in ways.into_iter().filter(|_| !is_unchanged) {
            let is_sound = match &expected {
                Some(expected) => way.searches_as(expected, &trial, builder, source),
                // Nothing can be compared, so only the engine's own options are trusted.
                None => way.read_at_start.is_empty(),
            };
            interrupt::check()?;
            if is_sound {
                return Ok(Some(way));
            } else if !way.options.is_empty() {
                log::warn!(
                    "the engine searches otherwise with its options set than when built with those values, so they are not used\n  \
                     a table that is computed from one of them may need to be computed again after `setoption`"
                );
            }
        }
        Ok(None)
    }

    /// Each constant moves towards the middle of its range, to a value that its option can have.
    fn trial_values(&self, constants: &[Param]) -> Values {
        let moved = |Param { name, value, limits: [min, max], is_integer, .. }: &Param| {
            let own = self.options.iter().find(|it| it.constant == *name).and_then(|it| it.scale);
            let scale = own.unwrap_or(if *is_integer { 1.0 } else { 1000.0 });
            let parts = (TRIAL_REACH * (max - min) * scale).ceil().copysign(min.midpoint(*max) - value);
            (name.clone(), (((value * scale).round() + parts) / scale).clamp(*min, *max))
        };
        constants.iter().map(moved).collect()
    }

    fn searches_as(
        &self,
        expected: &SampleSearch,
        values: &Values,
        builder: &Builder,
        source: &Source,
    ) -> bool {
        let Ok(SavedPlayer { mut program, .. }) = self.player(builder, source, None) else { return false };
        program.variables.extend(self.variable(values));
        let options: Vec<_> = self.settings(values).map(|(name, value)| (name, value.to_string())).collect();
        expected.is_changed_with(&program, &options) == Some(false)
    }

    /// `None` if constants cannot be read at run time in this language.
    fn files(&self, builder: &Builder, source: &Source) -> Result<Option<Files>> {
        let mut sources = builder.sources()?;
        sources.extend(source.files.clone());
        let all = source.entries.iter().flat_map(|entry| entry.elements().map(move |it| (entry, it)));
        let mut wanted: Vec<_> = (all.filter(|(_, (name, _))| self.read_at_start.contains(name)))
            .map(|(entry, (element, literal))| Wanted { file: &entry.file, element, literal })
            .collect();
        wanted.sort_by_key(|it| self.read_at_start.iter().position(|name| *name == it.element));
        let Some(mut files) = code::read_at_run_time(&sources, &wanted) else { return Ok(None) };
        if let Some(flag) = source.config.tuning_flag.as_ref().filter(|_| self.has_flag) {
            sources.extend(files.clone());
            files.extend(tuning_flag::files_with(flag, &sources));
        }
        Ok(Some(source.files.clone().into_iter().chain(files).collect()))
    }

    /// The one build, in `dir` or else in the cache.
    pub fn player(&self, builder: &Builder, source: &Source, dir: Option<&Path>) -> Result<SavedPlayer> {
        let files = self.files(builder, source)?.unwrap_or_default();
        dir.map_or_else(|| builder.cached_player_with(&files, || {}), |dir| builder.build_player(&files, dir))
    }

    fn settings(&self, values: &Values) -> impl Iterator<Item = (String, Value)> {
        self.options.iter().map(|dial| (dial.option.clone(), dial.setting(values[&dial.constant])))
    }

    fn variable(&self, values: &Values) -> Option<(String, String)> {
        let texts: Vec<_> = self.read_at_start.iter().map(|name| values[name].to_string()).collect();
        (!texts.is_empty()).then(|| (DIALS_VARIABLE.to_owned(), texts.join(" ")))
    }

    /// Makes a seat of the one build play with `values`.
    pub fn set(&self, seat: &mut Seat, values: &Values) {
        seat.values.extend(self.settings(values));
        if let Some(variable) = self.variable(values)
            && let Program::Uci(program) = &mut Arc::make_mut(&mut seat.player).program
        {
            program.variables.push(variable);
        }
    }

    pub fn in_words(&self) -> String {
        let ways = [(self.options.len(), "as UCI options"), (self.read_at_start.len(), "read as it starts")];
        let used = ways.iter().filter(|way| way.0 > 0).map(|(count, how)| format!("{count} {how}"));
        used.collect::<Vec<_>>().join(" and ")
    }
}
