//! Scores and book marks in the comment after a move.

use crate::formats::notation::punctuation::plain_punctuation;
use crate::formats::notation::values;
use crate::formats::{ScoreUnit, Side};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Note {
    pub book: bool,
    /// From the search that chose the move, so of the position before it. A mate gives none.
    pub search: Option<(i32, Side)>,
    /// White's score for the position after the move.
    pub analysis: Option<i32>,
}

impl Note {
    /// A move may have several comments.
    pub fn add(&mut self, comment: &str) {
        if !comment.is_ascii() {
            return self.add(&plain_punctuation(comment).replace(|c: char| !c.is_ascii(), "?"));
        }
        let comment = comment.trim().to_ascii_lowercase();
        let first_word = comment.split([' ', ',', '\n', '\t']).next().unwrap_or("");
        self.book |= first_word == "book";
        self.analysis = self.analysis.or_else(|| lichess_eval(&comment));
        self.search = self.search.or_else(|| {
            let white = tcec_value(&comment).map(|score| (score, Side::White));
            white.or_else(|| Some((score_and_depth(&comment)?, Side::Mover)))
        });
    }
}

fn pawns(text: &str) -> Option<i32> {
    values::score(text, ScoreUnit::Pawns).ok()?
}

/// `[%eval -0.4]`, or `[%eval -0.40,22]` with a depth. `[%eval 40,22]` is left out:
/// it may be ChessBase's centipawns and depth, or pawns with a decimal comma.
fn lichess_eval(comment: &str) -> Option<i32> {
    let value = comment.split_once("[%eval")?.1.split_once(']')?.0.trim();
    match value.split_once(',') {
        Some((score, _depth)) => pawns(Some(score).filter(|score| score.contains('.'))?),
        None => pawns(value),
    }
}

/// `d=42, wv=0.97, …`
fn tcec_value(comment: &str) -> Option<i32> {
    let value = comment
        .split_ascii_whitespace()
        .flat_map(|word| word.split_once("wv="))
        .find_map(|(before, value)| (before.is_empty() || before.ends_with(',')).then_some(value))?;
    let value = value.trim_end_matches(',');
    pawns(value).or_else(|| pawns(value.split(',').next()?))
}

/// `+0.31/14 0.212s`, perhaps after an expected move in brackets.
fn score_and_depth(comment: &str) -> Option<i32> {
    let start =
        comment.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(comment, |(_, rest)| rest);
    let (score, depth) = start.split_ascii_whitespace().next()?.split_once('/')?;
    // The point tells a score from "1/2-1/2" and a date.
    let is_score = score.contains(['.', ',']) && depth.starts_with(|c: char| c.is_ascii_digit());
    pawns(Some(score).filter(|_| is_score)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(comment: &str) -> Note {
        let mut note = Note::default();
        note.add(comment);
        note
    }

    #[test]
    fn each_runner_has_its_own_side() {
        assert_eq!(note("+0.31/14 0.212s").search, Some((31, Side::Mover)));
        assert_eq!(note("+1.00/10, 0.006s").search, Some((100, Side::Mover)));
        assert_eq!(note("(Nf3) −0,25/9 3").search, Some((-25, Side::Mover)));
        assert_eq!(note("d=42, pv=e4 e5,\nwv=0.97, R50=49,").search, Some((97, Side::White)));
        assert_eq!(note(" [%eval -0.4] [%clk 0:05:00] "), Note { analysis: Some(-40), ..Note::default() });
        assert!(note("book, mb=+0+0+0+0+0,").book);
    }

    #[test]
    fn mates_and_prose_never_become_centipawns() {
        let comments =
            ["-M4/8 0.001s, White mates", "/0 0.001s", "[%eval #3]", "wv=-M12", "wv=#9", "1/2-1/2", "0.5s"];
        for comment in comments.into_iter().chain(["+327.65/40 1s", "not in the book", "12/25/2020"]) {
            assert_eq!(note(comment), Note::default(), "{comment}");
        }
    }
}
