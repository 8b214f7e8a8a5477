//! Runs the engine's eval with other values: from the cache, by a patch, or by a build.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::linear::{Column, Linear};
use crate::io::Cache;
use crate::io::progress::Progress;
use crate::subject::source::{Builder, Fens, Image, Source, images, unit_of};
use crate::texel::model::Model;

/// So many positions are asked for twice, in another order.
const POSITIONS_REPEATED: usize = 2000;
/// Finding tables in a program takes a few builds, so it pays only past this many probes.
const MIN_PROBES_TO_PATCH: usize = 8;

/// Fewer positions than these prove nothing about an eval.
const MIN_WITNESSES: usize = 20;

pub struct Prober<'a> {
    builder: &'a Builder,
    source: &'a Source,
    cache: Cache,
    /// What the engine's evals are multiplied by.
    pub unit: f32,
    passes: AtomicU64,
}

impl<'a> Prober<'a> {
    /// Builds the engine as it is, and makes sure that its eval depends on the position alone.
    pub fn new(builder: &'a Builder, source: &'a Source, fens: &Fens) -> Result<Self> {
        let forward =
            Fens(fens.0.iter().step_by(fens.0.len().div_ceil(POSITIONS_REPEATED)).cloned().collect());
        let first = builder
            .with(|scratch| scratch.build(&source.files).and_then(|()| scratch.steady_evals(&forward)))?;
        ensure!(
            builder.config.hook.is_empty()
                || first.len() < MIN_WITNESSES
                || first.iter().any(|eval| eval.abs() != first[0].abs()),
            "the engine prints the eval {} for every position\n  mend the [[hook]] in tune.toml: it must come after the position is set up",
            first[0].abs()
        );
        ensure_whites(&forward, &first)?;
        let cache = builder.project.probe_cache(&builder.fingerprint(&source.files)?)?;
        Ok(Self { builder, source, cache, unit: unit_of(&first), passes: AtomicU64::new(0) })
    }

    /// The builds and the passes of the eval so far.
    pub fn effort(&self) -> (u64, u64) {
        (self.builder.builds(), self.passes.load(Ordering::Relaxed))
    }

    /// From a real build.
    pub fn evals(&self, model: &Model, values: &[f64], fens: &Fens) -> Result<Vec<f32>> {
        self.passes.fetch_add(1, Ordering::Relaxed);
        self.builder.with(|scratch| {
            scratch.build(&self.source.files_with(&model.by_name(values)))?;
            Ok(scratch.evals(fens)?.into_iter().map(|eval| eval * self.unit).collect())
        })
    }

    /// How the evals of `around` change with each of `probes`. A probe lists new values for weights of one term.
    pub fn changes(
        &self,
        model: &Model,
        around: &Linear,
        fens: &Fens,
        probes: &[Vec<(usize, f64)>],
    ) -> Result<Vec<Column>> {
        let mut key = Sha256::new_with_prefix(bytemuck::cast_slice(&around.evals));
        fens.0.iter().for_each(|(fen, _)| key.update(fen));
        model.weights.iter().for_each(|weight| key.update(&weight.name));
        let values = |probe: &[(usize, f64)]| model.mirrored(around.point_with(probe));
        let key = |values: &[f64]| key.clone().chain_update(bytemuck::cast_slice(values));
        let terms = |probe: &[(usize, f64)]| -> BTreeSet<&str> {
            let values = values(probe);
            let moved = (0..values.len()).filter(|&weight| values[weight] != around.point[weight]);
            moved.map(|weight| model.terms[model.weights[weight].term].name.as_str()).collect()
        };
        let to_make = probes.iter().filter(|probe| !self.cache.holds(&key(&values(probe))));
        let in_tables = to_make.filter(|probe| model.terms[model.weights[probe[0].0].term].len.is_some());
        let images =
            self.images(model, around, fens, &in_tables.map(|probe| terms(probe)).collect::<Vec<_>>())?;

        let progress = Progress::new("probes", Some(probes.len() as u64));
        self.builder.map(probes, |scratch, probe| {
            let (values, terms) = (values(probe), terms(probe));
            let make = || {
                match images.iter().find(|image| terms.iter().all(|term| image.holds(term))) {
                    Some(image) => image.install(scratch, &model.by_name(&values))?,
                    None => scratch.build(&self.source.files_with(&model.by_name(&values)))?,
                }
                self.passes.fetch_add(1, Ordering::Relaxed);
                Ok(scratch
                    .evals(fens)?
                    .iter()
                    .zip(&around.evals)
                    .map(|(new, old)| new * self.unit - old)
                    .collect())
            };
            let changes = self.cache.get_or_make(&key(&values), make).with_context(|| {
                let (name, value) = (&model.weights[probe[0].0].name, probe[0].1);
                format!("cannot probe {name} at {value}; if it is no weight, take it out of tune.toml")
            })?;
            progress.add(1);
            Ok((0..).zip(changes).filter(|&(_, change)| change != 0.0).collect())
        })
    }

    /// `probes` has the tables that each probe changes.
    fn images(
        &self,
        model: &Model,
        around: &Linear,
        fens: &Fens,
        probes: &[BTreeSet<&str>],
    ) -> Result<Vec<Image>> {
        if probes.len() < MIN_PROBES_TO_PATCH || self.builder.config.build.is_none() {
            return Ok(Vec::new());
        }
        let tables = self.source.weights().flat_map(|entry| &entry.tables);
        let tables = tables.filter(|table| probes.iter().any(|terms| terms.contains(table.name.as_str())));
        let (values, tables) = (model.by_name(&around.point), tables.collect());
        self.builder
            .with(|scratch| images(scratch, self.source, &values, tables, (fens, &around.evals, self.unit)))
    }
}

/// With the wrong `eval_side`, evals follow the material when White is to move, and oppose it otherwise.
fn ensure_whites(fens: &Fens, evals: &[f32]) -> Result<()> {
    let lead = |fen: &str| {
        let men = fen.split(' ').next().unwrap_or_default().chars().filter(char::is_ascii_alphabetic);
        men.map(|man| if man.is_ascii_uppercase() { 1.0 } else { -1.0 }).sum::<f32>()
    };
    let [with_white, with_black] = [true, false].map(|side| {
        let signs =
            fens.0.iter().zip(evals).filter(|(fen, _)| fen.1 == side).map(|(fen, eval)| lead(&fen.0) * eval);
        let (agree, oppose): (Vec<_>, Vec<_>) =
            signs.filter(|&sign| sign != 0.0).partition(|&sign| sign > 0.0);
        [agree.len() > 2 * oppose.len() + MIN_WITNESSES, oppose.len() > 2 * agree.len() + MIN_WITNESSES]
    });
    ensure!(
        !(with_white[0] && with_black[1]),
        "when Black is to move, the evals favour the side that has fewer men\n  \
         change eval_side in tune.toml: it is \"mover\" or \"white\""
    );
    Ok(())
}
