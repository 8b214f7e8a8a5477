//! A data set made ready for training: sampled, split by game, packed, and kept for the next run.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::options::DataOptions;
use super::sample::Sample;
use crate::data::even_selection::EvenSelection;
use crate::data::held_out::{HeldOut, is_drawn};
use crate::formats::{self, Batch, GameHash, Record};
use crate::io::atomic::AtomicFile;
use crate::io::progress::count;
use crate::io::seeds;
use crate::run::{InputHash, crc32};

pub const FOLDER: &str = "prepared";
/// Version 1 has no checksum.
const VERSION: u64 = 2;
const MAGIC: u64 = u64::from_le_bytes(*b"TEMPERDS");
/// After the samples: the magic, the version with the samples' CRC-32 in its upper half, and the numbers of
/// training and held-out samples.
type Trailer = [[u8; 8]; 4];
/// They are kept in memory, and more would add nothing to the figures.
const MAX_HELD_OUT: usize = 500_000;
/// Neighbours on disk, read together.
const BLOCK: u64 = 256;
const WINDOW_LEN: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Location(PathBuf);

impl Location {
    /// The same files and options give the same place. A pipe can't be recognised, so it gets a new one.
    pub fn new(runs: &Path, options: &DataOptions, inputs: &[InputHash]) -> Result<Self> {
        let contents =
            inputs.iter().map(|input| input.sha256.clone().unwrap_or_else(|| seeds::fresh().to_string()));
        let DataOptions { files, read, validation, sample, seed, .. } = options;
        let key = (VERSION, contents.collect::<Vec<_>>(), files.len(), read, validation, sample, seed);
        let name = format!("{:.16x}.samples", Sha256::digest(serde_json::to_vec(&key)?));
        Ok(Self(std::path::absolute(runs.join(FOLDER).join(name))?))
    }

    /// A file that is gone is made again beside the run, wherever that is now.
    pub fn follow(&mut self, run: &Path) {
        if !self.0.exists() {
            self.0 = run.with_file_name(FOLDER).join(self.0.file_name().unwrap_or_default());
        }
    }
}

pub struct Prepared {
    file: File,
    path: PathBuf,
    pub training_len: u64,
    pub held_out: Vec<Sample>,
    /// The most samples that are shuffled together.
    pub window_len: u64,
}

impl Prepared {
    pub fn open_or_make(Location(path): &Location, options: &DataOptions) -> Result<Self> {
        if path.exists() {
            log::info!("Using the prepared data set {}", path.display());
        } else {
            make(path, options)?;
        }
        let prepared = Self::open(path).with_context(|| unreadable(path))?;
        let (training, held_out) = (count(prepared.training_len), count(prepared.held_out.len() as u64));
        log::info!("{training} positions to train on, {held_out} held out");
        Ok(prepared)
    }

    fn open(path: &Path) -> Result<Self> {
        let (mut file, mut trailer) = (File::open(path)?, Trailer::default());
        let samples = file.seek(SeekFrom::End(-(size_of::<Trailer>() as i64)))? / size_of::<Sample>() as u64;
        file.read_exact(trailer.as_flattened_mut())?;
        let [magic, version, training_len, held_out_len] = trailer.map(u64::from_le_bytes);
        let is_whole = training_len > 0 && samples.checked_sub(training_len) == Some(held_out_len);
        ensure!(magic == MAGIC && is_whole, "it is damaged");
        if version != 1 {
            let (_, sum) = crc32(File::open(path)?.take(samples * size_of::<Sample>() as u64))?;
            ensure!(version == VERSION | u64::from(sum) << 32, "it is damaged: its checksum differs");
        }
        let mut held_out = vec![Sample::zeroed(); held_out_len as usize];
        read_at(&file, training_len, &mut held_out)?;
        Ok(Self { file, path: path.to_owned(), training_len, held_out, window_len: WINDOW_LEN })
    }

    /// Enough that none is larger than `window_len`.
    pub fn windows(&self) -> u64 {
        self.training_len.div_ceil(self.window_len)
    }

