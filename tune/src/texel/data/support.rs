//! What the training positions show of each weight, before any fit.

use rayon::prelude::*;

use super::dataset::{Chunk, Dataset};
use super::sparse::add;
use crate::texel::data::evals::with_scratch;
use crate::texel::model::{LINEAR, Model};

pub struct FeatureSupport {
    /// For each weight, the training positions whose eval it enters.
    pub positions: Vec<u64>,
    /// For each row, roughly how many weights it alone determines: near 1 if it shows a rare feature.
    /// Over all rows it sums to the number of weights.
    pub leverage: Vec<Vec<f32>>,
}

impl FeatureSupport {
    pub fn new(data: &Dataset, model: &Model) -> Self {
        let support = tally(data, model, |share| f64::from(share != 0.0));
        let mass = tally(data, model, |share| share * share);
        let rarity: Vec<_> = mass.iter().map(|&mass| if mass > 0.0 { 1.0 / mass } else { 0.0 }).collect();
        let rarity = model.by_slot(&rarity);
        Self {
            positions: support.iter().map(|&count| count as u64).collect(),
            leverage: data.chunks.par_iter().map(|chunk| leverage(chunk, &rarity)).collect(),
        }
    }
}

/// How much of a part's two lanes a training row's eval takes. Danger is all middlegame, and scale all endgame.
fn shares(chunk: &Chunk, part: usize, row: usize) -> [f64; 2] {
    let taper = chunk.taper(row);
    let shares = [[taper.mg, taper.eg], [taper.mg, 0.0], [taper.eg, 0.0]][part];
    if chunk.trains(row) { [shares[0].into(), shares[1].into()] } else { [0.0; 2] }
}

/// For each weight, the sum of `measure` of its share, over the rows that count its slot.
fn tally(data: &Dataset, model: &Model, measure: impl Fn(f64) -> f64 + Sync) -> Vec<f64> {
    let untapered = |slot: usize| model.slots[slot][0] == model.slots[slot][1];
    let mixed = model.terms.iter().any(|term| !term.tapered && term.role == temper_params::Role::Linear);
    let pieces = data.in_pieces(|chunks| {
        let mut sums = vec![[0.0; 2]; model.slots.len()];
        for (chunk, (part, rows)) in
            chunks.iter().flat_map(|c| c.parts.iter().enumerate().map(move |p| (c, p)))
        {
            // An untapered weight in the linear part takes both shares at once, which needs its own sweep.
            for joined in [false, true].into_iter().filter(|&joined| !joined || (mixed && part == LINEAR)) {
                let value = |row| match shares(chunk, part, row) {
                    [mg, eg] if joined => [measure(mg + eg), 0.0],
                    [first, second] => [measure(first), measure(second)],
                };
                with_scratch(|scratch| {
                    rows.scatter(&mut scratch.table, value, |coefficient, sum| {
                        let slot = coefficient.slot as usize;
                        if part != LINEAR || untapered(slot) == joined {
                            sums[slot] = add(sums[slot], sum);
                        }
                    });
                });
            }
        }
        model.by_weight(&sums)
    });
    (0..model.weights.len()).map(|weight| pieces.iter().map(|sums| sums[weight]).sum()).collect()
}

fn leverage(chunk: &Chunk, rarity: &[[f64; 2]]) -> Vec<f32> {
    let mut leverage = vec![0.0; chunk.notes.len()];
    with_scratch(|scratch| {
        for (part, rows) in chunk.parts.iter().enumerate() {
            rows.gather(
                &mut scratch.table,
                |coefficient| rarity[coefficient.slot as usize],
                |row, sum| {
                    let [first, second] = shares(chunk, part, row);
                    leverage[row] += (first * first * sum[0] + second * second * sum[1]) as f32;
                },
            );
        }
    });
    leverage
}
