//! Which of a set's two evals teaches.

use std::path::Path;

use anyhow::Result;
use temper_params::Eval;

use super::spec::{BUILTIN_NAME, OWN_NAME};
use crate::games::{Backend, GameSettings, Player, Rules};
use crate::io::seeds;
use crate::matches::Race;

/// At a teacher's few nodes they take seconds, and find any gap that would matter.
const GAMES_BETWEEN_EVALS: u64 = 200;

/// `teacher`, with whichever of its evals plays better at its limit. The same set always gets the same answer.
pub fn strongest_teacher(teacher: &Player, folder: &Path, backend: &Backend) -> Result<Player> {
    let other = teacher.clone().with_eval(Eval::Hand);
    if other == *teacher || ![OWN_NAME, BUILTIN_NAME].contains(&teacher.name.as_str()) {
        return Ok(teacher.clone());
    }
    log::info!("Finding which of the set's two evals is the stronger teacher");
    let race = Race {
        max_games: GAMES_BETWEEN_EVALS,
        conditions: GameSettings { limit: teacher.limit, book: None, rules: Rules::default() },
        seed: seeds::FIXED,
    };
    let named = |name: &str, player: &Player| Player { name: name.to_owned(), ..player.clone() };
    let (winner, _) =
        race.play(folder, &[named("network", teacher), named("hand-written", &other)], backend)?;
    Ok(if winner == 0 { teacher.clone() } else { other })
}
