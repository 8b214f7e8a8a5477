//! One player's time in one game.

use std::time::Duration;

use temper_engine::internal::Clock as Reading;

use super::{Limit, LimitParts, Rules};

/// How long past its time an engine is awaited. It has lost by then, but is spared a restart.
const LATE_GRACE: Duration = Duration::from_secs(1);
/// What a player is told when it lives on the margin: many engines read 0 as "no clock".
const LEAST_SHOWN: Duration = Duration::from_millis(1);

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub limit: Limit,
    left: Duration,
    moves_made: u32,
    margin: Duration,
    move_timeout: Duration,
}

impl Clock {
    pub fn new(limit: Limit, rules: &Rules) -> Self {
        let LimitParts { move_time, clock, .. } = limit.parts();
        let left = clock.map(|control| control.granted_after(0)).or(move_time).unwrap_or(0);
        Self {
            limit,
            left: Duration::from_millis(left),
            moves_made: 0,
            margin: Duration::from_millis(rules.time_margin_ms),
            move_timeout: Duration::from_millis(rules.move_timeout_ms),
        }
    }

    /// What the player is told, if the limit has a clock.
    pub fn reading(&self) -> Option<Reading> {
        let (stage, made_in_stage) = self.limit.parts().clock?.stage_after(self.moves_made);
        Some(Reading {
            remaining: self.left.max(LEAST_SHOWN),
            increment: Duration::from_millis(stage.increment_ms),
            moves_to_go: stage.moves.map(|moves| moves - made_in_stage),
        })
    }

    /// How long to wait for a move before the engine counts as hung.
    pub fn patience(&self) -> Duration {
        if self.limit.is_timed() { self.left + self.margin + LATE_GRACE } else { self.move_timeout }
    }

    /// Charges a move. The error is by how much it overran the time left.
    pub fn charge(&mut self, spent: Duration) -> Result<(), Duration> {
        if self.limit.is_timed() && spent > self.left + self.margin {
            return Err(spent - self.left);
        }
        self.moves_made += 1;
        if let Some(control) = self.limit.parts().clock {
            let granted = control.granted_after(self.moves_made);
            self.left = self.left.saturating_sub(spent) + Duration::from_millis(granted);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const fn ms(millis: u64) -> Duration {
        Duration::from_millis(millis)
    }

    fn clock(limit: Limit) -> Clock {
        Clock::new(limit, &Rules { time_margin_ms: 50, ..Rules::default() })
    }

    #[test]
    fn increments_periods_and_the_margin_add_up() {
        let mut clock = clock(Limit::parse_clock("2/1+0.1").unwrap());
        let shown = |clock: &Clock| clock.reading().map(|reading| (reading.remaining, reading.moves_to_go));
        assert_eq!(shown(&clock), Some((ms(1100), Some(2))));
        assert_eq!(clock.charge(ms(400)), Ok(()));
        assert_eq!(shown(&clock), Some((ms(800), Some(1))));
        assert_eq!(clock.charge(ms(850)), Ok(()));
        assert_eq!(shown(&clock), Some((ms(1100), Some(2))));
        assert_eq!(clock.charge(ms(1151)), Err(ms(51)));
    }

    #[test]
    fn only_timed_limits_can_be_overrun() {
        assert_eq!(clock(Limit::Nodes(1)).charge(ms(1_000_000)), Ok(()));
        let mut per_move = clock(Limit::MoveTime(100));
        assert_eq!([150, 150, 151].map(|spent| per_move.charge(ms(spent))), [Ok(()), Ok(()), Err(ms(51))]);
    }
}
