//! Finds weights that belong together: mirror images, which must stay so, and a table with its piece's value.

use temper_engine::internal::board::Position;

use super::boards::Layout;
use super::linear::{Column, Linear, combine, sparse};
use crate::formats::code::SQUARES;
use crate::formats::plain_positions::with_colours_swapped;
use crate::texel::model::Model;

/// So many positions are probed with the colours swapped too.
const TWINS: usize = 1500;
/// Columns are the same if they differ by at most this share of their size.
const SAME: f32 = 0.2;
const FLIP_FILE: usize = 7;
const FLIP_RANK: usize = 56;

/// A piece-square table's weights in one lane.
pub type Table = (Vec<usize>, Layout);

/// Appends some positions with the colours swapped. Returns the rows of each original and its twin.
pub fn add_twins(positions: &mut Vec<Position>) -> Vec<[usize; 2]> {
    let mut rows = Vec::new();
    for row in (0..positions.len()).step_by(positions.len().div_ceil(TWINS).max(1)) {
        if let Some(twin) = with_colours_swapped(&positions[row]) {
            rows.push([row, positions.len()]);
            positions.push(twin);
        }
    }
    rows
}

fn is_same(a: &[f32], b: &[f32], sign: f32) -> bool {
    let size: f32 = a.iter().map(|value| value.abs()).sum();
    size > 0.0 && a.iter().zip(b).map(|(a, b)| (a - sign * b).abs()).sum::<f32>() <= SAME * size
}

/// Makes each mirror image follow its original, and adds its slopes to that one's.
pub fn tie_mirrors(model: &mut Model, linear: &mut Linear, tables: &[Table], twins: &[[usize; 2]]) {
    let mut ties = of_colours(model, linear, tables, twins);
    ties.extend(of_colour_tables(model, tables));
    for table in model.lanes().filter(|table| table.len() == SQUARES) {
        let value = |index: usize| model.weights[table[index]].value;
        // A blank or flat table says nothing of its author's wishes.
        if (0..SQUARES).all(|at| value(at) == value(at ^ FLIP_FILE))
            && (0..SQUARES).any(|at| value(at) != value(at & FLIP_RANK))
        {
            ties.extend(
                (0..SQUARES)
                    .filter(|at| at ^ FLIP_FILE < *at)
                    .map(|at| (table[at], table[at ^ FLIP_FILE], 1.0)),
            );
        }
    }
    let leader = |model: &Model, weight: usize| model.weights[weight].follows.unwrap_or((weight, 1.0));
    for (a, b, sign) in ties {
        let ((a, a_sign), (b, b_sign)) = (leader(model, a), leader(model, b));
        let (first, second, sign) = (a.min(b), a.max(b), sign * a_sign * b_sign);
        if a == b || !(model.weights[a].selected && model.weights[b].selected) {
            continue;
        }
        for weight in 0..model.weights.len() {
            if let (followed, own_sign) = leader(model, weight)
                && followed == second
            {
                model.weights[weight].follows = Some((first, own_sign * sign));
            }
        }
        let joined = std::mem::take(&mut linear.columns[second]);
        linear.columns[first] =
            sparse(combine(linear.evals.len(), [(&linear.columns[first], 1.0), (&joined, sign)]));
    }
}

/// A weight for White's pieces and one for Black's, which do the same with the colours swapped.
fn of_colours(
    model: &Model,
    linear: &Linear,
    tables: &[Table],
    twins: &[[usize; 2]],
) -> Vec<(usize, usize, f64)> {
    let on_twins = |column: &Column| {
        let slopes = combine(linear.evals.len(), [(column, 1.0)]);
        [0, 1].map(|which| twins.iter().map(|rows| slopes[rows[which]]).collect::<Vec<_>>())
    };
    let outside_tables =
        model.selected().filter(|weight| !tables.iter().any(|table| table.0.contains(weight)));
    let slopes = outside_tables.map(|weight| (weight, on_twins(&linear.columns[weight])));
    let one_sided: Vec<_> = slopes.filter(|(_, [own, swapped])| !is_same(own, swapped, -1.0)).collect();
    let tie = |(at, (weight, [own, _])): (usize, &(usize, [Vec<f32>; 2]))| {
        let others = one_sided[..at].iter().flat_map(|other| [(other, 1.0), (other, -1.0)]);
        let mut alike = others
            .filter(|((other, _), sign)| model.weights[*weight].value == sign * model.weights[*other].value);
        let ((other, _), sign) =
            alike.find(|((_, [_, swapped]), sign)| is_same(own, swapped, -*sign as f32))?;
        Some((*weight, *other, sign))
    };
    one_sided.iter().enumerate().filter_map(tie).collect()
}

/// A table for White's pieces and one for Black's, with the same values on mirrored squares.
fn of_colour_tables(model: &Model, tables: &[Table]) -> Vec<(usize, usize, f64)> {
    let for_one = |ratio: [f32; 2]| tables.iter().filter(move |table| table.1.ratio == ratio);
    let (mut ties, mut blacks) = (Vec::new(), for_one([0.0, 1.0]).collect::<Vec<_>>());
    for (white, layout) in for_one([1.0, 0.0]) {
        let pairs = |(black, theirs): &Table, sign: f64| -> Option<Vec<_>> {
            let flip = layout.flips[0] ^ FLIP_RANK ^ theirs.flips[1];
            let pairs: Vec<_> = (0..SQUARES).map(|at| (black[at ^ flip], white[at], sign)).collect();
            let is_equal =
                pairs.iter().all(|&(a, b, _)| model.weights[a].value == sign * model.weights[b].value);
            let is_blank = white.iter().all(|&weight| model.weights[weight].value == 0.0);
            (theirs.role == layout.role && is_equal && !is_blank).then_some(pairs)
        };
        if let Some((at, pairs)) =
            blacks.iter().enumerate().find_map(|(at, it)| Some((at, pairs(it, 1.0).or(pairs(it, -1.0))?)))
        {
            blacks.remove(at);
            ties.extend(pairs);
        }
    }
    ties
}

/// Marks each weight that does what a whole table does: it is the piece's value, and carries the table's mean.
pub fn find_carriers(model: &mut Model, linear: &Linear, tables: &[Table]) {
    let len = linear.evals.len();
    let is_free = |weight: &usize| !tables.iter().any(|table| table.0.contains(weight));
    let others: Vec<_> = model.selected().filter(is_free).collect();
    let mut overlaps = Vec::new();
    for (table, _) in tables {
        let whole = combine(len, table.iter().map(|&weight| (&linear.columns[weight], 1.0)));
        let carries = |&weight: &usize| is_same(&whole, &combine(len, [(&linear.columns[weight], 1.0)]), 1.0);
        overlaps.extend(others.iter().copied().find(carries).map(|carrier| (carrier, table.clone())));
    }
    overlaps.iter().for_each(|&(carrier, _)| model.weights[carrier].carrier = true);
    model.overlaps = Some(overlaps);
}
