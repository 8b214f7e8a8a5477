mod binary;
mod fuzz;
mod games;
mod lines;
mod round_trip;
mod scores;
mod sides;
mod viri;

use anyhow::Result;
use proptest::test_runner::{Config, RngSeed};
use rand::Rng;
use rand::seq::IndexedRandom;
use temper_engine::internal::board::{Move, Position};

use super::*;
use crate::io::Source;
use crate::io::seeds;

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<(Vec<Record>, Summary)> {
    read_source(Source::from_bytes("file", bytes.as_ref())?, options)
}

fn read_source(source: Source, options: &ReadOptions) -> Result<(Vec<Record>, Summary)> {
    let mut records = Vec::new();
    let decoder = recognise::recognise(source, false, options)?.expect("only members are passed over");
    let file =
        reader::decode_all("file", decoder, options, &|| None, &|batch| Ok(batch.records), &mut |batch| {
            records.extend(batch);
            Ok(())
        })?;
    Ok((records, Summary { files: vec![file], ..Summary::default() }))
}

#[track_caller]
fn records(bytes: impl AsRef<[u8]>) -> Vec<Record> {
    read_with(bytes, &ReadOptions { tolerance: Tolerance::Strict, ..ReadOptions::default() }).unwrap().0
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, phrases: &[&str]) {
    let message = format!("{:#}", read_with(bytes, &ReadOptions::default()).unwrap_err());
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
}

fn labels(records: &[Record]) -> Vec<(Option<f32>, Option<i32>)> {
    records.iter().map(|record| (record.result, record.score)).collect()
}

fn random_game(start: Position, seed: u64, plies: usize) -> Vec<(Position, Move)> {
    let (mut stream, mut position) = (seeds::stream(seed, 0), start);
    let step = |_| {
        let mv = *position.legal_moves().choose(&mut stream)?;
        let after = position.play(mv);
        Some((std::mem::replace(&mut position, after), mv))
    };
    (0..plies).map_while(step).collect()
}

/// Positions of a random game, with random results and scores.
fn random_records(start: Position, seed: u64) -> Vec<Record> {
    let mut stream = seeds::stream(seed, 1);
    let label = |(position, played)| Record {
        result: Some(f32::from(stream.random_range(0..3u8)) / 2.0),
        score: Some(stream.random_range(-400..400)),
        game: Some(stream.random()),
        played: Some(played),
        ..Record::new(position, 0)
    };
    random_game(start, seed, 120).into_iter().map(label).collect()
}
