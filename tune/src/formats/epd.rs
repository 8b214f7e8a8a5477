//! A position with its EPD operations, for books and test suites, which need no label.

use temper_engine::internal::board::Position;

use super::Skip;
use super::notation::punctuation::{is_comment, plain_line};
use super::text::{Row, Style};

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
    let line = plain_line(line);
    let row = Row::parse(&line, Style::default())?;
    let operations =
        row.named.iter().map(|&(name, operands)| (name.to_owned(), operands.to_owned())).collect();
    Ok(Some(Epd { position: row.position()?, operations }))
}
