//! Tries which candidates move the eval as weights do: twice as far for twice the step, whatever the other weights are.
//!
//! Large tables and pairs go first. The rest then take their second step with those tables shifted, which changes nothing
//! for a weight, and everything for a number that scales them.

use anyhow::Result;
use rand::Rng;
use sha2::{Digest, Sha256};

use super::account::Cause;
use super::candidates::{Candidate, files_with};
use super::flow::Flow;
use super::groups;
use crate::formats::code::{Literal, SQUARES, Scope};
use crate::io::progress::Progress;
use crate::io::{Cache, interrupt, seeds};
use crate::subject::change::Values;
use crate::subject::source::{Builder, Fens, Scratch};

/// Enough to show through a taper's rounding. A real number moves by so many hundredths of itself.
const STEPS: std::ops::RangeInclusive<u8> = 4..=8;
/// A single number moves by this share of itself, if that is more.
const STEP_SHARE: f64 = 0.1;
/// The shift of a large table, as a share of a queen.
const SHIFT: std::ops::Range<f64> = 0.08..0.16;
/// How well the second step's changes must follow the first's, and how many times as large they may be.
const MIN_CORRELATION: f32 = 0.8;
const GROWTH: std::ops::Range<f32> = 1.3..3.2;
/// A change that follows the eval itself so closely scales it.
const SCALE_CORRELATION: f32 = 0.97;
/// Two changes agree to this share, besides rounding.
const TOLERANCE: f32 = 0.05;
/// The tables may alter a weight's effect in this share of the positions, by changing which side is ahead.
const MOST_OFF: f32 = 0.3;
/// About as far down as a fit probes.
const STEPS_BACK: f64 = -4.0;
/// The largest changes are cut down to this quantile, as any term now and then tips a position into a known ending.
const CLIPPED_QUANTILE: f32 = 0.97;
/// No term is counted so often that a step moves the eval by more steps than this, on average.
const MAX_SLOPE: f32 = 30.0;
/// A single number that is worth more queens than this is the score of a win.
const MAX_QUEENS: f64 = 4.0;
/// Small candidates are first tried in about so many groups.
const GROUPS: usize = 16;

pub struct Trial<'a> {
    pub flow: &'a Flow<'a>,
    pub builder: &'a Builder,
    pub cache: Cache,
    pub fens: Fens,
    /// All evals here are multiplied by `unit`.
    pub evals: Vec<f32>,
    pub unit: f32,
    pub queen: f64,
    pub timeout: f64,
}

/// Other values that a step is taken from.
struct Base<'a> {
    changed: Vec<&'a Candidate<'a>>,
    values: Values,
    evals: Vec<f32>,
}

/// Whether the source shows a path to the eval. Without one, each candidate that moves the eval must pass alone.
#[derive(Clone, Copy, PartialEq)]
enum Path {
    Known,
    Unknown,
}

type Group<'a> = groups::Group<'a, Path>;

/// A candidate, and why it is no weight, if it is none.
pub type Verdict<'a> = (&'a Candidate<'a>, Option<Cause>);

