//! Which games, and which of their positions, become records.

use rand::seq::index;
use serde::{Deserialize, Serialize};
use temper_engine::internal::board::{Color, Position};

use super::{Game, GameText, Headers, Ply};
use crate::formats::positions::Collector;
use crate::formats::record::GameHash;
use crate::formats::{Record, Skip, Tally, quiet};
use crate::run::seeds;

const BY_RATING: Skip = Skip::filtered("outside the ratings");
const BY_TERMINATION: Skip = Skip::filtered("left out by termination");

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GameFilter {
    /// Both players' ratings must be given and lie within these.
    pub min_rating: Option<u32>,
    pub max_rating: Option<u32>,
    /// Counted from 0 at the game's first position.
    pub min_ply: usize,
    pub max_ply: Option<usize>,
    /// Texts to find, in any case, in the termination tags. Empty: every termination.
    pub terminations: Vec<String>,
    pub skipped_terminations: Vec<String>,
    pub keep_book: bool,
    pub keep_tactical: bool,
    /// At most this many from a game, drawn with `seed`.
    pub per_game: Option<usize>,
    pub seed: u64,
}

/// How many sound games the user's filters left out.
pub fn filtered_on_request(games: &Tally) -> u64 {
    games.skipped_for(BY_RATING.reason) + games.skipped_for(BY_TERMINATION.reason)
}

pub fn collect(text: &GameText, collector: &mut Collector) {
    let filter = &collector.options.games;
    let game = text.parse_with_scores_from(collector.options.score_side);
    let (stated, game) = match game.and_then(|game| Ok((filter.admit_game(&game)?, game))) {
        Ok(admitted) => admitted,
        Err(skip) => return collector.counts.games.skip(text.line, skip),
    };
    let result = result_on_board(&game.end).unwrap_or(stated);
    collector.counts.results_corrected += u64::from(result != stated);
    collector.counts.games.keep();
    let name = GameHash::of_positions(game.plies.iter().map(|ply| &ply.before).chain([&game.end]));
    let mut verdicts: Vec<_> =
        game.plies.iter().enumerate().map(|(index, ply)| filter.admit_ply(index, ply)).collect();
    filter.apply_cap(&mut verdicts, name);
    for (&Ply { before, played, score, .. }, verdict) in game.plies.iter().zip(verdicts) {
        let record = || Record {
            position: before,
            result: Some(result),
            score,
            game: Some(name),
            played: Some(played),
            line: text.line,
        };
        collector.add(text.line, verdict.map(|()| record()));
    }
}

impl GameFilter {
    /// The game's result, if it is wanted.
    fn admit_game(&self, game: &Game) -> Result<f32, Skip> {
        let result = game.headers.result.ok_or(Skip::filtered("unfinished"))?;
        if !self.admits_ratings(&game.headers) {
            return Err(BY_RATING);
        }
        if self.admits_termination(&game.headers) { Ok(result) } else { Err(BY_TERMINATION) }
    }

    fn admits_ratings(&self, headers: &Headers) -> bool {
        let range = self.min_rating.unwrap_or(0)..=self.max_rating.unwrap_or(u32::MAX);
        let is_within =
            |tag| headers.tag(tag).and_then(|text| text.parse().ok()).is_some_and(|elo| range.contains(&elo));
        (self.min_rating, self.max_rating) == (None, None) || (is_within("WhiteElo") && is_within("BlackElo"))
    }

    fn admits_termination(&self, headers: &Headers) -> bool {
        let tags =
            [headers.tag("Termination").unwrap_or("normal"), headers.tag("TerminationDetails").unwrap_or("")];
        let is_found =
            |text: &String| tags.iter().any(|tag| tag.to_lowercase().contains(&text.trim().to_lowercase()));
        (self.terminations.is_empty() || self.terminations.iter().any(is_found))
            && !self.skipped_terminations.iter().any(is_found)
    }

    fn admit_ply(&self, index: usize, ply: &Ply) -> Result<(), Skip> {
        if ply.book && !self.keep_book {
            Err(Skip::filtered("in the book"))
        } else if index < self.min_ply || self.max_ply.is_some_and(|max| index > max) {
            Err(Skip::filtered("outside the plies"))
        } else if self.keep_tactical {
            Ok(())
        } else {
            quiet::ensure_quiet(&ply.before, Some(ply.played))
        }
    }

    fn apply_cap(&self, verdicts: &mut [Result<(), Skip>], game: u64) {
        let Some(cap) = self.per_game else { return };
        let mut admitted: Vec<_> = verdicts.iter_mut().filter(|verdict| verdict.is_ok()).collect();
        let excess = admitted.len().saturating_sub(cap);
        for dropped in index::sample(&mut seeds::stream(self.seed, game), admitted.len(), excess) {
            *admitted[dropped] = Err(Skip::filtered("over the cap for a game"));
        }
    }
}

fn result_on_board(end: &Position) -> Option<f32> {
    end.legal_moves().is_empty().then(|| match (end.in_check(), end.side_to_move()) {
        (false, _) => 0.5,
        (true, Color::White) => 0.0,
        (true, Color::Black) => 1.0,
    })
}
