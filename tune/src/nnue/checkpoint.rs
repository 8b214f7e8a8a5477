//! All that training needs to go on exactly: a line of JSON, the model's state as little-endian floats,
//! and a CRC-32 of both.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use temper_params::network::Shape;

use super::model::Model;
use crate::io::atomic;

/// Version 1 has no checksum.
const VERSION: u64 = 2;
/// Up to the start of the finish.
const MAIN_FILE: &str = "checkpoint.bin";
const FINISH_FILE: &str = "checkpoint-finish.bin";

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
    pub stage_positions: u64,
    pub stage_loss: f64,
    pub steps: u64,
    pub positions: u64,
    pub quantised: bool,
    /// The number of epochs that the finish began after, once it has.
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
    cursor: Cursor,
}

pub fn save(run: &Path, model: &mut Model, cursor: &Cursor) -> Result<()> {
    cursor.ensure_finite()?;
    let path = run.join(if cursor.finish_after.is_some() { FINISH_FILE } else { MAIN_FILE });
    let mut bytes =
        serde_json::to_vec(&Header { version: VERSION, shape: model.shape, cursor: cursor.clone() })?;
    bytes.push(b'\n');
    bytes.extend(model.state().flat_map(|value| value.to_le_bytes()));
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    atomic::write(&path, bytes)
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
    model.forget_moments();
    model.refresh(false);
    Ok(model)
}

fn load(path: &Path) -> Result<(Model, Cursor)> {
    let read = || {
        let bytes = std::fs::read(path)?;
        let line = bytes.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let header: serde_json::Value = serde_json::from_slice(line).context("it is damaged")?;
        let version = header["version"].as_u64().context("it is damaged")?;
        ensure!(version <= VERSION, "it has version {version}; upgrade tune to open it");
        let mut content = &bytes[..];
        if version > 1 {
            let whole =
                bytes.split_last_chunk().filter(|(rest, sum)| crc32fast::hash(rest).to_le_bytes() == **sum);
            content = whole.context("it is damaged: its checksum differs")?.0;
        }
        let Header { shape, cursor, .. } = serde_json::from_value(header)?;
        shape.check().map_err(|cause| anyhow!(cause))?;
        let (mut model, (floats, _)) =
            (Model::zeroed(shape), content[line.len().min(content.len())..].as_chunks());
        ensure!(floats.len() == model.state().count(), "it is damaged: its length is wrong");
        model.state().zip(floats).for_each(|(value, &bytes)| *value = f32::from_le_bytes(bytes));
        model.refresh(cursor.quantised);
        Ok((model, cursor))
    };
    read().with_context(|| format!("cannot read the checkpoint {}", path.display()))
}
