//! Positions in memory: chunks of a few thousand, each the unit of parallel work.

use std::sync::Arc;

use rayon::prelude::*;

use super::diagram::Diagram;
use super::sparse::{Coefficient, SparseBuilder, SparseRows};
use crate::formats::Record;
use crate::texel::model::{PARTS, Taper};

/// Rows that go through the vector units together.
pub const WIDTH: usize = 64;
/// A chunk of this many rows stays in the second-level cache.
const MAX_CHUNK_ROWS: usize = 8192;
/// Parallel sums are taken in at most this many fixed pieces, so that no result depends on the thread count.
const MAX_PIECES: usize = 64;

/// Training rows are in folds 0 to `FOLDS - 1`.
pub const FOLDS: u8 = 5;
/// The fold of the games that play no part in the fit.
pub const HELD_OUT: u8 = FOLDS;
const PADDING: u8 = u8::MAX;

#[derive(Debug, Default)]
pub struct Dataset {
    pub chunks: Vec<Chunk>,
}

#[derive(Debug)]
pub struct Chunk {
    pub file: Arc<str>,
    /// Read from `--validation-data`.
    pub held_out: bool,
    pub parts: [SparseRows; PARTS],
    pub blocks: Vec<Block>,
    pub notes: Vec<Note>,
    /// Empty if no row has one.
    pub diagrams: Vec<Option<Diagram>>,
    /// Each row's game or block of lines, numbered from 0 by the split.
    pub groups: Vec<u32>,
}

/// What a pass needs of `WIDTH` rows, besides their counts.
#[derive(Clone, Debug)]
pub struct Block {
    pub mg: [f32; WIDTH],
    pub eg: [f32; WIDTH],
    pub offset: [f32; WIDTH],
    pub label: [f32; WIDTH],
    pub fold: [u8; WIDTH],
}

/// What a pass does not need of a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Note {
    pub line: u64,
    pub game: Option<u64>,
    /// Its place in that game; 0 where unknown.
    pub ply: u16,
    /// White's, from 0 to 1.
    pub result: Option<f32>,
    /// White's search score.
    pub score: Option<f32>,
    /// The score already knows the rest of its game.
    pub is_passed_backward: bool,
}

pub struct Row<'a> {
    pub parts: [&'a [Coefficient]; PARTS],
    pub taper: Taper,
    pub note: Note,
    pub diagram: Option<Diagram>,
}

impl Note {
    pub fn of(&Record { position, line, game, result, score, is_passed_backward, .. }: &Record) -> Self {
        let ply = position
            .fullmove_number()
            .saturating_mul(2)
            .saturating_add(position.side_to_move().index() as u16);
        Self { line, game, ply, result, score: score.map(|score| score as f32), is_passed_backward }
    }
}

impl Block {
    #[inline(always)]
    pub fn taper(&self, lane: usize) -> Taper {
        Taper { mg: self.mg[lane], eg: self.eg[lane], offset: self.offset[lane] }
    }
}

impl Chunk {
    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.notes.len()
    }

    pub fn taper(&self, row: usize) -> Taper {
        self.blocks[row / WIDTH].taper(row % WIDTH)
    }

    pub fn label(&self, row: usize) -> f64 {
        self.blocks[row / WIDTH].label[row % WIDTH].into()
    }

    pub fn set_label(&mut self, row: usize, label: f64) {
        self.blocks[row / WIDTH].label[row % WIDTH] = label as f32;
    }

    pub fn fold(&self, row: usize) -> u8 {
        self.blocks[row / WIDTH].fold[row % WIDTH]
    }

    pub fn trains(&self, row: usize) -> bool {
        self.fold(row) < FOLDS
    }

    pub fn set_fold(&mut self, row: usize, fold: u8) {
        self.blocks[row / WIDTH].fold[row % WIDTH] = fold;
    }

    pub fn diagram(&self, row: usize) -> Option<&Diagram> {
        self.diagrams.get(row)?.as_ref()
    }

    pub fn bytes(&self) -> usize {
        let rows =
            size_of_val(&self.blocks[..]) + size_of_val(&self.notes[..]) + size_of_val(&self.diagrams[..]);
        rows + self.parts.iter().map(SparseRows::bytes).sum::<usize>()
    }

    /// "quiet.epd, line 18"
    pub fn place(&self, row: usize) -> String {
        format!("{}, line {}", self.file, self.notes[row].line)
    }
}

