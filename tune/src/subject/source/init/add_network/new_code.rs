//! Writes the network's code for an engine that has none.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use temper_engine::internal::board::Position;
use temper_params::network::WIDTH_STEP;

use super::entry::{Entry, entries};
use super::lines;
use super::members::Array;
use super::probe::Probe;
use super::report::{NetworkSetup, append_table};
use crate::formats::code::bytes_of;
use crate::formats::networks::code::{Dialect, ensure_code_exists, is_called_in, layout_of_code};
use crate::formats::networks::numbering::Numbering;
use crate::games::SampleSearch;
use crate::io::{atomic, interrupt};
use crate::subject::source::init::flow::Flow;
use crate::subject::source::init::survey::Survey;
use crate::subject::source::network::config::NetworkConfig;
use crate::subject::source::numbers::Files;
use crate::subject::source::{Builder, CONFIG_FILE, Config, Project, files};

/// Twice the width gains about a third as much as twice the speed. So the best network adds about this share to a node's time.
const BEST_SHARE_OF_A_NODE: f64 = 0.5;
/// A wider one needs more data than a few cores make.
const WIDEST: usize = 256;
/// For an engine that does not count its nodes.
const USUAL_NODES_PER_SECOND: f64 = 1e6;
const NANOSECONDS: f64 = 1e9;

pub fn add(project: &Project, mut config: Config, survey: &Survey) -> Result<NetworkSetup> {
    ensure_code_exists(survey.language)?;
    let (builder, is_new) = (Builder::new(project, &config, 1), config.network.is_none());
    let (mut network, dialect, numbering) = match config.network.clone() {
        Some(network) if let Some(setup) = as_it_is(&builder, &network)? => return Ok(setup),
        Some(network) => probe_given(&builder, survey, network)?,
        None => find_call(&builder, survey)?,
    };
    let mut notes = Vec::new();
    if is_new {
        network.max_width = Some(widest_that_pays(&builder, &dialect, &mut notes)?);
    }
    config.network = Some(network.clone());
    let paths = network.paths().expect("the network has code");
    let (mut source, code) = (project.read(config)?, dialect.code(paths, &numbering));
    let blank = source
        .network
        .is_none()
        .then(|| dialect.weights(paths, &layout_of_code(WIDTH_STEP), None))
        .transpose()?;
    source.network = source.network.or(blank.as_deref().map(Into::into));
    let proof = source.prove_network_with(&builder, Files::from([(paths[0].to_owned(), code.clone())]))?;

    let [code_path, weights_path] = paths.map(|path| project.root().join(path));
    if code_path.exists() {
        let spare = (1..)
            .map(|number| format!("{}.{number}.old", paths[0]))
            .find(|it| !project.root().join(it).exists());
        let spare = spare.expect("some name is free");
        fs::copy(&code_path, project.root().join(&spare))?;
        notes.push(format!("the earlier code is kept as {spare}"));
    }
    blank.map_or(Ok(()), |text| atomic::write(&weights_path, bytes_of(&text)))?;
    atomic::write(&code_path, bytes_of(&code))?;
    if is_new {
        append_table(project, &network)?;
    }
    Ok(NetworkSetup::new(network, proof, notes))
}

/// Code that still works is left as it is, with any edits of the author's.
fn as_it_is(builder: &Builder, network: &NetworkConfig) -> Result<Option<NetworkSetup>> {
    let proof = builder.project.read(builder.config.clone())?.prove_network(builder);
    interrupt::check()?;
    let note = || vec!["the code still works, and is left as it is".to_owned()];
    Ok(proof.ok().map(|proof| NetworkSetup::new(network.clone(), proof, note())))
}

/// The source file that calls the code, if the author has added the call by hand.
fn caller<'a>(survey: &'a Survey, ours: &[&str]) -> Option<&'a str> {
    let calls = |(path, text): &(&String, &String)| !ours.contains(&path.as_str()) && is_called_in(text);
    survey.sources.iter().find(calls).map(|it| it.0.as_str())
}

