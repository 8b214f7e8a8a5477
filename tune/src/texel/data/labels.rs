//! What each position is fitted to: its game's result, its search score, or a blend of the two.

use rayon::prelude::*;

use super::dataset::{Dataset, Note};
use crate::formats::backward::Backward;
use crate::texel::model::loss::logistic;

/// What a label keeps of the one a ply later.
const DECAY: f64 = 0.8;
/// A result is unbiased but noisy, and a score the reverse. They deserve equal shares at about this many games for
/// each weight.
const GAMES_TO_TRUST_RESULTS: f64 = 200.0;

/// The result's share of a label: its noise falls with the games, and the score's bias does not.
pub fn result_share(games: usize, weights: usize) -> f64 {
    games as f64 / (games as f64 + GAMES_TO_TRUST_RESULTS * weights as f64)
}

/// Gives the result a fixed share of each label. A row that has only a result or a score takes that one.
pub fn blend(data: &mut Dataset, result_weight: f64, score_scale: f64) {
    data.chunks.par_iter_mut().for_each(|chunk| {
        for row in chunk.rows() {
            let note = chunk.notes[row];
            let Some(searched) = searched(&note, score_scale) else { continue };
            let result = note.result.map_or(searched, f64::from);
            chunk.set_label(row, result_weight * result + (1.0 - result_weight) * searched);
        }
    });
}

/// Passes the scores of each game backward, unless the reader has, and then gives the result its share.
pub fn pass_backward(data: &mut Dataset, result_weight: f64, score_scale: f64) {
    let mut rows: Vec<_> = (data.chunks.iter().enumerate())
        .flat_map(|(index, chunk)| {
            chunk.rows().map(move |row| (chunk.groups[row], chunk.notes[row].ply, index, row))
        })
        .collect();
    rows.par_sort_unstable();
    let games: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).collect();
    for game in games {
        let mut backward = Backward::new(DECAY);
        for &(_, ply, chunk, row) in game.iter().rev() {
            let chunk = &mut data.chunks[chunk];
            let note = chunk.notes[row];
            let Some(searched) = searched(&note, score_scale) else { continue };
            if note.is_passed_backward {
                chunk.set_label(row, searched);
                continue;
            }
            let is_in_a_game = note.game.is_some() && note.result.is_some();
            let label = if is_in_a_game { backward.label(ply.into(), searched) } else { searched };
            chunk.set_label(row, label + result_weight * (note.result.map_or(label, f64::from) - label));
        }
    }
}

fn searched(note: &Note, score_scale: f64) -> Option<f64> {
    note.score.map(|score| logistic(f64::from(score) / score_scale))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::texel::data::dataset::{ChunkWriter, Row};
    use crate::texel::model::Taper;

    #[test]
    fn only_scores_that_the_reader_left_alone_are_passed_backward() {
        let labels = |is_passed_backward| {
            let mut writer = ChunkWriter::new("game");
            for (ply, score) in [(1, 0.0), (2, 9000.0)] {
                let (game, result, score) = (Some(1), Some(1.0), Some(score));
                let note = Note { line: 1, game, ply, result, score, is_passed_backward };
                let taper = Taper { mg: 1.0, eg: 0.0, offset: 0.0 };
                writer.push(Row { parts: [&[]; 3], taper, note, diagram: None });
            }
            let mut data = Dataset { chunks: writer.finish() };
            data.chunks[0].groups = vec![0, 0];
            pass_backward(&mut data, 0.5, 100.0);
            [0, 1].map(|row| (100.0 * data.chunks[0].label(row)).round())
        };
        assert_eq!(labels(false), [95.0, 100.0]);
        assert_eq!(labels(true), [50.0, 100.0]);
    }
}
