//! Values that another tool has tuned, such as the result of SPSA on OpenBench.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::numbers::{Source, bare_name};
use crate::formats::spsa::{Config, Row};
use crate::subject::change::Values;
use crate::subject::param::Param;

impl Source {
    /// With the values of an SPSA config or of its result, which name them as the engine does.
    pub fn with_file(&self, file: &Path) -> Result<Self> {
        let (config, params) = (Config::read(file)?, Param::all_of_source(self));
        config.notes.iter().for_each(|note| log::info!("note: {note}"));
        let mut whole = Vec::new();
        let mut values = Values::new();
        for row in &config.rows {
            let place = || config.place(row.line);
            let param = only_named(&row.name, &params).with_context(place)?;
            values.insert(param.name.clone(), value_for(row, param).with_context(place)?);
            whole.extend(param.is_integer.then_some(row));
        }
        config.note_rounding(whole);
        self.with(&values)
    }
}

fn only_named<'a>(name: &str, params: &'a [Param]) -> Result<&'a Param> {
    let is_named = |it: &&Param| it.name == name || bare_name(&it.name).eq_ignore_ascii_case(name);
    let found: Vec<_> = params.iter().filter(is_named).collect();
    let [param] = found[..] else {
        bail!("tune.toml has {} numbers named {name}\n  `tune params show` lists their names", found.len());
    };
    Ok(param)
}

fn value_for(row: &Row, param: &Param) -> Result<f64> {
    let value = if param.is_integer { row.whole_value(param.value, param.limits)? } else { row.value };
    let [min, max] = param.limits;
    ensure!((min..=max).contains(&value), "{}: {value} is outside its range, {min} to {max}", row.name);
    Ok(value)
}