impl<'a> Trial<'a> {
    /// Each candidate comes with whether it has a known path to the eval.
    pub fn sort(&self, candidates: &[(&'a Candidate<'a>, bool)]) -> Result<Vec<Verdict<'a>>> {
        let progress = Progress::new("tables and numbers tried", Some(candidates.len() as u64));
        let is_large = |it: &Candidate| it.len() >= SQUARES / 2;
        let is_paired = |it: &Candidate| it.tables.iter().all(|table| table.is_paired);
        let (first, second): (Vec<_>, Vec<_>) =
            candidates.iter().partition(|(it, _)| is_large(it) || is_paired(it));
        let plain = Base { changed: Vec::new(), values: Values::new(), evals: self.evals.clone() };
        let mut verdicts = self.settle(self.groups(&first, usize::MAX), &plain, &progress)?;
        let large = verdicts.iter().filter(|(it, cause)| cause.is_none() && is_large(it)).map(|it| it.0);
        let shifted = self.shifted(large.collect())?.unwrap_or(plain);
        verdicts.extend(self.settle(
            self.groups(&second, second.len().div_ceil(GROUPS)),
            &shifted,
            &progress,
        )?);
        Ok(verdicts)
    }

    /// Neighbours go together, but for those that a group would hide: a draw's or a win's score, a branch of an `#if`, and
    /// the numbers in expressions, few of which are weights.
    fn groups(&self, candidates: &[(&'a Candidate<'a>, bool)], size: usize) -> Vec<Group<'a>> {
        let is_alone = |it: &Candidate| {
            let is_twin = it.spec.contains('#') && it.definition.scope == Scope::Global;
            let is_inline = |_: &Literal| it.definition.scope != Scope::Global;
            is_twin || it.scalar().is_some_and(|it| it.value == 0.0 || self.is_huge(it) || is_inline(it))
        };
        let mut sorted = candidates.to_vec();
        sorted.sort_by_key(|&(it, is_reached)| {
            (is_reached, it.file, is_reached && is_alone(it), it.scalar().is_some())
        });
        let alike = sorted.chunk_by(|(a, a_is_reached), (b, b_is_reached)| {
            a.file == b.file
                && a_is_reached == b_is_reached
                && !(*a_is_reached && (is_alone(a) || is_alone(b)))
        });
        let chunks = alike.flat_map(|run| run.chunks(if run[0].1 { size } else { usize::MAX }));
        let kind = |is_reached| if is_reached { Path::Known } else { Path::Unknown };
        chunks
            .map(|run| Group { members: run.iter().map(|it| it.0).collect(), kind: kind(run[0].1) })
            .collect()
    }

    fn is_huge(&self, number: &Literal) -> bool {
        number.value.abs() > MAX_QUEENS * self.queen
    }

    fn settle(
        &self,
        groups: Vec<Group<'a>>,
        base: &Base<'a>,
        progress: &Progress,
    ) -> Result<Vec<Verdict<'a>>> {
        let judge = |scratch: &mut Scratch, group: &Group<'a>| self.judge(scratch, group, base);
        let is_shared = |cause: &Option<Cause>| matches!(cause, None | Some(Cause::Idle));
        let settled = groups::settle(self.builder, groups, progress, judge, is_shared)?.into_iter();
        Ok(settled.flat_map(|(group, cause)| group.members.into_iter().map(move |it| (it, cause))).collect())
    }

    /// `None` if there are no such tables, or the engine breaks with them shifted.
    fn shifted(&self, changed: Vec<&'a Candidate<'a>>) -> Result<Option<Base<'a>>> {
        let (mut random, mut values) = (seeds::stream(seeds::FIXED, 1), Values::new());
        let (boards, rows): (Vec<_>, Vec<_>) =
            changed.iter().flat_map(|it| &it.tables).partition(|table| table.cells.len() >= SQUARES / 2);
        // Some engines write each board as a list of ranks.
        for table in if boards.is_empty() { rows } else { boards } {
            for (name, number) in table.elements() {
                let queen =
                    if number.decimals.is_some() { self.queen / f64::from(self.unit) } else { self.queen };
                let shift = queen * random.random_range(SHIFT) * if random.random() { 1.0 } else { -1.0 };
                values.insert(name, number.nearest(number.value + shift));
            }
        }
        if values.is_empty() {
            return Ok(None);
        }
        let evals = self.builder.with(|scratch| self.evals_with(scratch, &changed, &values))?;
        Ok(evals.map(|evals| Base { changed, values, evals }))
    }

    fn judge(&self, scratch: &mut Scratch, group: &Group<'a>, base: &Base<'a>) -> Result<Option<Cause>> {
        let members = &group.members;
        let Some(evals) = self.evals_with(scratch, members, &stepped(members, 1.0))? else {
            return Ok(Some(Cause::Breaks));
        };
        let once = differences(&evals, &self.evals);
        let moved: Vec<_> = once.iter().zip(&self.evals).filter(|(change, _)| **change != 0.0).collect();
        let scalar = members[0].scalar().filter(|_| members.len() == 1);
        let mean = moved.iter().map(|(change, _)| change.abs()).sum::<f32>() / moved.len() as f32;
        let steps = members
            .iter()
            .map(|it| it.scalar().map_or(f64::from(*STEPS.end()), |it| step_of(it).max(1.0)))
            .sum::<f64>();
        let is_whole_eval = |number: &Literal| {
            let value = number.value.abs() as f32 * if number.decimals.is_some() { self.unit } else { 1.0 };
            moved.iter().all(|(_, eval)| (eval.abs() - value).abs() <= 1.0)
        };
        // The eval of a known ending, which drives a king to its mate, does without the large tables.
        let is_in_known_endings = !base.changed.is_empty()
            && once
                .iter()
                .zip(base.evals.iter().zip(&self.evals))
                .all(|(change, (a, b))| *change == 0.0 || a == b);
        if moved.is_empty() {
            return Ok(Some(Cause::Idle));
        } else if is_in_known_endings
            || moved.iter().all(|(_, eval)| f64::from(eval.abs()) > MAX_QUEENS * self.queen)
            || scalar
                .is_some_and(|it| is_whole_eval(it) || (self.is_huge(it) && mean >= step_of(it) as f32 / 2.0))
        {
            return Ok(Some(Cause::Outcome));
        } else if (members.len() > 1 && group.kind == Path::Unknown) || mean > MAX_SLOPE * steps as f32 {
            return Ok(Some(Cause::Irregular));
        }
        let (changes, of_moved): (Vec<f32>, Vec<f32>) = moved.into_iter().unzip();
        if scalar.is_some() && changes.len() > 2 && correlation(&changes, &of_moved).abs() > SCALE_CORRELATION
        {
            return Ok(Some(Cause::Scale));
        }
        let on_base = |scratch: &mut Scratch, times: f64| {
            let values = base.values.clone().into_iter().chain(stepped(members, times)).collect();
            let evals = self.evals_with(scratch, &[&members[..], &base.changed].concat(), &values)?;
            anyhow::Ok(evals.map(|evals| differences(&evals, &base.evals)))
        };
        let Some(twice) = on_base(scratch, 2.0)? else { return Ok(Some(Cause::Breaks)) };
        let [small, large] = [&once, &twice].map(|it| clipped(it));
        let (agreement, growth) =
            (correlation(&small, &large), (dot(&large, &large) / dot(&small, &small)).sqrt());
        if agreement < MIN_CORRELATION || !GROWTH.contains(&growth) {
            let is_irregular = base.changed.is_empty() || growth < GROWTH.start;
            return Ok(Some(if is_irregular { Cause::Irregular } else { Cause::Scale }));
        }
        // A curved weight is off too, but does the same for the same step, whatever the tables are.
        let most_off = if members.len() > 1 { MOST_OFF / 2.0 } else { MOST_OFF };
        if !base.changed.is_empty() && share_off(&once, &twice, 2.0) > most_off {
            let again = on_base(scratch, 1.0)?;
            if again.is_none_or(|again| share_off(&once, &again, 1.0) > most_off) {
                return Ok(Some(Cause::Scale));
            }
        }
        // One with no plain path to the eval may be added up into an index, which a fit would take out of its table.
        let is_safe = group.kind == Path::Known
            || self.evals_with(scratch, members, &stepped(members, STEPS_BACK))?.is_some();
        Ok((!is_safe).then_some(Cause::Breaks))
    }

    /// `None` if the engine then fails to build or to answer.
    fn evals_with(
        &self,
        scratch: &mut Scratch,
        changed: &[&Candidate],
        values: &Values,
    ) -> Result<Option<Vec<f32>>> {
        let files = files_with(self.flow, changed, values);
        let key = Sha256::new_with_prefix(bytemuck::cast_slice(&self.evals))
            .chain_update(serde_json::to_vec(&files)?);
        let evals = self.cache.get_or_make(&key, || {
            let built = scratch.build(&files);
            interrupt::check()?;
            scratch.config.eval_timeout = self.timeout;
            let evals = if built.is_ok() { scratch.evals_if_sound(&self.fens)? } else { None };
            Ok(evals.unwrap_or(vec![f32::NAN]))
        })?;
        Ok((evals.len() == self.evals.len()).then(|| evals.iter().map(|eval| eval * self.unit).collect()))
    }
}

