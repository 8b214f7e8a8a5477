//! What `tune init --network` did, as `[network]` and as a summary.

use std::fmt::{self, Write as _};

use anyhow::Result;
use serde::Serialize;

use crate::io::atomic;
use crate::subject::source::hook::Hook;
use crate::subject::source::init::proposal::{quoted, write_hook};
use crate::subject::source::network::config::NetworkConfig;
use crate::subject::source::network::proof::Proof;
use crate::subject::source::{CONFIG_FILE, Project};

#[derive(Serialize)]
pub struct NetworkSetup {
    pub file: String,
    pub code: Option<String>,
    pub max_width: Option<usize>,
    pub call: Vec<Hook>,
    pub proof: Proof,
    pub notes: Vec<String>,
}

impl NetworkSetup {
    pub(super) fn new(config: NetworkConfig, proof: Proof, notes: Vec<String>) -> Self {
        let NetworkConfig { file, code, max_width, call, .. } = config;
        Self { file, code, max_width, call, proof, notes }
    }
}

/// Adds `[network]` to the end of `tune.toml`, and leaves the rest as it is.
pub fn append_table(project: &Project, network: &NetworkConfig) -> Result<()> {
    let mut table =
        format!("\n# For `tune nnue` and `tune auto`.\n[network]\nfile = {}\n", quoted(&network.file));
    network.code.iter().try_for_each(|code| writeln!(table, "code = {}", quoted(code)))?;
    network.max_width.iter().try_for_each(|width| writeln!(table, "max_width = {width}"))?;
    table += &network.layout.to_toml()?;
    if !network.call.is_empty() {
        table += "\n# These lines call the code. They are added to your source together with the first network that is accepted.\n";
        network.call.iter().try_for_each(|hook| write_hook(&mut table, "network.call", hook, ""))?;
    }
    let path = project.root().join(CONFIG_FILE);
    let mut earlier = std::fs::read(&path)?;
    // A file with a byte order mark is saved as plain UTF-8, so that both parts have the same encoding.
    if encoding_rs::Encoding::for_bom(&earlier).is_some() {
        earlier = crate::io::read_text(&path)?.into_bytes();
    }
    let line_end = if earlier.ends_with(b"\r\n") { "\r\n" } else { "\n" };
    atomic::write(&path, [earlier, table.replace('\n', line_end).into_bytes()].concat())
}

impl fmt::Display for NetworkSetup {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {note}."))?;
        let Some(code) = &self.code else {
            writeln!(
                f,
                "Network: {}, as [network] in {CONFIG_FILE} describes it.\nProof: {}.",
                self.file, self.proof
            )?;
            return f.write_str(
                "Next: `tune nnue --data FILE` or `tune auto --stages nnue --time 8h` trains it on.",
            );
        };
        writeln!(f, "Network code: {code}, with its weights in {}.", self.file)?;
        self.max_width
            .iter()
            .try_for_each(|width| writeln!(f, "Width: up to {width}, which suits the engine's speed."))?;
        for Hook { file, after, add, .. } in &self.call {
            match after.lines().last() {
                Some(line) => writeln!(f, "In {file}, after `{}`:", line.trim())?,
                None => writeln!(f, "At the start of {file}:")?,
            }
            add.lines().filter(|line| !line.is_empty()).try_for_each(|line| writeln!(f, "    {line}"))?;
        }
        if !self.call.is_empty() {
            writeln!(
                f,
                "You need not add these lines: they are written with the first network that wins its games."
            )?;
        }
        writeln!(f, "Proof: {}.", self.proof)?;
        f.write_str("Next: `tune auto --time 30m --teacher temper`, or without a teacher to learn from the engine's own games.")
    }
}
