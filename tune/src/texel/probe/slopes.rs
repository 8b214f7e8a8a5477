//! Measures the eval's slope by each weight, and finds the weights that a slope does not describe.

use std::collections::BTreeSet;

use anyhow::Result;
use rand::Rng;
use temper_engine::internal::board::Position;

use super::boards::{Board, PASSES};
use super::linear::{Column, Linear, combine, rms, sparse};
use super::prober::Prober;
use super::ties::{self, Table};
use crate::formats::code::SQUARES;
use crate::io::seeds;
use crate::subject::source::Fens;
use crate::texel::model::{Model, Weight};

/// Large enough to drown the eval's rounding, and small enough to cross few of its kinks.
const STEP: f64 = 16.0;
/// A real number's step is at most this share of the largest in its table.
const REAL_STEP_SHARE: f64 = 0.125;
/// A change in the eval that is small, and yet well above its rounding.
const FINE_CHANGE: f64 = 8.0;
/// How far rounding alone takes an eval from its model, in the root mean square and at most.
pub const ROUNDING: (f64, f32) = (1.0, 3.0);
/// A model may miss by this share of the change that it predicts.
pub const MISS_SHARE: f64 = 0.1;
/// The same where all weights move at once, and the misses of one could hide among the others.
const JOINT_MISS_SHARE: f64 = 0.04;
/// A weight is a threshold if jumps make this share of its effect, in squares.
const JUMP_SHARE: f64 = 0.05;

type Probe = Vec<(usize, f64)>;

#[derive(Default)]
pub struct Found {
    pub curved: BTreeSet<usize>,
    pub thresholds: BTreeSet<usize>,
    pub miss: f64,
    pub has_break: bool,
}

fn usual_step(prober: &Prober, model: &Model, weight: usize) -> f64 {
    let (weight, in_eval_units) = (&model.weights[weight], STEP / f64::from(prober.unit));
    let largest = model
        .lane(&model.terms[weight.term], weight.lane)
        .into_iter()
        .map(|it| model.weights[it].value.abs());
    match largest.fold(0.0, f64::max) {
        _ if weight.decimals == Some(0) => STEP,
        0.0 => in_eval_units,
        largest => in_eval_units.min(largest * REAL_STEP_SHARE),
    }
}

/// The step that moves the eval by about `FINE_CHANGE`, going by the slopes so far.
fn fine_step(prober: &Prober, model: &Model, linear: &Linear, weight: usize) -> f64 {
    let (usual, slope) =
        (usual_step(prober, model, weight), rms(linear.columns[weight].iter().map(|it| it.1)));
    if slope == 0.0 { usual } else { (FINE_CHANGE / slope).clamp(usual / STEP, usual * STEP) }
}

/// A legal value about `step` from the weight's, on the other side if there is no room.
fn stepped(model: &Model, linear: &Linear, weight: usize, step: f64) -> (usize, f64) {
    let (from, nearest) = (linear.point[weight], |value| model.weights[weight].nearest(value));
    let [ahead, behind] = [from + step, from - step].map(nearest);
    (weight, if 2.0 * (ahead - from).abs() >= (behind - from).abs() { ahead } else { behind })
}

/// The source's values, some of them 1 higher. Where middlegame and endgame weights are equal, the taper divides evenly.
/// Every step from there would be rounded toward zero, and the fit would take that for a term that knows who is ahead.
fn dithered(model: &Model) -> Vec<f64> {
    let mut random = seeds::stream(seeds::FIXED, 0);
    let mut is_nudged = |weight: &Weight| weight.selected && weight.decimals == Some(0) && random.random();
    model.weights.iter().map(|it| if is_nudged(it) { it.nearest(it.value + 1.0) } else { it.value }).collect()
}

/// The model at the source's own values.
pub fn probe(
    prober: &Prober,
    model: &mut Model,
    positions: &[Position],
    twins: &[[usize; 2]],
    found: &mut Found,
) -> Result<Linear> {
    let (fens, point) = (Fens::of(positions), dithered(model));
    let evals = prober.evals(model, &point, &fens)?;
    let mut linear = Linear { columns: vec![Column::new(); point.len()], point, evals };
    let (tables, unused) = probe_boards(prober, model, &mut linear, positions, &fens)?;

    let is_done =
        |weight: &usize| tables.iter().map(|table| &table.0).chain(&unused).any(|it| it.contains(weight));
    let singles: Vec<_> = model.selected().filter(|weight| !is_done(weight)).collect();
    let steps = singles.iter().map(|&weight| (weight, usual_step(prober, model, weight)));
    probe_singly(prober, model, &mut linear, &fens, steps.clone().collect())?;
    // A weight that the eval divides, as a percentage is, moves it too little to be measured so.
    let longer = |(weight, usual)| {
        Some((weight, fine_step(prober, model, &linear, weight))).filter(|it| it.1 > 2.0 * usual)
    };
    let faint = steps.filter_map(longer).collect();
    probe_singly(prober, model, &mut linear, &fens, faint)?;
    linear.point = model.values();
    linear.evals = prober.evals(model, &linear.point, &fens)?;
    ties::tie_mirrors(model, &mut linear, &tables, twins);
    let suspects = stale(prober, model, &linear, &fens, &singles)?;
    probe_finely(prober, model, &mut linear, &fens, &suspects, found)?;
    ties::find_carriers(model, &linear, &tables);
    Ok(linear)
}

