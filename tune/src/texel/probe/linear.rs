//! An eval near one set of values: what it gives there, and its slope by each weight.

use std::ops::Range;

use rayon::prelude::*;

use crate::texel::data::dataset::{Chunk, ChunkWriter, Dataset, Note, Row};
use crate::texel::data::diagram::Diagram;
use crate::texel::data::sample::Sample;
use crate::texel::data::sparse::Coefficient;
use crate::texel::model::{Model, Taper};

const ROWS_IN_A_TASK: usize = 8192;

/// A number for each position where it is not zero, in order.
pub type Column = Vec<(u32, f32)>;

#[derive(Clone)]
pub struct Linear {
    pub point: Vec<f64>,
    pub evals: Vec<f32>,
    /// By weight. One that follows another has its slopes in that one's column.
    pub columns: Vec<Column>,
}

pub fn rms(values: impl Iterator<Item = f32>) -> f64 {
    let (count, squares) =
        values.fold((0.0, 0.0), |sums, value| (sums.0 + 1.0, sums.1 + f64::from(value).powi(2)));
    if count > 0.0 { (squares / count).sqrt() } else { 0.0 }
}

/// The sum of the columns, each times its factor.
pub fn combine<'a>(len: usize, columns: impl IntoIterator<Item = (&'a Column, f64)>) -> Vec<f32> {
    let mut sums = vec![0.0; len];
    for (column, factor) in columns.into_iter().filter(|(_, factor)| *factor != 0.0) {
        column.iter().for_each(|&(row, value)| sums[row as usize] += value * factor as f32);
    }
    sums
}

pub fn sparse(values: Vec<f32>) -> Column {
    (0..).zip(values).filter(|&(_, value)| value != 0.0).collect()
}

pub fn within(column: &Column, rows: &Range<usize>) -> impl Iterator<Item = (usize, f32)> {
    let [start, end] =
        [rows.start, rows.end].map(|row| column.partition_point(|entry| (entry.0 as usize) < row));
    column[start..end].iter().map(|&(row, value)| (row as usize - rows.start, value))
}

impl Linear {
    pub fn point_with(&self, changes: &[(usize, f64)]) -> Vec<f64> {
        let mut values = self.point.clone();
        changes.iter().for_each(|&(weight, value)| values[weight] = value);
        values
    }

    /// How the evals change from `point` to `values`.
    pub fn predicted_change(&self, values: &[f64]) -> Vec<f32> {
        let steps = values.iter().zip(&self.point).map(|(value, point)| value - point);
        combine(self.evals.len(), self.columns.iter().zip(steps))
    }

    /// How far the `real` evals at `values` are from the prediction, in the root mean square.
    pub fn miss(&self, values: &[f64], real: &[f32]) -> f64 {
        let steps = real.iter().zip(&self.evals).zip(self.predicted_change(values));
        rms(steps.map(|((real, from), step)| real - from - step))
    }

    pub fn part(&self, rows: Range<usize>) -> Self {
        let cut = |column| within(column, &rows).map(|(row, slope)| (row as u32, slope)).collect();
        let columns = self.columns.iter().map(cut).collect();
        Self { point: self.point.clone(), evals: self.evals[rows].to_vec(), columns }
    }

    /// The slopes hold the taper already, so each row takes both lanes in full. Scores are multiplied by `score_factor`.
    pub fn dataset(&self, model: &Model, sample: &Sample, score_factor: f64) -> Dataset {
        let to_zero = self.predicted_change(&vec![0.0; self.point.len()]);
        let (mut tasks, mut start) = (Vec::new(), 0);
        for rows in sample.runs(ROWS_IN_A_TASK) {
            tasks.push(start..start + rows.len());
            start += rows.len();
        }
        let chunks = |rows: Range<usize>| {
            let first = &sample.rows[rows.start].0;
            let mut writer = ChunkWriter::new(&first.file);
            for (row, counts) in rows.clone().zip(self.coefficients(model, &rows)) {
                let record = &sample.rows[row].1;
                let score = record.score.map(|score| (f64::from(score) * score_factor) as f32);
                writer.push(Row {
                    parts: [&counts, &[], &[]],
                    taper: Taper { mg: 1.0, eg: 1.0, offset: self.evals[row] + to_zero[row] },
                    note: Note { score, ..Note::of(record) },
                    diagram: Some(Diagram::of(&record.position)),
                });
            }
            writer.finish().into_iter().map(|chunk| Chunk { held_out: first.held_out, ..chunk })
        };
        Dataset { chunks: tasks.into_par_iter().flat_map_iter(chunks).collect() }
    }

    fn coefficients(&self, model: &Model, rows: &Range<usize>) -> Vec<Vec<Coefficient>> {
        let mut by_row = vec![Vec::<Coefficient>::new(); rows.len()];
        for (weight, column) in model.weights.iter().zip(&self.columns) {
            for (row, slope) in within(column, rows) {
                let (counts, slot) = (&mut by_row[row], weight.slot as u32);
                if counts.last().is_none_or(|last| last.slot != slot) {
                    counts.push(Coefficient { slot, counts: [0.0; 2] });
                }
                counts.last_mut().expect("it was just added").counts[weight.lane] = slope;
            }
        }
        by_row
    }
}
