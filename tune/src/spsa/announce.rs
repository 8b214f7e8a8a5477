//! What a run says before its games: the budget, the time, and what they can find.

use std::path::Path;

use anyhow::Result;

use super::Settings;
use super::optimizer::{ELO_PER_POINT, USUAL_GAME_NOISE};
use super::state::State;
use crate::games::Backend;
use crate::gate::Forecast;
use crate::io::progress::{self, count, duration};

/// In simulation, each parameter ends this many standard errors of the whole budget short of its best.
const LOSS_PER_PARAMETER: f64 = 0.1;
/// In Elo. A budget that leaves more than this hidden in noise helps only an engine that has hardly been tuned.
const MOST_HIDDEN: f64 = 35.0;
const GAMES_TO_MEASURE_PACE: u64 = 50;

pub fn budget(
    settings: &mut Settings,
    changes_search: bool,
    run: &Path,
    state: &State,
    backend: &Backend,
) -> Result<()> {
    let optimizer = &state.optimizer;
    let (plan, parameters, threads) = (optimizer.plan(), optimizer.parameters().len(), backend.threads());
    let busy = settings.busy_threads(threads);
    let per_game = settings.seconds_per_game + settings.seconds_per_build / f64::from(settings.pairs);
    let played = optimizer.done() * plan.games_per_iteration();
    let is_measured = played >= GAMES_TO_MEASURE_PACE;
    let per_game = if is_measured { state.seconds / played as f64 } else { per_game / busy as f64 };
    let seconds_for = |games: u64| games as f64 * per_game;
    let Settings { target, schedule, seed, .. } = &*settings;
    log::info!(
        "Tuning {parameters} of the parameters of {}, with the {schedule} schedule and seed {seed}",
        target.player.name
    );
    log::info!(
        "Budget: {} iterations of {} games at {}: {} games on {busy} threads",
        count(plan.iterations),
        plan.games_per_iteration(),
        target.player.limit,
        count(plan.games()),
    );
    let hidden_each = LOSS_PER_PARAMETER * USUAL_GAME_NOISE * ELO_PER_POINT / (plan.games() as f64).sqrt();
    let hidden = hidden_each * parameters as f64;
    if hidden > MOST_HIDDEN {
        let enough = ((plan.games() as f64 * (hidden / MOST_HIDDEN).powi(2)) as u64).next_multiple_of(100);
        log::warn!(
            "{} games are too few to find a likely gain in {parameters} parameters\n  \
             tune about {} with --only, or play --games {enough} ({})",
            count(plan.games()),
            (MOST_HIDDEN / hidden_each).floor().max(1.0),
            duration(seconds_for(enough))
        );
    }
    if busy < threads {
        log::warn!("only {busy} games are in flight for {threads} threads; raise --in-flight or --pairs");
    }
    let work_seconds = seconds_for(plan.games() - played);
    let player = target.player.clone();
    let gate_seconds = Forecast { work_seconds, changes_search }.announce(
        run,
        &mut settings.gate,
        Some(&player),
        backend,
    )?;
    progress::expect_stage(0.0, gate_seconds);
    Ok(())
}
