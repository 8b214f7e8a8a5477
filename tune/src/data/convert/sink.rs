//! The end of a conversion: relabelling, if any, and the one or two output files.

use anyhow::{Result, ensure};

use super::relabel::{self, Relabeller};
use super::settings::Conversion;
use crate::formats::Record;
use crate::formats::output::{OutputFormat, Writer};
use crate::io::{Output, is_same_file};

pub struct Sink {
    format: OutputFormat,
    fill_missing: bool,
    /// The main output, then the held-out one.
    outputs: Vec<Writer>,
    relabeller: Option<Relabeller>,
    awaiting_scores: Vec<Record>,
    awaiting_held_out: Vec<bool>,
    unscored: u64,
}

impl Sink {
    pub fn create(conversion: &Conversion) -> Result<Sink> {
        let create =
            |path| Output::create(path, &conversion.inputs).map(|it| Writer::new(it, conversion.format));
        let mut outputs = vec![create(&conversion.out)?];
        if let Some(split) = &conversion.split {
            ensure!(
                !is_same_file(&split.out, &conversion.out),
                "--out and --validation-out name the same file"
            );
            outputs.push(create(&split.out)?);
        }
        let start = |labeller| Relabeller::start(labeller, conversion.widen, conversion.seed);
        Ok(Sink {
            format: conversion.format,
            fill_missing: conversion.fill_missing,
            outputs,
            relabeller: conversion.labeller.as_ref().map(start).transpose()?,
            awaiting_scores: Vec::new(),
            awaiting_held_out: Vec::new(),
            unscored: 0,
        })
    }

    pub fn push(&mut self, held_out: bool, bytes: &[u8]) -> Result<()> {
        let Some(relabeller) = &self.relabeller else {
            return self.outputs[usize::from(held_out)].write(bytes);
        };
        self.awaiting_scores.push(relabel::unpack(bytes)?);
        self.awaiting_held_out.push(held_out);
        if self.awaiting_scores.len() == relabeller.batch_size() { self.relabel() } else { Ok(()) }
    }

    /// The numbers of positions in the main output, held out, and dropped for want of a score.
    pub fn commit(mut self) -> Result<[u64; 3]> {
        self.relabel()?;
        let [main, held_out] =
            [0, 1].map(|index| self.outputs.get(index).map_or(0, |output| output.positions));
        ensure!(
            main + held_out > 0 || self.unscored == 0,
            "the player gave no position a score in centipawns"
        );
        self.outputs.into_iter().try_for_each(Writer::commit)?;
        Ok([main, held_out, self.unscored])
    }

    fn relabel(&mut self) -> Result<()> {
        let Some(relabeller) = &mut self.relabeller else { return Ok(()) };
        let held_out = std::mem::take(&mut self.awaiting_held_out);
        for (index, record) in relabeller.relabel(&std::mem::take(&mut self.awaiting_scores))? {
            if let Some(record) = record.score.and_then(|_| self.format.admit(record, self.fill_missing).ok())
            {
                let mut bytes = Vec::new();
                self.format.encode(&record, &mut bytes);
                self.outputs[usize::from(held_out[index])].write(&bytes)?;
            } else {
                self.unscored += 1;
            }
        }
        Ok(())
    }
}
