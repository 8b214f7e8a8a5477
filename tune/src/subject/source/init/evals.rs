//! Finds a way to get an engine's evals: a command that it has, or else a hook.

use anyhow::{Context, Result, bail};

use super::flow::{Flow, Spot};
use super::survey::Survey;
use super::{hooks, shortcuts};
use crate::io::interrupt;
use crate::io::progress::Progress;
use crate::subject::source::config::EvalSide;
use crate::subject::source::eval::Timing;
use crate::subject::source::hook::Hook;
use crate::subject::source::numbers::Files;
use crate::subject::source::{Config, Fens, Scratch, positions};

/// A level position, the same with White a queen up and a queen down, and with Black a knight down.
const BOARDS: [&str; 4] = [
    "r1bqkb1r/pppp1ppp/2n2n2/4p3/4P3/2N2N2/PPPP1PPP/R1BQKB1R",
    "r1b1kb1r/pppp1ppp/2n2n2/4p3/4P3/2N2N2/PPPP1PPP/R1BQKB1R",
    "r1bqkb1r/pppp1ppp/2n2n2/4p3/4P3/2N2N2/PPPP1PPP/R1B1KB1R",
    "r1bqkb1r/pppp1ppp/5n2/4p3/4P3/2N2N2/PPPP1PPP/R1BQKB1R",
];

/// In seconds, far more than it takes to read a position and evaluate it.
const SLOW_EVAL: f64 = 20e-6;
/// Past this, only a few positions are timed.
const VERY_SLOW_EVAL: f64 = 3e-3;
/// A shortcut must cut the time to this share.
const MUCH_FASTER: f64 = 0.6;
const FEW_POSITIONS: usize = 40;

pub struct Found {
    /// What a queen adds to the eval, as the engine prints it.
    pub queen: f32,
    /// The function that a hook calls.
    pub function: Option<Spot>,
}

/// Settles how the built copy's config asks for evals. `programs` are the commands that may start the engine.
pub fn find(
    scratch: &mut Scratch,
    survey: &Survey,
    flow: &Flow,
    evals: &[Spot],
    programs: &[String],
) -> Result<Option<Found>> {
    let plain = scratch.config.clone();
    if let Some(command) = &plain.eval {
        scratch.evals(&fens()).context("the command of --eval must read FENs, and print one eval a line")?;
        let Some(queen) = worth_of_a_queen(scratch)? else {
            bail!(
                "the evals of `{command}` do not follow the material\n  it must print the static eval of each FEN that it reads"
            )
        };
        return Ok(Some(Found { queen, function: None }));
    }
    let mut ways = Vec::new();
    if plain.engine.is_some() {
        ways.extend(
            [None, Some("d".to_owned())].map(|eval_command| Config { eval_command, ..plain.clone() }),
        );
    }
    if survey.sources.values().any(|text| text.contains("\"evals\"") || text.contains("'evals'")) {
        ways.extend(programs.iter().map(|it| Config { eval: Some(format!("{it} evals")), ..plain.clone() }));
    }
    for config in ways {
        scratch.config = config;
        if let Some(queen) = worth_of_a_queen(scratch)? {
            return Ok(Some(Found { queen, function: None }));
        }
    }
    let guesses = if plain.engine.is_some() { hooks::guesses(survey, flow, evals) } else { Vec::new() };
    let progress = Progress::new("hooks tried", Some(guesses.len() as u64));
    let mut try_hooks = |hook| {
        scratch.config = Config { hook, ..plain.clone() };
        let built = scratch.build(&Files::new());
        interrupt::check()?;
        let queen = if built.is_ok() { worth_of_a_queen(scratch)? } else { None };
        anyhow::Ok(queen.map(|queen| (queen, scratch.config.clone())))
    };
    for guess in guesses {
        if let Some(found) = try_hooks(guess.hooks.clone())? {
            let (queen, config) =
                try_hooks(hooks::shortened(&guess.hooks, survey.language))?.unwrap_or(found);
            scratch.config = config;
            guess.handler.map_or(Ok(()), |handler| quicken(scratch, shortcuts::all(flow, handler)))?;
            return Ok(Some(Found { queen, function: guess.eval }));
        }
        progress.add(1);
    }
    scratch.config = plain;
    Ok(None)
}

/// While the hook is slow, adds each of the `shortcuts` that makes it much faster and changes no eval.
fn quicken(scratch: &mut Scratch, shortcuts: Vec<Vec<Hook>>) -> Result<()> {
    if shortcuts.is_empty() {
        return Ok(());
    }
    let (mut fens, mut usual) = timed_on_enough(scratch)?;
    for hooks in shortcuts {
        if usual.each_position < SLOW_EVAL {
            break;
        }
        let before = scratch.config.clone();
        scratch.config.hook.splice(0..0, hooks);
        let is_built = scratch.build(&Files::new()).is_ok();
        interrupt::check()?;
        let new = is_built.then(|| scratch.timed_evals(&fens)).transpose()?;
        if new.is_some_and(|new| {
            new.evals.is_some()
                && new.evals == usual.evals
                && new.each_position < MUCH_FASTER * usual.each_position
        }) {
            (fens, usual) = timed_on_enough(scratch)?;
        } else {
            scratch.config = before;
        }
    }
    Ok(())
}

/// All the trial positions, or a few if the eval is very slow.
fn timed_on_enough(scratch: &mut Scratch) -> Result<(Fens, Timing)> {
    scratch.build(&Files::new())?;
    let positions = positions::of_games();
    let few = Fens::of(positions.iter().step_by(positions.len().div_ceil(FEW_POSITIONS)));
    let timing = scratch.timed_evals(&few)?;
    if timing.each_position > VERY_SLOW_EVAL {
        return Ok((few, timing));
    }
    let all = Fens::of(&positions);
    scratch.timed_evals(&all).map(|timing| (all, timing))
}

/// Each board with each side to move.
fn fens() -> Fens {
    let both = BOARDS
        .iter()
        .flat_map(|board| ["w", "b"].map(|side| (format!("{board} {side} KQkq - 0 1"), side == "w")));
    Fens(both.collect())
}

/// `None` unless the evals follow the material for both sides. It settles `eval_side`.
fn worth_of_a_queen(scratch: &mut Scratch) -> Result<Option<f32>> {
    scratch.config.eval_side = EvalSide::White;
    let Some(evals) = scratch.evals_if_sound(&fens())? else { return Ok(None) };
    let follows = |mover: usize, sign: f32| {
        let [level, up, down, minor] = [0, 2, 4, 6].map(|board| sign * evals[board + mover]);
        down < level && level < minor && minor < up
    };
    let is_mover = follows(1, -1.0);
    if is_mover {
        scratch.config.eval_side = EvalSide::Mover;
    }
    Ok((follows(0, 1.0) && (is_mover || follows(1, 1.0))).then(|| (evals[2] - evals[4]) / 2.0))
}
