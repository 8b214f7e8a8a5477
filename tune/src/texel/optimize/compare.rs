//! How much better one set of weights predicts than another, on the same positions, with an error bar.

use serde::Serialize;

use super::pass::Problem;
use crate::texel::data::evals::evals;
use crate::texel::data::split::Split;

/// With as little data as either of these, a clear gain takes one standard error more.
const FEW_GAMES: f64 = 16.0;
const FEW_POSITIONS: f64 = 1200.0;

/// The fall in mean squared error, and its standard error.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Gain {
    pub gain: f64,
    pub error: f64,
}

impl Gain {
    pub fn is_significant(&self) -> bool {
        self.gain > self.error
    }
}

pub struct Comparison {
    /// For each game, its positions and their summed gain.
    games: Vec<(f64, f64)>,
    squares: f64,
}

/// The squared error of each row in `fold`.
pub fn errors(problem: &Problem, values: &[f64], fold: u8) -> Vec<f64> {
    let evals = evals(problem.data, problem.model, values);
    let rows = problem.data.rows_with(&evals).filter(|(chunk, row, _)| chunk.fold(*row) == fold);
    rows.map(|(chunk, row, eval)| (problem.predict(eval) - chunk.label(row)).powi(2)).collect()
}

impl Comparison {
    pub fn new(split: &Split) -> Self {
        Self { games: vec![(0.0, 0.0); split.folds.len()], squares: 0.0 }
    }

    /// Adds the rows of `fold`, given their [`errors`] with the old and the new weights.
    pub fn add(&mut self, problem: &Problem, fold: u8, old: &[f64], new: &[f64]) -> &Self {
        let rows = problem.data.rows().filter(|(chunk, row)| chunk.fold(*row) == fold);
        for ((chunk, row), (old, new)) in rows.zip(old.iter().zip(new)) {
            let (positions, gain) = &mut self.games[chunk.groups[row] as usize];
            *positions += 1.0;
            *gain += old - new;
            self.squares += (old - new) * (old - new);
        }
        self
    }

    /// Little data must show more: its error bar is itself uncertain, and what suits it may suit no other.
    pub fn is_clear(&self) -> bool {
        let sizes = self.games.iter().map(|game| game.0).filter(|&size| size > 0.0);
        let errors = 1.0 + FEW_GAMES / sizes.clone().count() as f64 + FEW_POSITIONS / sizes.sum::<f64>();
        self.gain().is_some_and(|Gain { gain, error }| gain > errors * error)
    }

    /// `None` with fewer than two games.
    pub fn gain(&self) -> Option<Gain> {
        let games: Vec<_> = self.games.iter().filter(|game| game.0 > 0.0).collect();
        let (count, positions) = (games.len() as f64, games.iter().map(|game| game.0).sum::<f64>());
        let gain = games.iter().map(|game| game.1).sum::<f64>() / positions;
        let by_game: f64 = games.iter().map(|(size, sum)| (sum - size * gain).powi(2)).sum();
        // A few games can agree by luck; they never tell more than as many independent positions would.
        let by_position = self.squares - positions * gain * gain;
        let variance = (by_game * count / (count - 1.0)).max(by_position);
        (games.len() >= 2).then(|| Gain { gain, error: variance.sqrt() / positions })
    }
}
