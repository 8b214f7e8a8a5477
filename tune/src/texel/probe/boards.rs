//! Probes a whole piece-square table in three passes, in place of sixty-four.
//!
//! The position says which squares count. Only how much they count is unknown: one factor for each colour, which
//! holds the taper and any scaling. Three passes with random steps on every square give both, and check them.

use rayon::prelude::*;
use temper_engine::internal::board::{Color, Position, Role};

use super::linear::{Column, combine};
use crate::formats::code::SQUARES;

pub const PASSES: usize = 3;
/// An index is the square's number with its rank, its file, both or neither counted from the other end.
const FLIPS: [usize; 4] = [0, 56, 7, 63];
/// How Black's factor stands to White's, in a table for both, for one colour, or for both with the sign inside.
const RATIOS: [[f32; 2]; 4] = [[1.0, -1.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
const POSITIONS_TO_CHOOSE_BY: usize = 400;
/// The rest may lie at a kink of the eval. A wrong layout explains a quarter at most.
const MIN_SHARE_EXPLAINED: f64 = 0.9;
/// How far a change may be off: by rounding, and by this share of its size.
const TOLERANCE: (f32, f32) = (1.5, 0.03);
/// Factors are rounded to this many parts of 1, which is finer than they are known.
const PARTS: f32 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout {
    pub role: Role,
    /// White's and Black's.
    pub flips: [usize; 2],
    pub ratio: [f32; 2],
}

type Passes = [f32; PASSES];

pub struct Board<'a> {
    positions: &'a [Position],
    steps: Vec<Passes>,
    changes: Vec<Passes>,
}

fn dot(a: Passes, b: Passes) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn mix(sums: [Passes; 2], factors: [f32; 2]) -> Passes {
    std::array::from_fn(|pass| sums[0][pass] * factors[0] + sums[1][pass] * factors[1])
}

impl Layout {
    fn indices(self, position: &Position, side: usize) -> impl Iterator<Item = usize> {
        let pieces = position.pieces([Color::White, Color::Black][side], self.role);
        pieces.into_iter().map(move |square| square.index() ^ self.flips[side])
    }
}

impl<'a> Board<'a> {
    /// `steps` has each square's step in each pass, and `changes` what each pass did to the evals.
    pub fn new(positions: &'a [Position], steps: Vec<Passes>, changes: &[Column]) -> Self {
        let changes: Vec<_> =
            changes.iter().map(|column| combine(positions.len(), [(column, 1.0)])).collect();
        let changes =
            (0..positions.len()).map(|row| std::array::from_fn(|pass| changes[pass][row])).collect();
        Self { positions, steps, changes }
    }

    fn moved_rows(&self) -> Vec<usize> {
        (0..self.positions.len()).filter(|&row| self.changes[row] != [0.0; PASSES]).collect()
    }

    pub fn is_unused(&self) -> bool {
        self.moved_rows().is_empty()
    }

    /// The layout and each square's slopes, if this is a piece-square table.
    pub fn solve(&self) -> Option<(Layout, Vec<Column>)> {
        let moved = self.moved_rows();
        let few: Vec<_> = moved.iter().step_by(moved.len().div_ceil(POSITIONS_TO_CHOOSE_BY).max(1)).collect();
        let flips = FLIPS.into_iter().flat_map(|white| FLIPS.map(|black| [white, black]));
        let shapes = flips.flat_map(|flips| RATIOS.map(|ratio| (flips, ratio)));
        let layouts: Vec<_> =
            shapes.flat_map(|(flips, ratio)| Role::ALL.map(|role| Layout { role, flips, ratio })).collect();
        let score = |layout| few.iter().map(|&&row| self.factors(layout, row).1).sum::<usize>();
        let (_, &layout) =
            layouts.par_iter().enumerate().max_by_key(|&(at, &it)| (score(it), std::cmp::Reverse(at)))?;

        let (mut columns, mut explained) = (vec![Column::new(); SQUARES], 0);
        for &row in &moved {
            let (factors, fit) = self.factors(layout, row);
            explained += usize::from(fit > 0);
            for (side, factor) in factors.into_iter().enumerate() {
                for index in layout.indices(&self.positions[row], side) {
                    match columns[index].last_mut().filter(|last| last.0 as usize == row) {
                        Some(last) => last.1 += factor,
                        None => columns[index].push((row as u32, factor)),
                    }
                }
            }
        }
        columns.iter_mut().for_each(|column| column.retain(|entry| entry.1 != 0.0));
        (explained as f64 >= MIN_SHARE_EXPLAINED * moved.len() as f64).then_some((layout, columns))
    }

    /// Each colour's factor, and how well they fit: 2 in the layout's ratio, 1 in another, and 0 not at all.
    fn factors(&self, layout: Layout, row: usize) -> ([f32; 2], usize) {
        let sum = |side| {
            let steps = layout.indices(&self.positions[row], side).map(|index| self.steps[index]);
            steps.fold([0.0; PASSES], |sum, step| mix([sum, step], [1.0; 2]))
        };
        let (sums, change) = ([sum(0), sum(1)], self.changes[row]);
        let tolerance = TOLERANCE.0 + TOLERANCE.1 * dot(change, change).sqrt();
        let fits = |factors: &[f32; 2]| {
            mix(sums, *factors).iter().zip(change).all(|(a, b)| (a - b).abs() <= tolerance)
        };
        let in_ratio = |ratio: [f32; 2]| {
            let along = mix(sums, ratio);
            ratio.map(|share| share * dot(along, change) / dot(along, along).max(1e-12))
        };
        let free = || {
            let [[ww, wb, wc], [_, bb, bc]] =
                sums.map(|sum| [sums[0], sums[1], change].map(|other| dot(sum, other)));
            let determinant = ww * bb - wb * wb;
            (determinant > 0.01 * ww * bb)
                .then(|| [wc * bb - bc * wb, bc * ww - wc * wb].map(|it| it / determinant))
        };
        let usual = in_ratio(layout.ratio);
        let (factors, fit) = match fits(&usual) {
            true => (usual, 2),
            false => {
                RATIOS.into_iter().map(in_ratio).chain(free()).find(fits).map_or((usual, 0), |it| (it, 1))
            }
        };
        (factors.map(|factor| (factor * PARTS).round() / PARTS), fit)
    }
}