impl Dataset {
    pub fn positions(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.notes.len()).sum()
    }

    pub fn has_scores(&self) -> bool {
        self.chunks.iter().flat_map(|chunk| &chunk.notes).any(|note| note.score.is_some())
    }

    pub fn rows(&self) -> impl Iterator<Item = (&Chunk, usize)> {
        self.chunks.iter().flat_map(|chunk| chunk.rows().map(move |row| (chunk, row)))
    }

    /// Each row with its entry in `values`, which has a list for each chunk.
    pub fn rows_with<'a>(&'a self, values: &'a [Vec<f64>]) -> impl Iterator<Item = (&'a Chunk, usize, f64)> {
        self.rows().zip(values.iter().flatten()).map(|((chunk, row), &value)| (chunk, row, value))
    }

    pub fn coefficient_count(&self) -> usize {
        self.chunks.iter().flat_map(|chunk| &chunk.parts).map(SparseRows::coefficient_count).sum()
    }

    /// Every `stride`-th training row, with its label and nothing else of its note.
    pub fn thinned(&self, stride: usize) -> Self {
        let thin = |chunks: &[Chunk]| {
            let (mut writer, mut parts) = (ChunkWriter::new(""), <[Vec<Coefficient>; PARTS]>::default());
            for chunk in chunks {
                for row in chunk.rows().step_by(stride).filter(|&row| chunk.trains(row)) {
                    for (part, rows) in parts.iter_mut().zip(&chunk.parts) {
                        part.clear();
                        rows.for_each_in_row(row, |&coefficient| part.push(coefficient));
                    }
                    let note = Note { result: Some(chunk.label(row) as f32), ..Note::default() };
                    let parts = parts.each_ref().map(Vec::as_slice);
                    writer.push(Row { parts, taper: chunk.taper(row), note, diagram: None });
                }
            }
            writer.finish()
        };
        Self { chunks: self.chunks.par_chunks(stride.div_ceil(2)).flat_map_iter(thin).collect() }
    }

    /// Runs `work` on fixed runs of chunks, in parallel, and returns the results in order.
    pub fn in_pieces<T: Send>(&self, work: impl Fn(&[Chunk]) -> T + Sync + Send) -> Vec<T> {
        self.chunks.par_chunks(self.chunks.len().div_ceil(MAX_PIECES).max(1)).map(work).collect()
    }
}

/// Turns rows into chunks.
pub struct ChunkWriter {
    file: Arc<str>,
    done: Vec<Chunk>,
    parts: [SparseBuilder; PARTS],
    rows: Vec<(Taper, Note, Option<Diagram>)>,
}

impl ChunkWriter {
    pub fn new(file: &str) -> Self {
        Self { file: file.into(), done: Vec::new(), parts: Default::default(), rows: Vec::new() }
    }

    pub fn push(&mut self, row: Row) {
        let fits = self.parts.iter().zip(row.parts).all(|(part, counts)| part.has_room_for(counts.len()));
        if !fits || self.rows.len() == MAX_CHUNK_ROWS {
            self.close_chunk();
        }
        for (part, counts) in self.parts.iter_mut().zip(row.parts) {
            part.push(counts);
        }
        self.rows.push((row.taper, row.note, row.diagram));
    }

    pub fn finish(mut self) -> Vec<Chunk> {
        if !self.rows.is_empty() {
            self.close_chunk();
        }
        self.done
    }

    fn close_chunk(&mut self) {
        let zeros = [0.0; WIDTH];
        let empty = Block { mg: zeros, eg: zeros, offset: zeros, label: zeros, fold: [PADDING; WIDTH] };
        let mut blocks = vec![empty; self.rows.len().div_ceil(WIDTH)];
        for (row, (taper, note, _)) in self.rows.iter().enumerate() {
            let (block, lane) = (&mut blocks[row / WIDTH], row % WIDTH);
            (block.mg[lane], block.eg[lane], block.offset[lane]) = (taper.mg, taper.eg, taper.offset);
            (block.label[lane], block.fold[lane]) = (note.result.unwrap_or_default(), 0);
        }
        let has_diagrams = self.rows.iter().any(|row| row.2.is_some());
        self.done.push(Chunk {
            file: self.file.clone(),
            held_out: false,
            parts: std::mem::take(&mut self.parts).map(SparseBuilder::finish),
            blocks,
            notes: self.rows.iter().map(|row| row.1).collect(),
            diagrams: if has_diagrams { self.rows.iter().map(|row| row.2).collect() } else { Vec::new() },
            groups: Vec::new(),
        });
        self.rows.clear();
    }
}
