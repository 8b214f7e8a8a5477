//! The formats of positions that we write.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::notation::values::GAME_PREFIX;
use super::positions::{bullet, marlin, nibbles, viri};
use super::{Record, Side, Skip};
use crate::io::Output;

const DRAW: f32 = 0.5;
pub const NO_SCORE: Skip = Skip::filtered("with no score, which the format needs");
pub const NO_RESULT: Skip = Skip::filtered("with no result, which the format needs");
pub const SOFT_RESULT: Skip = Skip::filtered("with a result between a win, a draw and a loss");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    #[serde(rename = "standard-epd")]
    Epd,
    /// A whole FEN before the operations. The runs of release 0.1 store it as "epd".
    #[serde(rename = "epd")]
    Fen,
    Bullet,
    Bulletformat,
    Marlinformat,
    Viriformat,
}

impl OutputFormat {
    /// Going by the extension under any `.zst`, `.gz` or `.bz2`.
    pub fn for_path(path: &Path) -> Result<OutputFormat> {
        let unpacked = if matches!(extension(path).as_str(), "zst" | "gz" | "bz2") {
            path.with_extension("")
        } else {
            path.into()
        };
        match extension(&unpacked).as_str() {
            "bf" | "bin" | "data" | "bulletformat" => Ok(OutputFormat::Bulletformat),
            "bullet" | "txt" => Ok(OutputFormat::Bullet),
            "marlin" | "marlinformat" => Ok(OutputFormat::Marlinformat),
            "viri" | "vf" | "viriformat" => Ok(OutputFormat::Viriformat),
            other => {
                ensure!(
                    !["binpack", "plain", "pgn", "csv", "tsv", "json", "jsonl", "zip", "xz", "tar"]
                        .contains(&other),
                    "{} names a format that is not written\n  end it in .epd, .txt (bullet text), .bf (bulletformat), .marlin or .viri, \
                     with .zst, .gz or .bz2 to compress, or give --format",
                    path.display()
                );
                Ok(OutputFormat::Epd)
            }
        }
    }

    /// The record as this format can hold it. `fill` makes up what the format needs and the record lacks.
    pub fn admit(self, record: Record, fill: bool) -> Result<Record, Skip> {
        if matches!(self, OutputFormat::Epd | OutputFormat::Fen) {
            return Ok(record);
        }
        let score = record.score.or(fill.then_some(0)).ok_or(NO_SCORE)?;
        let result = record.result.or(fill.then_some(DRAW)).ok_or(NO_RESULT)?;
        if self != OutputFormat::Bullet {
            if record.position.occupied().len() > nibbles::MAX_PIECES {
                return Err(Skip::filtered("with more pieces than the format holds"));
            }
            if (2.0 * result).fract() != 0.0 && !fill {
                return Err(SOFT_RESULT);
            }
        }
        if self == OutputFormat::Viriformat
            && record.played.is_none()
            && record.position.legal_moves().is_empty()
        {
            return Err(Skip::filtered("with no legal move, which the format needs"));
        }
        Ok(Record { score: Some(score), result: Some(result), ..record })
    }

    /// Appends a record that [`OutputFormat::admit`] has passed, for a [`Writer`].
    pub fn encode(self, record: &Record, bytes: &mut Vec<u8>) {
        if matches!(self, OutputFormat::Epd | OutputFormat::Fen) {
            return write_epd(record, self, bytes).expect("a Vec grows");
        }
        let (score, result) = record.score.zip(record.result).expect("the record was admitted");
        let (position, nearest) = (&record.position, (2.0 * result).round() / 2.0);
        match self {
            OutputFormat::Bulletformat => bullet::encode(position, score, nearest, bytes),
            OutputFormat::Marlinformat => marlin::encode(position, score as i16, nearest, bytes),
            OutputFormat::Viriformat => {
                viri::encode_loose(position, score as i16, nearest, record.played, bytes)
            }
            _ => writeln!(bytes, "{} | {score} | {}", position.fen(), share(result)).expect("a Vec grows"),
        }
    }
}

/// A file of encoded records. They are encoded apart, so that they can be sorted, and viriformat joins them here.
pub struct Writer {
    output: Output,
    joiner: Option<viri::Joiner>,
    joined: Vec<u8>,
    pub positions: u64,
}

impl Writer {
    pub fn new(output: Output, format: OutputFormat) -> Writer {
        let joiner = (format == OutputFormat::Viriformat).then(viri::Joiner::default);
        Writer { output, joiner, joined: Vec::new(), positions: 0 }
    }

    pub fn write(&mut self, encoded: &[u8]) -> Result<()> {
        self.positions += 1;
        let Some(joiner) = &mut self.joiner else { return self.output.write(encoded) };
        self.joined.clear();
        joiner.push(encoded, &mut self.joined)?;
        self.output.write(&self.joined)
    }

    pub fn commit(mut self) -> Result<()> {
        self.joined.clear();
        self.joiner.iter_mut().for_each(|joiner| joiner.finish(&mut self.joined));
        self.output.write(&self.joined)?;
        self.output.commit()
    }
}

/// With a point, so that it cannot be taken for a score.
fn share(result: f32) -> String {
    if result.fract() == 0.0 { format!("{result:.1}") } else { result.to_string() }
}

fn write_epd(record: &Record, format: OutputFormat, bytes: &mut Vec<u8>) -> io::Result<()> {
    let fen = record.position.fen();
    let mut from_end = fen.rsplitn(3, ' ');
    let [number, clock, fields] = std::array::from_fn(|_| from_end.next().expect("a FEN has six fields"));
    let parts = match format {
        OutputFormat::Fen => &[fen.as_str()][..],
        _ => &[fields, " hmvc ", clock, "; fmvn ", number, ";"],
    };
    parts.iter().for_each(|part| bytes.extend(part.as_bytes()));
    match record.result {
        Some(1.0) => bytes.extend(b" c9 \"1-0\";"),
        Some(DRAW) => bytes.extend(b" c9 \"1/2-1/2\";"),
        Some(0.0) => bytes.extend(b" c9 \"0-1\";"),
        Some(result) => write!(bytes, " c9 \"{result}\";")?,
        None => {}
    }
    if let Some(score) = record.score {
        write!(bytes, " ce {};", Side::Mover.white_score(score, record.position.side_to_move()))?;
    }
    if let Some(game) = record.game {
        write!(bytes, " id \"{GAME_PREFIX}{game:016x}\";")?;
    }
    bytes.write_all(b"\n")
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
