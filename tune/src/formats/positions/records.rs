//! Files of 32-byte records, one to a position.

use anyhow::{Result, ensure};
use temper_engine::internal::board::{Position, Setup};

use crate::formats::decoder::{Collector, Decoder, Format};
use crate::formats::{Record, Skip};
use crate::io::Source;

pub const RECORD_BYTES: usize = 32;
const RECORDS_PER_PIECE: usize = 8192;

/// A record's fields, with the side and unit that the file has them in.
pub struct Unpacked {
    pub setup: Setup,
    pub score: i16,
    /// 0 for a loss, 1 for a draw and 2 for a win.
    pub half_points: u8,
}

/// `None` if the fields contradict each other.
pub type Unpack = fn(&[u8; RECORD_BYTES]) -> Option<Unpacked>;

pub fn decode(unpack: Unpack, bytes: &[u8; RECORD_BYTES], number: u64) -> Result<Record, Skip> {
    let Unpacked { setup, score, half_points } =
        unpack(bytes).ok_or_else(|| Skip::bad("damaged", "the record's fields contradict each other"))?;
    let position =
        Position::from_setup(&setup).map_err(|error| Skip::bad("with a bad position", error.to_string()))?;
    let result = Some(f32::from(half_points) / 2.0);
    Ok(Record { result, score: Some(score.into()), ..Record::new(position, number) })
}

pub fn decoder(mut source: Source, format: Format, unpack: Unpack) -> Decoder {
    let mut records_before = 0;
    let next = move || {
        let mut bytes = Vec::with_capacity(RECORDS_PER_PIECE * RECORD_BYTES);
        let length = source.append_to(&mut bytes, RECORDS_PER_PIECE * RECORD_BYTES)?;
        let first = records_before + 1;
        records_before += (length / RECORD_BYTES) as u64;
        ensure!(
            length % RECORD_BYTES == 0,
            "{}, record {}: the file ends mid-record, after {} of {RECORD_BYTES} bytes\n  it is truncated: copy or write it again",
            source.name(),
            records_before + 1,
            length % RECORD_BYTES
        );
        Ok((length > 0).then_some((first, bytes)))
    };
    Decoder::new(format, next, move |(first, bytes): (u64, Vec<u8>), collector: &mut Collector| {
        for (number, bytes) in (first..).zip(bytes.as_chunks().0) {
            collector.add_as_written(number, decode(unpack, bytes, number));
        }
        Ok(())
    })
}
