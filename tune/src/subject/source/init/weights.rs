//! Says of every candidate whether it is a weight.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::{Result, bail};

use super::account::Cause;
use super::candidates::{Candidate, Reach};
use super::flow::{Flow, Spot};
use super::trial::{self, Trial};
use crate::formats::code::Scope;
use crate::subject::source::numbers::Files;
use crate::subject::source::positions;
use crate::subject::source::{Builder, Fens, unit_of};

/// A number that is no weight may hang the engine. It gets a second, and so many times as long as all the true evals took.
const TRIAL_PATIENCE: f64 = 3.0;
/// Rounding may favour one colour by so much.
const MAX_ROUNDING: f32 = 2.0;

/// Takes the evals of the source as it is, and notes whether they treat both colours alike.
pub fn start_trial<'a>(
    flow: &'a Flow<'a>,
    builder: &'a Builder,
    queen: f32,
    notes: &mut Vec<String>,
) -> Result<Trial<'a>> {
    let positions = positions::of_games();
    let (fens, twins) = (Fens::of(&positions), Fens::of(&positions::twins(&positions)));
    let (evals, seconds, of_twins) = builder.with(|scratch| {
        scratch.build(&Files::new())?;
        let started = Instant::now();
        Ok((scratch.steady_evals(&fens)?, started.elapsed().as_secs_f64(), scratch.evals(&twins)?))
    })?;
    let unit = unit_of(&evals);
    let unequal = twins
        .0
        .chunks(2)
        .zip(of_twins.chunks(2))
        .filter(|(_, evals)| (evals[0] + evals[1]).abs() * unit > MAX_ROUNDING);
    // The simplest such position is the easiest to debug.
    if let Some((fens, evals)) =
        unequal.clone().min_by_key(|(fens, _)| fens[0].0.matches(char::is_alphabetic).count())
    {
        notes.push(format!(
            "its eval differs with the colours swapped, in {} of {} positions. It gives White {} in {}, and Black {} in {}",
            unequal.count(),
            twins.0.len() / 2,
            evals[0],
            fens[0].0,
            -evals[1],
            fens[1].0
        ));
    }
    Ok(Trial {
        flow,
        builder,
        cache: builder.project.probe_cache(&builder.fingerprint(&Files::new())?)?,
        fens,
        evals: evals.iter().map(|eval| eval * unit).collect(),
        unit,
        queen: f64::from(queen * unit),
        timeout: 1.0 + TRIAL_PATIENCE * seconds / 2.0,
    })
}

/// A verdict on each of `all`, from the source where that is enough, and otherwise from a trial.
pub fn judge<'a>(
    trial: &Trial<'a>,
    all: &'a [Candidate<'a>],
    functions: &[Spot],
) -> Result<Vec<trial::Verdict<'a>>> {
    let flow = trial.flow;
    let reached = Reach::of(flow, functions);
    let named = all.iter().filter(|it| it.definition.scope == Scope::Global);
    let constants: HashSet<_> = named.map(|it| it.definition.name.as_str()).collect();
    let (mut verdicts, open): (Vec<_>, Vec<_>) =
        all.iter().map(|it| (it, it.objection(flow, &reached, &constants))).partition(|it| it.1.is_some());
    let is_likely = |it: &Candidate| {
        it.is_reached(flow, &reached) && (it.scalar().is_none() || it.is_near(flow, &reached))
    };
    let open: Vec<_> = open.into_iter().map(|(it, _)| (it, is_likely(it))).collect();
    log::info!("Trying {} tables and numbers", open.len());
    let tried = trial.sort(&open)?;
    let is_overlooked =
        |&(it, cause): &trial::Verdict| cause == Some(Cause::Idle) && it.len() > 1 && is_likely(it);
    if let Some((table, _)) = tried.iter().find(|it| is_overlooked(it))
        && trial.builder.config.build.is_some()
        && tried.iter().all(|it| it.1.is_some())
    {
        bail!(
            "no number was found to be a weight, and changing {} did nothing to the eval\n  \
             if the build overlooks changed files, give one that doesn't, such as `tune init --build 'make -B'`",
            table.spec
        );
    }
    verdicts.extend(tried.into_iter().map(|(it, cause)| match cause {
        Some(Cause::Idle) if !is_likely(it) => (it, Some(Cause::Unreached)),
        cause => (it, cause),
    }));
    Ok(verdicts)
}
