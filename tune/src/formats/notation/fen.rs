//! Finds the FEN among a line's fields, and where it ends.

use std::borrow::Cow;
use std::ops::Range;

use temper_engine::internal::board::Position;

use crate::formats::Skip;
use crate::formats::tally::quoted;

const RANK_SEPARATORS: usize = 7;
/// More than a date or a result has, so it is a board, if a broken one.
const FEWEST_SLASHES: usize = 4;
const BAD_FEN: &str = "with a bad FEN";
const BLANKS: [char; 2] = [' ', '\t'];

pub fn parse_fen(fen: &str) -> Result<Position, Skip> {
    Position::from_fen(fen)
        .map_err(|error| Skip::bad(BAD_FEN, format!("the FEN {} is wrong: {error}", quoted(fen))))
}

/// The first word that looks like a board.
pub fn find_board(line: &str) -> Option<Range<usize>> {
    let (mut start, mut slashes, mut broken) = (0, 0, None);
    for (at, byte) in line.bytes().chain([b' ']).enumerate() {
        if byte == b'/' {
            slashes += 1;
        } else if !byte.is_ascii_alphanumeric() {
            if slashes == RANK_SEPARATORS {
                return Some(start..at);
            }
            if slashes >= FEWEST_SLASHES && broken.is_none() {
                broken = Some(start..at);
            }
            (start, slashes) = (at + 1, 0);
        }
    }
    broken
}

/// A FEN as a line spells it.
#[derive(Debug)]
pub struct Fen<'a> {
    text: &'a str,
    /// Board, side, castling, en passant, clock and move number. The last two may be empty.
    fields: [&'a str; 6],
}

impl<'a> Fen<'a> {
    /// Splits a text that starts with a board into the FEN and what follows.
    /// Without `counters`, numbers after the fourth field are left alone.
    pub fn split(text: &'a str, board_length: usize, counters: bool) -> Result<(Fen<'a>, &'a str), Skip> {
        let mut fields = [&text[..board_length], "", "", "", "", ""];
        let mut rest = &text[board_length..];
        // A spreadsheet may have put each field in a cell of its own.
        let gap = rest.chars().next().filter(|gap| matches!(gap, ',' | ';' | '\t')).unwrap_or(' ');
        for field in &mut fields[1..4] {
            let in_field = |c: char| c.is_ascii_alphanumeric() || c == '-';
            (*field, rest) = next_field(rest, gap, in_field).ok_or_else(|| {
                let expected = "expected board, side to move, castling and en passant";
                Skip::bad(BAD_FEN, format!("the FEN {} lacks a field\n  {expected}", quoted(text)))
            })?;
        }
        if let Some((clock, after_clock)) = counter(rest, gap).filter(|_| counters) {
            if let Some((number, after_number)) = counter(after_clock, gap) {
                (fields[4], fields[5], rest) = (clock, number, after_number);
            } else if is_lone_clock(after_clock) {
                (fields[4], rest) = (clock, after_clock);
            }
        }
        Ok((Fen { text: &text[..text.len() - rest.len()], fields }, rest))
    }

    /// `clock` and `move_number` come from EPD operations, and stand in for missing fields.
    pub fn position(&self, clock: Option<&str>, move_number: Option<&str>) -> Result<Position, Skip> {
        let [board, side, castling, en_passant, own_clock, own_number] = self.fields;
        let fields_length: usize =
            self.fields.iter().filter(|field| !field.is_empty()).map(|f| f.len() + 1).sum();
        let is_standard = (clock, move_number) == (None, None)
            && own_clock.is_empty() == own_number.is_empty()
            && fields_length == self.text.len() + 1
            && self.text.as_bytes()[board.len()] == b' '
            && !side.bytes().chain(en_passant.bytes()).any(|byte| byte.is_ascii_uppercase());
        let fen = if is_standard {
            Cow::Borrowed(self.text)
        } else {
            let clock = Some(own_clock).filter(|own| !own.is_empty()).or(clock).unwrap_or("0");
            let number = Some(own_number).filter(|own| !own.is_empty()).or(move_number).unwrap_or("1");
            let mut fen = [board, side, castling, en_passant, clock, number].join(" ");
            let after_board = &mut fen[board.len() + 1..];
            after_board[..side.len()].make_ascii_lowercase();
            after_board[side.len() + castling.len() + 2..].make_ascii_lowercase();
            Cow::Owned(fen)
        };
        parse_fen(&fen)
    }
}

fn next_field(text: &str, gap: char, in_field: impl Fn(char) -> bool) -> Option<(&str, &str)> {
    let start = match gap {
        ' ' => text.strip_prefix(BLANKS)?.trim_start_matches(BLANKS),
        _ => text.trim_start_matches(' ').strip_prefix(gap)?.trim_start_matches(' '),
    };
    let length = start.bytes().position(|byte| !in_field(byte.into())).unwrap_or(start.len());
    (length > 0).then(|| start.split_at(length))
}

/// A whole number that is not the start of `0.5`, `1-0`, `1/2` or `1:0`, nor in a cell after the FEN's.
fn counter(text: &str, gap: char) -> Option<(&str, &str)> {
    if gap == ' ' && text.trim_start_matches(' ').starts_with('\t') {
        return None;
    }
    let (digits, rest) = next_field(text, gap, |c| c.is_ascii_digit())?;
    let goes_on = rest.starts_with(|next: char| next.is_ascii_alphabetic() || ".-/:%".contains(next));
    (!goes_on).then_some((digits, rest))
}

/// One number after the fourth field is a label, unless something else follows that could be the label.
fn is_lone_clock(after: &str) -> bool {
    let is_decimal =
        after.strip_prefix(',').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let follows = after.trim_matches([' ', '\t', ';', ',', '|']);
    let is_comment = follows.starts_with(['#', '/']);
    let is_bare_number =
        after.trim_start_matches(' ').starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c));
    !is_decimal && !follows.is_empty() && !is_comment && !is_bare_number
}
