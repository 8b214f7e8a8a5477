//! What `tune data check` says of traces.

use std::fmt;
use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::reader::Reader;
use crate::formats::{Tally, Tolerance};
use crate::io::progress::count;
use crate::texel::options::Options;

#[derive(Serialize)]
pub struct Contents {
    read: u64,
    kept: u64,
    skipped: u64,
    wins: u64,
    draws: u64,
    losses: u64,
    /// A trace need not say which positions it is of.
    duplicates: (),
    weights: usize,
    pub warnings: Vec<String>,
}

pub fn check(paths: &[PathBuf], tolerance: Tolerance) -> Result<Contents> {
    let (mut reader, mut tally) = (Reader::default(), Tally::default());
    for path in paths {
        tally.merge(reader.read_file(path, false, tolerance)?);
    }
    let loaded = reader.finish(None, &Options::default())?;
    let with_half_points = |half_points: f32| {
        let results = loaded.data.rows().filter_map(|(chunk, row)| chunk.notes[row].result);
        results.filter(|result| (2.0 * result).round() == half_points).count() as u64
    };
    Ok(Contents {
        read: tally.read,
        kept: tally.kept,
        skipped: tally.skipped(),
        wins: with_half_points(2.0),
        draws: with_half_points(1.0),
        losses: with_half_points(0.0),
        duplicates: (),
        weights: loaded.model.weights.len(),
        warnings: loaded.notes,
    })
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [read, kept, wins, draws, losses] =
            [self.read, self.kept, self.wins, self.draws, self.losses].map(count);
        writeln!(f, "Kept             {kept} of {read} positions")?;
        writeln!(f, "White's results  {wins} wins, {draws} draws, {losses} losses")?;
        write!(f, "Weights          {}", self.weights)
    }
}
