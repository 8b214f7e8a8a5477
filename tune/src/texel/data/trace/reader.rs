//! Joins the pieces of trace files into one eval and its positions, and checks them against each other.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::piece::{self, Piece, at};
use super::terms::{self, Built, Terms};
use crate::formats::trace::Rule;
use crate::formats::weights::Table;
use crate::formats::{Tally, Tolerance};
use crate::io::interrupt;
use crate::io::progress::Progress;
use crate::io::{self as input, Meter, Source, Text};
use crate::texel::data::ROUNDING;
use crate::texel::data::dataset::{Chunk, ChunkWriter, Dataset, Row};
use crate::texel::data::evals::evals;
use crate::texel::data::first_few;
use crate::texel::data::memory::MemoryGuard;
use crate::texel::data::sparse::Coefficient;
use crate::texel::model::{LINEAR, Model, Taper};
use crate::texel::options::Options;

/// Blocks of text that make a chunk of a few thousand positions.
const BLOCKS_IN_A_PIECE: usize = 8;
/// With this many bad lines, and most lines bad, the rest is not worth reading.
const HOPELESS_BAD_LINES: u64 = 10_000;
/// Values from White's side agree with the results far more than this, and those from the mover's not at all.
const MIN_AGREEMENT: f64 = 0.25;
/// Fewer decisive positions can disagree by chance.
const MIN_WITNESSES: usize = 500;

#[derive(Default)]
pub struct Reader {
    terms: Terms,
    data: Dataset,
    /// The engine's own eval of each row.
    evals: Vec<Option<f32>>,
    /// With their files and lines.
    rules: Vec<(Rule, String, u64)>,
    notes: Vec<String>,
}

/// An eval, and positions to fit it to.
pub struct Loaded {
    pub data: Dataset,
    pub model: Model,
    /// For the user.
    pub notes: Vec<String>,
}

impl Reader {
    /// Adds one file, and prints and returns its counts.
    pub fn read_file(&mut self, path: &Path, held_out: bool, tolerance: Tolerance) -> Result<Tally> {
        let (meter, size) = (Meter::default(), input::stored_size(&[path.to_owned()])?);
        let share_read = || size.map(|size| meter.stored() as f64 / size as f64);
        let tally =
            self.read(Source::open_with(path, &meter)?.into_text()?, &share_read, held_out, tolerance)?;
        log::info!("{}: trace\n  positions: {tally}", input::display_name(path));
        Ok(tally)
    }

    pub fn read(
        &mut self,
        mut text: Text,
        share_read: &dyn Fn() -> Option<f64>,
        held_out: bool,
        tolerance: Tolerance,
    ) -> Result<Tally> {
        let file = text.name().to_owned();
        let mut first = text.next_block()?;
        let header = piece::find_header(&file, first.as_ref().with_context(|| format!("{file} is empty"))?)?;
        let header = header.with_context(|| {
            format!("{file} is not a trace: it does not start with the line `# trace 1`\n  for labelled positions, use --data")
        })?;
        let next = || {
            let blocks =
                first.take().map(Ok).into_iter().chain(std::iter::from_fn(|| text.next_block().transpose()));
            let blocks = blocks.take(BLOCKS_IN_A_PIECE).collect::<Result<Vec<_>>>()?;
            Ok((!blocks.is_empty()).then(|| (blocks, share_read())))
        };
        let mut memory = MemoryGuard::new();
        let (progress, mut tally) = (Progress::new("positions", None), Tally::default());
        input::map_in_order(
            next,
            |(blocks, share_read)| Ok((piece::parse(&file, &blocks, header)?, share_read)),
            |(mut piece, share_read): (Piece, _)| {
                memory.admit(&piece.chunks, share_read)?;
                interrupt::check()?;
                tally.merge(std::mem::take(&mut piece.tally));
                progress.set(tally.kept);
                if tally.bad() > HOPELESS_BAD_LINES.max(tally.kept) {
                    tally.enforce(&file, tolerance)?;
                }
                self.add(&file, piece, held_out)
            },
        )?;
        tally.enforce(&file, tolerance)?;
        ensure!(tally.kept > 0, "{file} has no positions");
        self.notes.extend(tally.faults(&file, "line").iter().map(|fault| format!("skipped {fault}")));
        Ok(tally)
    }

    fn add(&mut self, file: &str, piece: Piece, held_out: bool) -> Result<()> {
        let place = |line: u64| move || format!("{file}, line {line}");
        for (table, line) in piece.declarations {
            self.terms.declare(table, place(line)).map_err(at(file, line))?;
        }
        let number =
            |used: &piece::Use| self.terms.count(used, place(used.line)).map_err(at(file, used.line));
        let elements = piece.uses.iter().map(number).collect::<Result<Vec<_>>>()?;
        for mut chunk in piece.chunks {
            renumber(&mut chunk, &elements);
            self.data.chunks.push(Chunk { held_out, ..chunk });
        }
        self.rules.extend(piece.rules.into_iter().map(|(rule, line)| (rule, file.to_owned(), line)));
        self.evals.extend(piece.evals);
        Ok(())
    }

