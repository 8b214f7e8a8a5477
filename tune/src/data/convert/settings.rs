//! What a conversion is asked to do.

use std::path::PathBuf;

use super::reorder::Reordering;
use crate::data::held_out::HeldOut;
use crate::data::teach::Labeller;
use crate::formats::ReadOptions;
use crate::formats::output::OutputFormat;

pub struct Conversion {
    pub inputs: Vec<PathBuf>,
    pub read: ReadOptions,
    pub reordering: Reordering,
    pub labeller: Option<Labeller>,
    /// The most positions that the labeller adds after each given one.
    pub widen: u32,
    pub out: PathBuf,
    pub format: OutputFormat,
    pub fill_missing: bool,
    pub split: Option<Split>,
    pub seed: u64,
}

pub struct Split {
    pub out: PathBuf,
    pub games: HeldOut,
}
