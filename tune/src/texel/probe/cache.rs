//! Evals on disk, named by the hash of the source, the positions and the values, so that no probe is made twice.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use crate::io::atomic;
use crate::subject::source::Project;

const VERSION: u8 = 1;
/// Of so many versions of the source.
const FOLDERS_KEPT: usize = 3;

pub struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub fn new(project: &Project, fingerprint: &str) -> Result<Self> {
        let all = project.work_dir(Project::PROBES_FOLDER)?;
        let folder = all.join(format!("{VERSION}-{fingerprint}"));
        let mut others: Vec<_> =
            fs::read_dir(&all)?.flatten().filter(|entry| entry.path() != folder).collect();
        others.sort_by_key(|entry| std::cmp::Reverse(entry.metadata().and_then(|it| it.modified()).ok()));
        others.iter().skip(FOLDERS_KEPT - 1).for_each(|entry| drop(fs::remove_dir_all(entry.path())));
        Ok(Self { folder })
    }

    fn path(&self, around: &Sha256, values: &[f64]) -> PathBuf {
        self.folder
            .join(format!("{:x}", around.clone().chain_update(bytemuck::cast_slice(values)).finalize()))
    }

    pub fn holds(&self, around: &Sha256, values: &[f64]) -> bool {
        self.path(around, values).exists()
    }

    /// `around` is the hash of the positions and of the evals that the changes are from.
    pub fn get_or_make(
        &self,
        around: &Sha256,
        values: &[f64],
        make: impl FnOnce() -> Result<Vec<f32>>,
    ) -> Result<Vec<f32>> {
        let path = self.path(around, values);
        if let Some(bytes) = File::open(&path).and_then(zstd::decode_all).ok().filter(|it| !it.is_empty()) {
            return Ok(bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect());
        }
        let changes = make()?;
        let mut packed = zstd::Encoder::new(Vec::new(), 1)?;
        packed.include_checksum(true)?;
        packed.write_all(&changes.iter().flat_map(|change| change.to_le_bytes()).collect::<Vec<_>>())?;
        fs::create_dir_all(&self.folder)
            .with_context(|| format!("cannot create {}", self.folder.display()))?;
        atomic::write(&path, packed.finish()?)?;
        Ok(changes)
    }
}
