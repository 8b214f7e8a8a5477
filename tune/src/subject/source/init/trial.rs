//! Tries which candidates move the eval as weights do: twice as far for twice the step.

use std::collections::HashMap;

use anyhow::Result;
use rand::Rng;
use rand::seq::IndexedRandom;
use temper_engine::internal::board::Position;

use crate::io::progress::Progress;
use crate::io::{interrupt, seeds};
use crate::subject::source::{Builder, Entry, Fens, Scratch, Source};

const GAMES: u64 = 120;
const PLIES: usize = 200;
const PLIES_BETWEEN_POSITIONS: usize = 7;
/// Enough to show through a taper's rounding. A real number moves by so many hundredths of itself.
const STEPS: std::ops::RangeInclusive<u8> = 3..=6;
/// How far twice the change may be from the change for twice the step: by rounding, and by this share.
const TOLERANCE: (f32, f32) = (3.0, 0.25);
const MIN_SHARE_IN_PROPORTION: f64 = 0.8;
/// No term is counted so often that a step moves the eval by more steps than this, on average.
const MAX_SLOPE: f32 = 30.0;
/// Most constants in a file with one of these in its name are weights, so halving would save no build.
const EVAL_FILE_WORDS: [&str; 6] = ["eval", "psq", "pst", "piece_square", "weight", "pesto"];

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Idle,
    Weight,
    /// It moves the eval in another way, or breaks the engine.
    Other,
}

struct Trial<'a> {
    source: &'a Source,
    fens: Fens,
    evals: Vec<f32>,
}

/// The weights, and the other entries that move the eval.
pub fn sort<'a>(builder: &Builder, source: &'a Source) -> Result<(Vec<&'a Entry>, Vec<&'a Entry>)> {
    let fens = Fens::of(&positions());
    let evals = builder.with(|scratch| scratch.build(&source.files).and_then(|()| scratch.evals(&fens)))?;
    let trial = Trial { source, fens, evals };
    log::info!("Trying {} tables and constants", source.entries.len());
    let progress = Progress::new("tried", Some(source.entries.len() as u64));
    let is_paired = |entry: &Entry| entry.tables.iter().all(|table| table.is_paired);
    let is_likely =
        |entry: &Entry| EVAL_FILE_WORDS.iter().any(|word| entry.file.to_lowercase().contains(word));
    let (pairs, others): (Vec<_>, Vec<_>) = source.entries.iter().partition(|entry| is_paired(entry));
    let mut groups: Vec<_> = pairs.chunk_by(|a, b| a.file == b.file).map(<[_]>::to_vec).collect();
    groups.extend(others.chunk_by(|a, b| a.file == b.file && !is_likely(a)).map(<[_]>::to_vec));

    let (mut weights, mut left_out) = (Vec::new(), Vec::new());
    while !groups.is_empty() {
        // Hardly anything but weights is written in pairs, so those pass as a group.
        let is_whole = |group: &[&Entry]| group.len() == 1 || is_paired(group[0]);
        let verdicts = builder.map(&groups, |scratch, group| trial.judge(scratch, group, is_whole(group)))?;
        for (mut group, verdict) in std::mem::take(&mut groups).into_iter().zip(verdicts) {
            let settled = group.len() as u64;
            match verdict {
                Verdict::Idle => {}
                Verdict::Weight => weights.extend(group),
                Verdict::Other if group.len() == 1 => left_out.extend(group),
                Verdict::Other => {
                    groups.extend([group.split_off(group.len() / 2), group]);
                    continue;
                }
            }
            progress.add(settled);
        }
    }
    [&mut weights, &mut left_out]
        .into_iter()
        .for_each(|it| it.sort_by_key(|entry| (&entry.file, entry.line)));
    Ok((weights, left_out))
}

/// Random games that favour captures pass through every phase, and show most terms.
fn positions() -> Vec<Position> {
    let mut positions = Vec::new();
    for game in 0..GAMES {
        let (mut random, mut position) = (seeds::stream(seeds::FIXED, game), Position::startpos());
        for ply in 1..=PLIES {
            let moves = position.legal_moves();
            let Ok(&mv) =
                moves.choose_weighted(&mut random, |&mv| 1 + 4 * u32::from(position.is_capture(mv)))
            else {
                break;
            };
            position = position.play(mv);
            if ply % PLIES_BETWEEN_POSITIONS == 0 && !position.in_check() {
                positions.push(position);
            }
        }
    }
    positions
}

impl Trial<'_> {
    /// Unless it `may_pass`, a group that moves the eval is only to be split.
    fn judge(&self, scratch: &mut Scratch, group: &[&Entry], may_pass: bool) -> Result<Verdict> {
        let Some(once) = self.changes(scratch, group, 1.0)? else { return Ok(Verdict::Other) };
        let moved = once.iter().filter(|&&change| change != 0.0).count();
        if moved == 0 {
            return Ok(Verdict::Idle);
        }
        let mean = once.iter().map(|change| change.abs()).sum::<f32>() / moved as f32;
        if !may_pass || mean > MAX_SLOPE * f32::from(*STEPS.end()) * group.len() as f32 {
            return Ok(Verdict::Other);
        }
        let Some(twice) = self.changes(scratch, group, 2.0)? else { return Ok(Verdict::Other) };
        let both: Vec<_> =
            once.iter().zip(twice).filter(|&(&once, twice)| once != 0.0 || twice != 0.0).collect();
        let is_in_proportion = |(once, twice): &&(&f32, f32)| {
            (2.0 * *once - twice).abs() <= TOLERANCE.0 + TOLERANCE.1 * twice.abs()
        };
        let passes = both.iter().filter(is_in_proportion).count() as f64
            >= MIN_SHARE_IN_PROPORTION * both.len() as f64;
        Ok(if passes { Verdict::Weight } else { Verdict::Other })
    }

    /// `None` if the engine then fails to build or to answer.
    fn changes(&self, scratch: &mut Scratch, group: &[&Entry], times: f64) -> Result<Option<Vec<f32>>> {
        let (mut random, mut values) = (seeds::stream(seeds::FIXED, 0), HashMap::new());
        for (name, number) in group.iter().flat_map(|entry| entry.elements()) {
            let unit = if number.decimals.is_some() { number.value.abs().max(1.0) / 100.0 } else { 1.0 };
            let step = f64::from(random.random_range(STEPS)) * unit;
            let sign = if number.value + 2.0 * step > number.range[1] { -1.0 } else { 1.0 };
            values.insert(name, number.nearest(number.value + sign * times * step));
        }
        let built = scratch.build(&self.source.files_with(&values));
        interrupt::check()?;
        let evals = if built.is_ok() { scratch.evals_if_sound(&self.fens)? } else { None };
        Ok(evals.map(|evals| evals.iter().zip(&self.evals).map(|(new, old)| new - old).collect()))
    }
}
