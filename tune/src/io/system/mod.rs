//! All that `tune` does differently on Unix and on Windows. `unix` and `windows` have the same items. [`Shell`] only
//! makes text, so both of its dialects are tested on any system. Replacing and locking a file come from
//! `temper_params::system`, since a parameter folder needs them too.

mod shell;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::path::{Path, PathBuf};

pub use shell::Shell;
pub use temper_params::system::{open_lock_file, patiently, rename};
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// A path with no links in it. On Windows `canonicalize` begins one with `\\?\`, which `cmd` and most compilers refuse.
pub trait RealPath {
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        dunce::canonicalize(self)
    }
}

/// Keeps other processes out until the file is dropped. A file system without locks is no reason to refuse.
pub fn wait_for_lock(path: &Path) -> io::Result<std::fs::File> {
    open_lock_file(path).inspect(|file| _ = file.lock())
}
