//! What a run says before its games: the budget, the time, and what they can find.

use super::optimizer::{ELO_PER_POINT, Optimizer, USUAL_GAME_NOISE};
use super::{Settings, confirm};
use crate::io::progress::{count, duration};

/// In simulation, each parameter ends this many standard errors of the whole budget short of its best.
const LOSS_PER_PARAMETER: f64 = 0.1;

pub fn budget(settings: &Settings, optimizer: &Optimizer, threads: usize) {
    let (plan, parameters) = (optimizer.plan(), optimizer.parameters().len());
    let games_left = (plan.iterations - optimizer.done()) * plan.games_per_iteration();
    let busy = settings.busy_threads(threads);
    log::info!(
        "Tuning {parameters} parameters of {} with the {} schedule, seed {}",
        settings.target.player.name,
        settings.schedule,
        settings.seed
    );
    log::info!(
        "Budget: {} iterations of {} games at {}: {} games, about {} left on {busy} threads",
        count(plan.iterations),
        plan.games_per_iteration(),
        settings.target.player.limit,
        count(plan.games()),
        duration(games_left as f64 * settings.seconds_per_game / busy as f64),
    );
    if let Some(plan) = confirm::in_words(settings, plan.games()) {
        log::info!("{plan}");
    }
    let error = USUAL_GAME_NOISE * ELO_PER_POINT / (plan.games() as f64).sqrt();
    log::info!(
        "That can find a parameter that is {error:.1} Elo or more off its best. Over all of them, the last {:.1} Elo \
         or so stay hidden in noise; four times the games halve both figures.",
        LOSS_PER_PARAMETER * error * parameters as f64
    );
    if busy < threads {
        log::warn!("only {busy} games are in flight for {threads} threads; raise --in-flight or --pairs");
    }
}
