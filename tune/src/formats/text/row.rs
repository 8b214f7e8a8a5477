//! Splits a line into its FEN and the fields around it, without yet saying what they mean.

use temper_engine::internal::board::Position;

use crate::formats::Skip;
use crate::formats::notation::fen::{Fen, find_board};
use crate::formats::notation::values;
use crate::formats::tally::quoted;

/// These take one operand, so they are understood even where the `;` after it is missing.
const SINGLE_OPERAND: [&str; 5] = ["c9", "c2", "ce", "hmvc", "fmvn"];
const COMMON_OPCODES: [&str; 4] = ["bm", "am", "id", "c0"];
const MAX_FIELDS: usize = 1000;

/// What only the whole file can tell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// `FEN,0,5` holds one number.
    pub comma_is_decimal: bool,
    /// `FEN 1 35` holds a four-field FEN and two values.
    pub short_fens: bool,
}

#[derive(Debug)]
pub struct Row<'a> {
    fen: Fen<'a>,
    /// EPD operations and `key=value` pairs.
    pub named: Vec<(&'a str, &'a str)>,
    /// The first value in square brackets.
    pub bracketed: Option<&'a str>,
    /// Values with no name, in order.
    pub cells: Vec<&'a str>,
    /// The first separator after the FEN.
    pub separator: Option<char>,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a str, style: Style) -> Result<Row<'a>, Skip> {
        let board = find_board(line)
            .ok_or_else(|| Skip::bad("with no FEN", format!("there is no FEN in {}", quoted(line))))?;
        let (fen, mut after) = Fen::split(&line[board.start..], board.len(), !style.short_fens)?;
        let mut before = &line[..board.start];
        if let Some(unquoted) = before.trim_end().strip_suffix(['"', '\'']) {
            before = unquoted;
            after = after.trim_start().strip_prefix(['"', '\'']).unwrap_or(after);
        }
        let separator = after.trim_start_matches(' ').chars().next().filter(|c| ",;|\t".contains(*c));
        let mut row = Row { fen, named: Vec::new(), bracketed: None, cells: Vec::new(), separator };
        let commas_split =
            !style.comma_is_decimal && (separator == Some(',') || before.trim_end().ends_with(','));
        row.scan(before, commas_split)?;
        row.scan(after, commas_split)?;
        while row.cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Ok(row)
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.named.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, value)| value)
    }

    pub fn position(&self) -> Result<Position, Skip> {
        self.fen.position(self.get("hmvc"), self.get("fmvn"))
    }

    fn scan(&mut self, mut rest: &'a str, commas_split: bool) -> Result<(), Skip> {
        let mut after_separator = false;
        loop {
            rest = rest.trim_start();
            if self.cells.len() + self.named.len() > MAX_FIELDS {
                return Err(Skip::bad("too long", format!("the line has more than {MAX_FIELDS} fields")));
            }
            let is_separator = rest.starts_with([',', ';', '|']);
            rest = match rest.as_bytes() {
                [] | [b'/', b'/', ..] => return Ok(()),
                [b'#', ..] if !values::is_mate(split_word(rest, true).0) => return Ok(()),
                _ if is_separator => {
                    self.cells.extend(after_separator.then_some(""));
                    &rest[1..]
                }
                [b'[', ..] => {
                    let (value, rest) = enclosed(rest, ']')?;
                    match self.bracketed {
                        None => self.bracketed = Some(value.trim_matches('"')),
                        Some(_) => self.cells.push(value),
                    }
                    rest
                }
                [b'"' | b'\'' | b'(', ..] => {
                    let (value, rest) = value(rest, commas_split)?;
                    self.cells.push(value);
                    rest
                }
                _ => self.scan_word(rest, commas_split)?,
            };
            after_separator = is_separator;
        }
    }

    /// A bare value, a `key=value` pair or an EPD operation.
    fn scan_word(&mut self, text: &'a str, commas_split: bool) -> Result<&'a str, Skip> {
        let (word, rest) = split_word(text, commas_split);
        let is_name = word.starts_with(|c: char| c.is_ascii_alphabetic());
        let (name, operand, rest) = match word.split_once('=') {
            Some((key, _)) if is_name && key.len() > 1 && !key.ends_with(|c: char| c.is_ascii_digit()) => {
                let (operand, rest) = value(text[key.len() + 1..].trim_start(), commas_split)?;
                (key, operand, rest)
            }
            _ if SINGLE_OPERAND.iter().any(|name| name.eq_ignore_ascii_case(word)) => {
                let (operand, rest) = value(rest.trim_start_matches([' ', '\t', ',', '=']), commas_split)?;
                (word, operand, rest)
            }
            _ if is_name && self.starts_operation(word, rest) => {
                let (operands, rest) = operands(rest.trim_start())?;
                (word, operands, rest)
            }
            _ => {
                self.cells.push(word);
                return Ok(rest);
            }
        };
        self.named.push((name, operand));
        Ok(rest)
    }

    fn starts_operation(&self, word: &str, rest: &str) -> bool {
        let is_value =
            values::result_word(word).is_some() || values::is_coordinate_move(word) || values::is_mate(word);
        let has_operand =
            !rest.trim_start().is_empty() && !rest.trim_start().starts_with([',', ';', '|', '[']);
        let in_table = match self.separator {
            Some('\t') => rest.starts_with('\t') && !COMMON_OPCODES.contains(&word),
            separator => matches!(separator, Some(',' | '|')),
        };
        has_operand && !is_value && !in_table
    }
}

fn split_word(text: &str, commas_split: bool) -> (&str, &str) {
    let bytes = text.as_bytes();
    let is_decimal_comma = |at: usize| {
        let between_digits =
            at > 0 && bytes[at - 1].is_ascii_digit() && bytes.get(at + 1).is_some_and(u8::is_ascii_digit);
        between_digits && !commas_split && !bytes[0].is_ascii_alphabetic()
    };
    let ends_word = |at: &usize| match bytes[*at] {
        b' ' | b'\t' | b';' | b'|' | b'[' | b'"' => true,
        b',' => !is_decimal_comma(*at),
        _ => false,
    };
    text.split_at((0..bytes.len()).find(ends_word).unwrap_or(bytes.len()))
}

/// One word, or one quoted text.
fn value(text: &str, commas_split: bool) -> Result<(&str, &str), Skip> {
    match text.chars().next() {
        Some(quote @ ('"' | '\'')) => enclosed(text, quote),
        Some('(') => enclosed(text, ')'),
        _ => Ok(split_word(text, commas_split)),
    }
}

/// What lies between the first character and `close`, and what follows.
fn enclosed(text: &str, close: char) -> Result<(&str, &str), Skip> {
    let (inside, rest) = text[1..]
        .split_once(close)
        .ok_or_else(|| Skip::bad("cut short", format!("{} lacks its closing {close}", quoted(text))))?;
    Ok((inside.trim(), rest))
}

/// Everything up to the `;` that ends an operation. A single quoted operand loses its quotes.
fn operands(text: &str) -> Result<(&str, &str), Skip> {
    if text.starts_with('"') {
        let (inside, rest) = enclosed(text, '"')?;
        if !rest.trim_start().starts_with('"') {
            return Ok((inside, rest));
        }
    }
    let (operands, rest) = text.split_at(text.find([';', '[', '|']).unwrap_or(text.len()));
    Ok((operands.trim_end(), rest))
}
