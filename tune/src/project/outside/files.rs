//! Which files belong to an engine, and their fingerprint.

use std::fs::{self, File, Metadata};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::formats::code;

/// Scratch copies, builds and caches. It can be deleted whenever no command runs.
pub const WORK_FOLDER: &str = ".tune";
/// A folder with more is no single engine's.
const MAX_FILES: usize = 100_000;
const MAX_SOURCE_BYTES: u64 = 16 << 20;
/// Above this size a file of positions or games is not copied, and no file is hashed by content.
pub const LARGE_BYTES: u64 = 1 << 20;
const DATA_EXTENSIONS: [&str; 12] =
    ["epd", "pgn", "zst", "gz", "bz2", "zip", "tar", "binpack", "bf", "viri", "marlin", "trace"];
/// They change often, and never the eval.
const INERT_EXTENSIONS: [&str; 4] = ["log", "md", "out", "o"];
const SKIPPED_FOLDERS: [&str; 5] = [".git", ".hg", WORK_FOLDER, "runs", "__pycache__"];
/// Marks a build tool's folder, which holds absolute paths.
const BUILD_FOLDER_MARKS: [&str; 2] = ["CACHEDIR.TAG", "CMakeCache.txt"];

pub struct Listed {
    /// From the root, with `/` between its parts.
    pub path: String,
    /// Of the link itself, for a link. A folder is one of installed packages, which is linked and not copied.
    pub metadata: Metadata,
}

/// In a fixed order. `with_builds` takes the folders of build tools too.
pub fn list(root: &Path, with_builds: bool) -> Result<Vec<Listed>> {
    let (mut files, mut folders) = (Vec::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        let cannot_read = || format!("cannot read {}", root.join(&folder).display());
        for entry in fs::read_dir(root.join(&folder)).with_context(cannot_read)? {
            let entry = entry.with_context(cannot_read)?;
            let (Ok(name), Ok(metadata)) = (entry.file_name().into_string(), entry.metadata()) else {
                continue;
            };
            let has = |mark: &str| entry.path().join(mark).exists();
            let is_data = metadata.len() > LARGE_BYTES && has_extension(&name, &DATA_EXTENSIONS);
            let path = format!("{folder}{name}");
            if SKIPPED_FOLDERS.contains(&name.as_str()) || is_data {
                continue;
            } else if !metadata.is_dir() || name == "node_modules" || has("pyvenv.cfg") {
                files.extend(
                    (metadata.is_file() || metadata.is_dir() || metadata.is_symlink())
                        .then_some(Listed { path, metadata }),
                );
            } else if with_builds || !BUILD_FOLDER_MARKS.into_iter().any(has) {
                folders.push(path + "/");
            }
        }
        ensure!(
            files.len() + folders.len() <= MAX_FILES,
            "{} holds over {MAX_FILES} files\n  run tune in the folder of one engine",
            root.display()
        );
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

fn has_extension(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

/// Replaces `to`, and never writes through a link there.
pub fn copy(from: &Path, metadata: &Metadata, to: &Path) -> Result<()> {
    let copy = || {
        clear(to)?;
        #[cfg(unix)]
        if !metadata.is_file() {
            let target = if metadata.is_symlink() { fs::read_link(from)? } else { from.to_owned() };
            return std::os::unix::fs::symlink(target, to);
        }
        if metadata.is_dir() {
            return Ok(());
        }
        fs::copy(from, to)?;
        // The copy is ours to tune, even if the original is read-only.
        let mut permissions = fs::metadata(to)?.permissions();
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            const OWNER_MAY_WRITE: u32 = 0o200;
            permissions.set_mode(permissions.mode() | OWNER_MAY_WRITE);
        }
        #[cfg(not(unix))]
        permissions.set_readonly(false);
        fs::set_permissions(to, permissions)
    };
    copy().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

pub fn set_time(path: &Path, time: SystemTime) {
    let file = File::options().write(true).open(path).or_else(|_| File::open(path));
    file.and_then(|file| file.set_modified(time)).ok();
}

/// Makes room for a new file.
pub fn clear(path: &Path) -> std::io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::create_dir_all(path.parent().unwrap_or(path)))
}

pub fn read_source(root: &Path, file: &str) -> Result<String> {
    let cannot_read = || format!("cannot read {file}");
    let path = root.join(file).canonicalize().with_context(cannot_read)?;
    ensure!(
        path == root.join(file),
        "{file} is reached through a link or `..`\n  name a file inside {} by its own path",
        root.display()
    );
    let size = path.metadata().ok().filter(Metadata::is_file).with_context(cannot_read)?.len();
    ensure!(size <= MAX_SOURCE_BYTES, "{file} is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
    Ok(code::text_of(&fs::read(path).with_context(cannot_read)?))
}

/// Of the files that a build may read, as far as each `counts`.
pub fn fingerprint(root: &Path, counts: impl Fn(&str) -> bool) -> Result<Sha256> {
    let mut hash = Sha256::new();
    for Listed { path, metadata } in list(root, false)? {
        if !counts(&path) || has_extension(&path, &INERT_EXTENSIONS) || has_extension(&path, &DATA_EXTENSIONS)
        {
            continue;
        }
        hash.update(format!("{path}\0{}\0", metadata.len()));
        match metadata.is_file() && metadata.len() <= LARGE_BYTES {
            true => hash.update(fs::read(root.join(&path)).with_context(|| format!("cannot read {path}"))?),
            false => hash.update(format!("{:?}", metadata.modified().ok())),
        }
    }
    Ok(hash)
}

/// Whether it is compiled: ELF, Windows or Mach-O.
pub fn is_native_program(path: &Path) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start)).is_ok()
        && matches!(start, [0x7f, b'E', b'L', b'F'] | [b'M', b'Z', ..] | [0xcf, 0xfa, 0xed, 0xfe])
}
