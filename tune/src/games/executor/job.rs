//! The unit of work: games to play, described in full, and their results.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::games::book::{Book, Opening};
use crate::games::player::Player;
use crate::games::referee::{GameRecord, Rules, Value};
use crate::io::seeds;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub player: Arc<Player>,
    /// For this job only: elements of the parameter set in process, options of a UCI program.
    pub values: Vec<(String, Value)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// Two seats play each opening twice, with colours swapped. One plays itself, once.
    pub seats: Vec<Seat>,
    pub openings: Vec<Opening>,
    pub rules: Rules,
    /// If not empty, each opening is played once, and these seats have White.
    #[serde(default)]
    pub white_seats: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobResult {
    /// In the order of the openings. Unless the job says otherwise, the first seat has White first.
    pub games: Vec<GameRecord>,
}

impl Seat {
    pub fn new(player: &Arc<Player>) -> Self {
        Self { player: Arc::clone(player), values: Vec::new() }
    }
}

impl Job {
    pub fn pairs(seats: [Seat; 2], openings: Vec<Opening>, rules: Rules) -> Self {
        Self { seats: seats.into(), openings, rules, white_seats: Vec::new() }
    }

    /// Each game is an opening, and the seat that has White.
    pub fn listed(seats: [Seat; 2], games: impl IntoIterator<Item = (Opening, usize)>, rules: Rules) -> Self {
        let (openings, white_seats) = games.into_iter().unzip();
        Self { seats: seats.into(), openings, rules, white_seats }
    }

    pub fn self_play(seat: Seat, openings: Vec<Opening>, rules: Rules) -> Self {
        Self { seats: vec![seat], openings, rules, white_seats: Vec::new() }
    }

    /// Self-play to see how a player behaves, from built-in openings that are the same every time.
    pub fn trial(seat: Seat, games: u64, rules: Rules) -> Result<Self> {
        let book = Book::open(None, seeds::FIXED)?;
        Ok(Self::self_play(seat, (0..games).map(|index| book.opening(index)).collect(), rules))
    }

    pub fn game_count(&self) -> usize {
        if self.white_seats.is_empty() { self.seats.len() * self.openings.len() } else { self.openings.len() }
    }

    /// The opening of the `index`-th game, and the seat that has White in it.
    pub(super) fn game(&self, index: usize) -> (&Opening, usize) {
        match self.white_seats.get(index) {
            Some(&white_seat) => (&self.openings[index], white_seat),
            None => (&self.openings[index / self.seats.len()], index % self.seats.len()),
        }
    }
}

impl JobResult {
    /// The first seat's.
    pub fn wins_minus_losses(&self) -> i64 {
        self.games.iter().map(|game| game.half_points() as i64 - 1).sum()
    }

    /// The first seat's half points, 0 to 4, in each pair.
    pub fn pair_scores(&self) -> impl Iterator<Item = usize> {
        self.games.chunks_exact(2).map(|pair| pair.iter().map(GameRecord::half_points).sum())
    }
}

/// Plays the games of jobs in any order. Dropping it abandons those that are unfinished.
pub(super) trait Workers {
    /// The job's games are numbered from `first` on.
    fn start(&mut self, job: Job, first: u64) -> Result<()>;

    /// Waits a moment for a game to end, and returns its number and record.
    fn poll(&mut self) -> Result<Option<(u64, Result<GameRecord>)>>;

    /// How many games can run at once.
    fn count(&self) -> usize;
}
