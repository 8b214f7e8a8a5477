//! What can go wrong with a parameter set.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}\n  a parameter folder holds eval.json and search.json", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{}, line {line}: {cause}\n  {remedy}", path.display())]
    Invalid { path: PathBuf, line: usize, cause: String, remedy: String },
    #[error("cannot use the network {}: {cause}", path.display())]
    Network { path: PathBuf, cause: String },
    #[error("no parameter matches \"{name}\"{}", hint(nearest.as_deref()))]
    Unknown { name: String, nearest: Option<String> },
    #[error("{name} = {value} is outside its range, {min} to {max}")]
    OutOfRange { name: String, value: i32, min: i32, max: i32 },
    #[error("{} was edited since the run started: {}", dir.display(), list(names))]
    Edited { dir: PathBuf, names: Vec<String> },
}

impl Error {
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Write { path: path.to_owned(), cause }
    }
}

fn hint(nearest: Option<&str>) -> String {
    match nearest {
        Some(name) => format!("\n  the nearest name is {name}"),
        None => "\n  `tune params show` lists them".to_owned(),
    }
}

/// The first few names, and how many follow.
pub(crate) fn list(names: &[String]) -> String {
    const SHOWN: usize = 12;
    match names.split_at_checked(SHOWN) {
        Some((first, rest)) if !rest.is_empty() => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
