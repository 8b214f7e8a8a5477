//! A race: short matches that choose one of several candidates.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{MatchSettings, play_child};
use crate::games::{Backend, BookOrder, GameSettings, Player};
use crate::io::progress::count;

/// The likelihood of superiority at a lead of one standard error. Short matches are noisy, so the favourite
/// gives way only to that much.
const LEAD_TO_TAKE_OVER: f64 = 0.84;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Race {
    /// The most games of each match.
    pub max_games: u64,
    pub conditions: GameSettings,
    pub seed: u64,
}

/// One match of a race, from the challenger's side.
#[derive(Clone, Debug, Serialize)]
pub struct Duel {
    pub challenger: String,
    pub holder: String,
    pub games: u64,
    pub elo: Option<f64>,
    pub elo_error: Option<f64>,
    pub won: bool,
}

impl Race {
    /// The first candidate is the favourite. Each of the others in turn challenges the best so far, in a child match
    /// in `folder` that stops once its answer is clear. Returns the winner's index, and the duels.
    ///
    /// The openings are from the near end of the book, and so are fresh to the gate with the same seed.
    pub fn play(
        &self,
        folder: &Path,
        candidates: &[Player],
        backend: &Backend,
    ) -> Result<(usize, Vec<Duel>)> {
        let (mut best, mut duels) = (0, Vec::new());
        for (index, challenger) in candidates.iter().enumerate().skip(1) {
            log::info!(
                "Choosing among the candidates: match {index} of {}, of at most {} games",
                candidates.len() - 1,
                count(self.max_games)
            );
            let settings = MatchSettings {
                players: vec![challenger.clone(), candidates[best].clone()],
                conditions: self.conditions.clone(),
                book_order: BookOrder::Shuffled,
                book_tolerance: None,
                games: Some(self.max_games),
                sprt: None,
                stop_when_clear: true,
                seed: self.seed,
                pgn: None,
                options: Default::default(),
            };
            let total = play_child(&folder.join(index.to_string()), settings, backend)?.total;
            let won = total.estimate.los.map_or(total.wins > total.losses, |los| los > LEAD_TO_TAKE_OVER);
            duels.push(Duel {
                challenger: challenger.name.clone(),
                holder: candidates[best].name.clone(),
                games: total.games,
                elo: total.estimate.elo,
                elo_error: total.estimate.elo_error,
                won,
            });
            best = if won { index } else { best };
        }
        Ok((best, duels))
    }
}
