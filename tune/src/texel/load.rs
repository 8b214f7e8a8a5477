//! Reads and checks the input of a run, before it has a folder.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use temper_params::ParamSet;

use super::data::own_eval::{self, Tracer};
use super::data::positions::{Positions, Scores};
use super::data::{check_labels, first_few, trace};
use super::model::Model;
use super::probe::{self, Sample};
use super::settings::{Eval, Settings};
use crate::formats::{ReadOptions, weights};
use crate::subject::source::Source;

/// `old` is the set to tune if the eval is ours, and `source` holds the weights of a trace, if any does.
pub fn load(
    settings: &Settings,
    old: Option<&ParamSet>,
    source: Option<&Source>,
) -> Result<(Model, Positions)> {
    let (model, mut positions) = match (&settings.eval, old) {
        (Eval::Trace { start, .. }, _) => traces(settings, start.as_deref(), source)?,
        (_, old) => positions(settings, old.expect("our eval has parameters"))?,
    };
    model.ensure_some_selected()?;
    if settings.race.is_none() && settings.teacher.is_none() {
        positions.notes.extend(check_labels(&positions.labelled, settings.options.result_weight)?);
    }
    Ok((model, positions))
}

/// For an eval that is probed: its model, the counts and notes of the files, and the positions to probe on.
pub fn load_source(settings: &Settings, source: &Source, most: usize) -> Result<(Model, Positions, Sample)> {
    ensure!(source.weights().next().is_some(), "tune.toml names no `weights`, so there is nothing to fit");
    let model = probe::weights::model(source, &settings.options)?;
    model.ensure_some_selected()?;
    let input = ReadOptions { allow_unlabelled: settings.teacher.is_some(), ..settings.input.clone() };
    let (mut positions, mut sample) = (Positions::default(), Sample::default());
    for (paths, held_out) in [(&settings.files, false), (&settings.validation_files, true)] {
        if !paths.is_empty() {
            let (read, notes) = sample.read(paths, held_out, &input, most)?;
            positions.read += read;
            positions.notes.extend(notes);
        }
    }
    let has_scores = settings.teacher.is_some() || sample.rows.iter().any(|row| row.record.score.is_some());
    ensure!(
        settings.options.result_weight == 1.0 || has_scores,
        "--result-weight blends in search scores, but the data has none"
    );
    Ok((model, positions, sample))
}

fn positions(settings: &Settings, old: &ParamSet) -> Result<(Model, Positions)> {
    let model = own_eval::model(old, &settings.options)?;
    let tracer = Tracer::new(old, &model);
    let mut positions = match settings.teacher {
        Some(_) => Positions::for_teacher(settings.widen, settings.labels),
        None => Positions::default(),
    };
    let scores = match settings.options.result_weight {
        _ if settings.race.is_some() => Scores::IfUsable,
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

fn traces(settings: &Settings, start: Option<&Path>, source: Option<&Source>) -> Result<(Model, Positions)> {
    let read_start = |path: &Path| {
        weights::of_trace_result(path)?.with_context(|| {
            format!("--start {}: this folder has no {}", path.display(), weights::RESULT_FILE)
        })
    };
    let start = start.map(read_start).transpose()?.or(source.map(probe::weights::tables));
    let mut reader = trace::Reader::default();
    for (paths, held_out) in [(&settings.files, false), (&settings.validation_files, true)] {
        for path in paths {
            reader.read_file(path, held_out, settings.input.tolerance)?;
        }
    }
    let trace::Loaded { data, mut model, mut notes } = reader.finish(start.as_deref(), &settings.options)?;
    if let Some(source) = source {
        let held = probe::weights::adopt(source, &mut model);
        ensure!(
            model.selected().next().is_some(),
            "no weight of the trace is in the source, under the same name and shape\n  `tune params show` lists those that are"
        );
        if !held.is_empty() {
            notes.push(format!(
                "tune.toml does not name these weights of the trace, so they are held: {}",
                first_few(&held)
            ));
        }
    }
    Ok((model, Positions::of(data, notes)))
}
