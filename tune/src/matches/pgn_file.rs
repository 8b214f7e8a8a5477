//! The PGN of a match, kept in step with its checkpoints.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// How the file stood at a checkpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PgnMark {
    bytes: u64,
    sha256: String,
}

pub struct PgnFile {
    path: PathBuf,
    file: BufWriter<File>,
    bytes: u64,
    hasher: Sha256,
}

impl PgnFile {
    /// Fails early if the games could not be written there.
    pub fn ensure_writable(path: &Path) -> Result<()> {
        open(path).map(drop)
    }

    /// Opens the file to add games after those that it has.
    pub fn append(path: &Path) -> Result<Self> {
        let mut pgn = Self::read_up_to(path, u64::MAX)?;
        if pgn.bytes > 0 {
            log::info!("note: {} is not empty; the games are added at its end", path.display());
            pgn.write("\n")?;
        }
        Ok(pgn)
    }

    /// Cuts the file back to `mark`, since the games after it were not counted and will be played
    /// again. What is cut goes to `spill`, in case something else wrote it.
    pub fn resume(path: &Path, mark: &PgnMark, spill: &Path) -> Result<Self> {
        let changed = || {
            format!(
                "cannot resume: {} no longer starts with this run's games\n  \
                 put it back, or name another file for the remaining games with --pgn",
                path.display()
            )
        };
        ensure!(path.exists() || mark.bytes == 0, changed());
        let pgn = Self::read_up_to(path, mark.bytes)?;
        ensure!(pgn.mark() == *mark, changed());
        let mut file = pgn.file.get_ref();
        if file.metadata()?.len() > mark.bytes {
            io::copy(&mut file, &mut open(spill)?).with_context(|| cannot_write(spill))?;
            // Windows cannot shorten a file through a handle that only appends.
            let cut = File::options().write(true).open(path).and_then(|file| file.set_len(mark.bytes));
            cut.with_context(|| cannot_write(path))?;
        }
        Ok(pgn)
    }

    fn read_up_to(path: &Path, limit: u64) -> Result<Self> {
        let (file, mut hasher) = (open(path)?, Sha256::new());
        let bytes = io::copy(&mut (&file).take(limit), &mut hasher);
        let bytes = bytes.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.to_owned(), file: BufWriter::new(file), bytes, hasher })
    }

    pub fn write(&mut self, text: &str) -> Result<()> {
        self.file.write_all(text.as_bytes()).with_context(|| cannot_write(&self.path))?;
        self.hasher.update(text);
        self.bytes += text.len() as u64;
        Ok(())
    }

    /// Gets everything onto the disk, so that a checkpoint may vouch for it.
    pub fn sync(&mut self) -> Result<PgnMark> {
        self.file
            .flush()
            .and_then(|()| self.file.get_ref().sync_data())
            .with_context(|| cannot_write(&self.path))?;
        Ok(self.mark())
    }

    fn mark(&self) -> PgnMark {
        PgnMark { bytes: self.bytes, sha256: format!("{:x}", self.hasher.clone().finalize()) }
    }
}

fn open(path: &Path) -> Result<File> {
    ensure!(path.is_file() || !path.exists(), "{}: it is not a plain file", cannot_write(path));
    File::options().read(true).append(true).create(true).open(path).with_context(|| cannot_write(path))
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
