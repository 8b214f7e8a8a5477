//! Which stage comes next, and for how long.
//!
//! A stage goes on while it gains Elo, and then gives way to the next. Each round of a stage is longer than the one before,
//! since a smaller gain takes more data to find and more games to see.

use super::round::Round;
use super::settings::Stage;

/// A stage's first round gets at least this share of the budget.
const FIRST_ROUND_SHARE: f64 = 0.02;
/// The first fit gets at most this share, since an eval needs several fits to learn from its own games.
const MOST_FIRST_FIT_SHARE: f64 = 0.25;
/// A stage's next round is so many times as long after a round with a clear gain, and after one without.
const GROWTH: [f64; 2] = [1.4, 2.0];
/// A round may be cut to this share of its length, to fit into the time that is left.
const SHORTEST_SHARE: f64 = 0.35;

/// With fewer games on a clock, a round of SPSA finds nothing.
const LEAST_TIMED_GAMES: f64 = 4000.0;

/// If another engine's network is all that is tuned, its first round gets at most this share. Labels see only a few moves
/// past the eval that played, so it takes many rounds to learn much.
const MOST_FIRST_NETWORK_SHARE: f64 = 0.04;
/// With a teacher, the first round only measures the speed of training, and leaves a result in case the next is cut short.
const MOST_FIRST_TAUGHT_SHARE: f64 = 0.15;

#[derive(Clone, Copy, PartialEq)]
pub enum Networks {
    Usual,
    /// Another engine's network is all that is tuned.
    Alone,
    /// The same, with a teacher. Its games get no better, so the second round takes all the time that is left.
    AloneAndTaught,
}

pub struct Schedule<'a> {
    pub budget: f64,
    /// The time of a game at 1,000 nodes.
    pub seconds_per_game: f64,
    /// The time of a game of SPSA on the shortest clock, or 0 if SPSA has another limit.
    pub seconds_per_timed_game: f64,
    pub networks: Networks,
    /// The stages that can run now.
    pub stages: &'a [Stage],
    pub rounds: &'a [Round],
}

impl Stage {
    /// With less work than so many games at 1,000 nodes, a round finds nothing.
    fn least_games(self) -> f64 {
        match self {
            Self::Texel => 1500.0,
            Self::Spsa => 5000.0,
            Self::Nnue => 40_000.0,
        }
    }
}

