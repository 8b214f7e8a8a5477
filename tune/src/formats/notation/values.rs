//! The spellings of results, scores and game names.

use crate::formats::record::GameHash;
use crate::formats::tally::quoted;
use crate::formats::{ScoreUnit, Skip};

const MAX_NUMBER_CHARS: usize = 40;
/// How our own files name a game: this, then 16 hexadecimal digits.
pub const GAME_PREFIX: &str = "game-";

const RESULT_WORDS: [(f32, &[&str]); 3] = [
    (0.5, &["1/2-1/2", "1/2", "draw", "drawn", "d", "=", "0.5-0.5", "0,5-0,5", "1/2:1/2"]),
    (1.0, &["1-0", "white", "win", "1:0", "whitewin", "white_win", "white wins"]),
    (0.0, &["0-1", "black", "loss", "0:1", "blackwin", "black_win", "black wins"]),
];

/// A finite number, with a decimal point or a decimal comma.
pub fn number(text: &str) -> Option<f64> {
    // A number that ends in its point has been cut off.
    if text.len() > MAX_NUMBER_CHARS || !text.ends_with(|last: char| last.is_ascii_digit()) {
        return None;
    }
    let value: f64 = text.parse().or_else(|_| text.replacen(',', ".", 1).parse()).ok()?;
    value.is_finite().then_some(value)
}

/// A result written as such, which no score could be taken for.
pub fn result_word(text: &str) -> Option<f32> {
    let matches = |word: &&str| {
        word.eq_ignore_ascii_case(text) || (text.contains(" - ") && **word == text.replace(" - ", "-"))
    };
    RESULT_WORDS.iter().find(|(_, words)| words.iter().any(matches)).map(|&(result, _)| result)
}

pub fn is_missing(text: &str) -> bool {
    ["", "-", "na", "n/a", "nan", "none", "null"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

pub fn label(text: &str) -> Result<f32, Skip> {
    let share = || match text.strip_suffix('%') {
        Some(percent) => Some(number(percent.trim_end())? / 100.0),
        None => number(text),
    };
    let in_range = || share().filter(|share| (0.0..=1.0).contains(share)).map(|share| share.abs() as f32);
    result_word(text)
        .or_else(in_range)
        .ok_or_else(|| bad_label(text, "1-0, 1/2-1/2, 0-1 or a number from 0 to 1"))
}

/// A result written as `loss`, `loss + 1` or `loss + 2`.
pub fn counted_label(text: &str, loss: i8) -> Result<f32, Skip> {
    let steps =
        number(text).map(|value| value - f64::from(loss)).filter(|steps| [0.0, 1.0, 2.0].contains(steps));
    let expected = || format!("{loss}, {} or {}", loss + 1, loss + 2);
    steps.map(|steps| steps as f32 / 2.0).ok_or_else(|| bad_label(text, &expected()))
}

fn bad_label(text: &str, expected: &str) -> Skip {
    if text == "*" {
        return Skip::filtered("from an unfinished game");
    }
    Skip::bad(
        "with a bad label",
        format!("the label {} is not a result\n  expected {expected}", quoted(text)),
    )
}

/// `M3`, `-M3`, `#3`, `#-3` and the like.
pub fn is_mate(text: &str) -> bool {
    let signs = ['+', '-'];
    let distance = text.trim_start_matches(signs).strip_prefix(['M', 'm', '#']);
    distance.is_some_and(|distance| distance.trim_start_matches(signs).parse::<u16>().is_ok())
}

/// Centipawns, or `None` for a mate or a tablebase win.
pub fn score(text: &str, unit: ScoreUnit) -> Result<Option<i32>, Skip> {
    if is_mate(text) {
        return Ok(None);
    }
    let value = number(text).ok_or_else(|| {
        Skip::bad("with a bad score", format!("the score {} is not a number", quoted(text)))
    })?;
    Ok(unit.centipawns(value))
}

pub fn game(name: &str) -> u64 {
    let ours = name.strip_prefix(GAME_PREFIX).filter(|digits| digits.len() == 16);
    let ours = ours.and_then(|digits| u64::from_str_radix(digits, 16).ok());
    ours.unwrap_or_else(|| GameHash::default().with_text(name).value())
}

/// Most `id`s name a position, and would pass each one off as a game of its own.
pub fn id_names_a_game(id: &str) -> bool {
    match id.as_bytes() {
        [b'g' | b'G', b'0'..=b'9', ..] => true,
        bytes => bytes.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b"game")),
    }
}

pub fn is_coordinate_move(text: &str) -> bool {
    matches!(text.as_bytes(), [b'a'..=b'h', b'1'..=b'8', b'a'..=b'h', b'1'..=b'8', rest @ ..] if rest.len() <= 1)
}