    /// `start` is an earlier result.
    pub fn finish(mut self, start: Option<&[Table]>, options: &Options) -> Result<Loaded> {
        let mut built = std::mem::take(&mut self.terms).build(start, &mut self.notes)?;
        ensure!(!built.slot_of.is_empty(), "the trace has no name:count, so there is nothing to fit");
        self.data.chunks.iter_mut().for_each(|chunk| renumber(chunk, &built.slot_of));
        count_untapered_in_full(&mut self.data, &built.model);
        self.check_evals(&built)?;
        for (rule, file, line) in &self.rules {
            terms::apply(rule, &mut built.model).map_err(at(file, *line))?;
        }
        if options.result_weight < 1.0 {
            ensure!(
                follows_results(&self.data, self.data.rows().map(|(chunk, row)| chunk.notes[row].score)),
                "the sign of the scores does not follow the results, so they cannot be blended in\n  \
                 print both from White's side, or leave out --result-weight"
            );
        }
        built.model.select(&options.only, &options.freeze)?;
        Ok(Loaded { data: self.data, model: built.model, notes: self.notes })
    }

    fn check_evals(&mut self, built: &Built) -> Result<()> {
        let Some(declared) = &built.declared else {
            if self.evals.iter().any(Option::is_some) {
                self.notes.push("eval= cannot be checked, as the trace has no `# weight` lines".to_owned());
            }
            return Ok(());
        };
        let traced = evals(&self.data, &built.model, declared);
        for ((chunk, row, traced), stated) in self.data.rows_with(&traced).zip(&self.evals) {
            let Some(stated) = stated.filter(|&stated| (traced - f64::from(stated)).abs() > ROUNDING) else {
                continue;
            };
            let position =
                chunk.diagram(row).map_or(String::new(), |diagram| format!("\n  the position: {diagram}"));
            let cause = if (traced + f64::from(stated)).abs() <= ROUNDING {
                "print eval= from White's side".to_owned()
            } else if built.undeclared.is_empty() {
                "a term is missing from the trace, or counted wrongly; what is not to be fitted belongs in OFFSET".to_owned()
            } else {
                format!(
                    "a term is missing from the trace, or these need a `# weight` line: {}",
                    first_few(&built.undeclared)
                )
            };
            anyhow::bail!(
                "{}: the engine's eval is {stated}, but the trace adds up to {traced:.1}{position}\n  {cause}",
                chunk.place(row)
            );
        }
        if !follows_results(&self.data, traced.iter().flatten().map(|&eval| Some(eval as f32))) {
            self.notes.push("the declared weights hardly predict the results; are results and counts both from White's side?".to_owned());
        }
        Ok(())
    }
}

fn renumber(chunk: &mut Chunk, slots: &[u32]) {
    for coefficient in chunk.parts.iter_mut().flat_map(|part| &mut part.dictionary) {
        coefficient.slot = slots[coefficient.slot as usize];
    }
}

/// The model multiplies every count by its lane's share, and an untapered weight is in both lanes. Where the shares
/// don't add up to 1, as in a scaled ending, they are moved into the tapered counts.
fn count_untapered_in_full(data: &mut Dataset, model: &Model) {
    const SHARES_AS_PRINTED: f32 = 1e-3;
    let is_untapered = |slot: u32| model.slots[slot as usize][0] == model.slots[slot as usize][1];
    let is_scaled = |taper: Taper| (taper.mg + taper.eg - 1.0).abs() > SHARES_AS_PRINTED;
    let rewrite = |chunk: Chunk| {
        let counts = &chunk.parts[LINEAR];
        if !(counts.dictionary.iter().any(|it| is_untapered(it.slot))
            && chunk.rows().any(|row| is_scaled(chunk.taper(row))))
        {
            return vec![chunk];
        }
        let (mut writer, mut shared) = (ChunkWriter::new(&chunk.file), Vec::new());
        for row in chunk.rows() {
            let mut taper = chunk.taper(row);
            shared.clear();
            counts.for_each_in_row(row, |&coefficient| shared.push(coefficient));
            if is_scaled(taper) {
                for Coefficient { slot, counts } in &mut shared {
                    *counts = if is_untapered(*slot) { [1.0, 0.0] } else { [taper.mg, taper.eg] }
                        .map(|it| it * counts[0]);
                }
                (taper.mg, taper.eg) = (1.0, 1.0);
            }
            writer.push(Row {
                parts: [&shared, &[], &[]],
                taper,
                note: chunk.notes[row],
                diagram: chunk.diagram(row).cloned(),
            });
        }
        writer.finish().into_iter().map(|new| Chunk { held_out: chunk.held_out, ..new }).collect()
    };
    data.chunks = std::mem::take(&mut data.chunks).into_par_iter().flat_map_iter(rewrite).collect();
}

/// Whether `values`, one for each row, tend to favour the winner, or are too few to tell.
fn follows_results(data: &Dataset, values: impl Iterator<Item = Option<f32>>) -> bool {
    let leads = data
        .rows()
        .zip(values)
        .filter_map(|((chunk, row), value)| Some(value? * (chunk.notes[row].result? - 0.5)));
    let (count, net, gross) = leads
        .filter(|&lead| lead != 0.0)
        .map(f64::from)
        .fold((0, 0.0, 0.0), |sums, lead| (sums.0 + 1, sums.1 + lead, sums.2 + lead.abs()));
    count < MIN_WITNESSES || net > MIN_AGREEMENT * gross
}
