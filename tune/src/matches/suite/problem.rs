//! One line of a test suite, and what counts as solving it.

use std::path::Path;

use anyhow::{Result, ensure};
use temper_engine::internal::board::{Move, Position};

use crate::formats::epd::{self, Epd};
use crate::formats::{Skip, Tally, Tolerance, pgn};
use crate::games::Score;
use crate::io as input;

pub struct Problem {
    pub id: String,
    pub position: Position,
    /// In moves; negative if the side to move gets mated.
    pub mate_in: Option<i32>,
    best: Vec<Move>,
    avoid: Vec<Move>,
    graded: Vec<(Move, u32)>,
}

pub fn read_suite(path: &Path, tolerance: Tolerance) -> Result<Vec<Problem>> {
    let name = input::display_name(path);
    let (mut problems, mut tally) = (Vec::new(), Tally::default());
    for line in input::lines(path)? {
        let line = line?;
        let Some(parsed) = epd::parse(&line.text).transpose() else { continue };
        match parsed.and_then(|epd| Problem::new(&epd, line.number)) {
            Ok(problem) => {
                problems.push(problem);
                tally.keep();
            }
            Err(skip) => tally.skip(line.number, skip),
        }
    }
    log::info!("{name}: {tally}");
    tally.enforce(&name, tolerance)?;
    ensure!(!problems.is_empty(), "{name} has no test position: expected EPD lines with bm, am or dm");
    Ok(problems)
}

impl Problem {
    fn new(epd: &Epd, line: u64) -> Result<Self, Skip> {
        let problem = Self {
            id: epd.operands("id").map_or_else(|| format!("line {line}"), str::to_owned),
            position: epd.position,
            mate_in: mate_in(epd)?,
            best: moves(epd, "bm")?,
            avoid: moves(epd, "am")?,
            graded: graded_moves(epd)?,
        };
        if problem.position.legal_moves().is_empty() {
            return Err(Skip::filtered("the game is already over"));
        }
        if problem.best.is_empty() && problem.avoid.is_empty() && problem.mate_in.is_none() {
            return Err(Skip::bad("no answer", "the position has no bm, am or dm"));
        }
        Ok(problem)
    }

    /// Another mate that is as short counts too: mate suites often list only one.
    pub(super) fn is_solved_by(&self, mv: Move, score: Option<Score>) -> bool {
        let only_avoids = self.best.is_empty() && self.mate_in.is_none();
        !self.avoid.contains(&mv) && (only_avoids || self.best.contains(&mv) || self.is_mate_found(score))
    }

    pub(super) fn is_mate_found(&self, score: Option<Score>) -> bool {
        let (Some(Score::Mate(found)), Some(known)) = (score, self.mate_in) else { return false };
        found.signum() == known.signum() && found.unsigned_abs() <= known.unsigned_abs()
    }

    pub(super) fn points_for(&self, played: Move) -> u64 {
        self.graded.iter().find(|(mv, _)| *mv == played).map_or(0, |&(_, points)| points.into())
    }

    pub(super) fn max_points(&self) -> u64 {
        self.graded.iter().map(|&(_, points)| points.into()).max().unwrap_or(0)
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', '\t', ',']).filter(|word| !word.is_empty())
}

fn legal_move(epd: &Epd, opcode: &str, text: &str) -> Result<Move, Skip> {
    let illegal = || Skip::bad("illegal answer", format!("{text:?} in {opcode} is not a legal move here"));
    pgn::parse_move(&epd.position, text).ok_or_else(illegal)
}

fn moves(epd: &Epd, opcode: &str) -> Result<Vec<Move>, Skip> {
    // Some suites repeat the opcode by mistake, or set a check or a glyph apart from its move.
    let is_mark = |word: &str| word.chars().all(|c| "+#!?".contains(c)) || word == "e.p.";
    words(epd.operands(opcode).unwrap_or_default())
        .filter(|&word| word != opcode && !is_mark(word) && !(opcode == "bm" && mate_length(word).is_some()))
        .map(|text| legal_move(epd, opcode, text))
        .collect()
}

/// Reads `#3`, `#-3` or `-M3`.
fn mate_length(word: &str) -> Option<i32> {
    let moves: i32 = word.trim_start_matches(['+', '-']).strip_prefix(['M', 'm', '#'])?.parse().ok()?;
    if word.starts_with('-') { moves.checked_neg() } else { Some(moves) }
}

/// From `dm 3`, `bm #3` or `ce +M3`.
fn mate_in(epd: &Epd) -> Result<Option<i32>, Skip> {
    let in_operands = |opcode| words(epd.operands(opcode)?).find_map(mate_length);
    let bad = |text: &str| Skip::bad("bad mate length", format!("{text:?} is not a number of moves to mate"));
    let direct = epd.operands("dm").map(|text| text.parse().map_err(|_| bad(text))).transpose()?;
    match direct.or_else(|| in_operands("bm")).or_else(|| in_operands("ce")) {
        Some(0) => Err(bad("0")),
        moves => Ok(moves),
    }
}

/// STS gives points in `c8` for the moves in `c9` or `c7`; its first edition, as `c0 "f5=10, Be5+=2"`,
/// where words may stand beside them. Other suites use these opcodes for remarks, so anything else there is no fault.
fn graded_moves(epd: &Epd) -> Result<Vec<(Move, u32)>, Skip> {
    let in_columns = || {
        let points: Vec<u32> =
            words(epd.operands("c8")?).map(|word| word.parse().ok()).collect::<Option<_>>()?;
        let moves: Vec<_> = words(epd.operands("c9").or(epd.operands("c7"))?).collect();
        (moves.len() == points.len()).then(|| moves.into_iter().zip(points).collect::<Vec<_>>())
    };
    let inline = || {
        let pairs = words(epd.operands("c0")?).filter_map(|word| word.rsplit_once('='));
        let graded = pairs.filter_map(|(mv, points)| Some((mv.rsplit(':').next()?, points.parse().ok()?)));
        let graded: Vec<(&str, u32)> = graded.collect();
        graded.iter().any(|(mv, _)| pgn::parse_move(&epd.position, mv).is_some()).then_some(graded)
    };
    let graded = in_columns().or_else(inline).unwrap_or_default();
    graded
        .into_iter()
        .map(|(text, points)| Ok((legal_move(epd, "the graded moves", text)?, points)))
        .collect()
}
