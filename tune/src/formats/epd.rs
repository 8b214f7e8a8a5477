//! A position with its EPD operations, for books and test suites, which need no label.

use temper_engine::internal::board::Position;

use super::Skip;
use super::notation::punctuation::{is_comment, plain_line};
use super::text::{Row, Style};

/// These take bare moves or numbers, so another opcode can only be the start of the next operation.
const ANSWER_OPCODES: [&str; 6] = ["bm", "am", "dm", "pm", "sm", "pv"];
const OTHER_OPCODES: [&str; 9] = ["id", "ce", "acd", "acn", "acs", "hmvc", "fmvn", "c0", "c9"];

#[derive(Clone, Debug)]
pub struct Epd {
    pub position: Position,
    operations: Vec<(String, String)>,
}

impl Epd {
    /// What follows the opcode, without quotes.
    pub fn operands(&self, opcode: &str) -> Option<&str> {
        let operation = self.operations.iter().find(|(name, _)| name.eq_ignore_ascii_case(opcode));
        operation.map(|(_, operands)| operands.as_str())
    }
}

/// `None` for a blank line or a comment.
pub fn parse(line: &str) -> Result<Option<Epd>, Skip> {
    if is_comment(line) {
        return Ok(None);
    }
    let line = with_semicolons(&plain_line(line));
    let row = Row::parse(&line, Style::default())?;
    let operations =
        row.named.iter().map(|&(name, operands)| (name.to_owned(), operands.to_owned())).collect();
    Ok(Some(Epd { position: row.position()?, operations }))
}

/// Supplies the semicolon that is missing after an answer, as in `bm Ra8 id "x"`.
fn with_semicolons(line: &str) -> String {
    let (mut mended, mut open_answer, mut in_quotes) = (String::new(), None, false);
    let mut rest = line;
    for piece in line.split_inclusive([' ', '\t', ';', '"']) {
        rest = &rest[piece.len()..];
        let word = piece.trim_end_matches([' ', '\t']);
        let is_among = |opcodes: &[&str]| opcodes.iter().any(|opcode| opcode.eq_ignore_ascii_case(word));
        // `c4` is also a pawn's move.
        let is_remark = matches!(word.as_bytes(), [b'c', b'1'..=b'8']) && rest.trim_start().starts_with('"');
        if !in_quotes && (is_among(&ANSWER_OPCODES) || is_among(&OTHER_OPCODES) || is_remark) {
            if open_answer.is_some_and(|opcode| opcode != word) {
                mended += "; ";
            }
            open_answer = is_among(&ANSWER_OPCODES).then_some(word);
        }
        open_answer.take_if(|_| piece.ends_with([';', '"']));
        in_quotes ^= piece.ends_with('"');
        mended += piece;
    }
    mended
}
