//! All that training needs to go on exactly: a line of JSON, then the model's state as little-endian floats.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use temper_params::network::Shape;

use super::model::Model;
use crate::io::atomic::AtomicFile;

const VERSION: u64 = 1;
/// Up to the start of the finish.
const MAIN_FILE: &str = "checkpoint.bin";
const FINISH_FILE: &str = "checkpoint-finish.bin";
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
    let mut file = AtomicFile::create(&path)?;
    let header = Header { version: VERSION, shape: model.shape, cursor: cursor.clone() };
    let mut write = || {
        let mut out = BufWriter::new(&mut file);
        writeln!(out, "{}", serde_json::to_string(&header)?)?;
        model.state().try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
        out.flush()
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    file.commit()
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
        let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        file.by_ref().take(MAX_HEADER_BYTES).read_until(b'\n', &mut line)?;
        let header: serde_json::Value = serde_json::from_slice(&line)?;
        ensure!(
            header["version"] == VERSION,
            "it has version {}; upgrade tune to open it",
            header["version"]
        );
        let Header { shape, cursor, .. } = serde_json::from_value(header)?;
        shape.check().map_err(|cause| anyhow!(cause))?;
        let (mut model, mut bytes) = (Model::zeroed(shape), [0; size_of::<f32>()]);
        for value in model.state() {
            file.read_exact(&mut bytes).context("it is truncated")?;
            *value = f32::from_le_bytes(bytes);
        }
        model.refresh(cursor.quantised);
        Ok((model, cursor))
    };
    read().with_context(|| format!("cannot read the checkpoint {}", path.display()))
}
