//! Parses a few thousand lines of a trace on their own, numbering names as it meets them.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::line::{self, Comment};
use crate::formats::weights::Table;
use crate::formats::{Skip, Tally};
use crate::io::Block;
use crate::texel::data::dataset::{Chunk, ChunkWriter, Row};
use crate::texel::data::sparse::Coefficient;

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
    /// The engine's own eval of each row.
    pub evals: Vec<Option<f32>>,
    pub tally: Tally,
}

/// Lines up to `header_line` are titles, or whatever else an engine prints first.
pub fn parse(file: &str, blocks: &[Block], header_line: u64) -> Result<Piece> {
    let mut piece = Piece::default();
    let mut writer = ChunkWriter::new(file);
    let mut names = Names::default();
    let (mut counts, mut row) = (Vec::new(), Vec::new());
    for (number, text) in blocks.iter().flat_map(Block::lines) {
        let text = text.trim();
        if let Some(comment) = text.strip_prefix('#') {
            if let Comment::Weight(table) = line::comment(comment).map_err(super::at(file, number))? {
                piece.declarations.push((table, number));
            }
        } else if !text.is_empty() && number < header_line {
            piece.tally.skip(number, Skip::filtered("before the header"));
        } else if !text.is_empty() {
            counts.clear();
            let position = line::position(text, &mut counts);
            match position.and_then(|position| names.merge(&counts, number, &mut row).map(|()| position)) {
                Ok(mut position) => {
                    position.note.line = number;
                    let line::Position { taper, note, diagram, eval } = position;
                    writer.push(Row { parts: [&row, &[], &[]], taper, note, diagram });
                    piece.evals.push(eval);
                    piece.tally.keep();
                }
                Err(error) => piece.tally.skip(number, Skip::bad("not a trace line", error.to_string())),
            }
        }
    }
    Ok(Piece { chunks: writer.finish(), uses: names.uses, ..piece })
}

/// The line of `# trace 1`, if the block has it.
pub fn find_header(file: &str, block: &Block) -> Result<Option<u64>> {
    for (number, text) in block.lines() {
        let comment = text.trim().strip_prefix('#').map(line::comment).transpose();
        if let Some(Comment::Header) = comment.map_err(super::at(file, number))? {
            return Ok(Some(number));
        }
    }
    Ok(None)
}

#[derive(Default)]
struct Names<'a> {
    slot_of: FxHashMap<&'a str, u32>,
    uses: Vec<Use>,
    /// For each slot, the last line that counted it and its place in that row.
    last_seen: Vec<(u64, usize)>,
}

impl<'a> Names<'a> {
    /// Makes `row` of the counts. An engine may print White's and Black's apart, so equal names are summed.
    fn merge(&mut self, counts: &[(&'a str, f32)], line: u64, row: &mut Vec<Coefficient>) -> Result<()> {
        row.clear();
        let known = self.uses.len();
        for &(name, count) in counts {
            let slot = match self.slot_of.get(name) {
                Some(&slot) => slot,
                // A bad line must not leave names behind.
                None => self.add(name, line).inspect_err(|_| self.forget_from(known, counts))?,
            };
            let seen = &mut self.last_seen[slot as usize];
            if seen.0 == line {
                row[seen.1].counts = [row[seen.1].counts[0] + count; 2];
            } else {
                *seen = (line, row.len());
                row.push(Coefficient { slot, counts: [count; 2] });
            }
        }
        row.retain(|coefficient| coefficient.counts[0] != 0.0);
        Ok(())
    }

    fn add(&mut self, name: &'a str, line: u64) -> Result<u32> {
        let (term, index) = line::split_name(name)?;
        let slot = u32::try_from(self.uses.len()).context("too many names")?;
        self.uses.push(Use { term: term.to_owned(), index, line });
        self.last_seen.push((0, 0));
        self.slot_of.insert(name, slot);
        Ok(slot)
    }

    fn forget_from(&mut self, first: usize, counts: &[(&str, f32)]) {
        for (name, _) in counts {
            if self.slot_of.get(*name).is_some_and(|&slot| slot as usize >= first) {
                self.slot_of.remove(*name);
            }
        }
        self.uses.truncate(first);
        self.last_seen.truncate(first);
    }
}