    /// Blocks from all over the file, in no order. The windows of one seed hold every sample once.
    pub fn window(&self, seed: u64, index: u64) -> Result<Vec<Sample>> {
        let mut blocks: Vec<u64> = (0..self.training_len.div_ceil(BLOCK)).collect();
        blocks.shuffle(&mut seeds::stream(seed, 0));
        let mut samples = Vec::with_capacity(self.window_len.min(self.training_len) as usize);
        for block in blocks.into_iter().skip(index as usize).step_by(self.windows() as usize) {
            let (first, filled) = (block * BLOCK, samples.len());
            samples.resize(filled + BLOCK.min(self.training_len - first) as usize, Sample::zeroed());
            read_at(&self.file, first, &mut samples[filled..]).with_context(|| unreadable(&self.path))?;
        }
        Ok(samples)
    }
}

fn unreadable(path: &Path) -> String {
    format!("cannot read the prepared data set {}, which is made again if you delete it", path.display())
}

fn read_at(mut file: &File, first: u64, samples: &mut [Sample]) -> Result<()> {
    file.seek(SeekFrom::Start(first * size_of::<Sample>() as u64))?;
    Ok(file.read_exact(cast_slice_mut(samples))?)
}

fn make(path: &Path, options: &DataOptions) -> Result<()> {
    let cannot_write = || format!("cannot write {}", path.display());
    fs::create_dir_all(path.parent().unwrap_or(path)).with_context(cannot_write)?;
    let mut file = flate2::CrcWriter::new(AtomicFile::create(path)?);
    let (mut training_len, mut held_out, mut crowded) = (0, EvenSelection::of_at_most(MAX_HELD_OUT), 0);
    let share = if options.validation_files.is_empty() { options.validation } else { 0.0 };
    for (paths, share) in [(&options.files, share), (&options.validation_files, f64::INFINITY)] {
        if paths.is_empty() {
            continue;
        }
        let split = |batch: Batch| Ok(Split::of(&batch.records, share, options));
        let summary = formats::read(paths, &options.read, split, |split| {
            file.write_all(cast_slice(&split.training)).with_context(cannot_write)?;
            training_len += split.training.len() as u64;
            crowded += split.crowded;
            split.held_out.into_iter().for_each(|sample| held_out.offer(|| sample));
            Ok(())
        })?;
        log::info!("{summary}");
        summary.ensure_labels_usable()?;
        summary.ensure_scores_usable()?;
    }
    let held_out = held_out.into_kept();
    if crowded > 0 {
        log::info!("note: {} positions have more than 32 pieces, and are left out", count(crowded));
    }
    ensure!(training_len > 0, "no position is left to train on\n  give more data, or raise --sample");
    ensure!(
        !held_out.is_empty(),
        "no game was held out, so the network could not be validated\n  raise --validation, or give --validation-data"
    );
    file.write_all(cast_slice(&held_out)).with_context(cannot_write)?;
    let version = VERSION | u64::from(file.crc().sum()) << 32;
    let trailer: Trailer = [MAGIC, version, training_len, held_out.len() as u64].map(u64::to_le_bytes);
    file.write_all(trailer.as_flattened()).with_context(cannot_write)?;
    file.into_inner().commit()
}

#[derive(Default)]
struct Split {
    training: Vec<Sample>,
    held_out: Vec<Sample>,
    crowded: u64,
}

impl Split {
    fn of(records: &[Record], held_out_share: f64, options: &DataOptions) -> Self {
        let held_out = HeldOut { share: held_out_share, seed: options.seed };
        let (mut split, seed) = (Self::default(), GameHash::default().with(options.seed));
        for record in records {
            let draw = seed.with(record.position.key()).with(record.line).value();
            match Sample::of(record) {
                None => split.crowded += 1,
                Some(sample) if held_out.contains(record.game, record.line) => split.held_out.push(sample),
                Some(sample) if is_drawn(draw, options.sample) => {
                    split.training.push(sample);
                }
                Some(_) => {}
            }
        }
        split
    }
}
