//! The tables and constants that may be weights. Each costs builds to try, so what is plainly structure is dropped.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use super::commands::Survey;
use crate::formats::code::{self, NumberTable};
use crate::subject::source::{Config, Source, files};

/// A name with one of these words in it is a size, a code or a limit.
const STRUCTURE_WORDS: [&str; 28] = [
    "max", "min", "size", "nb", "num", "len", "mask", "index", "idx", "mate", "inf", "infinite", "infinity",
    "none", "depth", "ply", "key", "keys", "hash", "magic", "shift", "mirror", "flip", "offset", "offsets",
    "phase", "true", "false",
];
/// Above a king's value in most engines.
const MAX_WEIGHT: f64 = 100_000.0;
/// A larger table is a network, or computed.
const MAX_NUMBERS: usize = 4096;
/// So many names in a row that count up by one are an enum.
const MIN_ENUM_RUN: usize = 3;

/// A source with every candidate as a weight.
pub fn source(root: &Path, survey: &Survey, config: &Config) -> Result<Source> {
    let words: Vec<_> = survey.sources.values().flat_map(|text| code::words(text, survey.language)).collect();
    let is_code = |[before, _, after]: &&[&str; 3]| {
        (*before, *after) == ("[", "]") || ["case", "==", "!=", "<<"].contains(before)
    };
    let codes: HashSet<_> = words.iter().filter(is_code).map(|word| word[1]).collect();
    let mut mentions = HashMap::<_, usize>::new();
    words.iter().for_each(|word| *mentions.entry(word[1]).or_default() += 1);

    let mut weights = Vec::new();
    for (file, text) in &survey.sources {
        let mut definitions = code::definitions(text, survey.language);
        definitions.retain(|definition| !definition.is_local);
        let mut defined = HashMap::<_, usize>::new();
        definitions.iter().for_each(|definition| *defined.entry(&definition.name).or_default() += 1);
        let scalar = |definition: &code::Definition| match definition.tables.as_deref() {
            Ok([NumberTable { is_array: false, is_paired: false, cells, .. }]) => Some(cells[0][0].value),
            _ => None,
        };
        for run in definitions.chunk_by(|a, b| scalar(a).zip(scalar(b)).is_some_and(|(a, b)| b == a + 1.0)) {
            for definition in run.iter().filter(|_| run.len() < MIN_ENUM_RUN) {
                let name = definition.name.as_str();
                if defined[&definition.name] == 1
                    && mentions.get(name).is_some_and(|&mentions| mentions > 1)
                    && !codes.contains(name)
                    && !words_in(name).iter().any(|word| STRUCTURE_WORDS.contains(&word.as_str()))
                    && definition.tables.as_deref().is_ok_and(may_be_weights)
                {
                    weights.push(format!("{file}:{name}"));
                }
            }
        }
    }
    Source::new(Config { weights, ..config.clone() }, |file| files::read_source(root, file))
}

fn may_be_weights(tables: &[NumberTable]) -> bool {
    let values: Vec<_> =
        tables.iter().flat_map(|table| &table.cells).flatten().map(|number| number.value).collect();
    let distinct: HashSet<_> = values.iter().map(|value| value.to_bits()).collect();
    let counts_up = (0..distinct.len()).all(|value| distinct.contains(&(value as f64).to_bits()));
    // Flags, squares and piece codes take each value from 0 up. A table of zeros waits to be tuned.
    let is_lookup = counts_up && distinct.len() > 1 && !tables[0].is_paired;
    (1..=MAX_NUMBERS).contains(&values.len())
        && values.iter().all(|value| value.abs() <= MAX_WEIGHT)
        && !is_lookup
}

/// `MaxPly` and `MAX_PLY` both have `max` and `ply`.
fn words_in(name: &str) -> Vec<String> {
    let (mut words, mut was_lower) = (vec![String::new()], false);
    for c in name.chars() {
        if !c.is_alphabetic() || (was_lower && c.is_uppercase()) {
            words.push(String::new());
        }
        was_lower = c.is_lowercase();
        words.last_mut().expect("there is a word").extend(c.to_lowercase().filter(|c| c.is_alphabetic()));
    }
    words
}
