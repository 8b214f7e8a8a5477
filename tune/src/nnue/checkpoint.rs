//! All that training needs to go on exactly: a line of JSON, the model's state as little-endian floats,
//! and a CRC-32 of both.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use flate2::{CrcReader, CrcWriter};
use serde::{Deserialize, Serialize};
use temper_params::network::Shape;

use super::model::lanes::{Lanes, UNITS};
use super::model::{Model, Target};
use crate::io::atomic::AtomicFile;

/// Version 1 has no checksum.
const VERSION: u64 = 2;
/// Up to the end of the last epoch.
const MAIN_FILE: &str = "checkpoint.bin";
const FINISH_FILE: &str = "checkpoint-finish.bin";
const BUFFER_BYTES: usize = 1 << 20;
/// The history of the longest run fits.
const MAX_HEADER_BYTES: u64 = 16 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StageResult {
    pub stage: String,
    /// The mean loss while it ran, with any Huber term.
    pub train_loss: f64,
    pub validation_loss: f64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// One for each stage completed.
    pub history: Vec<StageResult>,
    /// Within the current stage.
    pub windows: u64,
    /// Within the current window.
    #[serde(default)]
    pub window_positions: usize,
    pub stage_positions: u64,
    pub stage_loss: f64,
    pub steps: u64,
    pub positions: u64,
    pub quantised: bool,
    /// The number of epochs that the threats or else the finish began after, once they have.
    pub finish_after: Option<u32>,
}

impl Cursor {
    pub fn ensure_finite(&self) -> Result<()> {
        ensure!(self.stage_loss.is_finite(), "the loss is no longer a number\n  lower --rate");
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    shape: Shape,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    target: Option<Target>,
    learnt_from: Option<u64>,
    cursor: Cursor,
}

pub fn save(run: &Path, model: &mut Model, cursor: &Cursor) -> Result<()> {
    cursor.ensure_finite()?;
    let path = run.join(if cursor.finish_after.is_some() { FINISH_FILE } else { MAIN_FILE });
    let (Model { shape, learnt_from, .. }, target) = (&*model, model.target.clone());
    let header = serde_json::to_string(&Header {
        version: VERSION,
        shape: *shape,
        target,
        learnt_from: *learnt_from,
        cursor: cursor.clone(),
    })?;
    let mut file = BufWriter::with_capacity(BUFFER_BYTES, CrcWriter::new(AtomicFile::create(&path)?));
    let write = || {
        writeln!(file, "{header}")?;
        state(model).try_for_each(|lanes| file.write_all(lanes.0.map(f32::to_le_bytes).as_flattened()))?;
        let mut file = file.into_inner()?;
        file.write_all(&file.crc().sum().to_le_bytes()).map(|()| file.into_inner())
    };
    write().with_context(|| format!("cannot write {}", path.display()))?.commit()
}

/// Each row's weights, then its moments.
fn state(model: &mut Model) -> impl Iterator<Item = &mut Lanes> {
    let rows = model.state().into_iter().flat_map(|rows| rows.weights.iter_mut().zip(&mut rows.moments));
    rows.flat_map(|(weights, [means, variances])| [weights, means, variances])
}

pub fn exists(run: &Path) -> bool {
    [MAIN_FILE, FINISH_FILE].iter().any(|name| run.join(name).exists())
}

/// The furthest point on the way to a finish after `epochs`.
pub fn resume(run: &Path, epochs: u32) -> Result<(Model, Cursor)> {
    let finish = run.join(FINISH_FILE);
    let finish = finish.exists().then(|| load(&finish)).transpose()?;
    finish
        .filter(|(_, cursor)| cursor.finish_after == Some(epochs))
        .map_or_else(|| load(&run.join(MAIN_FILE)), Ok)
}

/// For another run to start from.
pub fn latest_weights(run: &Path) -> Result<Model> {
    let path = [FINISH_FILE, MAIN_FILE].into_iter().map(|name| run.join(name)).find(|path| path.exists());
    let (mut model, _) =
        load(&path.with_context(|| format!("{} is not a run of `tune nnue`", run.display()))?)?;
    model.state().into_iter().for_each(|rows| rows.moments.fill(Default::default()));
    model.reading.rounded = false;
    Ok(model)
}

fn load(path: &Path) -> Result<(Model, Cursor)> {
    let read = || {
        let (mut file, mut line) =
            (CrcReader::new(BufReader::with_capacity(BUFFER_BYTES, File::open(path)?)), Vec::new());
        file.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)?;
        let header: serde_json::Value = serde_json::from_slice(&line).context("it is damaged")?;
        let version = header["version"].as_u64().context("it is damaged")?;
        ensure!(version <= VERSION, "it has version {version}; upgrade tune to open it");
        let Header { shape, target, learnt_from, cursor, .. } =
            serde_json::from_value(header).context("it is damaged")?;
        let mut model = match target {
            Some(target) => target.layout.check().map(|()| Model::for_target(target.clone()))?,
            None => shape.check().map(|()| Model::zeroed(shape)).map_err(|cause| anyhow!(cause))?,
        };
        let mut floats = [[0; size_of::<f32>()]; UNITS];
        for lanes in state(&mut model) {
            file.read_exact(floats.as_flattened_mut()).context("it is damaged: its length is wrong")?;
            lanes.0 = floats.map(f32::from_le_bytes);
        }
        let (sum, mut rest) = (file.crc().sum().to_le_bytes(), Vec::new());
        file.take(sum.len() as u64 + 1).read_to_end(&mut rest)?;
        ensure!(
            if version > 1 { rest == sum } else { rest.is_empty() },
            "it is damaged: its checksum differs"
        );
        (model.learnt_from, model.reading.rounded) = (learnt_from, cursor.quantised);
        model.note_threat_weights();
        Ok((model, cursor))
    };
    read().with_context(|| format!("cannot read the checkpoint {}", path.display()))
}
