//! Gathers the terms that a trace declares or counts, and makes the model of them.

use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use temper_params::Role;

use super::piece::Use;
use crate::formats::trace::{MAX_SLOTS, Rule};
use crate::formats::weights::Table;
use crate::subject::Selection;
use crate::texel::data::first_few;
use crate::texel::model::{Model, Weight};

/// A term with one of these in its name, in any letter case, holds piece values.
const CARRIER_WORDS: [&str; 2] = ["material", "value"];
/// A longer array holds something else, whatever its name.
const MAX_CARRIERS: usize = 14;

#[derive(Default)]
pub struct Terms {
    terms: Vec<Term>,
    term_of: FxHashMap<String, usize>,
    /// Term and index, in the order first met.
    elements: Vec<(usize, usize)>,
    element_of: FxHashMap<(usize, usize), u32>,
    slots: usize,
}

struct Term {
    name: String,
    /// As far as it has been seen; `None` for a scalar.
    len: Option<usize>,
    declared: Option<Table>,
    /// Where it was first seen.
    place: String,
}

pub struct Built {
    /// With the values of `--start`, where it has any.
    pub model: Model,
    /// The slot of each element that [`Terms::count`] numbered.
    pub slot_of: Vec<u32>,
    /// The values that the engine's own evals came from; `None` if the trace gives none.
    pub declared: Option<Vec<f64>>,
    pub undeclared: Vec<String>,
}

impl Terms {
    pub fn declare(&mut self, table: Table, place: impl Fn() -> String) -> Result<()> {
        let index = self.grow(&table.name, table.size(), &place)?;
        let term = &mut self.terms[index];
        ensure!(
            term.len == table.size(),
            "{} is declared shorter than it has been used or declared",
            term.name
        );
        ensure!(
            term.declared.as_ref().is_none_or(|earlier| *earlier == table),
            "{} was declared with other values before\n  make all parts of a trace with one build of the engine",
            term.name
        );
        term.declared = Some(table);
        Ok(())
    }

    /// Numbers an element that a position counts.
    pub fn count(&mut self, used: &Use, place: impl Fn() -> String) -> Result<u32> {
        let term = self.grow(&used.term, used.index.map(|index| index + 1), &place)?;
        let element = (term, used.index.unwrap_or(0));
        Ok(*self.element_of.entry(element).or_insert_with(|| {
            self.elements.push(element);
            self.elements.len() as u32 - 1
        }))
    }

    fn grow(&mut self, name: &str, len: Option<usize>, place: &dyn Fn() -> String) -> Result<usize> {
        let index = self.term_of.get(name).copied().unwrap_or_else(|| {
            self.term_of.insert(name.to_owned(), self.terms.len());
            self.terms.push(Term { name: name.to_owned(), len, declared: None, place: place() });
            self.slots += len.unwrap_or(1);
            self.terms.len() - 1
        });
        let term = &mut self.terms[index];
        ensure!(
            term.len.is_some() == len.is_some(),
            "{name} is both an array and a single weight; it was first seen in {}",
            term.place
        );
        if let (Some(old), Some(new)) = (term.len, len)
            && new > old
        {
            ensure!(
                term.declared.is_none(),
                "{name}[{}] lies outside {name}, which is declared with size {old}",
                new - 1
            );
            (term.len, self.slots) = (len, self.slots + new - old);
        }
        ensure!(self.slots <= MAX_SLOTS, "the trace has more than {MAX_SLOTS} features");
        Ok(index)
    }

    /// Notes what `start` lacks, and what it has to spare.
    pub fn build(mut self, start: Option<&[Table]>, notes: &mut Vec<String>) -> Result<Built> {
        let mut earlier: Vec<Option<&Table>> = vec![None; self.terms.len()];
        let mut spare = Vec::new();
        for table in start.unwrap_or_default() {
            let Some(&index) = self.term_of.get(&table.name) else {
                spare.push(table.name.clone());
                continue;
            };
            let differs = |declared: &Table| {
                declared.size() != table.size() || declared.is_tapered() != table.is_tapered()
            };
            if self.terms[index].declared.as_ref().is_some_and(differs)
                || self.terms[index].len.is_some() != table.is_array
            {
                bail!(
                    "{} has another shape in --start than in the trace\n  remove it from the --start file",
                    table.name
                );
            }
            earlier[self.grow(&table.name, table.size(), &String::new)?] = Some(table);
        }
        let mut model = Model::default();
        let mut declared = Vec::new();
        for (term, earlier) in self.terms.iter().zip(&earlier) {
            let source = earlier.or(term.declared.as_ref());
            let added =
                model.add_term(&term.name, term.len, source.is_none_or(Table::is_tapered), Role::Linear);
            let carrier = CARRIER_WORDS.iter().any(|word| term.name.to_lowercase().contains(word));
            for weight in &mut model.weights[declared.len()..] {
                let value = |table: Option<&Table>| {
                    table?.lanes[weight.lane].get(weight.slot - added.slots.start).copied()
                };
                declared.push(value(term.declared.as_ref()).unwrap_or(0.0));
                (weight.value, weight.carrier) =
                    (value(source).unwrap_or(0.0), carrier && term.len <= Some(MAX_CARRIERS));
            }
        }
        let names = |test: &dyn Fn(usize) -> bool| -> Vec<_> {
            (0..self.terms.len())
                .filter(|&index| test(index))
                .map(|index| self.terms[index].name.clone())
                .collect()
        };
        let lacking = names(&|index| start.is_some() && earlier[index].is_none());
        notes.extend(
            (!lacking.is_empty()).then(|| {
                format!("--start lacks these, so they start as in the trace: {}", first_few(&lacking))
            }),
        );
        notes.extend((!spare.is_empty()).then(|| {
            format!("the trace lacks these of --start, so the result does too: {}", first_few(&spare))
        }));
        let undeclared = names(&|index| self.terms[index].declared.is_none());
        Ok(Built {
            slot_of: self
                .elements
                .iter()
                .map(|&(term, index)| (model.terms[term].slots.start + index) as u32)
                .collect(),
            declared: (undeclared.len() < self.terms.len()).then_some(declared),
            undeclared,
            model,
        })
    }
}

pub fn apply(rule: &Rule, model: &mut Model) -> Result<()> {
    match rule {
        Rule::Bounds(pattern, [min, max]) => {
            for weight in Selection::default().matching(pattern, &model.names())? {
                let Weight { name, value, .. } = &model.weights[weight];
                ensure!((min..=max).contains(&value), "{name} is {value}, which is outside its bounds");
                (model.weights[weight].min, model.weights[weight].max) = (*min, *max);
            }
        }
        Rule::Centre(table, carrier) => {
            let term = model.terms.iter().position(|term| term.name == *table && term.len.is_some());
            let term = term.with_context(|| format!("the trace has no array {table} to centre"))?;
            let carriers = Selection::default().matching(carrier, &model.names())?;
            let slot = model.weights[carriers[0]].slot;
            ensure!(
                carriers.iter().eq(&model.slots[slot][model.terms[term].lanes()])
                    && !model.terms[term].slots.contains(&slot),
                "{carrier} cannot take the mean of {table}: it must be one weight outside it, tapered if the table is"
            );
            model.terms[term].mean_in = Some(slot);
            carriers.into_iter().for_each(|weight| model.weights[weight].carrier = true);
        }
    }
    Ok(())
}
