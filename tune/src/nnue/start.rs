//! The weights that training starts from.

use anyhow::{Context, Result, anyhow, ensure};
use rand::Rng;
use temper_engine::internal::board::{Color, Piece, Role, Square};
use temper_engine::internal::nnue::View;
use temper_params::ParamSet;
use temper_params::network::{KING_SQUARES, Network, OUTPUT_CENTIPAWNS, Shape};

use super::checkpoint;
use super::model::Model;
use super::options::{Start, WantedShape};
use crate::run::seeds;

const DEFAULT_KING_BUCKETS: usize = 1;
const DEFAULT_WIDTH: usize = 256;
const DEFAULT_OUTPUT_BUCKETS: usize = 4;

/// Each further king bucket begins at the next of these squares, counted as in `Shape`. Kings mostly stand on
/// the first two ranks, so those are divided first.
const CUTS: [usize; KING_SQUARES - 1] = [
    8, 2, 4, 16, 3, 6, 1, 12, 5, 7, 10, 24, 14, 20, 9, 11, 28, 13, 15, 18, 22, 17, 19, 26, 21, 23, 30, 25,
    27, 29, 31,
];
/// The hidden units that count material at the start.
const MATERIAL_UNITS: usize = 8;
const HIDDEN_SPREAD: f32 = 0.08;
const HIDDEN_BIAS: f32 = 0.15;
const OUTPUT_SPREAD: f32 = 0.05;

pub fn model(start: &Start, wanted: WantedShape, set: &ParamSet, seed: u64) -> Result<Model> {
    let model = match start {
        Start::Material => return Ok(of_material(shape(wanted)?, set, seed)),
        Start::Current => Model::of(set.choice.network().context("--start current: the set has no network")?),
        Start::Path(run) if run.is_dir() => checkpoint::latest_weights(run)?,
        Start::Path(file) => Model::of(&Network::read(file)?),
    };
    let found = model.shape;
    let sizes = [
        (wanted.king_buckets, found.king_buckets()),
        (wanted.width, found.width),
        (wanted.output_buckets, found.output_buckets),
    ];
    ensure!(
        sizes.iter().all(|&(wanted, found)| wanted.is_none_or(|wanted| wanted == found)),
        "the network to start from is {found}, and the flags ask for another shape\n  drop them, or use --start material"
    );
    Ok(model)
}

pub(super) fn shape(wanted: WantedShape) -> Result<Shape> {
    let cuts = CUTS.iter().take(wanted.king_buckets.unwrap_or(DEFAULT_KING_BUCKETS) - 1);
    let shape = Shape {
        bucket_of_king: std::array::from_fn(|square| {
            cuts.clone().filter(|&&cut| cut <= square).count() as u8
        }),
        width: wanted.width.unwrap_or(DEFAULT_WIDTH),
        output_buckets: wanted.output_buckets.unwrap_or(DEFAULT_OUTPUT_BUCKETS),
    };
    shape.check().map(|()| shape).map_err(|cause| anyhow!("cannot make the network: {cause}"))
}

/// A unit that reads ½ + x for one side and ½ - x for the other gives (½ + x)² - (½ - x)² = 2x, so a few
/// such units count material exactly. The others start small and random.
pub(super) fn of_material(shape: Shape, set: &ParamSet, seed: u64) -> Model {
    let (mut model, mut random) = (Model::zeroed(shape), seeds::stream(seed, 0));
    for tile in &mut model.tiles {
        for row in tile.rows.shared_hidden..tile.rows.len {
            let spread = if row < tile.rows.shared_output { HIDDEN_SPREAD } else { OUTPUT_SPREAD };
            tile.weights(row).0.fill_with(|| random.random_range(-spread..spread));
        }
        tile.weights(tile.rows.bias).0.fill(HIDDEN_BIAS);
    }
    let (tile, corner) = (&mut model.tiles[0], Square::new(0));
    let (rows, view) = (tile.rows, View::new(&shape, Color::White, corner));
    let mut put = |row: usize, weight: f32| tile.weights(row).0[..MATERIAL_UNITS].fill(weight);
    let names = ["see_pawn", "see_knight", "see_bishop", "see_rook", "see_queen"];
    for (role, color) in Role::ALL.into_iter().flat_map(|role| Color::ALL.map(|color| (role, color))) {
        let value = names.get(role.index()).and_then(|name| set.get(name)).unwrap_or(0) * color.sign();
        let weight = value as f32 / (2 * MATERIAL_UNITS) as f32 / OUTPUT_CENTIPAWNS as f32;
        let first = rows.shared_hidden + view.input(Piece::new(color, role), corner);
        (first..first + 64).for_each(|row| put(row, weight));
    }
    put(rows.bias, 0.5);
    put(rows.shared_output, 1.0);
    put(rows.shared_output + 1, -1.0);
    model.refresh(false);
    model
}