impl Schedule<'_> {
    /// The length of the stage's next round, if time allows.
    pub fn length(&self, stage: Stage) -> f64 {
        if let Some(last) = self.rounds.iter().rfind(|round| round.stage() == stage) {
            if self.networks == Networks::AloneAndTaught {
                return self.budget;
            }
            // A short round overruns, since a fit's cost does not shrink with its data.
            let taken = last.outcome.as_ref().map_or(0.0, |outcome| outcome.ended - last.began);
            let grown = last.planned_seconds.max(taken) * GROWTH[usize::from(!last.has_paid())];
            return grown.max(self.budget * FIRST_ROUND_SHARE);
        }
        let timed = if stage == Stage::Spsa { LEAST_TIMED_GAMES * self.seconds_per_timed_game } else { 0.0 };
        let least = (stage.least_games() * self.seconds_per_game).max(timed);
        let most = match stage {
            Stage::Texel => self.budget * MOST_FIRST_FIT_SHARE,
            Stage::Nnue if self.networks == Networks::Alone => self.budget * MOST_FIRST_NETWORK_SHARE,
            Stage::Nnue if self.networks == Networks::AloneAndTaught => self.budget * MOST_FIRST_TAUGHT_SHARE,
            _ => f64::INFINITY,
        };
        least.max(self.budget * FIRST_ROUND_SHARE).min(most)
    }

    pub fn fits(&self, stage: Stage, seconds: f64) -> bool {
        self.length(stage) * SHORTEST_SHARE <= seconds
    }

    /// The stages, with the one whose turn it is first.
    pub fn in_turn(&self) -> Vec<Stage> {
        let first =
            self.rounds.last().map_or(0, |last| last.stage() as usize + usize::from(!last.has_paid()));
        let cycle = Stage::ALL.into_iter().cycle().skip(first).take(Stage::ALL.len());
        cycle.filter(|stage| self.stages.contains(stage)).collect()
    }

    /// The next round and its length, for `left` seconds of tuning. The stages have a first round, however short.
    pub fn next(&self, left: f64) -> Option<(Stage, f64)> {
        let in_turn = self.in_turn();
        let is_fresh = !self.rounds.iter().any(|round| in_turn.contains(&round.stage()));
        let first = in_turn.first().filter(|_| is_fresh && left > 0.0);
        let stage = *in_turn.iter().find(|&&stage| self.fits(stage, left)).or(first)?;
        // One long round finds more than that round and a shorter one after it.
        let length = self.length(stage);
        Some((stage, if left < 2.0 * length { left } else { length }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::auto::round::{Games, Outcome, Sources, Work};
    use crate::games::Limit;

    fn round(stage: Stage, planned_seconds: f64, elo: f64) -> Round {
        let (limit, sources) = (Limit::Nodes(1), Sources { rounds: Vec::new(), positions: 0 });
        let confirm = Games { most: 2, limit, seconds_each: 1.0 };
        let work = match stage {
            Stage::Texel => Work::Texel { sources, labels: None, confirm },
            Stage::Spsa => Work::Spsa { limit },
            Stage::Nnue => Work::Nnue { sources, epochs: 1, refines: false, confirm },
        };
        let outcome =
            Outcome { elo: Some(elo), elo_error: Some(20.0), kept: elo > 0.0, ..Outcome::default() };
        Round {
            number: 1,
            planned_seconds,
            began: 0.0,
            data: None,
            work,
            tuning_began: None,
            outcome: Some(outcome),
        }
    }

    /// Plays a whole budget out, with these gains and then none.
    fn course(budget: f64, stages: &[Stage], gains: &[f64]) -> Vec<Round> {
        let (mut rounds, mut left) = (Vec::new(), budget);
        while let Some((stage, length)) = (Schedule {
            budget,
            seconds_per_game: 0.02,
            seconds_per_timed_game: 0.0,
            networks: Networks::Usual,
            stages,
            rounds: &rounds,
        })
        .next(left)
        {
            rounds.push(round(stage, length, gains.get(rounds.len()).copied().unwrap_or(0.0)));
            left -= length;
        }
        rounds
    }

    #[test]
    fn a_stage_goes_on_while_it_pays_and_comes_back_with_longer_rounds() {
        use Stage::{Nnue, Spsa, Texel};
        let rounds = course(28_800.0, &Stage::ALL, &[300.0, 50.0, 10.0, 40.0, -5.0]);
        let stages: Vec<_> = rounds.iter().map(Round::stage).take(7).collect();
        assert_eq!(stages, [Texel, Texel, Texel, Spsa, Spsa, Nnue, Texel]);
        assert_eq!(rounds[6].planned_seconds, 2.0 * rounds[2].planned_seconds);
    }

    #[test]
    fn the_rounds_fill_any_budget_and_a_network_needs_a_large_one() {
        for budget in [1.0, 45.0, 600.0, 3600.0, 1e6] {
            for stages in [&Stage::ALL[..], &[Stage::Spsa], &[Stage::Nnue]] {
                let rounds = course(budget, stages, &[100.0]);
                let planned: f64 = rounds.iter().map(|round| round.planned_seconds).sum();
                assert!((planned / budget - 1.0).abs() < 1e-9, "{planned} of {budget} for {stages:?}");
                let has_network = rounds.iter().any(|round| round.stage() == Stage::Nnue);
                assert!(stages.len() == 1 || has_network == (budget >= 600.0), "{budget}");
            }
        }
    }
}
