//! Reads any number of files, in any format, in parallel and in order.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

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
    let progress = Progress::new("MB read", stored_size(paths)?.map(|bytes| bytes.div_ceil(MEGABYTE)));
    let (meter, mut summary) = (Meter::default(), Summary::default());
    for path in paths {
        input::each_source(path, &meter, &mut |source, is_member| {
            let name = source.name().to_owned();
            let mut consume = |output| {
                progress.set(meter.stored() / MEGABYTE);
                consume(output)
            };
            match recognise(source, is_member, options)? {
                Some(decoder) => {
                    summary.files.push(decode_all(&name, decoder, options, &work, &mut consume)?)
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

/// `None` if a pipe is among the paths. It also finds a missing file before time goes on the others.
fn stored_size(paths: &[PathBuf]) -> Result<Option<u64>> {
    let pipes = paths.iter().filter(|path| input::is_stdin(path)).count();
    ensure!(pipes <= 1, "standard input can be read only once, and - is given {pipes} times");
    let mut total = (pipes == 0).then_some(0);
    for path in paths.iter().filter(|path| !input::is_stdin(path)) {
        let file = path.metadata().with_context(|| format!("cannot open {}", path.display()))?;
        total = total.filter(|_| file.is_file()).map(|total| total + file.len());
    }
    Ok(total)
}

pub(super) fn decode_all<T: Send>(
    name: &str,
    Decoder { format, next_piece }: Decoder,
    options: &ReadOptions,
    work: &(dyn Fn(Batch) -> Result<T> + Sync),
    consume: &mut dyn FnMut(T) -> Result<()>,
) -> Result<FileSummary> {
    let name: Arc<str> = name.into();
    ensure!(
        format.content == Content::Pgn || !options.games_only,
        "{name} holds positions ({}), not games\n  `tune data convert` takes positions",
        format.name
    );
    let unit = format.unit;
    let mut summary = FileSummary::new(&name, format.clone(), options);
    let decode = |piece: Piece| {
        let mut outputs = Vec::new();
        let mut sink = |records| outputs.push(work(Batch { source: name.clone(), records, unit }));
        let mut collector = Collector::new(&format, options, &mut sink);
        piece(&mut collector)?;
        Ok((collector.finish(), outputs))
    };
    input::map_in_order(next_piece, decode, |(counts, outputs)| {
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
