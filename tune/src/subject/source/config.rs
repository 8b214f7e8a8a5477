//! `tune.toml`: how to build an engine, how to ask it for evals, and which of its numbers to tune.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::hook::Hook;
use crate::io;

pub const CONFIG_FILE: &str = "tune.toml";
pub(super) const VERSION: u64 = 1;
const DEFAULT_EVAL_TIMEOUT: f64 = 30.0;
const MAX_EVAL_TIMEOUT: f64 = 86_400.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub version: u64,
    /// A shell command.
    pub build: Option<String>,
    /// The UCI program and its arguments.
    pub engine: Option<String>,
    /// A shell command that reads FENs and prints evals. Without it the engine is asked.
    pub eval: Option<String>,
    /// The UCI command that prints the eval, if it is not `eval`.
    pub eval_command: Option<String>,
    /// Lines that make the engine print its eval after each `position`.
    pub hook: Vec<Hook>,
    pub eval_side: EvalSide,
    /// The seconds without a new eval after which the program counts as hung.
    pub eval_timeout: f64,
    /// `FILE:NAME`
    pub weights: Vec<String>,
    /// The range of each `FILE:NAME` or UCI option.
    pub search: BTreeMap<String, [f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EvalSide {
    Mover,
    White,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            version: VERSION,
            build: None,
            engine: None,
            eval: None,
            eval_command: None,
            hook: Vec::new(),
            eval_side: EvalSide::Mover,
            eval_timeout: DEFAULT_EVAL_TIMEOUT,
            weights: Vec::new(),
            search: BTreeMap::new(),
        }
    }
}

impl Config {
    pub(super) fn read(path: &Path) -> Result<Self> {
        Self::parse(&io::read_text(path)?).with_context(|| path.display().to_string())
    }

    fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            version: Option<u64>,
        }
        let version = toml::from_str::<Header>(text)?.version.unwrap_or(VERSION);
        ensure!(
            version <= VERSION,
            "it has version {version}, and this tune reads up to version {VERSION}\n  upgrade tune to open it"
        );
        let mut config: Self = toml::from_str(text)?;
        for command in [&mut config.build, &mut config.engine, &mut config.eval, &mut config.eval_command] {
            command.take_if(|command| command.trim().is_empty());
        }
        ensure!(
            config.eval_timeout > 0.0 && config.eval_timeout <= MAX_EVAL_TIMEOUT,
            "eval_timeout must be above 0 seconds, and at most {MAX_EVAL_TIMEOUT}"
        );
        ensure!(
            !config.eval_command.iter().any(|command| command.contains(['\n', '\r'])),
            "eval_command must be one line"
        );
        for (name, [min, max]) in &config.search {
            ensure!(min < max && (max - min).is_finite(), "[search] {name} needs a range [LOW, HIGH]");
        }
        for weight in &config.weights {
            ensure!(file_and_name(weight).is_some(), "the weight {weight:?} is not FILE:NAME");
        }
        Ok(config)
    }

    /// The entries of `[search]` that are UCI options.
    pub fn search_options(&self) -> impl Iterator<Item = (&str, [f64; 2])> {
        let options = self.search.iter().filter(|(name, _)| file_and_name(name).is_none());
        options.map(|(name, &range)| (name.as_str(), range))
    }

    /// The words of `engine`. It is started without a shell.
    pub(super) fn engine_words(&self) -> Result<Vec<String>> {
        let engine = self.engine.as_deref();
        words(engine.with_context(|| format!("{CONFIG_FILE} names no `engine`, so no games can be played"))?)
    }
}

/// Quotes group words, as in a shell.
pub(super) fn words(command: &str) -> Result<Vec<String>> {
    let words = shlex::split(&if cfg!(windows) { command.replace('\\', "/") } else { command.to_owned() });
    words.filter(|words| !words.is_empty()).with_context(|| format!("a quote is left open in {command:?}"))
}

pub(super) fn file_and_name(spec: &str) -> Option<(&str, &str)> {
    let (file, name) = spec.rsplit_once(':')?;
    Some((file.trim(), name.trim())).filter(|(file, name)| file.contains('.') && !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_file_is_refused_with_its_cause() {
        for (text, cause) in [
            ("version = 2\nnew = 1", "upgrade"),
            ("\nwieghts = []", "line 2"),
            ("weights = [\"PawnTable\"]", "not FILE:NAME"),
            ("eval_side = \"black\"", "`mover` or `white`"),
            ("eval_timeout = nan", "above 0"),
            ("[search]\nLmr = [5, 5]", "Lmr needs a range"),
        ] {
            let error = format!("{:#}", Config::parse(text).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
