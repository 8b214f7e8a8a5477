//! Scores and book marks in the comment after a move.

use temper_engine::internal::board::Color;

use crate::formats::notation::punctuation::plain_punctuation;
use crate::formats::notation::values;
use crate::formats::tally::quoted;
use crate::formats::{ReadOptions, ScoreUnit, Side};

/// Hardly a game stays within this many centipawns throughout, and most stay within as many pawns.
const FEW_PAWNS: f64 = 10.0;

/// What a move's comments say. Some spellings take the whole game to understand.
#[derive(Debug, Default)]
pub struct Note {
    pub book: bool,
    search: Option<Search>,
    eval: Option<Eval>,
    /// A comment in no known spelling that seems to hold a score.
    stray: Option<String>,
}

/// From the search that chose the move, so of the position before it.
#[derive(Clone, Copy, Debug)]
enum Search {
    /// `+0.31/14`, or `wv=0.31`.
    Pawns(f64, Side),
    /// `31/14`: centipawns, unless the game has pawns elsewhere.
    Whole(f64),
    Mate,
}

/// What follows `[%eval`.
#[derive(Clone, Copy, Debug)]
enum Eval {
    /// `0.31` or `0.31,22`: White's, after the move.
    Pawns(f64),
    /// `30,6` is the mover's centipawns and a depth, before the move, unless the game has decimal commas.
    Pair {
        score: f64,
        as_decimal: f64,
        comma: Comma,
    },
    Mate,
}

/// What the comma of a pair can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Comma {
    Either,
    Separator,
    Decimal,
}

impl Note {
    /// A move may have several comments.
    pub fn add(&mut self, comment: &str) {
        if !comment.is_ascii() {
            return self.add(&plain_punctuation(comment).replace(|c: char| !c.is_ascii(), "?"));
        }
        let lower = comment.trim().to_ascii_lowercase();
        self.book |= lower.split([' ', ',', '\n', '\t']).next() == Some("book");
        self.eval = self.eval.or_else(|| eval_command(&lower));
        self.search = self.search.or_else(|| tcec_value(&lower).or_else(|| score_and_depth(&lower)));
        if !self.book && self.eval.is_none() && self.search.is_none() && looks_like_score(&lower) {
            self.stray = Some(quoted(comment.trim()));
        }
    }
}

/// How one game writes its scores.
pub struct Scoring<'a> {
    options: &'a ReadOptions,
    has_pawns: bool,
    comma: Comma,
}

/// White's centipawns.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Scores {
    pub before: Option<i32>,
    pub after: Option<i32>,
    /// What looked like a score and gave none.
    pub unread: Option<String>,
}

