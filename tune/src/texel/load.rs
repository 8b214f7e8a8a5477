//! Reads and checks the input of a run, before it has a folder.

use std::path::Path;

use anyhow::{Context, Result};
use temper_params::ParamSet;

use super::data::own_eval::{self, Tracer};
use super::data::positions::{Positions, Scores};
use super::data::{check_labels, trace};
use super::model::Model;
use super::settings::{Eval, Settings};
use crate::formats::weights;

/// `old` is the set to tune, unless the eval is a trace's.
pub fn load(settings: &Settings, old: Option<&ParamSet>) -> Result<(Model, Positions)> {
    let (model, mut positions) = match (&settings.eval, old) {
        (Eval::Trace { start, .. }, _) => traces(settings, start.as_deref())?,
        (_, old) => positions(settings, old.expect("our eval has parameters"))?,
    };
    model.ensure_some_selected()?;
    if !settings.races && settings.teacher.is_none() {
        positions.notes.extend(check_labels(&positions.labelled, settings.options.result_weight)?);
    }
    Ok((model, positions))
}

fn positions(settings: &Settings, old: &ParamSet) -> Result<(Model, Positions)> {
    let model = own_eval::model(old, &settings.options)?;
    let tracer = Tracer::new(old, &model);
    let mut positions = match settings.teacher {
        Some(_) => Positions::for_teacher(settings.widen),
        None => Positions::default(),
    };
    let scores = match settings.options.result_weight {
        _ if settings.races => Scores::IfUsable,
        1.0 => Scores::WhereNoResult,
        _ => Scores::Required,
    };
    for (paths, held_out) in [(&settings.files, false), (&settings.validation_files, true)] {
        if !paths.is_empty() {
            positions.read(&tracer, paths, held_out, &settings.input, scores)?;
        }
    }
    Ok((model, positions))
}

fn traces(settings: &Settings, start: Option<&Path>) -> Result<(Model, Positions)> {
    let read_start = |path: &Path| {
        weights::of_trace_result(path)?.with_context(|| {
            format!("--start {}: this folder has no {}", path.display(), weights::RESULT_FILE)
        })
    };
    let start = start.map(read_start).transpose()?;
    let mut reader = trace::Reader::default();
    for (paths, held_out) in [(&settings.files, false), (&settings.validation_files, true)] {
        for path in paths {
            reader.read_file(path, held_out, settings.input.tolerance)?;
        }
    }
    let trace::Loaded { data, model, notes } = reader.finish(start.as_deref(), &settings.options)?;
    Ok((model, Positions::of(data, notes)))
}
