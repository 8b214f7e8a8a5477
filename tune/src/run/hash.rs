//! Fingerprints of a run's input files.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InputHash {
    pub path: PathBuf,
    /// `None` for stdin or a pipe, which can be read only once.
    pub sha256: Option<String>,
}

impl InputHash {
    pub fn of(path: &Path) -> Result<Self> {
        let cannot_read = || format!("cannot read {}", path.display());
        if path == Path::new("-") || !path.metadata().with_context(|| crate::io::cannot_open(path))?.is_file()
        {
            return Ok(Self { path: path.to_owned(), sha256: None });
        }
        let mut hasher = Sha256::new();
        File::open(path).and_then(|mut file| io::copy(&mut file, &mut hasher)).with_context(cannot_read)?;
        Ok(Self { path: std::path::absolute(path)?, sha256: Some(format!("{:x}", hasher.finalize())) })
    }

    pub fn of_all<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Result<Vec<Self>> {
        paths.into_iter().map(|path| Self::of(path)).collect()
    }

    pub fn ensure_unchanged(&self) -> Result<()> {
        ensure!(
            Self::of(&self.path)?.sha256 == self.sha256,
            "{} has changed since the run began\n  put the old file back, or start a new run",
            self.path.display()
        );
        Ok(())
    }
}

/// The length and checksum of a stream, for the large files that a run keeps.
pub fn crc32(stream: impl io::Read) -> io::Result<(u64, u32)> {
    let mut stream = flate2::CrcReader::new(stream);
    Ok((io::copy(&mut stream, &mut io::sink())?, stream.crc().sum()))
}
