//! Puts a game's main line into standard spelling. pgn-reader passes over any word that it does not know,
//! which would lose a move without a sign.

use std::borrow::Cow;

use pgn_reader::SanPlus;

use super::punctuation::plain_punctuation;
use super::values;
use crate::formats::tally::quoted;

pub const MAX_NESTING: usize = 1000;
const GLYPH_CHARS: &str = "+-=/!?~±∓⩲⩱∞□";
const FIGURINES: [(&str, char); 5] = [("♔♚", 'K'), ("♕♛", 'Q'), ("♖♜", 'R'), ("♗♝", 'B'), ("♘♞", 'N')];

pub struct Movetext<'a> {
    pub text: Cow<'a, str>,
    /// The letter case has been changed throughout, so `b` may be a bishop and `B` a file.
    pub is_caseless: bool,
}

/// The error is a cause.
pub fn standardise(movetext: &str) -> Result<Movetext<'_>, String> {
    let (mut respelt, mut copied, mut is_caseless) = (String::new(), 0, false);
    for word in (MainLine { text: movetext, at: 0 }) {
        let (start, word) = word?;
        if is_standard(bare(word)) {
            // To pgn-reader, `bd2` is a pawn's move.
            is_caseless |= matches!(bare(word).as_bytes(), [b'b', b'a'..=b'h', ..]);
            continue;
        }
        let (standard, changed_case) =
            respell(word).ok_or_else(|| format!("{} is not a move", quoted(word)))?;
        is_caseless |= changed_case;
        respelt.extend([&movetext[copied..start], &standard, " "]);
        copied = start + word.len();
    }
    let text = if copied == 0 { movetext.into() } else { (respelt + &movetext[copied..]).into() };
    Ok(Movetext { text, is_caseless })
}

/// Tells a game without tags from a title.
pub fn starts_with_move(text: &str) -> bool {
    let mut words = MainLine { text, at: 0 }.map_while(Result::ok).map(|(_, word)| bare(word));
    words.find(|word| !word.is_empty()).is_some_and(|word| read_move(word).is_some())
}

/// One move, in any spelling.
pub fn read_move(word: &str) -> Option<SanPlus> {
    let exact = |word: &str| SanPlus::from_ascii(word.as_bytes()).ok();
    exact(bare(word)).or_else(|| exact(&respell(word)?.0))
}

/// The words outside comments and variations, with their offsets.
struct MainLine<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Iterator for MainLine<'a> {
    type Item = Result<(usize, &'a str), String>;

    fn next(&mut self) -> Option<Self::Item> {
        let (bytes, mut depth) = (self.text.as_bytes(), 0);
        while let Some(&byte) = bytes.get(self.at) {
            let rest = &bytes[self.at..];
            self.at += match byte {
                b'{' => match memchr::memchr(b'}', rest) {
                    Some(end) => end + 1,
                    None => return Some(Err("a comment lacks its closing }".to_owned())),
                },
                b';' => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                b'(' if depth == MAX_NESTING => {
                    return Some(Err(format!(
                        "variations are nested deeper than the limit of {MAX_NESTING}"
                    )));
                }
                b')' | b'}' if depth == 0 => {
                    return Some(Err(format!("a {} closes nothing", char::from(byte))));
                }
                b'(' | b')' => {
                    depth = if byte == b'(' { depth + 1 } else { depth - 1 };
                    1
                }
                _ if depth > 0 || matches!(byte, b' ' | b'\n' | b'\t') => 1,
                _ => {
                    let ends_word =
                        |byte: &u8| matches!(byte, b' ' | b'\n' | b'\t' | b'{' | b'}' | b'(' | b')' | b';');
                    let start = self.at;
                    self.at += rest.iter().position(ends_word).unwrap_or(rest.len());
                    return Some(Ok((start, &self.text[start..self.at])));
                }
            };
        }
        (depth > 0).then(|| Err("a variation lacks its closing )".to_owned()))
    }
}

/// Without its move number and annotation.
fn bare(word: &str) -> &str {
    let digits = word.bytes().take_while(u8::is_ascii_digit).count();
    let is_numbered = matches!(word.as_bytes().get(digits), None | Some(b'.'));
    let word = if is_numbered { word[digits..].trim_start_matches('.') } else { word };
    let Some(end) = word.bytes().position(|byte| matches!(byte, b'!' | b'?' | b'$')) else { return word };
    let is_annotation = word[end..].bytes().all(|byte| matches!(byte, b'!' | b'?' | b'$' | b'0'..=b'9'));
    if is_annotation { &word[..end] } else { word }
}

fn is_standard(word: &str) -> bool {
    let is_whole_move =
        || SanPlus::from_ascii_prefix(word.as_bytes()).is_ok_and(|(_, length)| length == word.len());
    matches!(word, "" | "1-0" | "0-1" | "1/2-1/2" | "*") || is_whole_move()
}

/// The standard spelling, which is empty for a mere annotation, and whether it took a change of case.
fn respell(word: &str) -> Option<(String, bool)> {
    let plain = plain_punctuation(word);
    let word = bare(&plain).trim_end_matches("e.p.");
    if word.chars().all(|c| GLYPH_CHARS.contains(c)) || matches!(word, "ep" | "N") {
        return Some((String::new(), false));
    }
    if let Some(result) = values::result_word(word).filter(|_| word.starts_with(['0', '1'])) {
        return Some((["0-1", "1/2-1/2", "1-0"][(2.0 * result) as usize].to_owned(), false));
    }
    let letter = |c: char| {
        FIGURINES.iter().find(|(figurines, _)| figurines.contains(c)).map_or(c, |&(_, letter)| letter)
    };
    let letters: String =
        word.chars().filter(|&c| !GLYPH_CHARS.contains(c) && !"#:♙♟".contains(c)).map(letter).collect();
    let lower = letters.to_ascii_lowercase();
    let standard = match lower.as_bytes() {
        b"oo" | b"00" => return Some(("O-O".to_owned(), letters.starts_with('o'))),
        b"ooo" | b"000" => return Some(("O-O-O".to_owned(), letters.starts_with('o'))),
        [squares @ .., b'1' | b'8', piece @ (b'q' | b'r' | b'b' | b'n')] if !squares.is_empty() => {
            format!("{}={}", &lower[..lower.len() - 1], char::from(piece.to_ascii_uppercase()))
        }
        [b'n' | b'r' | b'q' | b'k' | b'p', ..] => lower[..1].to_ascii_uppercase() + &lower[1..],
        [b'b', _, _, ..] if letters.starts_with('B') => "B".to_owned() + &lower[1..],
        _ => lower,
    };
    let changed_case = standard.as_bytes().iter().zip(letters.bytes()).take(2).any(|(new, old)| *new != old);
    (!standard.is_empty() && is_standard(&standard)).then_some((standard, changed_case))
}
