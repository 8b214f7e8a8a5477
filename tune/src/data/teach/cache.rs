//! Scores on disk, in files named by the hash of the teacher and the positions.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use temper_engine::internal::board::Position;

use crate::games::{Player, Program};
use crate::io::atomic;

/// Version 1 holds scores as a program gave them, whatever their side and unit.
const VERSION: u64 = 2;

type Scores = Vec<Option<i32>>;

#[derive(Serialize, Deserialize)]
struct ScoresFile {
    version: u64,
    scores: Scores,
}

pub struct Cache {
    folder: PathBuf,
    teacher: Sha256,
}

impl Cache {
    pub fn new(folder: PathBuf, teacher: &Player) -> Result<Self> {
        // Neither its name nor the place of its copy changes a score.
        let program = match &teacher.program {
            Program::Temper(set) => serde_json::to_vec(set)?,
            Program::Uci(program) => {
                serde_json::to_vec(&(&program.sha256, &program.args, &program.source, &program.variables))?
            }
        };
        let conditions = serde_json::to_vec(&(&teacher.options, teacher.limit, &teacher.engine_source))?;
        Ok(Self { folder, teacher: Sha256::new_with_prefix(program).chain_update(conditions) })
    }

    /// A file that is damaged or of another version is made again.
    pub fn get_or_make(
        &self,
        positions: &[Position],
        make: impl FnOnce() -> Result<Scores>,
    ) -> Result<Scores> {
        let mut hash = self.teacher.clone();
        for position in positions {
            hash.update(position.key().to_le_bytes());
            hash.update(position.halfmove_clock().to_le_bytes());
        }
        let path = self.folder.join(format!("{:x}.json.zst", hash.finalize()));
        if let Some(file) =
            read(&path).filter(|file| file.version == VERSION && file.scores.len() == positions.len())
        {
            return Ok(file.scores);
        }
        let file = ScoresFile { version: VERSION, scores: make()? };
        let mut packed = zstd::Encoder::new(Vec::new(), 0)?;
        packed.include_checksum(true)?;
        packed.write_all(&serde_json::to_vec(&file)?)?;
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        atomic::write(&path, packed.finish()?)?;
        Ok(file.scores)
    }
}

fn read(path: &Path) -> Option<ScoresFile> {
    serde_json::from_slice(&zstd::decode_all(File::open(path).ok()?).ok()?).ok()
}
