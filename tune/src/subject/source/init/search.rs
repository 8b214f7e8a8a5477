//! Finds the constants of the search, gives each a range, and keeps those that change a search.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::candidates::{Candidate, files_with};
use super::flow::{Flow, Name, Spot};
use super::groups::{self, Group};
use crate::formats::code::{Literal, Role, Scope};
use crate::games::SampleSearch;
use crate::io::progress::Progress;
use crate::io::{Cache, interrupt};
use crate::subject::source::numbers::Files;
use crate::subject::source::{Builder, Scratch};

/// A margin is at most a few queens, in any engine's units. Larger numbers are mates, or the classes of a move order.
const MAX_VALUE: f64 = 5000.0;
/// A table of margins has one for each of a few depths.
const MAX_TABLE: usize = 16;
/// A whole number's range reaches at least this far to each side.
const MIN_REACH: f64 = 2.0;
/// A comparison with so much is often a rule of chess or a limit of the engine, so it must change a search alone.
const MIN_LIMIT: f64 = 50.0;
/// So many tokens after a comparison may hold the index that it guards.
const GUARDED_TOKENS: usize = 60;
/// Constants are first tried in about so many groups.
const GROUPS: usize = 16;

#[derive(Clone, Serialize)]
pub struct Constant {
    /// `FILE:NAME`
    pub name: String,
    pub value: f64,
    pub range: [f64; 2],
    /// Only a tunable that the author has declared can have one.
    pub step: Option<f64>,
    pub line: usize,
}

/// The candidates that a search reads as quantities.
pub fn candidates<'a>(
    flow: &'a Flow<'a>,
    evals: &[Spot],
    all: impl Iterator<Item = &'a Candidate<'a>>,
) -> Vec<&'a Candidate<'a>> {
    let searches = playing_searches(flow, evals);
    // Those that call a search in a loop hold its aspiration windows.
    let calls = searches.iter().flat_map(|&it| flow.uses(flow.name_of_function(it)));
    let callers = calls
        .filter(|&&it| flow.token(it).place.is_in_loop && !flow.is_dead(it))
        .filter_map(|&it| flow.function_at(it));
    let functions: HashSet<_> = callers.chain(searches.iter().copied()).collect();
    let is_inside = |spot: Spot| flow.function_at(spot).is_some_and(|it| functions.contains(&it));
    let read = searches.iter().flat_map(|&(file, function)| {
        let code = &flow.files[file].code;
        code.tokens[code.within(&code.functions[function].bytes)]
            .iter()
            .filter(|it| it.is_name)
            .map(|it| Name::Global(it.text))
    });
    let upstream = flow.upstream_of_names(read, &searches);
    let is_constant = |it: &&Candidate| {
        let (is_own, is_single) = (it.definition.scope != Scope::Global, it.scalar().is_some());
        let role = |spot: Spot| flow.token(spot).place.role;
        let is_read = it
            .uses
            .iter()
            .any(|&spot| is_inside(spot) && role(spot) != Role::Structure && !steps_a_pointer(flow, spot));
        // A table of reductions is computed from a few real numbers, before any search.
        let feeds_a_table = || {
            let is_upstream = |&spot: &Spot| flow.sinks(spot).iter().any(|sink| upstream.contains(sink));
            it.scalar().is_some_and(|it| it.value.fract() != 0.0) && it.uses.iter().any(is_upstream)
        };
        let is_quantity = |number: &Literal| number.value != 0.0 && !(is_own && number.value.abs() == 1.0);
        (is_read || feeds_a_table())
            && !it.is_structure(flow)
            && !it.tables.iter().any(|table| table.is_paired)
            && !(is_single && it.uses.iter().any(|&spot| role(spot) == Role::Equated))
            && it.len() <= MAX_TABLE
            && it.elements().all(|(_, number)| number.value.abs() <= MAX_VALUE)
            && it.elements().any(|(_, number)| is_quantity(number))
    };
    all.filter(is_constant).collect()
}

/// Those that lead to the eval, unlike a perft or a tablebase probe. If none is seen to, all of them.
fn playing_searches(flow: &Flow, evals: &[Spot]) -> Vec<Spot> {
    let calls = |search: Spot, others: &[Spot]| {
        let reached = flow.called_by(&[search]);
        let mut callers = others.iter().flat_map(|&it| flow.callers_of(it));
        callers.any(|it| reached.contains(&it))
    };
    let all = || flow.searches.iter().copied();
    let mut found: Vec<_> = all().filter(|&it| calls(it, evals)).collect();
    while let Some(next) = all().find(|it| !found.contains(it) && calls(*it, &found)) {
        found.push(next);
    }
    if found.is_empty() { all().collect() } else { found }
}

/// As in `(stack - 2)->eval`.
fn steps_a_pointer(flow: &Flow, (file, at): Spot) -> bool {
    flow.files[file].code.tokens[at + 1..].iter().map(|it| it.text).take(2).eq([")", "->"])
}

/// As in `depth <= 3 && eval + margins[depth] < alpha`, where a higher limit would read past the table.
fn guards_an_index(flow: &Flow, (file, at): Spot) -> bool {
    let tokens = &flow.files[file].code.tokens;
    let [.., variable, operator] = &tokens[..at] else { return false };
    let later = &tokens[at..tokens.len().min(at + GUARDED_TOKENS)];
    operator.is_any(&["<", "<="])
        && later.windows(2).any(|two| two[0].text == "[" && two[1].text == variable.text)
}

