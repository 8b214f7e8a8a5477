//! A teacher is an engine whose short searches label positions. A [`TeacherSpec`] is what the user types, and a
//! [`Teacher`] scores records and caches the scores. `widen` makes new positions for it, a few random moves from the
//! given ones.

mod spec;
mod strongest;
mod widen;

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use sha2::{Digest, Sha256};
use temper_engine::internal::board::Position;

pub use self::spec::{BUILTIN_NAME, OWN_NAME, TeacherSpec, describe};
pub use self::strongest::strongest_teacher;
use self::widen::Widener;
use crate::formats::{Record, ScoreUnit, Side};
use crate::games::{Analyser, Player, Rules, Score};
use crate::io::Cache;
use crate::io::progress::Progress;

/// The teacher keeps its tables over this many neighbouring positions, since clearing them costs as much as
/// half a search. Fixed runs keep the scores the same on any number of threads.
const POSITIONS_IN_A_RUN: usize = 64;
const NO_SCORE: i32 = i32::MIN;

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

/// Who labels, and how.
pub struct Labeller {
    pub player: Player,
    pub rules: Rules,
    pub threads: usize,
    /// It clears its tables for each position, so that no score depends on those before it.
    pub is_forgetful: bool,
    /// With this folder, no list of positions is searched twice by the same teacher.
    pub cache: Option<PathBuf>,
}

impl Labeller {
    /// With the cache that all runs share, or failing that one for resuming this `run`.
    pub fn in_run(player: &Player, rules: &Rules, threads: usize, run: &Path) -> Self {
        let cache = run.parent().and_then(|runs| shared_cache(player, runs)).or(Some(run.join(CACHE_FOLDER)));
        Self { player: player.clone(), rules: rules.clone(), threads, is_forgetful: false, cache }
    }
}

pub struct Teacher {
    pub widener: Widener,
    analyser: Analyser,
    /// With the hash of the player.
    cache: Option<(Cache, Sha256)>,
    run_length: usize,
}

impl Teacher {
    pub fn start(
        Labeller { player, rules, threads, is_forgetful, cache }: &Labeller,
        seed: u64,
    ) -> Result<Self> {
        player.check_as_labeller(rules, false)?;
        Ok(Self {
            widener: Widener::new(player, seed),
            analyser: Analyser::start(player, rules, *threads)?,
            cache: cache.clone().map(Cache).zip(Some(player.hash()?)),
            run_length: if *is_forgetful { 1 } else { POSITIONS_IN_A_RUN },
        })
    }

    /// Replaces each score. A mate or a tablebase win leaves none, and nor does a game that is over.
    pub fn score(&self, records: &mut [Record], progress: &Progress) -> Result<()> {
        records.iter_mut().for_each(|record| record.score = None);
        let open: Vec<_> = records.iter_mut().filter(|it| !it.position.legal_moves().is_empty()).collect();
        let positions: Vec<Position> = open.iter().map(|record| record.position).collect();
        let search = || self.search(&positions, progress);
        let scores = match &self.cache {
            Some((cache, player)) => {
                let keys: Vec<_> =
                    positions.iter().map(|it| [it.key(), it.halfmove_clock().into()]).collect();
                cache.get_or_make(&player.clone().chain_update(bytemuck::cast_slice(&keys)), search)?
            }
            None => search()?,
        };
        open.into_iter()
            .zip(scores)
            .for_each(|(record, score)| record.score = (score != NO_SCORE).then_some(score));
        Ok(())
    }

    fn search(&self, positions: &[Position], progress: &Progress) -> Result<Vec<i32>> {
        let answers = self.analyser.analyse_in_runs(positions, self.run_length, progress)?;
        let scores = positions.iter().zip(answers).map(|(position, answer)| {
            let (_, played) =
                answer.map_err(|fault| anyhow!("cannot score {}: the player {fault}", position.fen()))?;
            Ok(white_centipawns(played.score, position).unwrap_or(NO_SCORE))
        });
        scores.collect()
    }
}

/// From a player's score for a position where it is to move.
pub fn white_centipawns(score: Option<Score>, position: &Position) -> Option<i32> {
    let Score::Centipawns(score) = score? else { return None };
    Some(Side::Mover.white_score(ScoreUnit::Cp.centipawns(score.into())?, position.side_to_move()))
}
