//! How much better one set of weights predicts than another, on the same positions, with an error bar.

use serde::Serialize;

use super::pass::Problem;
use crate::texel::data::evals::evals;
use crate::texel::data::split::Split;

/// The point of the normal distribution that 2.5% lies beyond.
pub const Z_95: f64 = 1.96;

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

    /// Whether the gain's 95% interval lies above zero. With few games, the error bar is itself uncertain.
    pub fn is_clear(&self) -> bool {
        let freedom = self.games.iter().filter(|game| game.0 > 0.0).count() as f64 - 1.0;
        self.gain().is_some_and(|Gain { gain, error }| gain > student_95(freedom) * error)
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

/// Student's t in place of [`Z_95`], to the second order in 1 / `freedom`.
fn student_95(freedom: f64) -> f64 {
    let [z, z3, z5] = [1, 3, 5].map(|power| Z_95.powi(power));
    z + (z3 + z) / (4.0 * freedom) + (5.0 * z5 + 16.0 * z3 + 3.0 * z) / (96.0 * freedom * freedom)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_quantile_is_that_of_the_tables() {
        for (freedom, quantile) in [(5.0, 2.571), (10.0, 2.228), (100.0, 1.984)] {
            assert!((super::student_95(freedom) / quantile - 1.0).abs() < 0.01);
        }
    }
}
