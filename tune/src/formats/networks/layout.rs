//! How an engine reads a network: its inputs, its arithmetic and the order of its weights.

use std::fmt;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use temper_engine::internal::board::{Color, Piece, Square};
use temper_engine::internal::nnue::output_bucket;
use temper_params::network::{
    Architecture, HIDDEN_ONE, KING_SQUARES, LANES, MAX_OUTPUT_BUCKETS, MAX_SIMPLE_WIDTH, OUTPUT_ONE, Shape,
    WIDTH_STEP,
};

pub(super) const SQUARES: usize = 64;
/// For each king bucket.
pub(super) const INPUTS: usize = Piece::COUNT * SQUARES;
const FILES: usize = 8;
const PIECE_COUNTS: std::ops::RangeInclusive<usize> = 2..=32;
/// With more, a sum of 32 weights could hardly fit 16 bits.
const MAX_QUANTISATION: i32 = 1024;
const MAX_HEADER_BYTES: usize = 1 << 20;

/// Its fields are keys of `[network]` in `tune.toml`. The defaults are those of bullet's plain network.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub width: usize,
    pub mirror: Mirror,
    /// The bucket of each square of a side's own king, from a1 as that side sees it. With a mirror, half of each rank will do.
    pub king_buckets: Vec<u8>,
    pub output_buckets: usize,
    /// The output bucket for 2, 3 and so on to 32 pieces, if they do not share the buckets evenly.
    pub bucket_by_pieces: Vec<u8>,
    pub activation: Activation,
    /// The eval for an output of 1.
    pub scale: i32,
    /// What 1 is stored as, in the hidden layer and in the output weights.
    pub quantisation: [i32; 2],
    pub input_order: InputOrder,
    pub first_square: FirstSquare,
    pub output_order: OutputOrder,
    /// So many bytes come before the weights.
    pub header_bytes: usize,
}

/// The half of the board that a side always sees its own king in.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mirror {
    None,
    Queenside,
    Kingside,
}

/// Clipped ReLU, squared or plain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    Screlu,
    Crelu,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InputOrder {
    /// The own pawn to king, and then the enemy's.
    ByColour,
    /// The own pawn, the enemy's pawn, the own knight and so on.
    ByRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FirstSquare {
    A1,
    A8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutputOrder {
    ByBucket,
    ByUnit,
}

/// How one side sees the board.
#[derive(Clone, Copy)]
pub struct View {
    color: usize,
    first_input: usize,
    /// XORed into every square.
    flip: usize,
}

impl View {
    /// In Temper's order, whatever that of the file.
    #[inline(always)]
    pub fn input(self, piece: Piece, square: Square) -> usize {
        self.first_input + (piece.index() ^ self.color) * SQUARES + (square.index() ^ self.flip)
    }
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            width: 0,
            mirror: Mirror::None,
            king_buckets: Vec::new(),
            output_buckets: 1,
            bucket_by_pieces: Vec::new(),
            activation: Activation::Screlu,
            scale: Shape::simple(0, 1).output_centipawns(),
            quantisation: [HIDDEN_ONE.into(), OUTPUT_ONE.into()],
            input_order: InputOrder::ByColour,
            first_square: FirstSquare::A1,
            output_order: OutputOrder::ByBucket,
            header_bytes: 0,
        }
    }
}

impl Layout {
    /// One of Temper's networks, in bullet's order.
    pub fn of(shape: &Shape) -> Result<Self> {
        let plain = Self { width: shape.width, output_buckets: shape.output_buckets, ..Self::default() };
        match shape.architecture {
            Architecture::Simple => Ok(plain),
            Architecture::Mirrored if !shape.threats => Ok(Self {
                mirror: Mirror::Queenside,
                king_buckets: if shape.king_buckets() > 1 {
                    shape.bucket_of_king.to_vec()
                } else {
                    Vec::new()
                },
                bucket_by_pieces: PIECE_COUNTS.map(|pieces| output_bucket(shape, pieces) as u8).collect(),
                scale: shape.output_centipawns(),
                ..plain
            }),
            Architecture::Mirrored | Architecture::HalfKa => bail!(
                "bullet's file cannot hold the shape {shape}\n  train one that it can with `tune nnue --architecture simple`"
            ),
        }
    }