fn unit_of(number: &Literal) -> f64 {
    if number.decimals.is_some() { number.value.abs().max(1.0) / 100.0 } else { 1.0 }
}

fn step_of(single: &Literal) -> f64 {
    (f64::from(*STEPS.start()) * unit_of(single)).max((STEP_SHARE * single.value.abs()).floor())
}

/// Each number of the candidates, `times` its step away.
fn stepped(candidates: &[&Candidate], times: f64) -> Values {
    let (mut random, mut values) = (seeds::stream(seeds::FIXED, 0), Values::new());
    for candidate in candidates {
        for (name, number) in candidate.elements() {
            let step = candidate
                .scalar()
                .map_or_else(|| f64::from(random.random_range(STEPS)) * unit_of(number), step_of);
            let sign = if number.value + 2.0 * step > number.range[1] { -1.0 } else { 1.0 };
            values.insert(name, number.nearest(number.value + sign * times * step));
        }
    }
    values
}

fn differences(new: &[f32], old: &[f32]) -> Vec<f32> {
    new.iter().zip(old).map(|(new, old)| new - old).collect()
}

/// The share of the positions that moved in which `second` is not `times` the `first`.
fn share_off(first: &[f32], second: &[f32], times: f32) -> f32 {
    let moved = first.iter().zip(second).filter(|(first, _)| **first != 0.0);
    let is_off =
        |(first, second): &(&f32, &f32)| (times * *first - *second).abs() > times + TOLERANCE * second.abs();
    moved.clone().filter(is_off).count() as f32 / moved.count() as f32
}

fn clipped(changes: &[f32]) -> Vec<f32> {
    let mut sizes: Vec<_> = changes.iter().map(|it| it.abs()).filter(|&it| it > 0.0).collect();
    sizes.sort_by(f32::total_cmp);
    let most = sizes.get((CLIPPED_QUANTILE * sizes.len() as f32) as usize).copied().unwrap_or(0.0);
    changes.iter().map(|change| change.clamp(-most, most)).collect()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// About zero, and not about the means: an eval has no mean to speak of.
fn correlation(a: &[f32], b: &[f32]) -> f32 {
    dot(a, b) / (dot(a, a).sqrt() * dot(b, b).sqrt())
}
