//! What every format's reader provides, and the rules that they all share.

use anyhow::Result;
use serde::Serialize;

use super::sides::SideCheck;
use super::tally::{NO_LABEL, SCORE_TOO_LARGE};
use super::{ReadOptions, Record, Side, Skip, Tally};

const BATCH_RECORDS: usize = 2048;

#[derive(Clone, Debug, Serialize)]
#[serde(into = "String")]
pub struct Format {
    pub name: String,
    /// What messages count in: "line", "record" or "block".
    pub unit: &'static str,
    /// The format's convention. `None` where it leaves no room for doubt.
    pub label_side: Option<Side>,
    pub score_side: Option<Side>,
    pub holds_games: bool,
}

impl Format {
    pub fn text(name: impl Into<String>, side: Side) -> Format {
        let side = Some(side);
        Format { name: name.into(), unit: "line", label_side: side, score_side: side, holds_games: false }
    }

    pub fn binary(name: &str, unit: &'static str) -> Format {
        Format { unit, ..Format::text(name, Side::Mover) }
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

#[derive(Default)]
pub struct Counts {
    pub positions: Tally,
    pub games: Tally,
    pub results_corrected: u64,
    pub sides: SideCheck,
}

/// Where a decoder puts what it finds. It applies the rules that all formats share.
pub struct Collector<'a> {
    pub options: &'a ReadOptions,
    pub counts: Counts,
    records: Vec<Record>,
    sink: &'a mut dyn FnMut(Vec<Record>),
}

impl<'a> Collector<'a> {
    pub fn new(options: &'a ReadOptions, sink: &'a mut dyn FnMut(Vec<Record>)) -> Collector<'a> {
        Collector { options, counts: Counts::default(), records: Vec::with_capacity(BATCH_RECORDS), sink }
    }

    pub fn add(&mut self, line: u64, record: Result<Record, Skip>) {
        match record.and_then(|record| self.screen(record)) {
            Err(skip) => self.counts.positions.skip(line, skip),
            Ok(record) => {
                self.counts.positions.keep();
                self.counts.sides.add(&record);
                self.records.push(record);
                if self.records.len() == BATCH_RECORDS {
                    (self.sink)(std::mem::replace(&mut self.records, Vec::with_capacity(BATCH_RECORDS)));
                }
            }
        }
    }

    /// Adds a record whose result and score are still as the file has them: by convention, `side`'s.
    pub fn add_as_written(&mut self, side: Side, line: u64, record: Result<Record, Skip>) {
        let (labels, scores) =
            (self.options.label_side.unwrap_or(side), self.options.score_side.unwrap_or(side));
        let for_white = |record: Record| {
            let mover = record.position.side_to_move();
            let result = record.result.map(|result| labels.white_result(result, mover));
            Record { result, score: record.score.map(|score| scores.white_score(score, mover)), ..record }
        };
        self.add(line, record.map(for_white));
    }

    fn screen(&self, record: Record) -> Result<Record, Skip> {
        match (record.result, record.score, self.options.max_score) {
            (None, None, _) if !self.options.allow_unlabelled => {
                Err(Skip::bad(NO_LABEL, "the position has no result and no score"))
            }
            (_, Some(score), Some(max)) if score.abs() > max => Err(SCORE_TOO_LARGE),
            _ => Ok(record),
        }
    }

    pub fn finish(self) -> Counts {
        if !self.records.is_empty() {
            (self.sink)(self.records);
        }
        self.counts
    }
}
