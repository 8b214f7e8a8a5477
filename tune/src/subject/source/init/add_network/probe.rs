//! Builds the engine with a probe in place of the network's code, and reads its numbering from what that prints.

use std::fs;

use anyhow::{Context, Result, anyhow, bail};
use temper_engine::internal::board::{Color, Position};

use super::entry::Entry;
use super::{lines, members};
use crate::formats::networks::code::{Dialect, PROBE_ANSWER, PROBE_MARK, is_called_in};
use crate::formats::networks::numbering::{MAX_WORDS, Numbering, Placement, white_to_move};
use crate::io::interrupt;
use crate::subject::source::hook::Hook;
use crate::subject::source::init::flow::Flow;
use crate::subject::source::numbers::Files;
use crate::subject::source::{Builder, Fens, files, positions, unit_of};

/// So many show every piece on most squares.
const POSITIONS: usize = 400;
/// For each function and each part of the call. A guess costs a build.
const MAX_GUESSES: usize = 12;

pub struct Probe<'a> {
    builder: &'a Builder,
    dialect: &'a Dialect,
    paths: [&'a str; 2],
    positions: Vec<Position>,
}

/// What the engine passed for each position, and what it made of the answer.
struct Sighting {
    words: Vec<Vec<u64>>,
    sides: Vec<u64>,
    is_for_white: bool,
}

/// Why a call shows nothing.
enum Miss {
    Fails(anyhow::Error),
    /// The function that it stands in is not the eval.
    IsNotTheEval,
}

