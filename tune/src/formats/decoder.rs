//! What every format's reader provides, and the rules that they all share.

use anyhow::Result;
use serde::Serialize;
use temper_engine::internal::Engine;

use super::sides::SideCheck;
use super::tally::{MATE_SCORE, NO_LABEL, SCORE_TOO_LARGE};
use super::{ReadOptions, Record, ScoreUnit, Side, Skip, Tactical, Tally, backward};

const BATCH_RECORDS: usize = 2048;
/// Quiescence uses no hash table.
const RESOLVER_HASH_MB: usize = 1;

/// A format, with its conventions.
#[derive(Clone, Debug, Serialize)]
#[serde(into = "String")]
pub struct Format {
    pub name: String,
    /// What messages count in: "line", "record", "game" or "block".
    pub unit: &'static str,
    pub label_side: Side,
    pub score_side: Side,
    pub score_unit: ScoreUnit,
    pub content: Content,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Positions that their maker has usually picked for training.
    Picked,
    /// Every position that was searched, quiet or not.
    Unfiltered,
    /// The same, in whole games.
    Games,
    Pgn,
}

impl Content {
    pub fn has_whole_games(self) -> bool {
        matches!(self, Self::Pgn | Self::Games)
    }
}

impl Format {
    /// Picked positions, with `side`'s results and centipawns.
    pub fn new(name: impl Into<String>, unit: &'static str, side: Side) -> Format {
        let (score_unit, content) = (ScoreUnit::Cp, Content::Picked);
        Format { name: name.into(), unit, label_side: side, score_side: side, score_unit, content }
    }

    pub fn stockfish(name: &str, unit: &'static str) -> Format {
        let usual = Format::new(name, unit, Side::Mover);
        Format { score_unit: ScoreUnit::STOCKFISH, content: Content::Unfiltered, ..usual }
    }
}

impl From<Format> for String {
    fn from(format: Format) -> String {
        format.name
    }
}

/// A part of a file, ready to be decoded on any thread.
pub type Piece = Box<dyn FnOnce(&mut Collector) -> Result<()> + Send>;

pub struct Decoder<'a> {
    pub format: Format,
    pub next_piece: Box<dyn FnMut() -> Result<Option<Piece>> + 'a>,
}

impl<'a> Decoder<'a> {
    /// `next` cuts off the next part, in order, and `decode` decodes one, in parallel.
    pub fn new<Part: Send + 'static>(
        format: Format,
        mut next: impl FnMut() -> Result<Option<Part>> + 'a,
        decode: impl Fn(Part, &mut Collector) -> Result<()> + Clone + Send + 'static,
    ) -> Self {
        let next_piece = move || {
            let decode = decode.clone();
            Ok(next()?
                .map(|part| Box::new(move |collector: &mut Collector| decode(part, collector)) as Piece))
        };
        Decoder { format, next_piece: Box::new(next_piece) }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Counts {
    pub positions: Tally,
    /// All zero unless the file is PGN.
    pub games: Tally,
    /// Games whose stated result gave way to the mate or stalemate on the board.
    pub results_corrected: u64,
    /// Moves whose comment looks like a score, and gave none.
    #[serde(skip)]
    pub unread_scores: Tally,
    #[serde(skip)]
    pub sides: SideCheck,
}

impl Counts {
    pub fn merge(&mut self, later: Counts) {
        self.positions.merge(later.positions);
        self.games.merge(later.games);
        self.results_corrected += later.results_corrected;
        self.unread_scores.merge(later.unread_scores);
        self.sides.merge(&later.sides);
    }
}

/// Where a decoder puts what it finds. It applies the rules that all formats share.
pub struct Collector<'a> {
    pub options: &'a ReadOptions,
    pub tactical: Tactical,
    pub counts: Counts,
    format: &'a Format,
    resolver: Option<Engine>,
    records: Vec<Record>,
    sink: &'a mut dyn FnMut(Vec<Record>),
}

impl<'a> Collector<'a> {
    pub fn new(format: &'a Format, options: &'a ReadOptions, sink: &'a mut dyn FnMut(Vec<Record>)) -> Self {
        let tactical = options.tactical.unwrap_or(match format.content {
            Content::Pgn => Tactical::Skip,
            Content::Unfiltered | Content::Games if options.for_training => Tactical::Skip,
            _ => Tactical::Keep,
        });
        let records = Vec::with_capacity(BATCH_RECORDS);
        Collector { options, tactical, counts: Counts::default(), format, resolver: None, records, sink }
    }

