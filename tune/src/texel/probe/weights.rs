//! The numbers in a source as the weights of a model.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use temper_params::Role;

use crate::subject::source::{Entry, Source};
use crate::texel::model::Model;
use crate::texel::options::Options;

pub fn model(source: &Source, options: &Options) -> Result<Model> {
    let mut model = Model { overlaps: Some(Vec::new()), ..Model::default() };
    for table in source.weights().flat_map(|entry| &entry.tables) {
        model.add_term(
            &table.name,
            table.is_array.then_some(table.cells.len()),
            table.is_paired,
            Role::Linear,
        );
    }
    ensure!(!model.weights.is_empty(), "tune.toml names no `weights`, so there is nothing to fit");
    model.select(&options.only, &options.freeze)?;
    adopt(source, &mut model);
    Ok(model)
}

/// Gives each weight the value and range of its number in the source. Those that have none are held, and returned.
pub fn adopt(source: &Source, model: &mut Model) -> Vec<String> {
    let numbers: HashMap<_, _> = source.weights().flat_map(Entry::elements).collect();
    let mut held = Vec::new();
    for weight in &mut model.weights {
        let Some(number) = numbers.get(&weight.name) else {
            held.extend(std::mem::take(&mut weight.selected).then(|| weight.name.clone()));
            continue;
        };
        (weight.value, weight.decimals) = (number.value, Some(number.decimals.unwrap_or(0)));
        (weight.min, weight.max) = (weight.min.max(number.range[0]), weight.max.min(number.range[1]));
    }
    held
}