fn probe_given(
    builder: &Builder,
    survey: &Survey,
    network: NetworkConfig,
) -> Result<(NetworkConfig, Dialect, Numbering)> {
    let paths = network.paths().expect("the network has code");
    let file = network.call.last().map(|hook| hook.file.as_str()).or_else(|| caller(survey, &paths));
    let file = file
        .with_context(|| format!("nothing calls the network\n  add a [[network.call]] to {CONFIG_FILE}"))?;
    let dialect = Dialect::of(file, &files::read_source(builder.project.root(), file)?)?;
    let numbering = Probe::new(builder, &dialect, paths).numbering_of(&network.call)?;
    Ok((network, dialect, numbering))
}

fn find_call(builder: &Builder, survey: &Survey) -> Result<(NetworkConfig, Dialect, Numbering)> {
    let beside = |file: &str| {
        let [code, weights] = lines::paths_beside(file, survey.language);
        for path in [&code, &weights] {
            ensure!(
                !survey.paths.contains(path),
                "{path} exists, and is left as it is\n  name it under [network] in {CONFIG_FILE}, or remove it"
            );
        }
        Ok(NetworkConfig::new(weights, Some(code)))
    };
    let asked = builder.evals_with(&Files::new(), &[Position::startpos()]);
    asked.context("the engine must print its eval, so that a network can be checked")?;
    let flow = Flow::of(survey);
    let all = entries(&flow, &builder.config.hook);
    let first = all.first().context("no function was found that may be the eval")?;
    beside(first.file.path)?;
    if let Some(file) = caller(survey, &[]) {
        return probe_given(builder, survey, beside(file)?);
    }
    for entry in &all {
        let (mut network, dialect) = (beside(entry.file.path)?, dialect_at(entry)?);
        let found = Probe::new(builder, &dialect, network.paths().expect("the network has code"))
            .guess(&flow, entry)?;
        if let Some((call, numbering)) = found {
            network.call = call;
            return Ok((network, dialect, numbering));
        }
    }
    let (mut network, dialect) = (beside(first.file.path)?, dialect_at(first)?);
    let array = Array { expression: "YOUR_PIECES".to_owned(), has_rows: false };
    let [pieces, side] =
        [lines::ways_to_pass(&array, dialect.language), lines::ways_to_count("YOUR_SIDE", dialect.language)];
    network.call =
        lines::call(first, &dialect, network.code.as_deref().unwrap_or_default(), &pieces[..1], &side[0]);
    network.max_width = Some(widest_that_pays(builder, &dialect, &mut Vec::new())?);
    append_table(&builder.project, &network)?;
    bail!(
        "no way was found to pass the engine's pieces and its side to move to a network\n  \
         {CONFIG_FILE} now ends with a [[network.call]]: fill in YOUR_PIECES and YOUR_SIDE, and run this again"
    )
}

fn dialect_at(entry: &Entry) -> Result<Dialect> {
    Dialect::of(entry.file.path, entry.file.code.text)
}

fn widest_that_pays(builder: &Builder, dialect: &Dialect, notes: &mut Vec<String>) -> Result<usize> {
    let speed = builder.config.engine.as_ref().map(|_| builder.cached_player(|| {})).transpose()?;
    let speed = speed.and_then(|player| SampleSearch::nodes_per_second(&player.program));
    let best =
        BEST_SHARE_OF_A_NODE * NANOSECONDS / speed.unwrap_or(USUAL_NODES_PER_SECOND) / dialect.unit_cost();
    if 2.0 * best < WIDTH_STEP as f64 {
        notes.push(
            "in this language even the narrowest network will halve the engine's speed, and may not pay"
                .to_owned(),
        );
    }
    Ok((best.log2().round().exp2() as usize).clamp(WIDTH_STEP, WIDEST))
}
