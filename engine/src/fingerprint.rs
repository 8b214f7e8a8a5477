//! Identifies the engine's source, so that `tune` can tell whether a checkout still holds the code it has.
//!
//! build.rs includes this file too.

use std::path::Path;
use std::{fs, io};

const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0100_0000_01b3;

/// A hash of the names and contents of the Rust files under `dir`, whatever their line ends.
pub fn source_fingerprint(dir: &Path) -> io::Result<u64> {
    let mut entries = fs::read_dir(dir)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut hash = FNV_OFFSET;
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let contents = match path.is_dir() {
            _ if name.starts_with('.') => continue,
            true => source_fingerprint(&path)?.to_le_bytes().to_vec(),
            false if name.ends_with(".rs") => {
                fs::read(&path)?.into_iter().filter(|&byte| byte != b'\r').collect()
            }
            false => continue,
        };
        hash = name
            .bytes()
            .chain(contents)
            .fold(hash, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME));
    }
    Ok(hash)
}
