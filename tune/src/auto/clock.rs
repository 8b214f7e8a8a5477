//! The clock of the last match.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::recipe::rounded;
use super::schedule::LAST_MATCH_SHARE;
use super::settings::Settings;
use crate::games::{Backend, Book, Job, Limit, Player, Rules, Seat};
use crate::io::interrupt::Interrupted;
use crate::io::seeds;

/// The clock is set for about so many games, and the match plays as many as fit.
const GAMES: f64 = 1000.0;
/// A game on a clock of T + T/100 lasts about this many times T.
const GAME_IN_CLOCKS: f64 = 3.0;
/// In milliseconds. A program loses more of its time to the talk with it than Temper does in process.
const SHORTEST: [u64; 2] = [300, 1000];
const LONGEST: u64 = 60_000;
const TRIAL_GAMES: u64 = 2;

/// The typed clock, or one that suits the budget. Another engine tries it first, since one that keeps a fixed reserve
/// has no time to find a move on a short clock.
pub fn choose(settings: &Settings, backend: &Backend) -> Result<Limit> {
    let is_outside = settings.subject.project().is_some();
    let seconds = settings.seconds * LAST_MATCH_SHARE * backend.threads() as f64;
    let mut millis =
        rounded(1e3 * seconds / GAMES / GAME_IN_CLOCKS).clamp(SHORTEST[usize::from(is_outside)], LONGEST);
    loop {
        let usual = Limit::parse_clock(&format!("{}+{}", millis as f64 / 1e3, (millis / 100) as f64 / 1e3));
        let clock = settings.clock.unwrap_or(usual.expect("the time control is valid"));
        if !is_outside || can_move(settings.subject.player(clock)?, &settings.games.rules, backend)? {
            return Ok(clock);
        }
        millis *= 2;
        if settings.clock.is_some() || millis > LONGEST {
            bail!(
                "the engine forfeits on its first move at {clock}, the limit of the last match\n  \
                 give one that it can play with --tc or --movetime"
            );
        }
    }
}

fn can_move(player: Player, rules: &Rules, backend: &Backend) -> Result<bool> {
    let book = Book::open(None, seeds::FIXED)?;
    let openings = (0..TRIAL_GAMES).map(|index| book.opening(index)).collect();
    let (mut executor, rules) = (backend.executor(), Rules { max_moves: Some(1), ..rules.clone() });
    executor.submit(Job::self_play(Seat::new(&Arc::new(player)), openings, rules));
    Ok(executor.next()?.ok_or(Interrupted)?.games.iter().any(|game| !game.ending.is_forfeit()))
}
