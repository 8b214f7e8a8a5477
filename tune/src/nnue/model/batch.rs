//! Samples as the network sees them.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use multiversion::multiversion;
use rayon::prelude::*;
use temper_engine::internal::board::{Color, Piece, Square};
use temper_engine::internal::nnue::{
    Placement, ThreatNumbering, Threats, View, output_bucket, tactic_inputs,
};
use temper_params::network::Shape;

use super::lanes::Lanes;
use crate::formats::networks::Layout;
use crate::nnue::loss::Label;
use crate::nnue::options::LossOptions;
use crate::nnue::sample::{MAX_PIECES, Sample};

const EXAMPLES_PER_TASK: usize = 256;
/// The most examples in a block. A few values for each of them fit the first-level cache.
pub const BLOCK_LEN: usize = 32;

/// An input for the mover, and the same piece or threat as the other side sees it. Each is given by its
/// place among the inputs that the batch uses.
pub type Inputs = [u16; 2];

#[derive(Clone, Copy, Default)]
pub struct Example {
    inputs: [Inputs; MAX_PIECES],
    pieces: u8,
    output_bucket: u8,
}

impl Example {
    #[inline(always)]
    pub fn inputs(&self) -> &[Inputs] {
        &self.inputs[..self.pieces.into()]
    }

    #[inline(always)]
    fn set_inputs(&mut self, sample: &Sample, inputs_of: impl Fn(Piece, Square) -> [usize; 2]) {
        for (inputs, (piece, square)) in self.inputs.iter_mut().zip(sample.pieces()) {
            let [ours, theirs] = inputs_of(piece, square);
            *inputs = [ours as u16, theirs as u16];
        }
        self.pieces = sample.piece_count() as u8;
    }

    fn inputs_mut(&mut self) -> &mut [Inputs] {
        &mut self.inputs[..self.pieces.into()]
    }

    #[inline(always)]
    pub fn output_bucket(&self) -> usize {
        self.output_bucket.into()
    }
}

#[derive(Default)]
pub struct Batch {
    pub examples: Vec<Example>,
    pub labels: Vec<Label>,
    /// For each example, if threats are in play.
    threats: Vec<Vec<Inputs>>,
    /// The inputs that occur, in order.
    pub used_pieces: Vec<u16>,
    pub used_threats: Vec<u16>,
}

impl Batch {
    pub fn rows_used(&self) -> usize {
        self.used_pieces.len() + self.used_threats.len()
    }

    /// The `layout` is that of another engine.
    pub fn fill(
        &mut self,
        samples: &[Sample],
        shape: &Shape,
        layout: Option<&Layout>,
        loss: &LossOptions,
        with_threats: bool,
    ) {
        self.examples.resize(samples.len(), Example::default());
        self.labels.resize(samples.len(), Label::default());
        let tasks = (
            samples.par_chunks(EXAMPLES_PER_TASK),
            self.examples.par_chunks_mut(EXAMPLES_PER_TASK),
            self.labels.par_chunks_mut(EXAMPLES_PER_TASK),
        );
        tasks
            .into_par_iter()
            .for_each(|(samples, examples, labels)| unpack(samples, shape, layout, loss, examples, labels));
        self.used_pieces = match shape.king_buckets() {
            // A batch uses nearly all the rows of a single bucket, so a search for the rest would not pay.
            1 => (0..shape.piece_inputs() as u16).collect(),
            _ => renumber(shape.piece_inputs(), &mut self.examples, Example::inputs_mut),
        };
        if with_threats {
            self.threats.resize(samples.len(), Vec::new());
            samples
                .par_iter()
                .zip(&mut self.threats)
                .for_each(|(sample, inputs)| find_threats(sample, shape, inputs));
            let rows = shape.threat_inputs() * if shape.has_tactics() { 2 } else { 1 };
            self.used_threats = renumber(rows, &mut self.threats, Vec::as_mut_slice);
        }
    }

    #[inline(always)]
    pub fn threats_of(&self, example: usize) -> &[Inputs] {
        self.threats.get(example).map_or(&[], Vec::as_slice)
    }