impl<'a> Scoring<'a> {
    pub fn new<'n>(notes: impl Iterator<Item = &'n Note>, options: &'a ReadOptions) -> Self {
        let (mut has_pawns, mut shown) = (false, Comma::Either);
        for note in notes {
            has_pawns |= matches!(note.search, Some(Search::Pawns(..)));
            if let Some(Eval::Pair { comma, .. }) = note.eval {
                shown = shown.max(comma);
            }
        }
        let given = |unit| if unit == ScoreUnit::Pawns { Comma::Decimal } else { Comma::Separator };
        Scoring { options, has_pawns, comma: options.score_unit.map_or(shown, given) }
    }

    pub fn read(&self, note: &Note, mover: Color) -> Scores {
        let ReadOptions { score_unit, score_side, .. } = *self.options;
        // The flag names the side only where the spelling does not.
        let white = |score, unit, side| {
            let side = score_side.filter(|_| side == Side::Mover).unwrap_or(side);
            Some(side.white_score(score_unit.unwrap_or(unit).centipawns(score)?, mover))
        };
        let mut scores = Scores::default();
        match (note.eval, self.comma) {
            (Some(Eval::Pawns(pawns)), _) | (Some(Eval::Pair { as_decimal: pawns, .. }), Comma::Decimal) => {
                scores.after = white(pawns, ScoreUnit::Pawns, Side::White);
            }
            (Some(Eval::Pair { score, .. }), Comma::Separator) => {
                scores.before = white(score, ScoreUnit::Cp, Side::Mover);
            }
            (Some(Eval::Pair { as_decimal, .. }), Comma::Either) => {
                scores.unread = Some(format!("\"[%eval {as_decimal:.2}]\"").replace('.', ","));
            }
            (None, _) if note.search.is_none() => scores.unread = note.stray.clone(),
            _ => {}
        }
        match note.search {
            Some(Search::Whole(score)) if self.has_pawns && score != 0.0 && score_unit.is_none() => {
                scores.unread = Some(format!("\"{score}/…\""));
            }
            Some(Search::Whole(score)) => scores.before = white(score, ScoreUnit::Cp, Side::Mover),
            Some(Search::Pawns(score, side)) => scores.before = white(score, ScoreUnit::Pawns, side),
            Some(Search::Mate) | None => {}
        }
        scores
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn eval_command(comment: &str) -> Option<Eval> {
    let value = comment.split_once("[%eval")?.1.split_once(']')?.0.trim();
    let (first, second) = value.split_once(',').map_or((value, ""), |(a, b)| (a.trim(), b.trim()));
    if values::is_mate(first) {
        return Some(Eval::Mate);
    }
    let score = values::number(first)?;
    if first.contains('.') || second.is_empty() {
        return Some(Eval::Pawns(score));
    }
    let comma = if (score == 0.0 && first.starts_with('-')) || (second.len() > 1 && second.starts_with('0')) {
        Comma::Decimal
    } else if second.len() == 1 || score.abs() >= FEW_PAWNS {
        Comma::Separator
    } else {
        Comma::Either
    };
    Some(Eval::Pair { score, as_decimal: values::number(&format!("{first}.{second}"))?, comma })
}

/// `d=42, wv=0.97, …`
fn tcec_value(comment: &str) -> Option<Search> {
    let value = comment
        .split_ascii_whitespace()
        .flat_map(|word| word.split_once("wv="))
        .find_map(|(before, value)| (before.is_empty() || before.ends_with(',')).then_some(value))?;
    let first = value.split(',').next()?;
    if values::is_mate(first) {
        return Some(Search::Mate);
    }
    let pawns = values::number(value.trim_end_matches(',')).or_else(|| values::number(first))?;
    Some(Search::Pawns(pawns, Side::White))
}

/// `+0.31/14 0.212s` or `31/14 212ms`, perhaps after an expected move in brackets.
fn score_and_depth(comment: &str) -> Option<Search> {
    let start =
        comment.strip_prefix('(').and_then(|rest| rest.split_once(')')).map_or(comment, |(_, rest)| rest);
    let mut words = start.split_ascii_whitespace();
    let (score, depth) = words.next()?.split_once('/')?;
    if values::is_mate(score) {
        return Some(Search::Mate);
    }
    let number = values::number(score).filter(|_| depth.starts_with(|c: char| c.is_ascii_digit()))?;
    if score.contains(['.', ',']) {
        return Some(Search::Pawns(number, Side::Mover));
    }
    // Not "1/2", "1/2-1/2", a date, or "3/4 of the board".
    let is_alone = words.next().is_none_or(|next| next.starts_with(|c: char| c.is_ascii_digit() || c == '['));
    let is_score =
        depth.strip_suffix(',').map_or(is_alone && is_digits(depth), is_digits) && comment != "1/2";
    is_score.then_some(Search::Whole(number))
}

/// A signed decimal, a decimal on its own, or a number under a key that names a score.
fn looks_like_score(comment: &str) -> bool {
    const KEYS: [&str; 6] = ["ev", "eval", "%eval", "score", "cp", "ce"];
    let words =
        || comment.split([' ', '\n', '/', '(', ')', '[', ']', '=', ':']).filter(|word| !word.is_empty());
    let before = std::iter::once("").chain(words());
    before.zip(words()).any(|(before, word)| {
        let word = word.trim_end_matches([',', ';']);
        let is_marked = word.contains(['.', ',']) && (word.starts_with(['+', '-']) || before.is_empty());
        (is_marked || KEYS.contains(&before)) && values::number(word).is_some()
    })
}
