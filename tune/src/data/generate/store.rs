//! The positions generated so far. They grow in the run folder, and are copied out whole.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::formats::Record;
use crate::formats::output::OutputFormat;
use crate::formats::positions::records::RECORD_BYTES;
use crate::formats::positions::viri;
use crate::io::Output;
use crate::run::crc32;

/// What a checkpoint knows of the file. Whatever lies beyond `bytes` will be generated again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Store {
    bytes: u64,
    /// Release 0.1 stored none.
    crc32: Option<u32>,
    #[serde(skip)]
    unwritten: Vec<u8>,
}

pub fn file_name(format: OutputFormat) -> &'static str {
    match format {
        OutputFormat::Epd | OutputFormat::Fen => "positions.epd",
        OutputFormat::Bullet => "positions.txt",
        OutputFormat::Bulletformat => "positions.bf",
        OutputFormat::Marlinformat => "positions.marlin",
        OutputFormat::Viriformat => "positions.viri",
    }
}

impl Store {
    /// Refuses a file that is not as the checkpoint left it.
    pub fn check(&mut self, path: &Path) -> Result<()> {
        let found = File::open(path).and_then(|file| crc32(file.take(self.bytes))).unwrap_or_default();
        ensure!(
            found == (self.bytes, self.crc32.unwrap_or(found.1)),
            "cannot resume: {} is damaged, cut short or removed, since its checksum differs\n  \
             put it back, or start a new run",
            path.display()
        );
        self.crc32 = Some(found.1);
        Ok(())
    }

    pub fn add(&mut self, records: &[Record], format: OutputFormat) {
        match format {
            // A random move leaves a gap, and what follows it says nothing of the positions before.
            OutputFormat::Viriformat => records
                .chunk_by(|one, next| one.played.is_some_and(|mv| one.position.play(mv) == next.position))
                .for_each(|stretch| viri::encode_game(stretch, &mut self.unwritten)),
            _ => records.iter().for_each(|record| format.encode(record, &mut self.unwritten)),
        }
    }

    /// Gets everything onto the disk, so that a checkpoint may vouch for it.
    pub fn flush(&mut self, path: &Path) -> Result<()> {
        let write = || {
            let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
            file.set_len(self.bytes)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&self.unwritten).and_then(|()| file.sync_data())
        };
        write().with_context(|| format!("cannot write {}", path.display()))?;
        let mut hasher = crc32fast::Hasher::new_with_initial(self.crc32.unwrap_or_default());
        hasher.update(&self.unwritten);
        *self = Self {
            bytes: self.bytes + self.unwritten.len() as u64,
            crc32: Some(hasher.finalize()),
            unwritten: Vec::new(),
        };
        Ok(())
    }
}

pub fn copy_out(path: &Path, format: OutputFormat, positions: u64, mut output: Output) -> Result<()> {
    let (mut stored, mut bytes, mut left) =
        (BufReader::new(File::open(path)?), Vec::new(), positions as usize);
    while left > 0 {
        bytes.clear();
        let taken = match format {
            OutputFormat::Viriformat => viri::next_game(&mut stored)?.map_or(0, |mut game| {
                game.plies.truncate(left);
                bytes.extend([&game.board, game.plies.as_flattened(), &viri::END_OF_GAME].concat());
                game.plies.len()
            }),
            OutputFormat::Bulletformat | OutputFormat::Marlinformat => {
                stored.by_ref().take(RECORD_BYTES as u64).read_to_end(&mut bytes)? / RECORD_BYTES
            }
            _ => stored.read_until(b'\n', &mut bytes)?.min(1),
        };
        ensure!(taken > 0, "{} holds fewer positions than were saved", path.display());
        left -= taken;
        output.write(&bytes)?;
    }
    output.commit()
}
