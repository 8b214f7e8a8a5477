//! The network in floating point, with its optimiser's state. [`Model`] takes a batch of samples, steps its weights,
//! and exports the integer network that the engine plays. `shallow` has the layers of `mirrored` and `simple`, and
//! `half_ka` those of `halfka`.

mod batch;
mod half_ka;
pub mod lanes;
mod layers;
mod shallow;
mod table;
mod target;

use bytemuck::{cast_slice, cast_slice_mut};
use temper_params::network::{Architecture, HIDDEN_ONE, Network, OUTPUT_ONE, Shape};

use super::options::{Growth, LossOptions};
use super::sample::Sample;
use crate::io::seeds;
use batch::Batch;
use half_ka::HalfKa;
use lanes::Lanes;
use layers::{Layers, MAX_WEIGHT, Material};
use shallow::Shallow;
use table::{Format, Part, Placed, Reading, Table, with_scratch};
pub use table::{Rows, Step};
pub use target::Target;

const EVALUATION_BATCH: usize = 8192;

pub struct Model {
    pub shape: Shape,
    /// `None` for Temper.
    pub target: Option<Target>,
    /// As in `Network`.
    pub learnt_from: Option<u64>,
    /// What it has gained since its start.
    pub growth: Growth,
    pub reading: Reading,
    layers: Box<dyn Layers>,
    /// One row, with a lane for each output bucket.
    output_biases: Table,
    /// Until their stage the weights of `halfka`'s threats are all zero, and no time goes to them.
    has_threat_weights: bool,
    batch: Batch,
}

impl Model {
    pub fn zeroed(shape: Shape) -> Self {
        let bias = |limit| Format { one: f32::from(HIDDEN_ONE * OUTPUT_ONE), limit, gives_output: true };
        let (layers, bias): (Box<dyn Layers>, _) = match shape.architecture {
            Architecture::Mirrored => (Box::new(Shallow::zeroed(shape)), bias(f32::INFINITY)),
            // bullet's file has 16 bits for it.
            Architecture::Simple => (Box::new(Shallow::zeroed(shape)), bias(MAX_WEIGHT)),
            Architecture::HalfKa => (Box::new(HalfKa::zeroed(shape)), half_ka::OUTPUT),
        };
        Self::of_layers(shape, layers, bias)
    }

    /// With zeros.
    pub fn for_target(target: Target) -> Self {
        let (shape, [hidden, output, bias]) = (target.layout.shape(), target.formats());
        let layers = Box::new(Shallow::with(shape, [hidden, output], target.layout.activation));
        Self { target: Some(target), ..Self::of_layers(shape, layers, bias) }
    }

    fn of_layers(shape: Shape, layers: Box<dyn Layers>, bias: Format) -> Self {
        Self {
            shape,
            target: None,
            learnt_from: None,
            growth: Growth::NONE,
            reading: Reading { rounded: false, output_factor: 1.0 },
            layers,
            output_biases: Table::plain(1, bias),
            has_threat_weights: false,
            batch: Batch::default(),
        }
    }

    /// A model of zeros, made to count material.
    pub fn counting(mut self, material: Material, seed: u64) -> Self {
        let factor = self.shape.output_centipawns() as f32 / self.output_centipawns();
        let material = material.map(|value| (value as f32 * factor).round() as i32);
        self.layers.start(material, &mut seeds::stream(seed, 0));
        self
    }

    pub fn of(network: &Network) -> Self {
        Self::zeroed(network.shape).filled(network)
    }

    /// A model of zeros, with the weights of a network of its shape.
    pub fn filled(self, network: &Network) -> Self {
        let mut model = Self { learnt_from: network.learnt_from, ..self };
        for Placed { table, part, index } in model.tables().into_iter().flatten() {
            let stored = |at: usize| match part {
                Part::HiddenWeights => cast_slice::<_, i16>(&network.hidden_weights)[at].into(),
                Part::HiddenBiases => cast_slice::<_, i16>(&network.hidden_biases)[at].into(),
                Part::ThreatWeights => cast_slice::<_, i16>(&network.threat_weights)[at].into(),
                Part::OutputWeights => cast_slice::<_, i16>(&network.output_weights)[at].into(),
                Part::OutputBiases => network.output_biases[at] as f32,
            };
            for (row, weights) in table.own.weights.iter_mut().enumerate() {
                weights.0 =
                    std::array::from_fn(|lane| index(row, lane).map_or(0.0, stored) / table.format.one);
            }
        }
        model.note_threat_weights();
        model
    }

    /// Takes the weights of a `small` model without stacks. It may be narrower, lack threats, and have one king bucket.
    pub fn grow_from(&mut self, mut small: Self) {
        let (first_unit, threats) = (Some(small.shape.width), !small.shape.threats);
        (self.learnt_from, self.growth) = (small.learnt_from, Growth { first_unit, threats, ..Growth::NONE });
        std::mem::swap(&mut self.output_biases, &mut small.output_biases);
        for (own, taken) in self.layers.tables().into_iter().zip(small.layers.tables()) {
            own.into_iter().zip(taken).for_each(|(own, taken)| own.table.take_weights_of(taken.table));
        }
    }

