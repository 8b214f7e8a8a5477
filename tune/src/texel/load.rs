//! Reads and checks the input of a run, before it has a folder.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::data::dataset::Note;
use super::data::own_eval::{self, Tracer};
use super::data::positions::{Positions, Reader};
use super::data::{check_labels, first_few, trace};
use super::model::Model;
use super::probe;
use super::settings::Settings;
use crate::formats::{ReadOptions, weights};
use crate::io::progress::count;
use crate::subject::Snapshot;
use crate::subject::source::Source;

/// The sample of the files that are held out is this many times smaller.
const HELD_OUT_DIVISOR: usize = 4;

/// With a tracer, if the engine can trace its eval.
pub fn load(settings: &Settings, snapshot: Option<&Snapshot>) -> Result<(Model, Option<Tracer>, Positions)> {
    let source = snapshot.and_then(Snapshot::source).map(|it| it.0);
    let (model, tracer, mut positions) = if let Some(files) = &settings.trace {
        let (model, positions) = traces(settings, files.start.as_deref(), source)?;
        model.ensure_some_selected().map(|()| (model, None, positions))?
    } else {
        let (model, tracer) = match source {
            Some(source) => (probe::weights::model(source, &settings.options)?, None),
            None => {
                let set = snapshot.context("there is no engine to fit")?.old.set()?;
                own_eval::model(set, &settings.options)
                    .map(|model| (model.clone(), Some(Tracer::new(set, &model))))?
            }
        };
        model.ensure_some_selected()?;
        let positions = positions(settings, tracer.as_ref())?;
        (model, tracer, positions)
    };
    if settings.race.is_none() && settings.teacher.is_none() {
        let traced = positions.labelled.chunks.iter().flat_map(|chunk| chunk.notes.iter().copied());
        let notes = traced.chain(positions.sample.rows.iter().map(|row| Note::of(&row.1)));
        positions.notes.extend(check_labels(notes, settings.options.result_weight)?);
    }
    Ok((model, tracer, positions))
}

fn positions(settings: &Settings, tracer: Option<&Tracer>) -> Result<Positions> {
    let has_teacher = settings.teacher.is_some();
    let input = ReadOptions { allow_unlabelled: has_teacher, ..settings.input.clone() };
    let reader = Reader { tracer, input, needs_scores: settings.options.result_weight < 1.0 };
    let most = match (tracer, settings.widen) {
        (None, _) => settings.usual_positions(),
        _ if !has_teacher => 0,
        (_, Some(_)) => usize::MAX,
        (_, None) => settings.widening().labels,
    };
    let mut positions = Positions::default();
    for (paths, held_out) in settings.inputs() {
        reader.read(
            &mut positions,
            paths,
            held_out,
            if held_out { most.div_ceil(HELD_OUT_DIVISOR) } else { most },
        )?;
    }
    let sampled = positions.sample.rows.len();
    // A search never takes the static eval in check, and many engines give none there.
    if tracer.is_none() {
        positions.sample.rows.retain(|(_, record)| !record.position.in_check());
        let in_check = sampled - positions.sample.rows.len();
        ensure!(
            in_check < sampled,
            "every position is in check, where an engine has no static eval\n  give quiet positions"
        );
        positions.notes.extend(
            (in_check > 0).then(|| format!("positions in check are skipped: {}", count(in_check as u64))),
        );
    }
    if tracer.is_none() && sampled < positions.read {
        positions
            .notes
            .push(format!("only {} positions are probed; --positions allows more", count(sampled as u64)));
    }
    Ok(positions)
}

fn traces(settings: &Settings, start: Option<&Path>, source: Option<&Source>) -> Result<(Model, Positions)> {
    let read_start = |path: &Path| {
        weights::of_trace_result(path)?.with_context(|| {
            format!("--start {}: this folder has no {}", path.display(), weights::RESULT_FILE)
        })
    };
    let start = start.map(read_start).transpose()?;
    let in_source = source.map(|source| probe::weights::model(source, &Default::default())).transpose()?;
    let start = start.or(in_source.map(|model| model.tables(&model.values())));
    let mut reader = trace::Reader::default();
    for (paths, held_out) in settings.inputs() {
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
    Ok((model, Positions { read: data.positions(), labelled: data, notes, ..Positions::default() }))
}
