//! The games that test an SPSA result before it is written back.

use anyhow::Result;

use super::Settings;
use super::settings::Draws;
use crate::games::{GameSettings, Limit};
use crate::io::progress::count;
use crate::matches::{ConfirmConfig, Test, VerifyConfig};

/// Values tuned in fast games may suit only those, so the confirming games are this many times as long.
const LIMIT_FACTOR: u64 = 4;
/// Each further ply about doubles a search.
const EXTRA_PLIES: u32 = 2;
/// The tuning costs at least this many times as much as the confirming match.
const COST_RATIO: u64 = 4;

/// The test of a run that has played `games`. A run too short for one confirming pair has none.
pub fn test(settings: &Settings, games: u64) -> Result<Option<Test>> {
    // The test takes the same shuffle of the book from its far end.
    let seed = settings.seed_of(Draws::Openings);
    let mut conditions = GameSettings { limit: settings.target.player.limit, ..settings.games.clone() };
    if let Some(test) = settings.verify {
        return Ok(Some(Test::Verify(VerifyConfig { test, conditions, seed })));
    }
    let Some(max_games) = max_games(settings, games) else { return Ok(None) };
    conditions.limit = lengthened(conditions.limit);
    if settings.book()?.size().is_some_and(|size| 2 * size < games + max_games) {
        log::info!("note: too few of the book's openings are unplayed, so built-in ones confirm the result");
        conditions.book = None;
    }
    Ok(Some(Test::Confirm(ConfirmConfig { max_games, conditions, seed })))
}

/// What will follow a run of `games`.
pub fn in_words(settings: &Settings, games: u64) -> Option<String> {
    let (games, limit) = (count(max_games(settings, games)?), lengthened(settings.target.player.limit));
    Some(format!("Then at most {games} games at {limit} confirm the result; --skip-games plays none"))
}

fn max_games(settings: &Settings, games: u64) -> Option<u64> {
    let pairs = games / (2 * LIMIT_FACTOR * COST_RATIO);
    let is_played = settings.confirm && settings.verify.is_none() && !settings.write.force;
    (is_played && pairs > 0).then_some(2 * pairs)
}

fn lengthened(limit: Limit) -> Limit {
    limit.lengthened(LIMIT_FACTOR, EXTRA_PLIES)
}
