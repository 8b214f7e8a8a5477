//! Training for another author's engine: in its layout, at a width that suits it, and in its own unit.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use temper_engine::internal::board::Color;
use temper_params::network::{Network, WIDTH_STEP};

use super::calibrate::best_factor;
use super::checkpoint;
use super::model::{Model, Target};
use super::options::{LossOptions, Start, WantedShape};
use super::sample::Sample;
use crate::formats::code::text_of;
use crate::formats::networks::code::layout_of_code;
use crate::formats::networks::{Board, Layout};
use crate::subject::source::{Builder, EngineNetwork, Source, is_left_to_the_engine};

const PIECE_VALUES: [i32; 5] = [100, 300, 300, 500, 900];
/// What a network that we did not train is taken to have learnt from. A little data then changes it only a little.
const POSITIONS_OF_ANOTHER_TRAINER: u64 = 200_000_000;
/// A width of 32 suits any data. Each doubling needs the next of these many positions.
const POSITIONS_FOR_DOUBLINGS: [u64; 5] = [500_000, 2_000_000, 16_000_000, 128_000_000, 1_000_000_000];
/// The engine is asked for the evals of at most so many held-out positions.
const MOST_COMPARED: usize = 20_000;
/// The mean size of an eval in games, in centipawns. The search for the engine's unit starts from it.
const USUAL_SIZE: f32 = 200.0;
const UNIT_SEARCH_FACTOR: f64 = 8.0;

pub struct Outside<'a> {
    pub source: &'a Source,
    pub builder: &'a Builder,
}

/// Held-out positions, each with the eval that the engine now gives the mover, in its own unit.
pub struct Baseline {
    pub samples: Vec<Sample>,
    pub evals: Vec<f32>,
}

pub fn start_model(source: &Source, start: &Start, wanted: WantedShape, seed: u64) -> Result<Model> {
    let (own, is_ours) = (source.read_network()?, source.network_config()?.code.is_some());
    ensure!(
        wanted == WantedShape { width: wanted.width.filter(|_| is_ours), ..WantedShape::default() },
        "the engine's code decides the shape of its network\n  drop the flags that ask for one"
    );
    let of_file = |EngineNetwork { layout, weights }| {
        let network = weights.context("--start: the file holds no network yet\n  use --start material")?;
        let learnt_from = network.learnt_from.or(Some(POSITIONS_OF_ANOTHER_TRAINER));
        let target = target_of(layout, Some(&network), is_ours);
        anyhow::Ok(Model::for_target(target).filled(&Network { learnt_from, ..network }))
    };
    let model = match start {
        Start::Material if is_ours => of_material(target_of(layout_of_code(WIDTH_STEP), None, true), seed)?,
        Start::Material => of_material(target_of(own.layout.clone(), None, false), seed)?,
        Start::Current => return widened(of_file(own)?, wanted.width, seed),
        Start::Path(run) if run.is_dir() => checkpoint::latest_weights(run)?,
        Start::Path(file) => of_file(read_file(source, file).with_context(|| file.display().to_string())?)?,
    };
    let fits = |Target { layout, .. }: &Target| match is_ours {
        true => *layout == Layout { scale: layout.scale, ..layout_of_code(layout.width) },
        false => *layout == own.layout,
    };
    ensure!(model.target.as_ref().is_some_and(fits), "--start: that network was trained for another layout");
    widened(model, wanted.width, seed)
}

fn read_file(source: &Source, file: &Path) -> Result<EngineNetwork> {
    ensure!(file.metadata()?.len() <= temper_params::network::MAX_BYTES, "it is too large to be a network");
    source.network_in(&text_of(&std::fs::read(file)?))
}

/// The code that we write takes any scale, so its networks are trained as Temper's are.
fn target_of(layout: Layout, start: Option<&Network>, is_ours: bool) -> Target {
    let mut target = Target::new(layout, start);
    if is_ours {
        target.centipawns = layout_of_code(WIDTH_STEP).scale as f32;
    }
    target
}

