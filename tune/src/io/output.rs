//! A file that is compressed if its name says so, and appears only when it is whole.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;

use super::atomic::AtomicFile;
use super::paths::{ensure_not_a_setting, is_same_file, is_stdin};

const BUFFER_BYTES: usize = 256 << 10;

/// A file that takes its name on [`Output::commit`], or standard output for `-`.
pub struct Output {
    name: String,
    sink: BufWriter<Box<dyn Sink>>,
}

/// Only a sink with an [`AtomicFile`] under it has more to do than to flush.
trait Sink: Write {
    fn commit(mut self: Box<Self>) -> Result<()> {
        Ok(self.flush()?)
    }
}

impl Sink for io::Stdout {}

impl Sink for File {}

impl Sink for AtomicFile {
    fn commit(self: Box<Self>) -> Result<()> {
        AtomicFile::commit(*self)
    }
}

impl Sink for zstd::Encoder<'static, AtomicFile> {
    fn commit(self: Box<Self>) -> Result<()> {
        self.finish()?.commit()
    }
}

impl Sink for GzEncoder<AtomicFile> {
    fn commit(self: Box<Self>) -> Result<()> {
        self.finish()?.commit()
    }
}

impl Sink for BzEncoder<AtomicFile> {
    fn commit(self: Box<Self>) -> Result<()> {
        self.finish()?.commit()
    }
}

impl Output {
    pub fn create(path: &Path, inputs: &[PathBuf]) -> Result<Output> {
        let name = if is_stdin(path) { "standard output".to_owned() } else { path.display().to_string() };
        ensure!(
            is_stdin(path) || !inputs.iter().any(|input| is_same_file(input, path)),
            "{name} is also an input, and would be overwritten\n  give the output another name"
        );
        ensure_not_a_setting(path)?;
        let is_device = path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
        let sink: Box<dyn Sink> = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            _ if is_stdin(path) => Box::new(io::stdout()),
            _ if is_device => Box::new(File::create(path).with_context(|| format!("cannot write {name}"))?),
            Some("zst") => {
                let mut encoder = zstd::Encoder::new(AtomicFile::create(path)?, 0)?;
                encoder.include_checksum(true)?;
                Box::new(encoder)
            }
            Some("gz") => Box::new(GzEncoder::new(AtomicFile::create(path)?, flate2::Compression::default())),
            Some("bz2") => Box::new(BzEncoder::new(AtomicFile::create(path)?, bzip2::Compression::best())),
            _ => Box::new(AtomicFile::create(path)?),
        };
        Ok(Output { name, sink: BufWriter::with_capacity(BUFFER_BYTES, sink) })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink.write_all(bytes).with_context(|| format!("cannot write {}", self.name))
    }

    pub fn commit(self) -> Result<()> {
        let sink = self.sink.into_inner().map_err(|error| error.into_error().into());
        sink.and_then(Sink::commit).with_context(|| format!("cannot write {}", self.name))
    }
}
