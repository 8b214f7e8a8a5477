//! New positions around the given ones, and new scores for them from a teacher's search.

mod cache;
mod spec;
mod strongest;
mod widen;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use temper_engine::internal::board::Position;

use self::cache::Cache;
pub use self::spec::{OWN_NAME, TeacherSpec, describe};
pub use self::strongest::strongest_teacher;
pub use self::widen::Widener;
use crate::formats::{Record, ScoreUnit, Side};
use crate::games::{Analyser, Player, Rules, Score};
use crate::io::progress::Progress;

/// The teacher keeps its tables over this many neighbouring positions, since clearing them costs as much as
/// half a search. Fixed runs keep the scores the same on any number of threads.
const POSITIONS_IN_A_RUN: usize = 64;

/// The most widened positions for each given one.
pub const MAX_WIDENING: i64 = 1000;
/// The folder of cached scores.
pub const CACHE_FOLDER: &str = "labels";

/// The cache that all `runs` share, if all that the teacher's scores depend on is known. A program that we did not build
/// may read any file, and an option may name one.
pub fn shared_cache(teacher: &Player, runs: &Path) -> Option<PathBuf> {
    (teacher.is_in_process() || (teacher.is_built() && teacher.options.is_empty()))
        .then(|| runs.join(CACHE_FOLDER))
}

/// Failing that, a cache for resuming this one run.
pub fn cache_for_run(teacher: &Player, run: &Path) -> PathBuf {
    run.parent().and_then(|runs| shared_cache(teacher, runs)).unwrap_or_else(|| run.join(CACHE_FOLDER))
}

pub struct Teacher {
    analyser: Analyser,
    cache: Option<Cache>,
    run_length: usize,
}

impl Teacher {
    /// With a `cache` folder, no list of positions is searched twice by the same teacher.
    pub fn start(player: &Player, rules: &Rules, threads: usize, cache: Option<PathBuf>) -> Result<Self> {
        player.check_as_labeller(rules, false)?;
        let cache = cache.map(|folder| Cache::new(folder, player)).transpose()?;
        Ok(Self { analyser: Analyser::start(player, rules, threads)?, cache, run_length: POSITIONS_IN_A_RUN })
    }

    /// A teacher that clears its tables for each position, so that no score depends on those before it.
    pub fn start_forgetful(player: &Player, rules: &Rules, threads: usize) -> Result<Self> {
        Ok(Self { run_length: 1, ..Self::start(player, rules, threads, None)? })
    }

    /// Replaces each score. A mate or a tablebase win leaves none, and nor does a game that is over.
    pub fn score(&self, records: &mut [Record], progress: &Progress) -> Result<()> {
        records.iter_mut().for_each(|record| record.score = None);
        let open: Vec<_> = records.iter_mut().filter(|it| !it.position.legal_moves().is_empty()).collect();
        let positions: Vec<Position> = open.iter().map(|record| record.position).collect();
        let search = || self.search(&positions, progress);
        let scores = match &self.cache {
            Some(cache) => cache.get_or_make(&positions, search)?,
            None => search()?,
        };
        open.into_iter().zip(scores).for_each(|(record, score)| record.score = score);
        Ok(())
    }

    fn search(&self, positions: &[Position], progress: &Progress) -> Result<Vec<Option<i32>>> {
        let answers = self.analyser.analyse_in_runs(positions, self.run_length, progress)?;
        let scores = positions.iter().zip(answers).map(|(position, answer)| {
            let (_, played) =
                answer.map_err(|fault| anyhow!("cannot score {}: the player {fault}", position.fen()))?;
            Ok(white_centipawns(played.score, position))
        });
        scores.collect()
    }
}

/// From a player's score for a position where it is to move.
pub fn white_centipawns(score: Option<Score>, position: &Position) -> Option<i32> {
    let Score::Centipawns(score) = score? else { return None };
    Some(Side::Mover.white_score(ScoreUnit::Cp.centipawns(score.into())?, position.side_to_move()))
}