/// The units that only fill up the width are not in the file, so they are made idle.
fn of_material(target: Target, seed: u64) -> Result<Model> {
    let mut model = Model::for_target(target.clone()).counting(PIECE_VALUES, seed);
    if target.layout.width == model.shape.width {
        return Ok(model);
    }
    let network = target.layout.network_of(&target.layout.numbers_of(&model.export())?);
    Ok(Model::for_target(target).filled(&network))
}

fn widened(model: Model, width: Option<usize>, seed: u64) -> Result<Model> {
    let Some((width, mut target)) = width.filter(|&it| it != model.shape.width).zip(model.target.clone())
    else {
        return Ok(model);
    };
    ensure!(
        width > model.shape.width,
        "the network to start from is {}, and cannot be made narrower\n  drop --width, or use --start material",
        target.layout
    );
    target.layout.width = width;
    target.layout.shape().check().map_err(anyhow::Error::msg)?;
    let mut wide = of_material(target, seed)?;
    wide.grow_from(model);
    Ok(wide)
}

/// The mover's evals, in the engine's unit.
pub fn evals_of(layout: &Layout, network: &Network, samples: &[Sample]) -> Vec<f32> {
    let board = |sample: &Sample| Board { pieces: sample.pieces().collect(), mover: Color::White };
    samples.par_iter().map(|sample| layout.evaluate(network, &board(sample)) as f32).collect()
}

impl Outside<'_> {
    /// Gives the model the width that its `positions` can fill, unless a width was typed.
    pub fn sized(&self, model: Model, wanted: WantedShape, positions: u64, seed: u64) -> Result<Model> {
        let config = self.source.network_config()?;
        if config.code.is_none() || wanted.width.is_some() {
            return Ok(model);
        }
        let by_data =
            WIDTH_STEP << POSITIONS_FOR_DOUBLINGS.iter().filter(|&&least| positions >= least).count();
        let width = by_data.min(config.max_width.unwrap_or(by_data)).max(model.shape.width);
        widened(model, Some(width), seed)
    }

    /// Makes the model's evals as large as the engine's present ones where both predict the same score, so that the
    /// margins of its search keep their meaning.
    pub fn match_unit(&self, model: &mut Model, held_out: &[Sample], loss: &LossOptions) -> Result<()> {
        let Baseline { samples, evals } = self.baseline(held_out)?;
        let size = evals.iter().map(|eval| eval.abs()).sum::<f32>() / evals.len() as f32;
        let Some(target) = model.target.as_mut().filter(|_| size > 0.0) else { return Ok(()) };
        let usual = f64::from(USUAL_SIZE / size);
        let unit =
            best_factor(&samples, evals, loss, (usual / UNIT_SEARCH_FACTOR, usual * UNIT_SEARCH_FACTOR))?
                .recip();
        if self.source.network_config()?.code.is_some() {
            target.layout.scale = ((target.centipawns * unit).round() as i32).max(1);
        } else {
            target.centipawns = target.layout.scale as f32 / unit;
        }
        log::info!("100 cp of the labels are {:.0} to the engine", 100.0 * target.unit());
        Ok(())
    }

    pub fn baseline(&self, held_out: &[Sample]) -> Result<Baseline> {
        let some = held_out.iter().step_by(held_out.len().div_ceil(MOST_COMPARED));
        let with_position = some.filter_map(|sample| Some((*sample, sample.position()?)));
        let (samples, positions): (Vec<_>, Vec<_>) = with_position
            .filter(|(_, position)| !position.in_check() && !is_left_to_the_engine(position))
            .unzip();
        ensure!(!samples.is_empty(), "every held-out position has a check or a lone king\n  give other data");
        let evals = match self.source.read_network()? {
            EngineNetwork { layout, weights: Some(network) } => evals_of(&layout, &network, &samples),
            _ if self.source.plays_network() => vec![0.0; samples.len()],
            // A sample has White to move.
            _ => self.builder.evals_with(&self.source.files, &positions)?,
        };
        Ok(Baseline { samples, evals })
    }

    /// Where a run keeps its network, in the engine's format.
    pub fn file_in(&self, run: &Path) -> Result<PathBuf> {
        let extension = Path::new(&self.source.network_config()?.file).extension().unwrap_or_default();
        Ok(run.join("network").with_extension(extension))
    }
}
