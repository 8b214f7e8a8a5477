//! Values that another tool has tuned, such as the result of SPSA on OpenBench.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::numbers::{Source, bare_name};
use crate::formats::spsa::{Config, Row};
use crate::subject::param::Param;

impl Source {
    /// With the values of an SPSA config or of its result, which name them as the engine does.
    pub fn with_file(&self, file: &Path) -> Result<Self> {
        let (config, params) = (Config::read(file)?, Param::all_of_source(self));
        config.notes.iter().for_each(|note| log::info!("note: {note}"));
        let value_of = |Row { name, value, .. }: &Row| {
            let is_named = |it: &&Param| it.name == *name || bare_name(&it.name).eq_ignore_ascii_case(name);
            let found: Vec<_> = params.iter().filter(is_named).collect();
            let [Param { name: own, limits: [min, max], is_integer, .. }] = found[..] else {
                bail!(
                    "tune.toml has {} numbers named {name}\n  `tune params show` lists their names",
                    found.len()
                );
            };
            let value = if *is_integer { value.round() } else { *value };
            ensure!((*min..=*max).contains(&value), "{name}: {value} is outside its range, {min} to {max}");
            Ok((own.clone(), value))
        };
        self.with(
            &config
                .rows
                .iter()
                .map(|row| value_of(row).with_context(|| config.place(row.line)))
                .collect::<Result<_>>()?,
        )
    }
}
