//! Reads any number of files, in any format, in parallel and in order.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::decoder::{Collector, Content, Decoder, Piece};
use super::recognise::recognise;
use super::summary::{FileSummary, Summary};
use super::{ReadOptions, Record, Tolerance};
use crate::io::interrupt;
use crate::io::progress::Progress;
use crate::io::{self as input, Meter};

/// With this many bad records, and most of them bad, the rest of a file is not worth reading.
const HOPELESS_BAD_RECORDS: u64 = 100_000;
const MEGABYTE: u64 = 1_000_000;

/// Neighbouring records of one file. Where batches end does not depend on the number of threads.
pub struct Batch {
    pub source: Arc<str>,
    pub records: Vec<Record>,
    /// How much of all the inputs, as they are stored, had been read by then. `None` with a pipe.
    pub share_read: Option<f64>,
    unit: &'static str,
}

impl Batch {
    /// "quiet.epd, line 18"
    pub fn place(&self, record: &Record) -> String {
        format!("{}, {} {}", self.source, self.unit, record.line)
    }
}

/// Runs `work` on every batch in the current rayon pool, and gives its results to `consume` in file order.
/// A file can still be refused at its end, so commit nothing before this returns.
pub fn read<T: Send>(
    paths: &[PathBuf],
    options: &ReadOptions,
    work: impl Fn(Batch) -> Result<T> + Sync,
    mut consume: impl FnMut(T) -> Result<()>,
) -> Result<Summary> {
    let size = input::stored_size(paths)?;
    let progress = Progress::new("MB read", size.map(|bytes| bytes.div_ceil(MEGABYTE)));
    let (meter, mut summary) = (Meter::default(), Summary::default());
    let share_read = || size.map(|size| (meter.stored() as f64 / size as f64).min(1.0));
    for path in paths {
        input::each_source(path, &meter, &mut |source, is_member| {
            let name = source.name().to_owned();
            let mut consume = |output| {
                progress.set(meter.stored() / MEGABYTE);
                consume(output)
            };
            match recognise(source, is_member, options)? {
                Some(decoder) => {
                    summary.files.push(decode_all(&name, decoder, options, &share_read, &work, &mut consume)?)
                }
                None => summary.passed_over.push(name),
            }
            Ok(())
        })?;
    }
    summary.ensure_some_input()?;
    ensure!(summary.kept() > 0 || options.allow_empty, "no position is left to use\n{summary}");
    Ok(summary)
}

pub(super) fn decode_all<T: Send>(
    name: &str,
    Decoder { format, mut next_piece }: Decoder,
    options: &ReadOptions,
    share_read: &dyn Fn() -> Option<f64>,
    work: &(dyn Fn(Batch) -> Result<T> + Sync),
    consume: &mut dyn FnMut(T) -> Result<()>,
) -> Result<FileSummary> {
    let name: Arc<str> = name.into();
    ensure!(
        format.content == Content::Pgn || !options.games_only,
        "{name} holds positions ({}), not games\n  `tune data convert` takes positions",
        format.name
    );
    if options.backward > 0.0 && !format.content.has_whole_games() {
        log::warn!("{name} is not viriformat or PGN, so --backward leaves its scores as they are");
    }
    let unit = format.unit;
    let mut summary = FileSummary::new(&name, format.clone(), options);
    let decode = |(piece, share_read): (Piece, Option<f64>)| {
        let mut outputs = Vec::new();
        let mut sink =
            |records| outputs.push(work(Batch { source: name.clone(), records, share_read, unit }));
        let mut collector = Collector::new(&format, options, &mut sink);
        piece(&mut collector)?;
        Ok((collector.finish(), outputs))
    };
    let next = || Ok(next_piece()?.map(|piece| (piece, share_read())));
    input::map_in_order(next, decode, |(counts, outputs)| {
        interrupt::check()?;
        summary.counts.merge(counts);
        let bad = summary.counts.positions.bad() + summary.counts.games.bad();
        let hopeless = bad >= HOPELESS_BAD_RECORDS && bad > summary.counts.positions.kept;
        if hopeless || (bad > 0 && options.tolerance == Tolerance::Strict) {
            summary.ensure_acceptable(options.tolerance)?;
        }
        outputs.into_iter().try_for_each(|output| consume(output?))
    })?;
    summary.ensure_acceptable(options.tolerance)?;
    Ok(summary)
}
