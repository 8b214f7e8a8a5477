//! What the user asks of the gate.

use serde::{Deserialize, Serialize};

use super::ladder::Ladder;
use super::sequential::Test;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Policy {
    pub no_write: bool,
    /// Write whatever the checks and the games say, and over values that were edited meanwhile.
    pub force: bool,
    /// Play no games, and write if the method's own checks pass.
    pub skip_games: bool,
    pub test: Test,
    /// It is played once the test has accepted, and can veto that.
    pub ladder: Option<Ladder>,
}

impl Policy {
    /// `--force` leaves nothing for games to decide, so they are played only if `--verify` asks for them.
    pub fn plays_games(&self) -> bool {
        !self.skip_games && (!self.force || self.test.bounds.is_some())
    }
}
