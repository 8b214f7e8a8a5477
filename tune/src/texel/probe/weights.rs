//! The numbers in a source as the weights of a model.

use std::collections::HashMap;

use anyhow::Result;
use temper_params::Role;

use crate::formats::code::NumberTable;
use crate::formats::weights::Table;
use crate::subject::source::{Entry, Source};
use crate::texel::model::Model;
use crate::texel::options::Options;

pub fn model(source: &Source, options: &Options) -> Result<Model> {
    let mut model = Model { overlaps: Some(Vec::new()), ..Model::default() };
    let mut entry_of_term = Vec::new();
    for (entry, table) in
        source.weights().flat_map(|entry| entry.tables.iter().map(move |table| (entry, table)))
    {
        model.add_term(
            &table.name,
            table.is_array.then_some(table.cells.len()),
            table.is_paired,
            Role::Linear,
        );
        entry_of_term.push(entry.name.as_str());
    }
    model.select(&options.only, &options.freeze, &entry_of_term)?;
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

/// The source's values, for a trace to start from.
pub fn tables(source: &Source) -> Vec<Table> {
    let table = |table: &NumberTable| {
        let lane =
            |lane: usize| table.cells.iter().map(|cell| cell.get(lane).map_or(0.0, |it| it.value)).collect();
        let lanes = (0..=usize::from(table.is_paired)).map(lane).collect();
        Table { name: table.name.clone(), about: String::new(), is_array: table.is_array, lanes }
    };
    source.weights().flat_map(|entry| &entry.tables).map(table).collect()
}

pub fn by_name(model: &Model, values: &[f64]) -> HashMap<String, f64> {
    model.weights.iter().map(|weight| weight.name.clone()).zip(values.iter().copied()).collect()
}
