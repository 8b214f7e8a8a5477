//! `tune.toml`: how to build an engine, how to ask it for evals, and which of its numbers to tune.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::hook::Hook;
use super::network::config::NetworkConfig;
use crate::io;
use crate::io::system::Shell;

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
    /// The macro or Cargo feature that makes the engine's tunables UCI options.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tuning_flag: Option<String>,
    /// The range of each `FILE:NAME` or UCI option.
    pub search: BTreeMap<String, SearchRange>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkConfig>,
    /// The author's own presets for `tune test`, by name.
    #[serde(skip_serializing)]
    pub test: BTreeMap<String, Preset>,
}

/// `[LOW, HIGH]` or `[LOW, HIGH, STEP]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<f64>", into = "Vec<f64>")]
pub struct SearchRange {
    pub ends: [f64; 2],
    pub step: Option<f64>,
}

impl TryFrom<Vec<f64>> for SearchRange {
    type Error = &'static str;

    fn try_from(numbers: Vec<f64>) -> Result<Self, Self::Error> {
        match numbers[..] {
            [low, high] => Ok(Self { ends: [low, high], step: None }),
            [low, high, step] if step > 0.0 && step.is_finite() => {
                Ok(Self { ends: [low, high], step: Some(step) })
            }
            _ => Err("expected [LOW, HIGH], or [LOW, HIGH, STEP] with a step above 0"),
        }
    }
}

impl From<SearchRange> for Vec<f64> {
    fn from(range: SearchRange) -> Self {
        range.ends.into_iter().chain(range.step).collect()
    }
}

/// What it leaves out is as usual.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Preset {
    pub sprt: Option<[f64; 2]>,
    pub tc: Option<String>,
    pub long_tc: Option<String>,
    pub games: Option<u64>,
    /// From the project's folder.
    pub book: Option<PathBuf>,
    /// Each is `NAME=VALUE`.
    pub options: Vec<String>,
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
            tuning_flag: None,
            search: BTreeMap::new(),
            network: None,
            test: BTreeMap::new(),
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
        for (name, SearchRange { ends: [min, max], .. }) in &config.search {
            ensure!(min < max && (max - min).is_finite(), "[search] {name} needs a range [LOW, HIGH]");
        }
        ensure!(
            config.tuning_flag.iter().all(|flag| is_flag(flag)),
            "tuning_flag must be the bare name of a macro or a Cargo feature, such as \"TUNE\""
        );
        for weight in &config.weights {
            ensure!(file_and_name(weight).is_some(), "the weight {weight:?} is not FILE:NAME");
        }
        config.network.as_mut().map_or(Ok(()), NetworkConfig::settle).context("in [network]")?;
        Ok(config)
    }

    /// The entries of `[search]` that are UCI options.
    pub fn search_options(&self) -> impl Iterator<Item = (&str, SearchRange)> {
        let options = self.search.iter().filter(|(name, _)| file_and_name(name).is_none());
        options.map(|(name, &range)| (name.as_str(), range))
    }

    /// The words of `engine`. It is started without a shell.
    pub(super) fn engine_words(&self) -> Result<Vec<String>> {
        let engine = self.engine.as_deref();
        words(engine.with_context(|| format!("{CONFIG_FILE} names no `engine`, so no games can be played"))?)
    }
}

pub(super) fn is_flag(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// Quotes group words, as in a shell.
pub(super) fn words(command: &str) -> Result<Vec<String>> {
    let words = Shell::HERE.words(command);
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
            ("[search]\nLmr = [5]", "[LOW, HIGH]"),
            ("[network]\nfile = 'n'\nwidht = 32", "no key `widht`"),
            ("[network]\nfile = '../n'\nwidth = 32", "inside the engine's folder"),
            ("[network]\nfile = 'n'", "`width` must be"),
            ("[network]\nfile = 'n'\nwidth = 32\nactivation = 'relu'", "`screlu` or `crelu`"),
            ("[network]\nfile = 'n'\nwidth = 32\nking_buckets = [0, 1]", "has 2 numbers"),
            ("[network]\nfile = 'n.bin'\ncode = 'n.h'", "second source file"),
            ("tuning_flag = '-DTUNE'", "bare name"),
            ("[search]\nLmr = [5, 5]", "Lmr needs a range"),
        ] {
            let error = format!("{:#}", Config::parse(text).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }
}