    pub fn add(&mut self, line: u64, record: Result<Record, Skip>) {
        let admit = |record: Record| self.tactical.admit(&record.position, record.played).map(|()| record);
        self.add_admitted(line, record.and_then(admit));
    }

    /// Adds a record whose result and score still have the file's side and unit.
    pub fn add_as_written(&mut self, line: u64, record: Result<Record, Skip>) {
        self.add(line, record.and_then(|record| self.in_our_terms(record)));
    }

    /// As [`Self::add_as_written`], for the positions of one game in their order. It is in pieces where moves are missing.
    pub fn add_game_as_written(&mut self, pieces: impl Iterator<Item = (u64, Vec<Record>)>) {
        let converted = |records: Vec<Record>| records.into_iter().map(|it| self.in_our_terms(it)).collect();
        let mut pieces: Vec<(u64, Vec<_>)> =
            pieces.map(|(line, records)| (line, converted(records))).collect();
        let mut correction = 0.0;
        for (_, records) in pieces.iter_mut().rev() {
            let Some(result) = records.iter().flatten().find_map(|record| record.result) else { continue };
            let scores = records.iter_mut().map(|record| record.as_mut().ok()?.score.as_mut());
            let later = if self.options.backward_crosses_gaps { correction } else { 0.0 };
            correction = backward::pass(scores, result, self.options.backward, later);
        }
        for (line, records) in pieces {
            records.into_iter().for_each(|record| self.add(line, record));
        }
    }

    /// For a decoder that has already applied [`Tactical::admit`].
    pub fn add_admitted(&mut self, line: u64, record: Result<Record, Skip>) {
        match record.and_then(|record| self.screen(record)) {
            Err(skip) => self.counts.positions.skip(line, skip),
            Ok(record) => {
                self.counts.positions.keep();
                self.counts.sides.add(&record);
                let is_passed_backward = self.options.backward > 0.0 && self.format.content.has_whole_games();
                self.records.push(Record { is_passed_backward, ..record });
                if self.records.len() == BATCH_RECORDS {
                    (self.sink)(std::mem::replace(&mut self.records, Vec::with_capacity(BATCH_RECORDS)));
                }
            }
        }
    }

    fn in_our_terms(&self, written: Record) -> Result<Record, Skip> {
        let (options, format, mover) = (self.options, self.format, written.position.side_to_move());
        let unit = options.score_unit.unwrap_or(format.score_unit);
        let score = written.score.and_then(|score| unit.centipawns(score.into()));
        // A position with a forced win is not one for a static eval.
        let needs_score = written.result.is_none() || self.tactical.skips();
        if written.score.is_some() && score.is_none() && needs_score {
            return Err(MATE_SCORE);
        }
        let label_side = options.label_side.unwrap_or(format.label_side);
        let score_side = options.score_side.unwrap_or(format.score_side);
        Ok(Record {
            result: written.result.map(|result| label_side.white_result(result, mover)),
            score: score.map(|score| score_side.white_score(score, mover)),
            ..written
        })
    }

    fn screen(&mut self, record: Record) -> Result<Record, Skip> {
        match (record.result, record.score, self.options.max_score) {
            (None, None, _) if !self.options.allow_unlabelled => {
                Err(Skip::bad(NO_LABEL, "the position has no result and no score"))
            }
            (_, Some(score), Some(max)) if score.abs() > max => Err(SCORE_TOO_LARGE),
            _ if self.tactical == Tactical::Resolve => self.resolve(record),
            _ => Ok(record),
        }
    }

    fn resolve(&mut self, record: Record) -> Result<Record, Skip> {
        let resolver = self.resolver.get_or_insert_with(|| match &self.options.resolve_with {
            Some(params) => Engine::new(params, RESOLVER_HASH_MB),
            None => Engine::compiled(RESOLVER_HASH_MB),
        });
        let position = resolver.quiet_leaf(&record.position);
        if position.in_check() {
            return Err(Skip::filtered("still in check when resolved"));
        }
        Ok(Record { position, played: None, ..record })
    }

    pub fn finish(self) -> Counts {
        if !self.records.is_empty() {
            (self.sink)(self.records);
        }
        self.counts
    }
}