impl<'a> Probe<'a> {
    pub fn new(builder: &'a Builder, dialect: &'a Dialect, paths: [&'a str; 2]) -> Self {
        let positions = positions::of_endless_games().step_by(3).take(POSITIONS).collect();
        Self { builder, dialect, paths, positions }
    }

    /// For a call that the author has written, in the source or in `tune.toml`.
    pub fn numbering_of(&self, call: &[Hook]) -> Result<Numbering> {
        let sighting = match self.sight(call)? {
            Ok(sighting) => sighting,
            Err(Miss::Fails(error)) => return Err(error.context("the call of the network does not work")),
            Err(Miss::IsNotTheEval) => bail!(
                "the engine's eval is not what the network's code returns\n  \
                 put the call at the start of the function whose result `tune.toml` makes the engine print, and return it unchanged"
            ),
        };
        let placement = Placement::find(&self.positions, &sighting.words).with_context(|| {
            format!(
                "the words that the call passes do not show the pieces\n  \
                 pass one for each square, or bitboards of the pieces, and at most {MAX_WORDS} in all"
            )
        })?;
        self.with_side(placement, &sighting).context(
            "the call does not pass the side to move\n  pass one number for White, and another for Black",
        )
    }

    fn with_side(&self, placement: Placement, sighting: &Sighting) -> Option<Numbering> {
        let white_to_move = white_to_move(&self.positions, &sighting.sides)?;
        Some(Numbering {
            placement,
            words: sighting.words[0].len(),
            white_to_move,
            is_for_white: sighting.is_for_white,
        })
    }

    /// A call that works at this entry.
    pub fn guess(&self, flow: &Flow, entry: &Entry) -> Result<Option<(Vec<Hook>, Numbering)>> {
        let Some((pieces, placement)) = self.guess_pieces(flow, entry)? else { return Ok(None) };
        let sides = members::sides(flow, entry);
        for side in
            sides.iter().flat_map(|it| lines::ways_to_count(it, self.dialect.language)).take(MAX_GUESSES)
        {
            log::info!("Trying {side} as the side to move");
            let call = lines::call(entry, self.dialect, self.paths[0], &pieces, &side);
            if let Some(numbering) =
                self.sight(&call)?.ok().and_then(|it| self.with_side(placement.clone(), &it))
            {
                return Ok(Some((call, numbering)));
            }
        }
        Ok(None)
    }

    /// One array, or two, as when the colours have bitboards of their own.
    fn guess_pieces(&self, flow: &Flow, entry: &Entry) -> Result<Option<(Vec<String>, Placement)>> {
        let (arrays, mut partial) = (members::arrays(flow, entry), Vec::<(String, Sighting)>::new());
        let ways = arrays.iter().flat_map(|it| {
            lines::ways_to_pass(it, self.dialect.language).into_iter().map(move |way| (it, way))
        });
        for (array, way) in ways.take(MAX_GUESSES) {
            log::info!("Trying {} as the pieces, in {}", array.expression, entry.name());
            let call = lines::call(entry, self.dialect, self.paths[0], std::slice::from_ref(&way), "0");
            let sighting = match self.sight(&call)? {
                Ok(sighting) => sighting,
                Err(Miss::Fails(_)) => continue,
                Err(Miss::IsNotTheEval) => break,
            };
            if let Some(placement) = Placement::find(&self.positions, &sighting.words) {
                return Ok(Some((vec![way], placement)));
            }
            for (earlier, seen) in &partial {
                let both: Vec<_> =
                    seen.words.iter().zip(&sighting.words).map(|(a, b)| [&a[..], b].concat()).collect();
                if let Some(placement) = Placement::find(&self.positions, &both) {
                    return Ok(Some((vec![earlier.clone(), way], placement)));
                }
            }
            partial.push((way, sighting));
        }
        Ok(None)
    }

    fn sight(&self, call: &[Hook]) -> Result<Result<Sighting, Miss>> {
        let mut files = Files::new();
        for hook in call {
            files.insert(hook.file.clone(), files::read_source(self.builder.project.root(), &hook.file)?);
        }
        if !files.values().any(|text| is_called_in(text)) {
            for hook in call {
                let text = files.get_mut(&hook.file).expect("the file was read");
                hook.with_line_ends_of(text).apply(text)?;
            }
        }
        files.extend(self.paths.map(str::to_owned).into_iter().zip(self.dialect.probe(self.paths)));
        let printed = self.builder.with(|scratch| {
            scratch.build(&files)?;
            Ok((scratch.evals(&Fens::of(&self.positions))?, fs::read(scratch.log())?))
        });
        interrupt::check()?;
        Ok(printed
            .map_err(Miss::Fails)
            .and_then(|(evals, log)| self.read(&evals, &String::from_utf8_lossy(&log))))
    }

    /// `evals` are from White's side.
    fn read(&self, evals: &[f32], log: &str) -> Result<Sighting, Miss> {
        let unit = unit_of(evals);
        let is_answer = |sign: &dyn Fn(Color) -> i32| {
            let mut both = self.positions.iter().zip(evals);
            both.all(|(position, eval)| {
                (eval * unit).round() as i32 == PROBE_ANSWER * sign(position.side_to_move())
            })
        };
        let is_for_white = is_answer(&|_| 1);
        if !is_for_white && !is_answer(&Color::sign) {
            return Err(Miss::IsNotTheEval);
        }
        // Words are printed with a sign or without, and mean the same 64 bits.
        let numbers = |line: &str| {
            line.split_whitespace().map(|it| it.parse::<i128>().ok().map(|it| it as u64)).collect()
        };
        let lines = log.lines().filter_map(|line| line.strip_prefix(PROBE_MARK));
        let mut rows: Vec<Vec<u64>> = lines
            .map(numbers)
            .collect::<Option<_>>()
            .ok_or_else(|| Miss::Fails(anyhow!("it passes what is no whole number")))?;
        // An engine may evaluate as it starts, and more than once for a position.
        let calls_each = (rows.len() / self.positions.len()).max(1);
        let extra = rows.len().checked_sub(calls_each * self.positions.len()).ok_or(Miss::IsNotTheEval)?;
        let mut words: Vec<_> = rows.drain(extra + calls_each - 1..).step_by(calls_each).collect();
        let sides = words.iter_mut().map(|row| row.pop().unwrap_or(0)).collect();
        Ok(Sighting { words, sides, is_for_white })
    }
}
