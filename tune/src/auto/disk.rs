//! Keeps a run within its share of the disk.

use std::fs;
use std::path::Path;

use super::round::{DATA_FOLDER, Round, STEPS_FOLDER, data_file};
use crate::data::teach::CACHE_FOLDER;
use crate::nnue::PREPARED_FOLDER;
use crate::subject::Subject;

/// Four in its file and four while it is made; then 32 when it is prepared for training, or its label and probes.
const BYTES_PER_POSITION: u64 = 48;
/// A probe of another engine's eval stores this much for each position, and one weight takes at most one.
const BYTES_PER_PROBE: u64 = 4;
/// For the sets, checkpoints and reports of a round, and for those of the last match.
const ROUND_BYTES: u64 = 50_000_000;

/// How many positions the next round may use, old and new together.
pub fn room(run: &Path, cap: u64, probed_weights: usize) -> u64 {
    let taken = size(run).saturating_sub(size(&run.join(DATA_FOLDER)));
    cap.saturating_sub(taken + ROUND_BYTES) / (BYTES_PER_POSITION + BYTES_PER_PROBE * probed_weights as u64)
}

/// Marks the oldest games as deleted, until the rest and `new` positions fit in `room`. It spares those of `needed`.
pub fn make_room(rounds: &mut [Round], new: u64, needed: &[usize], room: u64) {
    let mut total =
        new + rounds.iter().filter_map(Round::stored_data).map(|data| data.positions).sum::<u64>();
    for round in rounds.iter_mut().filter(|it| it.stored_data().is_some() && !needed.contains(&it.number)) {
        if let Some(data) = round.data.as_mut().filter(|_| total > room) {
            (data.is_deleted, total) = (true, total - data.positions);
        }
    }
}

/// Removes what no later round needs. Every round of `rounds` is over.
pub fn tidy(run: &Path, rounds: &[Round], best: &Subject) {
    let caches = [CACHE_FOLDER, PREPARED_FOLDER].map(|name| run.join(STEPS_FOLDER).join(name));
    caches.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
    best.clear_probes();
    for round in rounds {
        fs::remove_dir_all(round.tuning_step(run).join("candidates")).ok();
        fs::remove_dir_all(round.tuning_step(run).join(CACHE_FOLDER)).ok();
        fs::remove_file(round.data_step(run).join("positions.viri")).ok();
        if round.data.is_some_and(|data| data.is_deleted) {
            fs::remove_file(data_file(run, round.number)).ok();
        }
    }
}

/// Links are not followed.
pub fn size(folder: &Path) -> u64 {
    let size_of = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => size(&entry.path()),
        metadata => metadata.map_or(0, |metadata| metadata.len()),
    };
    fs::read_dir(folder).into_iter().flatten().flatten().map(size_of).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::auto::round::{Data, Work};
    use crate::games::Limit;

    #[test]
    fn the_oldest_games_that_the_next_round_does_not_need_make_room() {
        let limit = Limit::Nodes(1);
        let round = |number| Round {
            number,
            planned_seconds: 1.0,
            began: 0.0,
            data: Some(Data { positions: 100, limit, is_deleted: false }),
            work: Work::Spsa { limit },
            tuning_began: Some(0.0),
            outcome: None,
        };
        let mut rounds = [1, 2, 3, 4].map(round);
        make_room(&mut rounds, 150, &[1], 350);
        assert_eq!(rounds.map(|round| round.stored_data().is_some()), [true, false, false, true]);
    }

    #[test]
    fn what_the_steps_have_stored_leaves_less_room() {
        let (run, cap) = (tempfile::tempdir().unwrap(), ROUND_BYTES + 10 * BYTES_PER_POSITION);
        assert_eq!([0, 12].map(|weights| room(run.path(), cap, weights)), [10, 5]);
        fs::write(run.path().join("report.html"), [0; 4 * BYTES_PER_POSITION as usize]).unwrap();
        assert_eq!(room(run.path(), cap, 0), 6);
    }
}
