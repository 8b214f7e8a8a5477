//! Parses a few thousand lines of a trace on their own, numbering names as it meets them.

use anyhow::{Context, Error, Result, anyhow, ensure};
use rustc_hash::FxHashMap;

use super::words::{KnownWords, Word};
use crate::formats::trace::{self, Comment, Line, Rule};
use crate::formats::weights::Table;
use crate::formats::{Skip, Tally};
use crate::io::Block;
use crate::texel::data::dataset::{Chunk, ChunkWriter, Note, Row};
use crate::texel::data::diagram::Diagram;
use crate::texel::data::sparse::Coefficient;
use crate::texel::model::Taper;

const MAX_COUNTS_IN_A_LINE: usize = 1 << 14;

/// One element that the trace counts.
pub struct Use {
    pub term: String,
    pub index: Option<usize>,
    pub line: u64,
}

#[derive(Default)]
pub struct Piece {
    /// Their slots are indices into `uses`.
    pub chunks: Vec<Chunk>,
    pub uses: Vec<Use>,
    /// With their lines.
    pub declarations: Vec<(Table, u64)>,
    pub rules: Vec<(Rule, u64)>,
    /// The engine's own eval of each row.
    pub evals: Vec<Option<f32>>,
    pub tally: Tally,
}

/// Says where an error is.
pub fn at(file: &str, line: u64) -> impl Fn(Error) -> Error {
    move |error| anyhow!("{file}, line {line}: {error}")
}

/// Lines up to `header_line` are titles, or whatever else an engine prints first.
pub fn parse(file: &str, blocks: &[Block], header_line: u64) -> Result<Piece> {
    let mut piece = Piece::default();
    let mut writer = ChunkWriter::new(file);
    let mut reader = RowReader::default();
    for (block, (number, text)) in
        blocks.iter().flat_map(|block| block.lines().map(move |line| (block, line)))
    {
        let text = text.trim();
        if let Some(comment) = text.strip_prefix('#') {
            match trace::comment(comment).map_err(at(file, number))? {
                Comment::Weight(table) => piece.declarations.push((table, number)),
                Comment::Rule(rule) => piece.rules.push((rule, number)),
                Comment::Header | Comment::Other => {}
            }
        } else if !text.is_empty() && number < header_line {
            piece.tally.skip(number, Skip::filtered("before the header"));
        } else if !text.is_empty() {
            let to_block_end = &block.text.as_bytes()[text.as_ptr().addr() - block.text.as_ptr().addr()..];
            match reader.read(text, to_block_end, number) {
                Ok(Line { result, mg, eg, offset, game, score, eval, position }) => {
                    writer.push(Row {
                        parts: [&reader.row, &[], &[]],
                        taper: Taper { mg, eg, offset },
                        note: Note { line: number, game, result: Some(result), score, ..Note::default() },
                        diagram: position.as_deref().map(Diagram::of),
                    });
                    piece.evals.push(eval);
                    piece.tally.keep();
                }
                Err(error) => piece.tally.skip(number, Skip::bad("not a trace line", error.to_string())),
            }
        }
    }
    Ok(Piece { chunks: writer.finish(), uses: reader.uses, ..piece })
}

/// The line of `# trace 1`, if the block has it.
pub fn find_header(file: &str, block: &Block) -> Result<Option<u64>> {
    for (number, text) in block.lines() {
        let comment = text.trim().strip_prefix('#').map(trace::comment).transpose();
        if let Some(Comment::Header) = comment.map_err(at(file, number))? {
            return Ok(Some(number));
        }
    }
    Ok(None)
}

#[derive(Default)]
struct RowReader<'a> {
    slot_of: FxHashMap<&'a str, u32>,
    known: KnownWords,
    uses: Vec<Use>,
    /// For each slot, the last line that counted it and its place in that row.
    last_seen: Vec<(u64, usize)>,
    /// The counts of the last line.
    row: Vec<Coefficient>,
}

impl<'a> RowReader<'a> {
    /// `bytes` starts as `text` does, and goes on past its end, so that words can be read in whole windows.
    fn read(&mut self, text: &'a str, bytes: &[u8], number: u64) -> Result<Line> {
        let slots = self.uses.len();
        let line = self.read_fields(text, bytes, number);
        // A bad line must not leave names behind.
        if line.is_err() && self.uses.len() > slots {
            self.slot_of.retain(|_, slot| (*slot as usize) < slots);
            self.known = KnownWords::default();
            self.uses.truncate(slots);
            self.last_seen.truncate(slots);
        }
        self.row.retain(|coefficient| coefficient.counts[0] != 0.0);
        line
    }

    fn read_fields(&mut self, text: &'a str, bytes: &[u8], number: u64) -> Result<Line> {
        self.row.clear();
        let mut rest = text;
        let mut line = Line::begin(&mut rest)?;
        loop {
            let mut at = text.len() - rest.trim_ascii_start().len();
            let mut unknown = None;
            while at < text.len()
                && let Some((word, len)) = Word::first_of(&bytes[at..])
            {
                let Some((slot, count)) =
                    self.known.get(&word).filter(|_| bytes[at + len].is_ascii_whitespace())
                else {
                    unknown = Some((word, at + len));
                    break;
                };
                self.add(slot, count, number);
                at += len + 1;
            }
            ensure!(
                self.row.len() <= MAX_COUNTS_IN_A_LINE,
                "the line has more than {MAX_COUNTS_IN_A_LINE} counts"
            );
            rest = text.get(at..).unwrap_or_default().trim_ascii_start();
            if rest.is_empty() || rest.starts_with('#') {
                return Ok(line);
            }
            if let Some((name, count)) = line.take_field(&mut rest)? {
                let slot = self.slot(name, number)?;
                self.add(slot, count, number);
                if let Some((word, _)) = unknown.filter(|&(_, end)| end == text.len() - rest.len()) {
                    self.known.learn(word, slot, count);
                }
            }
        }
    }

    /// An engine may print White's count and Black's apart, so equal names are summed.
    #[inline(always)]
    fn add(&mut self, slot: u32, count: f32, line: u64) {
        let seen = &mut self.last_seen[slot as usize];
        if seen.0 == line {
            self.row[seen.1].counts = [self.row[seen.1].counts[0] + count; 2];
        } else {
            *seen = (line, self.row.len());
            self.row.push(Coefficient { slot, counts: [count; 2] });
        }
    }

    fn slot(&mut self, name: &'a str, line: u64) -> Result<u32> {
        if let Some(&slot) = self.slot_of.get(name) {
            return Ok(slot);
        }
        let (term, index) = trace::split_name(name)?;
        let slot = u32::try_from(self.uses.len()).context("too many names")?;
        self.uses.push(Use { term: term.to_owned(), index, line });
        self.last_seen.push((0, 0));
        self.slot_of.insert(name, slot);
        Ok(slot)
    }
}
