//! What a run says before its games: the budget, the time, and what they can find.

use anyhow::Result;

use super::Settings;
use super::optimizer::{ELO_PER_POINT, Optimizer, USUAL_GAME_NOISE};
use crate::games::Backend;
use crate::gate::Forecast;
use crate::io::progress::{count, duration};

/// In simulation, each parameter ends this many standard errors of the whole budget short of its best.
const LOSS_PER_PARAMETER: f64 = 0.1;
/// In Elo. A budget that leaves more than this hidden in noise helps only an engine that has hardly been tuned.
const MOST_HIDDEN: f64 = 35.0;

pub fn budget(
    settings: &mut Settings,
    changes_search: bool,
    optimizer: &Optimizer,
    backend: &Backend,
) -> Result<()> {
    let (plan, parameters, threads) = (optimizer.plan(), optimizer.parameters().len(), backend.threads());
    let busy = settings.busy_threads(threads);
    let seconds_for = |games: u64| games as f64 * settings.seconds_per_game / busy as f64;
    let Settings { target, schedule, seed, .. } = &*settings;
    log::info!(
        "Tuning {parameters} parameters of {} with the {schedule} schedule, seed {seed}",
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
    } else {
        log::info!(
            "So many games can bring the values to within about {hidden:.0} Elo of their best. Fewer parameters or more games \
             come nearer"
        );
    }
    if busy < threads {
        log::warn!("only {busy} games are in flight for {threads} threads; raise --in-flight or --pairs");
    }
    let work_seconds = seconds_for((plan.iterations - optimizer.done()) * plan.games_per_iteration());
    let player = target.player.clone();
    Forecast { work_seconds, changes_search }.announce(&mut settings.gate, Some(&player), backend)
}