fn probe_singly(
    prober: &Prober,
    model: &Model,
    linear: &mut Linear,
    fens: &Fens,
    steps: Vec<(usize, f64)>,
) -> Result<()> {
    let probes: Vec<_> =
        steps.into_iter().map(|(weight, step)| vec![stepped(model, linear, weight, step)]).collect();
    for (probe, change) in probes.iter().zip(prober.changes(model, linear, fens, &probes)?) {
        let (weight, value) = probe[0];
        let step = (value - linear.point[weight]) as f32;
        linear.columns[weight] = change.into_iter().map(|(row, change)| (row, change / step)).collect();
    }
    Ok(())
}

/// Returns the piece-square tables, and the boards that the eval does not read.
fn probe_boards(
    prober: &Prober,
    model: &Model,
    linear: &mut Linear,
    positions: &[Position],
    fens: &Fens,
) -> Result<(Vec<Table>, Vec<Vec<usize>>)> {
    let selected = |lane: &[usize]| lane.iter().filter(|&&weight| model.weights[weight].selected).count();
    let boards: Vec<_> =
        model.lanes().filter(|lane| lane.len() == SQUARES && selected(lane) > PASSES).collect();
    let mut probes = Vec::<Probe>::new();
    for board in &boards {
        let (mut random, step) =
            (seeds::stream(seeds::FIXED, board[0] as u64), usual_step(prober, model, board[0]));
        let mut nudge = |&weight: &usize| {
            let sign = if random.random() { 1.0 } else { -1.0 };
            let stepped = stepped(model, linear, weight, sign * step * random.random_range(0.5..2.0));
            if model.weights[weight].decimals.is_some() { stepped } else { (weight, linear.point[weight]) }
        };
        probes.extend((0..PASSES).map(|_| board.iter().map(&mut nudge).collect::<Probe>()));
    }
    let changes = prober.changes(model, linear, fens, &probes)?;
    let (mut tables, mut unused) = (Vec::new(), Vec::new());
    for (weights, (probes, changes)) in
        boards.into_iter().zip(probes.chunks(PASSES).zip(changes.chunks(PASSES)))
    {
        let steps =
            |at: usize| std::array::from_fn(|pass| (probes[pass][at].1 - linear.point[weights[at]]) as f32);
        let board = Board::new(positions, (0..SQUARES).map(steps).collect(), changes);
        if board.is_unused() {
            unused.push(weights);
        } else if let Some((layout, columns)) = board.solve() {
            weights.iter().zip(columns).for_each(|(&weight, column)| linear.columns[weight] = column);
            tables.push((weights, layout));
        }
    }
    Ok((tables, unused))
}

/// Those of `weights` whose tables the model mispredicts for a step down, where it was made by steps up.
pub fn stale(
    prober: &Prober,
    model: &Model,
    linear: &Linear,
    fens: &Fens,
    weights: &[usize],
) -> Result<Vec<usize>> {
    let mut random = seeds::stream(seeds::FIXED, 0);
    let mut nudge = |&weight: &usize| {
        let step = usual_step(prober, model, weight).max(fine_step(prober, model, linear, weight));
        stepped(model, linear, weight, -step * random.random_range(0.5..1.0))
    };
    let joint: Probe = weights
        .iter()
        .filter(|&&weight| model.moves(weight) && !linear.columns[weight].is_empty())
        .map(&mut nudge)
        .collect();
    let misses = |probe: &Probe, change: &Column, share: f64| {
        let predicted = linear.predicted_change(&linear.point_with(probe));
        let real = combine(predicted.len(), [(change, 1.0)]);
        let moved =
            || real.iter().zip(&predicted).filter(|&(&real, &predicted)| real != 0.0 || predicted != 0.0);
        rms(moved().map(|(real, predicted)| real - predicted))
            > ROUNDING.0 + share * rms(moved().map(|it| *it.0))
    };
    let all_at_once = std::slice::from_ref(&joint);
    if joint.is_empty()
        || !misses(&joint, &prober.changes(model, linear, fens, all_at_once)?[0], JOINT_MISS_SHARE)
    {
        return Ok(Vec::new());
    }
    let by_term = joint.chunk_by(|a, b| model.weights[a.0].term == model.weights[b.0].term);
    let probes: Vec<_> = by_term.map(<[_]>::to_vec).collect();
    let changes = prober.changes(model, linear, fens, &probes)?;
    let missed = probes.iter().zip(&changes).filter(|(probe, change)| misses(probe, change, MISS_SHARE));
    Ok(missed.flat_map(|(probe, _)| probe.iter().map(|it| it.0)).collect())
}

