//! What is said, or refused, before games are spent.

use anyhow::{Result, ensure};

use super::optimizer::{ELO_PER_POINT, Optimizer, Plan, USUAL_GAME_NOISE};
use super::parameter::MIN_INTEGER_PROBE;
use super::target::Target;
use super::{Settings, confirm};
use crate::games::Book;
use crate::run::progress::{count, duration};

/// A book with fewer lines than this is refused if each would be played more than a few times.
const TINY_BOOK: u64 = 100;
const TINY_BOOK_REPEATS: u64 = 4;
/// In simulation, each parameter ends this many standard errors of the whole budget short of its best.
const LOSS_PER_PARAMETER: f64 = 0.1;

pub fn check_book(book: &Book, plan: &Plan) -> Result<()> {
    let pairs = plan.games() / 2;
    let Some(size) = book.size().filter(|&size| size < pairs) else { return Ok(()) };
    let shortage = format!("the book has {} openings for {} pairs", count(size), count(pairs));
    ensure!(
        size >= TINY_BOOK || pairs <= size * TINY_BOOK_REPEATS,
        "{shortage}: these would be duplicate games\n  use a larger book, or drop --book for the built-in openings"
    );
    log::warn!(
        "{shortage}, so each is played up to {} times; near-duplicate games overstate the evidence",
        count(pairs.div_ceil(size))
    );
    Ok(())
}

pub fn note_narrow_probes(target: &Target) {
    for parameter in
        target.tuned().filter(|parameter| parameter.integer && parameter.c_end < MIN_INTEGER_PROBE)
    {
        log::info!(
            "note: {} is an integer with a probe size of {}; at least {MIN_INTEGER_PROBE} is used, so that the sides differ",
            parameter.name,
            parameter.c_end
        );
    }
}

pub fn announce(settings: &Settings, optimizer: &Optimizer, threads: usize) {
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
