//! The shape and the weights that training starts from.

use anyhow::{Context, Result, anyhow, ensure};
use temper_params::ParamSet;
use temper_params::network::{Architecture, KING_SQUARES, Network, Shape};

use super::model::Model;
use super::options::{Start, WantedShape};
use super::{checkpoint, outside};
use crate::subject::Version;
use crate::subject::source::Source;

const DEFAULT_WIDTH: usize = 256;
const DEFAULT_HALF_KA_WIDTH: usize = 1024;
const DEFAULT_OUTPUT_BUCKETS: usize = 4;

/// Each further king bucket begins at the next of these squares, counted as in `Shape`. Kings mostly stand on
/// the first two ranks, so those are divided first.
const CUTS: [usize; KING_SQUARES - 1] = [
    8, 2, 4, 16, 3, 6, 1, 12, 5, 7, 10, 24, 14, 20, 9, 11, 28, 13, 15, 18, 22, 17, 19, 26, 21, 23, 30, 25,
    27, 29, 31,
];

/// What `--start` is unless it is typed. Another engine's network is trained on, if it has one.
pub fn usual(version: &Version) -> Result<Start> {
    let own = version.source().map(Source::read_network).transpose()?;
    Ok(if own.is_some_and(|it| it.weights.is_some()) { Start::Current } else { Start::Material })
}

pub fn model(start: &Start, wanted: WantedShape, version: &Version, seed: u64) -> Result<Model> {
    if let Some(source) = version.source() {
        return outside::start_model(source, start, wanted, seed);
    }
    let set = version.set()?;
    let mut model = match start {
        Start::Material => return Ok(of_material(shape(wanted)?, set, seed)),
        Start::Current => Model::of(set.choice.network().context("--start current: the set has no network")?),
        Start::Path(run) if run.is_dir() => checkpoint::latest_weights(run)?,
        Start::Path(file) => Model::of(&Network::read(file)?),
    };
    ensure!(model.target.is_none(), "--start: that network was trained for another engine");
    let found = model.shape;
    let grown = grown(found, wanted);
    if grown != found && !found.has_stacks() {
        let mut large = of_material(checked(grown)?, set, seed);
        large.grow_from(model);
        model = large;
    }
    ensure!(
        wanted.admits(&model.shape),
        "the network to start from is {found}, and the flags ask for another shape\n  drop them, or use --start material"
    );
    Ok(model)
}

/// `found`, with as much of what is `wanted` as can be added to a trained network.
fn grown(found: Shape, wanted: WantedShape) -> Shape {
    let wide = Shape { width: found.width.max(wanted.width.unwrap_or(0)), ..found };
    if found.architecture != Architecture::Mirrored {
        return wide;
    }
    let buckets = wanted.king_buckets.filter(|_| found.king_buckets() == 1).map(bucket_of_king);
    Shape {
        threats: found.threats || wanted.threats,
        bucket_of_king: buckets.unwrap_or(found.bucket_of_king),
        ..wide
    }
}

fn bucket_of_king(buckets: usize) -> [u8; KING_SQUARES] {
    std::array::from_fn(|square| CUTS[..buckets - 1].iter().filter(|&&cut| cut <= square).count() as u8)
}

pub fn shape(wanted: WantedShape) -> Result<Shape> {
    let width = |default| wanted.width.unwrap_or(default);
    let shape = match wanted.architecture.unwrap_or_default() {
        Architecture::Mirrored => {
            let (kings, outputs) =
                (wanted.king_buckets.unwrap_or(1), wanted.output_buckets.unwrap_or(DEFAULT_OUTPUT_BUCKETS));
            Shape {
                threats: wanted.threats,
                ..Shape::mirrored(bucket_of_king(kings), width(DEFAULT_WIDTH), outputs)
            }
        }
        Architecture::Simple => Shape::simple(width(DEFAULT_WIDTH), wanted.output_buckets.unwrap_or(1)),
        Architecture::HalfKa => Shape::half_ka(width(DEFAULT_HALF_KA_WIDTH), wanted.threats),
    };
    checked(shape)
}

fn checked(shape: Shape) -> Result<Shape> {
    shape.check().map(|()| shape).map_err(|cause| anyhow!("cannot make the network: {cause}"))
}

pub(super) fn of_material(shape: Shape, set: &ParamSet, seed: u64) -> Model {
    let names = ["see_pawn", "see_knight", "see_bishop", "see_rook", "see_queen"];
    Model::zeroed(shape).counting(names.map(|name| set.get(name).unwrap_or(0)), seed)
}