    /// Neighbours with one output bucket, and that bucket.
    pub fn blocks(&self) -> Vec<(Range<usize>, usize)> {
        let runs = self.examples.chunk_by(|left, right| left.output_bucket == right.output_bucket);
        let mut end = 0;
        let block = |examples: &[Example]| {
            end += examples.len();
            (end - examples.len()..end, examples[0].output_bucket())
        };
        runs.flat_map(|run| run.chunks(BLOCK_LEN)).map(block).collect()
    }
}

#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
fn unpack(
    samples: &[Sample],
    shape: &Shape,
    layout: Option<&Layout>,
    loss: &LossOptions,
    examples: &mut [Example],
    labels: &mut [Label],
) {
    for ((sample, example), label) in samples.iter().zip(examples).zip(labels) {
        let bucket = if let Some(layout) = layout {
            let [ours, theirs] = Color::ALL.map(|color| layout.view(color, sample.king(color)));
            example
                .set_inputs(sample, |piece, square| [ours.input(piece, square), theirs.input(piece, square)]);
            layout.output_bucket(sample.piece_count())
        } else {
            let [ours, theirs] = views(sample, shape);
            example
                .set_inputs(sample, |piece, square| [ours.input(piece, square), theirs.input(piece, square)]);
            output_bucket(shape, sample.piece_count())
        };
        example.output_bucket = bucket as u8;
        *label = loss.label(sample);
    }
}

#[inline(always)]
fn views(sample: &Sample, shape: &Shape) -> [View; 2] {
    Color::ALL.map(|color| View::new(shape, color, sample.king(color)))
}

fn find_threats(sample: &Sample, shape: &Shape, inputs: &mut Vec<Inputs>) {
    inputs.clear();
    if shape.has_tactics() {
        // Each has a row for the mover's units, and the next for those of the other side.
        let found = sample.position().map(|position| tactic_inputs(&position));
        return inputs
            .extend(found.iter().flat_map(|it| it.as_slice()).map(|input| [2 * input, 2 * input + 1]));
    }
    let (placement, views) = (Placement::of_pieces(sample.pieces()), views(sample, shape));
    let numbering = ThreatNumbering::get();
    Threats::of(&placement).each(&placement, |from, to| {
        inputs.push(views.map(|view| numbering.input(view, &placement, from, to) as u16));
    });
}

/// Finds the rows that are used, and replaces each input by its place among them. So the weights that a
/// pass reads lie side by side.
fn renumber<T: Send>(
    rows: usize,
    examples: &mut [T],
    inputs: impl Fn(&mut T) -> &mut [Inputs] + Sync,
) -> Vec<u16> {
    let seen: Vec<AtomicBool> = (0..rows).map(|_| AtomicBool::new(false)).collect();
    examples.par_iter_mut().with_min_len(EXAMPLES_PER_TASK).for_each(|example| {
        for &row in inputs(example).as_flattened() {
            // Threads that only read a flag do not take its cache line from each other.
            if !seen[usize::from(row)].load(Ordering::Relaxed) {
                seen[usize::from(row)].store(true, Ordering::Relaxed);
            }
        }
    });
    let used: Vec<u16> =
        (0..rows as u16).filter(|&row| seen[usize::from(row)].load(Ordering::Relaxed)).collect();
    let mut places = vec![0; rows];
    used.iter().zip(0..).for_each(|(&row, place)| places[usize::from(row)] = place);
    examples.par_iter_mut().with_min_len(EXAMPLES_PER_TASK).for_each(|example| {
        inputs(example).as_flattened_mut().iter_mut().for_each(|input| *input = places[usize::from(*input)]);
    });
    used
}

/// Adds the rows of `inputs` to each side's sums.
#[inline(always)]
pub fn gather([mut ours, mut theirs]: [Lanes; 2], inputs: &[Inputs], weights: &[Lanes]) -> [Lanes; 2] {
    for &[our_input, their_input] in inputs {
        ours += weights[usize::from(our_input)];
        theirs += weights[usize::from(their_input)];
    }
    [ours, theirs]
}

/// The reverse of [`gather`]: adds each side's derivatives to the rows of `inputs`.
#[inline(always)]
pub fn scatter([ours, theirs]: [Lanes; 2], inputs: &[Inputs], gradient: &mut [Lanes]) {
    for &[our_input, their_input] in inputs {
        gradient[usize::from(our_input)] += ours;
        gradient[usize::from(their_input)] += theirs;
    }
}
