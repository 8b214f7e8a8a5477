//! Which games, and which of their positions, become records.

use rand::seq::index;
use temper_engine::internal::board::{Color, Position};

use super::game::{Game, Headers, Ply};
use super::split::GameText;
use crate::formats::decoder::Collector;
use crate::formats::tally::{BY_RATING, BY_TERMINATION};
use crate::formats::{GameFilter, GameHash, Record, Skip, Tactical, backward};
use crate::io::seeds;

pub fn collect(text: &GameText, collector: &mut Collector) {
    let filter = &collector.options.games;
    let game = text.parse_with(collector.options);
    let (stated, mut game) = match game.and_then(|game| Ok((filter.admit_game(&game)?, game))) {
        Ok(admitted) => admitted,
        Err(skip) => return collector.counts.games.skip(text.line, skip),
    };
    let result = result_on_board(&game.end).unwrap_or(stated);
    collector.counts.results_corrected += u64::from(result != stated);
    collector.counts.games.keep();
    for comment in &game.unread_scores {
        let fault = format!("the comment {comment} looks like a score, but its side or unit is not known");
        collector.counts.unread_scores.skip(text.line, Skip::bad("unread", fault));
    }
    backward::pass(
        game.plies.iter_mut().map(|ply| ply.score.as_mut()),
        result,
        collector.options.backward,
        0.0,
    );
    let name = GameHash::of_positions(game.plies.iter().map(|ply| &ply.before).chain([&game.end]));
    let mut verdicts: Vec<_> = game
        .plies
        .iter()
        .enumerate()
        .map(|(index, ply)| filter.admit_ply(index, ply, collector.tactical))
        .collect();
    filter.apply_cap(&mut verdicts, name);
    for (&Ply { before, played, score, .. }, verdict) in game.plies.iter().zip(verdicts) {
        let record = || Record {
            is_passed_backward: false,
            position: before,
            result: Some(result),
            score,
            game: Some(name),
            played: Some(played),
            line: text.line,
        };
        collector.add_admitted(text.line, verdict.map(|()| record()));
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

    fn admit_ply(&self, index: usize, ply: &Ply, tactical: Tactical) -> Result<(), Skip> {
        if ply.book && !self.keep_book {
            Err(Skip::filtered("in the book"))
        } else if index < self.min_ply || self.max_ply.is_some_and(|max| index > max) {
            Err(Skip::filtered("outside the plies"))
        } else {
            tactical.admit(&ply.before, Some(ply.played))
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
