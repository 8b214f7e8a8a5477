//! The environment variables that a build may depend on.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use sha2::{Digest, Sha256};

/// Build tools read these without being told to.
const OF_TOOLS: [&str; 12] = [
    "CC",
    "CXX",
    "CFLAGS",
    "CXXFLAGS",
    "CPPFLAGS",
    "LDFLAGS",
    "LDLIBS",
    "RUSTFLAGS",
    "RUSTUP_TOOLCHAIN",
    "GOFLAGS",
    "GOAMD64",
    "CGO_ENABLED",
];
const CARGO_PROFILES: &str = "CARGO_PROFILE_";
/// They differ from one terminal to the next, and say nothing about an engine.
const OF_THE_TERMINAL: [&str; 15] = [
    "_",
    "Path",
    "PROMPT",
    "SESSIONNAME",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "SHELL",
    "TERM",
    "PATH",
    "HOME",
    "USER",
    "LANG",
    "LINES",
    "COLUMNS",
];

pub struct Environment(BTreeMap<String, String>);

impl Environment {
    /// Ours that are among the `words` of a project, and all that are `given`.
    pub fn read_by(words: &HashSet<String>, given: &[(String, String)]) -> Self {
        let is_read = |name: &str| {
            (words.contains(name) && !OF_THE_TERMINAL.contains(&name))
                || OF_TOOLS.contains(&name)
                || name.starts_with(CARGO_PROFILES)
        };
        let ours = std::env::vars_os()
            .map(|(name, value)| [name, value].map(|it| it.to_string_lossy().into_owned()).into());
        Self(ours.filter(|(name, _): &(String, String)| is_read(name)).chain(given.iter().cloned()).collect())
    }

    pub fn values(&self) -> impl Iterator<Item = &String> {
        self.0.values()
    }

    /// A value may be a secret, so only its hash is ever stored. One that names a file changes with that file.
    pub fn digests(&self) -> BTreeMap<String, String> {
        let digest = |value: &String| {
            let file =
                Path::new(value).metadata().ok().filter(|it| it.is_file() && Path::new(value).is_absolute());
            let stamp = file.map(|file| (file.len(), file.modified().ok()));
            format!("{:x}", Sha256::digest(format!("{value}\0{stamp:?}")))
        };
        self.0.iter().map(|(name, value)| (name.clone(), digest(value))).collect()
    }
}
