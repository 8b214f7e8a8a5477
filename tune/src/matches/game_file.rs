//! The PGN or EPD of a match. Other matches may share the file, so games are only ever added to it.
//!
//! Games first enter a checkpoint, together with the place where they will go, and only then the
//! file. So a resumed match can tell how many of them arrived, and none is lost or written twice.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// The part of a checkpoint that keeps the file in step with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileMark {
    /// The length of the file before `pending`.
    bytes: u64,
    /// Games that are counted, but may not be in the file yet.
    #[serde(default)]
    pending: String,
}

/// Locked against other matches while it is open.
pub struct GameFile<'a> {
    path: &'a Path,
    file: File,
}

impl<'a> GameFile<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let cannot_write = || format!("cannot write {}", path.display());
        ensure!(path.is_file() || !path.exists(), "{}: it is not a plain file", cannot_write());
        if let packed @ ("zip" | "bz2" | "xz" | "7z" | "tar") = extension(path).as_str() {
            bail!("{}: games cannot be added to a .{packed} file\n  use .zst or .gz", cannot_write());
        }
        crate::io::ensure_may_be_output(path)?;
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
        let file = file.with_context(cannot_write)?;
        // A file system without locks is no reason to refuse the match.
        file.lock().ok();
        Ok(Self { path, file })
    }

    /// The mark of a match that has written nothing here yet. `gap` sets its games apart from older ones.
    pub fn first_mark(&self, gap: &str) -> Result<FileMark> {
        let mut mark = FileMark::default();
        self.aim(&mut mark)?;
        if mark.bytes > 0 {
            log::info!("note: {} is not empty; the games are added at its end", self.path.display());
            mark.add(gap);
        }
        Ok(mark)
    }

    /// Notes where the pending games will go. A checkpoint must store that before [`Self::deliver`].
    pub fn aim(&self, mark: &mut FileMark) -> Result<()> {
        mark.bytes = self.file.metadata()?.len();
        Ok(())
    }

    /// Adds as much of the pending games as is not yet in the file.
    pub fn deliver(&mut self, mark: &mut FileMark) -> Result<()> {
        ensure!(
            self.file.metadata()?.len() >= mark.bytes,
            "cannot resume: {} no longer starts with this run's games\n  \
             put it back, or name another file for the remaining games",
            self.path.display()
        );
        if !mark.pending.is_empty() {
            self.append(mark).with_context(|| format!("cannot write {}", self.path.display()))?;
            mark.pending.clear();
            self.aim(mark)?;
        }
        Ok(())
    }

    fn append(&mut self, mark: &FileMark) -> io::Result<()> {
        let bytes = self.packed(&mark.pending)?;
        let arrived = self.read(mark.bytes, bytes.len() as u64)?;
        self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(bytes.strip_prefix(arrived.as_slice()).unwrap_or(&bytes))?;
        self.file.sync_data()
    }

    /// Both packers read frames that follow each other as one stream. The name decides only for an empty file.
    fn packed(&mut self, text: &str) -> io::Result<Vec<u8>> {
        let (start, extension) = (self.read(0, ZSTD_MAGIC.len() as u64)?, extension(self.path));
        let is =
            |name, magic: &[u8]| if start.is_empty() { extension == name } else { start.starts_with(magic) };
        if is("zst", &ZSTD_MAGIC) {
            zstd::encode_all(text.as_bytes(), zstd::DEFAULT_COMPRESSION_LEVEL)
        } else if is("gz", &GZIP_MAGIC) {
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish())
        } else {
            Ok(text.into())
        }
    }

    fn read(&mut self, from: u64, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(from))?;
        (&self.file).take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl FileMark {
    pub fn add(&mut self, games: &str) {
        self.pending.push_str(games);
    }

    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn games_arrive_once_wherever_a_kill_cut_them_off() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("games.pgn");
        for (after_kill, expected) in [
            ("old ", "old ours"),
            ("old ou", "old ours"),
            ("old ours", "old ours"),
            ("old ours theirs", "old ours theirs"),
            ("old theirs ", "old theirs ours"),
        ] {
            std::fs::write(&path, after_kill).unwrap();
            let mut mark = FileMark { bytes: 4, pending: "ours".into() };
            GameFile::open(&path).unwrap().deliver(&mut mark).unwrap();
            assert_eq!(std::fs::read_to_string(&path).unwrap(), expected);
        }
    }
}