    pub fn in_bullets_order(self) -> Self {
        let Self { input_order, first_square, output_order, header_bytes, .. } = Self::default();
        Self { input_order, first_square, output_order, header_bytes, ..self }
    }

    pub fn check(&self) -> Result<()> {
        let Self { width, king_buckets, output_buckets, bucket_by_pieces, .. } = self;
        ensure!(
            (1..=MAX_SIMPLE_WIDTH).contains(width) && width.is_multiple_of(LANES),
            "`width` must be the hidden units of one side: a multiple of {LANES}, up to {MAX_SIMPLE_WIDTH}"
        );
        ensure!(
            [0, SQUARES].contains(&king_buckets.len())
                || (king_buckets.len() == KING_SQUARES && self.mirror != Mirror::None),
            "`king_buckets` has {} numbers\n  give one for each square from a1 to h8; with a `mirror`, the king's half of each rank will do",
            king_buckets.len()
        );
        ensure!(self.king_bucket_count() <= KING_SQUARES, "the limit is {KING_SQUARES} king buckets");
        ensure!(
            (1..=MAX_OUTPUT_BUCKETS).contains(output_buckets),
            "`output_buckets` must be from 1 to {MAX_OUTPUT_BUCKETS}"
        );
        ensure!(
            [0, PIECE_COUNTS.count()].contains(&bucket_by_pieces.len())
                && bucket_by_pieces.iter().all(|&bucket| usize::from(bucket) < *output_buckets),
            "`bucket_by_pieces` needs a number below `output_buckets` for each count of pieces from 2 to 32"
        );
        ensure!(self.scale > 0, "`scale` must be above 0");
        ensure!(
            self.quantisation.iter().all(|one| (1..=MAX_QUANTISATION).contains(one)),
            "`quantisation` must be two numbers from 1 to {MAX_QUANTISATION}, such as [255, 64]"
        );
        ensure!(self.header_bytes <= MAX_HEADER_BYTES, "the limit of `header_bytes` is {MAX_HEADER_BYTES}");
        Ok(())
    }

    /// The sizes of its tables, as a `Network` holds them. A width between our steps is filled up with idle units. Only
    /// the layout says which bucket a position takes.
    pub fn shape(&self) -> Shape {
        let last = self.king_bucket_count() - 1;
        let buckets = std::array::from_fn(|at| at.min(last) as u8);
        Shape::mirrored(buckets, self.width.next_multiple_of(WIDTH_STEP), self.output_buckets)
    }

    pub(super) fn king_bucket_count(&self) -> usize {
        if self.king_buckets.is_empty() {
            return 1;
        }
        let views = (0..SQUARES).map(|king| self.view(Color::White, Square::new(king)));
        views.map(|view| view.first_input / INPUTS).max().unwrap_or(0) + 1
    }

    #[inline(always)]
    pub fn view(&self, color: Color, king: Square) -> View {
        let mirrors = match self.mirror {
            Mirror::None => false,
            Mirror::Queenside => king.file() >= FILES / 2,
            Mirror::Kingside => king.file() < FILES / 2,
        };
        let flip = Square::new(if mirrors { FILES - 1 } else { 0 }).relative(color).index();
        let (seen, files) = (Square::new(king.index() ^ flip), self.king_buckets.len() / FILES);
        let bucket =
            if files == 0 { 0 } else { self.king_buckets[seen.rank() * files + seen.file() % files] };
        View { color: color.index(), first_input: usize::from(bucket) * INPUTS, flip }
    }

    /// `pieces` counts kings and pawns too.
    #[inline(always)]
    pub fn output_bucket(&self, pieces: usize) -> usize {
        let (fewest, most) = PIECE_COUNTS.into_inner();
        let above = pieces.clamp(fewest, most) - fewest;
        self.bucket_by_pieces.get(above).map_or(above / most.div_ceil(self.output_buckets), |&it| it.into())
    }

    /// The lines of `[network]` that describe it, without those that have their default.
    pub fn to_toml(&self) -> Result<String> {
        let [own, usual] = [self, &Self::default()].map(toml::Table::try_from);
        let (mut own, usual) = (own?, usual?);
        own.retain(|key, value| usual.get(key) != Some(value));
        Ok(own.to_string())
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{INPUTS}×{} → {}×2 → {}", self.king_bucket_count(), self.width, self.output_buckets)
    }
}