/// Takes a small step to either side of each weight, which is exact for a squared term and shows any jumps.
pub fn probe_finely(
    prober: &Prober,
    model: &mut Model,
    linear: &mut Linear,
    fens: &Fens,
    weights: &[usize],
    found: &mut Found,
) -> Result<()> {
    let both_sides = |&weight: &usize| {
        let step = fine_step(prober, model, linear, weight);
        [step, -step].map(|step| vec![(weight, model.weights[weight].nearest(linear.point[weight] + step))])
    };
    let probes: Vec<_> = weights.iter().flat_map(both_sides).collect();
    let (changes, len) = (prober.changes(model, linear, fens, &probes)?, linear.evals.len());
    for (probes, changes) in probes.chunks(2).zip(changes.chunks(2)) {
        let ((weight, high), low) = (probes[0][0], probes[1][0].1);
        let per_step = if high > low { 1.0 / (high - low) } else { 0.0 };
        linear.columns[weight] = sparse(combine(len, [(&changes[0], per_step), (&changes[1], -per_step)]));
        found.curved.insert(weight);
        let [up, down] = [(&changes[0], 1.0), (&changes[1], -1.0)].map(|side| combine(len, [side]));
        let has_both_sides = low < linear.point[weight] && linear.point[weight] < high;
        if has_both_sides && jumps(&up, &down) {
            let tied =
                |&it: &usize| it == weight || model.weights[it].follows.is_some_and(|it| it.0 == weight);
            found.thresholds.extend((0..model.weights.len()).filter(tied));
        }
    }
    found.thresholds.iter().for_each(|&weight| model.weights[weight].selected = false);
    Ok(())
}

/// A slope moves an eval as much on one side as on the other, and a curve does so in a ratio that most positions share.
/// A jump moves it far more on one side.
fn jumps(up: &[f32], down: &[f32]) -> bool {
    let size = |&(up, down): &(f32, f32)| up.abs().min(down.abs());
    let mut moved: Vec<_> =
        up.iter().copied().zip(down.iter().copied()).filter(|&it| it != (0.0, 0.0)).collect();
    moved.sort_by(|a, b| size(a).total_cmp(&size(b)));
    let Some(large) = moved.get(moved.len() * 9 / 10).map(size) else { return false };
    let clear = moved.iter().filter(|it| size(it) >= ROUNDING.1.min(large) && size(it) > 0.0);
    let mut ratios: Vec<_> = clear.map(|(up, down)| up / down).collect();
    ratios.sort_by(f32::total_cmp);
    let ratio = ratios.get(ratios.len() / 2).copied().unwrap_or(1.0);
    let of_jumps = rms(moved.iter().map(|sides @ (up, down)| {
        let gap = (up - ratio * down).abs() / ratio.abs().max(1.0);
        if gap > 2.0 * large.max(size(sides)) + ROUNDING.1 { gap } else { 0.0 }
    }));
    of_jumps.powi(2) > JUMP_SHARE * rms(moved.iter().map(size)).powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `eval` of a count and a weight jumps, in positions where high counts are rare.
    fn jumps_in(eval: impl Fn(i32, i32) -> i32, weight: i32, step: i32) -> bool {
        let counts = (1..=7).flat_map(|count| std::iter::repeat_n(count, 3usize.pow(7 - count as u32)));
        let (up, down): (Vec<_>, Vec<_>) = counts
            .map(|n| {
                (
                    (eval(n, weight + step) - eval(n, weight)) as f32,
                    (eval(n, weight) - eval(n, weight - step)) as f32,
                )
            })
            .unzip();
        jumps(&up, &down)
    }

    #[test]
    fn a_square_is_no_threshold() {
        for step in [4, 8, 16, 32, 64] {
            assert!(!jumps_in(|n, w| (n * w) * (n * w) / 256, 20, step), "{step}");
        }
        assert!(jumps_in(|n, w| n * w + if n * w > 62 { 200 } else { 0 }, 20, 4));
        assert!(jumps_in(|n, w| if n * w > 62 { 50 } else { 0 }, 20, 4));
    }
}