fn constants_of(flow: &Flow, candidate: &Candidate) -> Vec<Constant> {
    let is_capped = candidate.uses.iter().any(|&spot| guards_an_index(flow, spot));
    let constant = |(name, number): (String, &Literal)| {
        let (size, is_whole) = (number.value.abs(), number.decimals.is_none());
        let reach = if is_whole { (size / 2.0).floor().max(MIN_REACH) } else { size / 2.0 };
        let low = if is_whole { (size - reach).max(1.0) } else { size - reach };
        let mut range = [low, if is_capped { size } else { size + reach }]
            .map(|it| number.nearest(it.copysign(number.value)));
        range.sort_by(f64::total_cmp);
        Constant { name, value: number.value, range, step: None, line: number.line }
    };
    candidate
        .elements()
        .filter(|it| it.1.value != 0.0)
        .map(constant)
        .filter(|it| it.range[0] < it.range[1])
        .collect()
}

/// An end of a range, which is also its index there.
#[derive(Clone, Copy)]
enum End {
    Low,
    High,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// The engine fails to build, crashes, plays an illegal move or searches on and on.
    Breaks,
    Nothing,
    ChangesSearch,
}

#[derive(Default)]
pub struct InUse {
    /// By the `spec` of their candidate.
    pub constants: HashMap<String, Vec<Constant>>,
    /// Why some may be wrong or missing.
    pub caveat: Option<&'static str>,
}

/// Those of the candidates that change a search at an end of their range. A range is cut off at the value on a side where
/// the engine breaks, as when a larger reduction takes the depth below zero.
pub fn those_in_use<'a>(
    flow: &Flow,
    builder: &Builder,
    cache: &Cache,
    candidates: &[&'a Candidate<'a>],
) -> Result<InUse> {
    let usual = builder.with(|scratch| {
        scratch.build_to_play(&Files::new())?;
        Ok(SampleSearch::of(&scratch.program()?))
    })?;
    let Some(usual) = usual else {
        let caveat = "it gave no legal move in time in the trial searches, so no search constant was tried";
        return Ok(InUse { caveat: Some(caveat), ..InUse::default() });
    };
    let effect = |scratch: &mut Scratch, Group { members, kind: end }: &Group<End>| {
        let constants = members.iter().flat_map(|it| constants_of(flow, it));
        let files =
            files_with(flow, members, &constants.map(|it| (it.name, it.range[*end as usize])).collect());
        let key = Sha256::new_with_prefix(serde_json::to_vec(&(&usual, &files))?);
        let changes = cache.get_or_make(&key, || {
            let built = scratch.build_to_play(&files);
            let changes = built.and_then(|()| scratch.program()).ok().and_then(|it| usual.is_changed_in(&it));
            interrupt::check()?;
            Ok(vec![u8::from(changes.is_some()), u8::from(changes == Some(true))])
        })?;
        Ok(match changes[..] {
            [1, 1] => Effect::ChangesSearch,
            [1, _] => Effect::Nothing,
            _ => Effect::Breaks,
        })
    };
    let groups = first_groups(flow, candidates, usual.repeats());
    let trials = groups.iter().map(|it| it.members.len() as u64).sum();
    let progress = Progress::new("ends of search constants tried", Some(trials));
    let settled = groups::settle(builder, groups, &progress, effect, |it| *it != Effect::Breaks)?;
    let with = |wanted: Effect| {
        let groups = settled.iter().filter(move |it| it.1 == wanted).map(|it| &it.0);
        groups.flat_map(|group| group.members.iter().map(|member| (*member, group.kind)))
    };
    let mut constants: HashMap<_, _> =
        with(Effect::ChangesSearch).map(|(it, _)| (it.spec.clone(), constants_of(flow, it))).collect();
    for (candidate, end) in with(Effect::Breaks) {
        constants
            .get_mut(&candidate.spec)
            .into_iter()
            .flatten()
            .for_each(|it| it.range[end as usize] = it.value);
    }
    constants.values_mut().for_each(|all| all.retain(|it| it.range[0] < it.range[1]));
    constants.retain(|_, all| !all.is_empty());
    let caveat = (!usual.repeats() && !constants.is_empty())
        .then_some("its searches to a depth do not repeat, so some search constants may have no effect");
    Ok(InUse { constants, caveat })
}

/// Neighbours go together, once for each end. A limit goes alone, and only where its effect can be seen.
fn first_groups<'a>(flow: &Flow, candidates: &[&'a Candidate<'a>], repeats: bool) -> Vec<Group<'a, End>> {
    let is_limit = |it: &&Candidate| {
        it.scalar().is_some_and(|it| it.value >= MIN_LIMIT)
            && it.uses.iter().all(|&spot| {
                flow.token(spot).place.role == Role::Compared
                    && flow.token((spot.0, spot.1 - 1)).is_any(&[">", ">=", "<", "<="])
            })
    };
    let (mut limits, others): (Vec<_>, Vec<_>) = candidates.iter().copied().partition(is_limit);
    limits.retain(|_| repeats);
    let neighbours =
        others.chunk_by(|a, b| a.file == b.file && a.definition.function == b.definition.function);
    let size = others.len().div_ceil(GROUPS);
    let chunks = neighbours.flat_map(|it| it.chunks(size)).chain(limits.chunks(1));
    chunks.flat_map(|it| [End::Low, End::High].map(|kind| Group { members: it.to_vec(), kind })).collect()
}
