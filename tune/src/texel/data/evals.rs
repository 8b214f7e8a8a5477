//! The eval of every row, under any weights.

use std::cell::RefCell;

use rayon::prelude::*;

use super::dataset::{Chunk, Dataset, WIDTH};
use super::sparse::{CodeTable, MAX_CODES, times};
use crate::texel::model::{Model, PARTS, Shape, Sums};

/// Every row's eval, chunk by chunk.
pub fn evals(data: &Dataset, model: &Model, values: &[f64]) -> Vec<Vec<f64>> {
    let slots = model.by_slot(values);
    data.chunks.par_iter().map(|chunk| chunk_evals(chunk, &model.shape, &slots)).collect()
}

pub fn chunk_evals(chunk: &Chunk, shape: &Shape, slots: &[[f64; 2]]) -> Vec<f64> {
    with_scratch(|scratch| {
        gather_sums(chunk, slots, scratch);
        let eval = |row| shape.eval(sums_at(&scratch.sums[row / WIDTH], row % WIDTH), chunk.taper(row)).0;
        chunk.rows().map(eval).collect()
    })
}

/// The sums of `WIDTH` rows; later the loss's derivatives by them.
pub type BlockSums = [[[f64; WIDTH]; 2]; PARTS];

pub struct Scratch {
    pub table: Box<CodeTable>,
    pub sums: Vec<BlockSums>,
}

/// `work` must not use rayon, which could enter it again on this thread.
pub fn with_scratch<T>(work: impl FnOnce(&mut Scratch) -> T) -> T {
    thread_local! {
        static SCRATCH: RefCell<Scratch> = RefCell::new(Scratch {
            table: vec![[0.0; 2]; MAX_CODES].try_into().expect("the length is right"),
            sums: Vec::new(),
        });
    }
    SCRATCH.with_borrow_mut(work)
}

#[inline(always)]
pub fn sums_at(sums: &BlockSums, lane: usize) -> Sums {
    let part = |part: usize| [sums[part][0][lane], sums[part][1][lane]];
    [part(0), part(1), part(2)]
}

#[inline(always)]
pub fn gather_sums(chunk: &Chunk, slots: &[[f64; 2]], Scratch { table, sums }: &mut Scratch) {
    sums.clear();
    sums.resize(chunk.blocks.len(), [[[0.0; WIDTH]; 2]; PARTS]);
    for (part, rows) in chunk.parts.iter().enumerate() {
        rows.gather(
            table,
            |coefficient| times(slots[coefficient.slot as usize], coefficient.counts),
            |row, sum| {
                let [first, second] = &mut sums[row / WIDTH][part];
                (first[row % WIDTH], second[row % WIDTH]) = (sum[0], sum[1]);
            },
        );
    }
}
