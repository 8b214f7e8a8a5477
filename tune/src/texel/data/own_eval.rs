//! Temper's own eval as a model, and labelled positions as its rows.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use temper_engine::internal::Tunable;
use temper_engine::internal::eval::{self, DANGER_DIVISOR, PHASE_MAX, SCALE_MAX, SCALE_ONE, Trace};
use temper_params::{ParamFile, ParamSet};

use super::ROUNDING;
use super::dataset::{Chunk, ChunkWriter, Note, Row};
use super::diagram::Diagram;
use super::sparse::Coefficient;
use crate::formats::Record;
use crate::texel::data::evals::chunk_evals;
use crate::texel::model::{Model, PARTS, Shape, Taper};
use crate::texel::options::Options;

pub fn model(set: &ParamSet, options: &Options) -> Result<Model> {
    let shape = Shape {
        danger_divisor: DANGER_DIVISOR.into(),
        scale_one: SCALE_ONE.into(),
        scale_max: SCALE_MAX.into(),
    };
    let mut model = Model { shape, ..Model::default() };
    let entries: Vec<_> = set.entries().iter().filter(|entry| entry.file == ParamFile::Eval).collect();
    for entry in &entries {
        model.add_term(&entry.name, entry.len, entry.tapered, entry.role);
    }
    let slots = slots_by_name(set);
    for (term, entry) in model.terms.iter_mut().zip(&entries) {
        term.mean_in = entry.mean_in.as_ref().and_then(|name| slots.get(name).copied());
    }
    let carriers: HashSet<_> = model.terms.iter().filter_map(|term| term.mean_in).collect();
    for weight in &mut model.weights {
        let element = set.element(&weight.name).expect("the weights are named as the elements");
        (weight.value, weight.neutral) = (element.value.into(), element.start.into());
        (weight.min, weight.max) = (element.min.into(), element.max.into());
        (weight.selected, weight.carrier) = (element.tune, carriers.contains(&weight.slot));
    }
    model.select(&options.only, &options.freeze).map(|()| model)
}

/// The model's slots are in the order of the file, which need not be the engine's.
fn slots_by_name(set: &ParamSet) -> HashMap<String, usize> {
    let entries = set.entries().iter().filter(|entry| entry.file == ParamFile::Eval);
    entries.flat_map(|entry| entry.slot_names()).zip(0..).collect()
}

pub struct Tracer {
    params: Tunable,
    shape: Shape,
    /// The model's slot for each of the engine's.
    slot_of: Vec<u32>,
    values: Vec<[f64; 2]>,
}

impl Tracer {
    pub fn new(set: &ParamSet, model: &Model) -> Self {
        let slots = slots_by_name(set);
        Self {
            params: Tunable::new(set),
            shape: model.shape,
            slot_of: eval::slot_names().iter().map(|name| slots[name] as u32).collect(),
            values: model.by_slot(&model.values()),
        }
    }

    /// Fails on a position where the model's eval is not the engine's.
    pub fn chunks(&self, file: &str, records: &[Record]) -> Result<Vec<Chunk>> {
        let mut writer = ChunkWriter::new(file);
        let (mut trace, mut parts) = (Trace::default(), <[Vec<Coefficient>; PARTS]>::default());
        for record in records {
            eval::trace(&record.position, &mut trace);
            let [linear, danger, scale] = &mut parts;
            linear.clear();
            linear.extend(trace.linear.iter().map(|&(slot, count)| Coefficient {
                slot: self.slot_of[usize::from(slot)],
                counts: [count.into(); 2],
            }));
            self.side_by_side(&trace.danger, danger);
            self.side_by_side(&trace.scale, scale);
            let mg = trace.phase as f32 / PHASE_MAX as f32;
            writer.push(Row {
                parts: [linear, danger, scale],
                taper: Taper { mg, eg: 1.0 - mg, offset: 0.0 },
                note: Note::of(record),
                diagram: Some(Diagram::of(&record.position)),
            });
        }
        let chunks = writer.finish();
        let traced = chunks.iter().flat_map(|chunk| chunk_evals(chunk, &self.shape, &self.values));
        for (Record { position, line, .. }, traced) in records.iter().zip(traced) {
            let real = eval::evaluate_white(position, &self.params);
            ensure!(
                (traced - f64::from(real)).abs() <= ROUNDING,
                "{file}, line {line}: the engine's eval is {real}, but its trace adds up to {traced:.1}\n  \
                 the position: {}\n  a term is missing from the trace: every term must go through the eval's sink",
                position.fen()
            );
        }
        Ok(chunks)
    }

    /// White's counts in the first lane and Black's in the second.
    fn side_by_side(&self, sides: &[Vec<(u16, i16)>; 2], row: &mut Vec<Coefficient>) {
        row.clear();
        for (lane, counts) in sides.iter().enumerate() {
            for &(slot, count) in counts.iter().filter(|(_, count)| *count != 0) {
                let slot = self.slot_of[usize::from(slot)];
                let place = row.iter().position(|known| known.slot == slot).unwrap_or_else(|| {
                    row.push(Coefficient { slot, counts: [0.0; 2] });
                    row.len() - 1
                });
                row[place].counts[lane] += f32::from(count);
            }
        }
    }
}