    pub fn export(&mut self) -> Network {
        let mut network = Network { learnt_from: self.learnt_from, ..Network::zeroed(self.shape) };
        let reading = Reading { rounded: false, ..self.reading };
        for Placed { table, part, index } in self.tables().into_iter().flatten() {
            let mut store = |at: usize, value: f32| match part {
                Part::HiddenWeights => cast_slice_mut(&mut network.hidden_weights)[at] = value as i16,
                Part::HiddenBiases => cast_slice_mut(&mut network.hidden_biases)[at] = value as i16,
                Part::ThreatWeights => cast_slice_mut(&mut network.threat_weights)[at] = value as i16,
                Part::OutputWeights => cast_slice_mut(&mut network.output_weights)[at] = value as i16,
                Part::OutputBiases => network.output_biases[at] = value as i32,
            };
            with_scratch(table.rows(), |rows| {
                table.read(&table.every_row(), reading, rows);
                for (row, weights) in rows.iter().enumerate() {
                    for (lane, weight) in weights.0.iter().enumerate() {
                        if let Some(at) = index(row, lane) {
                            store(at, (weight * table.format.one).round_ties_even());
                        }
                    }
                }
            });
        }
        network
    }

    fn output_centipawns(&self) -> f32 {
        self.target.as_ref().map_or(self.shape.output_centipawns() as f32, |target| target.centipawns)
    }

    /// Its sizes, in words.
    pub fn describe(&self) -> String {
        self.target.as_ref().map_or(self.shape.to_string(), |target| target.layout.to_string())
    }

    fn tables(&mut self) -> Vec<Vec<Placed<'_>>> {
        let (mut tables, buckets) = (self.layers.tables(), self.shape.output_buckets);
        let biases =
            self.output_biases.placed(Part::OutputBiases, move |_, lane| (lane < buckets).then_some(lane));
        tables.push(vec![biases]);
        tables
    }

    /// Everything that training changes, in a checkpoint's order.
    pub fn state(&mut self) -> Vec<&mut Rows> {
        let mut state = Vec::new();
        for tile in self.tables() {
            let (own, shared): (Vec<_>, Vec<_>) =
                tile.into_iter().map(|Placed { table, .. }| (&mut table.own, &mut table.shared)).unzip();
            state.extend(own.into_iter().chain(shared));
        }
        state
    }

    /// To be called after the weights were set from outside.
    pub fn note_threat_weights(&mut self) {
        let is_set = |placed: &Placed| {
            placed.part == Part::ThreatWeights
                && placed.table.own.weights.iter().any(|row| *row != Lanes::default())
        };
        let found = self.tables().iter().flatten().any(is_set);
        self.has_threat_weights = found;
    }

    /// In centipawns, for the mover.
    pub fn evaluate(&mut self, samples: &[Sample], loss: &LossOptions) -> Vec<f32> {
        samples.chunks(EVALUATION_BATCH).flat_map(|batch| self.forward(batch, loss)).collect()
    }

    /// One step on one batch. Returns the sum of its losses.
    pub fn learn(&mut self, samples: &[Sample], loss: &LossOptions, step: &Step) -> f64 {
        self.has_threat_weights |= self.shape.threats && step.threat_rate > 0.0;
        let (mut slopes, mut total, mut by_bias) = (self.forward(samples, loss), 0.0, Lanes::default());
        for ((value, &label), example) in slopes.iter_mut().zip(&self.batch.labels).zip(&self.batch.examples)
        {
            let (loss, slope) = loss.with_slope(*value, label);
            total += f64::from(loss);
            *value = slope * self.output_centipawns();
            by_bias.0[example.output_bucket()] += *value;
        }
        self.output_biases.descend_all(&[by_bias], step.output_rate, step);
        self.layers.backward(&self.batch, &slopes, self.reading, step);
        self.reading.rounded = step.quantised;
        total
    }

    fn forward(&mut self, samples: &[Sample], loss: &LossOptions) -> Vec<f32> {
        let layout = self.target.as_ref().map(|target| &target.layout);
        self.batch.fill(
            samples,
            &self.shape,
            layout,
            loss,
            self.has_threat_weights || self.shape.has_tactics(),
        );
        // Without stacks the bias is stored so finely that rounding it would not show.
        let rounded = self.reading.rounded && self.shape.has_stacks();
        let biases = self.output_biases.in_play(Reading { rounded, ..self.reading })[0];
        let mut outputs = self.layers.forward(&self.batch, self.reading);
        for (output, example) in outputs.iter_mut().zip(&self.batch.examples) {
            *output = (*output + biases.0[example.output_bucket()]) * self.output_centipawns();
        }
        outputs
    }
}
