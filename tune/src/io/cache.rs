//! Lists of numbers that are slow to compute, kept on disk under the hash of all that they depend on.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bytemuck::Pod;
use sha2::{Digest, Sha256};

use super::atomic;

const VERSION: u8 = 3;

pub struct Cache(pub PathBuf);

impl Cache {
    fn path(&self, key: &Sha256) -> PathBuf {
        self.0.join(format!("{VERSION}-{:x}", key.clone().finalize()))
    }

    pub fn holds(&self, key: &Sha256) -> bool {
        self.path(key).exists()
    }

    /// A file that is damaged is made again.
    pub fn get_or_make<T: Pod>(&self, key: &Sha256, make: impl FnOnce() -> Result<Vec<T>>) -> Result<Vec<T>> {
        if let Some(bytes) =
            File::open(self.path(key)).and_then(zstd::decode_all).ok().filter(|it| !it.is_empty())
        {
            return Ok(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect());
        }
        let (numbers, mut packed) = (make()?, zstd::Encoder::new(Vec::new(), 1)?);
        packed.include_checksum(true)?;
        packed.write_all(bytemuck::cast_slice(&numbers))?;
        fs::create_dir_all(&self.0).with_context(|| format!("cannot create {}", self.0.display()))?;
        atomic::write(&self.path(key), packed.finish()?)?;
        Ok(numbers)
    }
}
