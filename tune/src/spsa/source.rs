//! SPSA on constants in an engine's source: both sides of each iteration are built.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};

use super::Parameter;
use super::optimizer::Probe;
use super::target::{Selection, Target};
use crate::formats::spsa::Format;
use crate::games::{EngineInfo, OptionKind, Player};
use crate::run::RunDir;
use crate::subject::source::{CONFIG_FILE, Scratch, Tuning};

/// Games take this many times as long as the builds for them, so that building stays under a quarter of the time.
const PLAY_TO_BUILD: f64 = 4.0;

/// What `[search]` names.
pub fn target(tuning: &Tuning, player: Player, info: &EngineInfo, selection: &Selection) -> Result<Target> {
    let mut parameters = Vec::new();
    for (entry, [min, max]) in
        tuning.old.entries.iter().filter_map(|entry| Some((entry, entry.search_range?)))
    {
        for (name, number) in entry.elements() {
            let [min, max] = [min, max].map(|bound| number.nearest(bound));
            parameters.push(Parameter::new(&name, number.decimals.is_none(), number.value, min, max));
        }
    }
    let constants = parameters.iter().map(|parameter| parameter.name.clone()).collect();
    for (name, [min, max]) in tuning.old.config.search_options() {
        let option = info
            .option(name)
            .with_context(|| format!("[search] in {CONFIG_FILE}; a constant is FILE:NAME"))?;
        let (integer, start) = match &option.kind {
            OptionKind::Spin { default, .. } => (true, *default as f64),
            OptionKind::Text { default } if let Ok(start) = default.parse() => (false, start),
            _ => bail!("the option {:?} does not take a number", option.name),
        };
        for bound in [min, max] {
            info.check_value(name, &bound.to_string()).context("the range is wider than the engine's")?;
        }
        parameters.push(Parameter::new(name, integer, start, min, max));
    }
    for Parameter { name, start, min, max, .. } in &parameters {
        ensure!(
            min < max && (min..=max).contains(&start),
            "{name} is {start}, and its range in {CONFIG_FILE} is {min} to {max}"
        );
    }
    let chosen =
        selection.choose(&parameters, |pattern| format!("nothing in [search] matches {pattern:?}"))?;
    let parameters = parameters.into_iter().zip(chosen).collect();
    Ok(Target { player, parameters, format: Some(Format::Openbench), constants })
}

/// Builds both ends of the ranges, and makes sure that they differ. Returns the pairs that an iteration needs to be
/// worth its two builds.
pub fn try_builds(tuning: &Tuning, target: &Target, seconds_per_game: f64) -> Result<f64> {
    let build = |scratch: &mut Scratch, value: fn(&Parameter) -> f64| {
        let (values, started) = (target.tuned().map(value).collect::<Vec<_>>(), Instant::now());
        scratch.build(&tuning.old.files_with(&target.constants_at(&values)))?;
        anyhow::Ok((started.elapsed().as_secs_f64(), scratch.compiled_engine().map(fs::read).transpose()?))
    };
    let ((_, low), (seconds, high)) =
        tuning.workshop.with(|scratch| Ok((build(scratch, |it| it.min)?, build(scratch, |it| it.max)?)))?;
    ensure!(
        low.is_none() || low != high,
        "the constants in [search] do not change the program that is built\n  \
         if they are in use, `build` overlooks their files; with a Makefile, use `make -B`"
    );
    log::info!("A build takes {seconds:.2} s, and a game {seconds_per_game:.2} s");
    Ok((PLAY_TO_BUILD * seconds / seconds_per_game).ceil())
}

pub fn build_sides(tuning: &Tuning, target: &Target, run: &RunDir, probe: &Probe) -> Result<[Player; 2]> {
    let builds = [0, 1].map(|side| {
        let files = tuning.old.files_with(&target.constants_at(&probe.sides[side]));
        (files, folder(run, probe.iteration).join(side.to_string()))
    });
    let built = tuning.workshop.build_players(&builds)?;
    let Player { name, limit, .. } = &target.player;
    Ok([0, 1].map(|side| built[side].clone().player(name, *limit)))
}

pub fn remove_sides(run: &RunDir, iteration: u64) {
    fs::remove_dir_all(folder(run, iteration)).ok();
}

fn folder(run: &RunDir, iteration: u64) -> PathBuf {
    run.path().join("sides").join(iteration.to_string())
}
