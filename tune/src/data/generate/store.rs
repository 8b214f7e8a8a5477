//! The positions generated so far. They grow in the run folder, and are copied out whole.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::formats::Record;
use crate::formats::output::{Output, OutputFormat};
use crate::formats::positions::bullet::RECORD_BYTES;

pub struct Store {
    path: PathBuf,
    format: OutputFormat,
    file: BufWriter<File>,
}

impl Store {
    /// Whatever lies beyond `saved_bytes` came after the last checkpoint, and will be generated again.
    pub fn open(run: &Path, format: OutputFormat, saved_bytes: u64) -> Result<Store> {
        let path = run.join(match format {
            OutputFormat::Epd => "positions.epd",
            OutputFormat::Bullet => "positions.txt",
            OutputFormat::Bulletformat => "positions.bf",
        });
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        let mut file = file.with_context(|| format!("cannot write {}", path.display()))?;
        ensure!(
            file.metadata()?.len() >= saved_bytes,
            "cannot resume: {} has been removed or cut short",
            path.display()
        );
        file.set_len(saved_bytes)?;
        file.seek(SeekFrom::End(0))?;
        Ok(Store { path, format, file: BufWriter::new(file) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Says how many bytes that took.
    pub fn append(&mut self, records: &[Record]) -> Result<u64> {
        let mut bytes = Vec::new();
        records.iter().for_each(|record| self.format.encode(record, &mut bytes));
        self.file.write_all(&bytes).with_context(|| self.cannot_write())?;
        Ok(bytes.len() as u64)
    }

    pub fn sync(&mut self) -> Result<()> {
        self.file.flush().and_then(|()| self.file.get_ref().sync_data()).with_context(|| self.cannot_write())
    }

    /// The last game is stored whole, for a raised budget to go on from, so `positions` may be fewer than all.
    pub fn copy_out(&self, positions: u64, mut output: Output) -> Result<()> {
        let mut stored = BufReader::new(File::open(&self.path)?);
        let mut record = Vec::new();
        for _ in 0..positions {
            record.clear();
            let length = match self.format {
                OutputFormat::Bulletformat => {
                    stored.by_ref().take(RECORD_BYTES as u64).read_to_end(&mut record)
                }
                _ => stored.read_until(b'\n', &mut record),
            };
            ensure!(length? > 0, "{} holds fewer positions than were saved", self.path.display());
            output.write(&record)?;
        }
        output.commit()
    }

    fn cannot_write(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}
