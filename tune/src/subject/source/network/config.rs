//! `[network]` in `tune.toml`.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use temper_params::network::{MAX_WIDTH, WIDTH_STEP};

use crate::formats::networks::Layout;
use crate::subject::source::hook::Hook;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkConfig {
    /// Where the build reads the network.
    pub file: String,
    /// The inference code, if we wrote it.
    pub code: Option<String>,
    /// The widest network that pays with that code, at the engine's speed.
    pub max_width: Option<usize>,
    /// The lines that call that code. They join the source together with its first network.
    #[serde(default)]
    pub call: Vec<Hook>,
    /// For an engine with inference code of its own.
    #[serde(flatten)]
    pub layout: Layout,
    #[serde(flatten)]
    unknown: BTreeMap<String, serde_json::Value>,
}

impl NetworkConfig {
    pub fn new(file: String, code: Option<String>) -> Self {
        Self {
            file,
            code,
            max_width: None,
            call: Vec::new(),
            layout: Layout::default(),
            unknown: BTreeMap::new(),
        }
    }

    /// Spells its paths as the files of a project are spelt, and refuses what makes no sense.
    pub fn settle(&mut self) -> Result<()> {
        if let Some(key) = self.unknown.keys().next() {
            bail!("there is no key `{key}`\n  docs/engine-networks.md lists the keys");
        }
        let calls = self.call.iter_mut().map(|hook| &mut hook.file);
        for path in [&mut self.file].into_iter().chain(&mut self.code).chain(calls) {
            *path = path.replace('\\', "/").trim_start_matches("./").to_owned();
            let is_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_inside && !path.is_empty(), "{path:?} must be a path inside the engine's folder");
        }
        let Some(code) = &self.code else {
            ensure!(
                self.call.is_empty() && self.max_width.is_none(),
                "`call` and `max_width` go only with `code`"
            );
            return self.layout.check();
        };
        ensure!(
            self.layout == Layout::default(),
            "the `code` that tune wrote has a layout of its own\n  keep only `file`, `code`, `max_width` and `call`"
        );
        let [code, file] = [code, &self.file].map(Path::new);
        ensure!(
            code != file && code.parent() == file.parent() && code.extension() == file.extension(),
            "with `code`, `file` is a second source file that holds the weights\n  put it in the same folder, with the same extension"
        );
        ensure!(
            self.max_width
                .is_none_or(|width| (1..=MAX_WIDTH).contains(&width) && width.is_multiple_of(WIDTH_STEP)),
            "`max_width` must be a multiple of {WIDTH_STEP}, up to {MAX_WIDTH}"
        );
        Ok(())
    }

    /// Those of the code and of the weights, if we wrote the code.
    pub fn paths(&self) -> Option<[&str; 2]> {
        Some([self.code.as_deref()?, &self.file])
    }
}
