//! How long to think about a move.

use std::time::Duration;

use super::{Clock, Limits, UNIT};
use crate::params::Params;

/// Overheads kept on the clock. A long game drains it to this, and a stall of the machine must fit in it.
const RESERVED_OVERHEADS: u32 = 6;
/// A clock within that reserve still lends this share, so that the moves stay sound.
const SHARE_OF_RESERVE: f64 = 0.1;

#[derive(Clone, Copy, Default)]
pub(super) struct TimeBudget {
    /// No iteration starts after this, scaled by how settled the search looks.
    soft: Option<Duration>,
    /// The search stops here.
    pub(super) hard: Option<Duration>,
}

/// How settled the search looks after an iteration.
pub(super) struct Confidence {
    pub(super) stable_iterations: i32,
    /// The share of all nodes that were spent under the best move.
    pub(super) best_move_share: f64,
    pub(super) score_drop: i32,
}

fn fraction(parameter: i32) -> f64 {
    f64::from(parameter) / f64::from(UNIT)
}

fn seconds(time: f64) -> Duration {
    Duration::try_from_secs_f64(time.max(0.0)).unwrap_or(Duration::MAX)
}

impl TimeBudget {
    /// `overhead` is lost on every move, between the engine and the clock.
    pub(super) fn new(limits: &Limits, overhead: Duration, params: &impl Params) -> Self {
        let on_clock =
            limits.clock.map_or_else(Self::default, |clock| Self::for_clock(clock, overhead, params));
        let fixed = limits.move_time.map(|time| time - overhead.min(time / 2));
        Self { hard: on_clock.hard.into_iter().chain(fixed).min(), ..on_clock }
    }

    fn for_clock(clock: Clock, overhead: Duration, params: &impl Params) -> Self {
        let beyond = |kept: Duration| clock.remaining.saturating_sub(kept).as_secs_f64();
        let usable = beyond(overhead * RESERVED_OVERHEADS).max(beyond(overhead) * SHARE_OF_RESERVE);
        let horizon = params.time_moves_left().max(1) as u32;
        let moves = clock.moves_to_go.map_or(horizon, |moves| moves.clamp(1, horizon));
        let share =
            usable / f64::from(moves) + clock.increment.as_secs_f64() * fraction(params.time_increment());
        // With moves to go, one long think must leave something for each of the rest.
        let hard = (share * fraction(params.time_hard())).min(usable * fraction(params.time_max_share()));
        let hard = if moves > 1 { hard.min(usable / 2.0 + share / 2.0) } else { hard };
        Self {
            soft: Some(seconds((share * fraction(params.time_soft())).min(hard))),
            hard: Some(seconds(hard)),
        }
    }

    pub(super) fn is_on_clock(&self) -> bool {
        self.soft.is_some()
    }

    pub(super) fn soft_limit(&self, confidence: &Confidence, params: &impl Params) -> Option<Duration> {
        let settling = params.time_unstable() - params.time_stable_step() * confidence.stable_iterations;
        let stability = fraction(settling.max(params.time_stable_floor()));
        let focus = fraction(params.time_node_base())
            - fraction(params.time_node_share()) * confidence.best_move_share;
        let worry = 1.0 + fraction(confidence.score_drop.clamp(0, UNIT)) * fraction(params.time_score_drop());
        self.soft.map(|soft| seconds(soft.as_secs_f64() * stability * focus * worry))
    }
}

#[cfg(test)]
mod tests {
    use temper_params::ParamSet;

    use super::*;
    use crate::params::{FOR_HAND, Tunable};

    #[test]
    fn every_time_parameter_changes_some_budget() {
        let limits_with = |name: &str, value| {
            let mut set = ParamSet::builtin();
            set.set(name, value).unwrap();
            let params = Tunable::new(&set);
            [(None, 1), (Some(1), 50)].map(|(moves_to_go, stable_iterations)| {
                let clock = Clock { remaining: seconds(60.0), increment: seconds(1.0), moves_to_go };
                let budget = TimeBudget::for_clock(clock, Duration::ZERO, &params);
                let confidence = Confidence { stable_iterations, best_move_share: 0.5, score_drop: 20 };
                (budget.hard, budget.soft_limit(&confidence, &params))
            })
        };
        for element in ParamSet::builtin().elements().iter().filter(|it| it.name.starts_with("time_")) {
            let name = &element.name;
            assert_ne!(
                limits_with(name, element.min),
                limits_with(name, element.max),
                "nothing reads {name}"
            );
        }
    }

    #[test]
    fn a_long_game_of_longest_thoughts_leaves_time_for_a_stall() {
        let [overhead, increment, mut remaining] = [10, 4, 300].map(Duration::from_millis);
        for _ in 0..300 {
            let clock = Clock { remaining, increment, moves_to_go: None };
            let thought = TimeBudget::for_clock(clock, overhead, &FOR_HAND).hard.unwrap();
            assert!(thought > increment / 2, "{thought:?} of {remaining:?}");
            remaining -= thought;
            assert!(remaining > 4 * overhead, "{remaining:?}");
            remaining += increment;
        }
    }
}
