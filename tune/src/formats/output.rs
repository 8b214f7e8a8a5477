//! The formats of positions that we write.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::notation::values::GAME_PREFIX;
use super::positions::{bullet, nibbles};
use super::{Record, Side, Skip};

const DRAW: f32 = 0.5;
pub const NO_SCORE: Skip = Skip::filtered("with no score, which the format needs");
pub const NO_RESULT: Skip = Skip::filtered("with no result, which the format needs");
pub const SOFT_RESULT: Skip = Skip::filtered("with a result between a win, a draw and a loss");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    Epd,
    Bullet,
    Bulletformat,
}

impl OutputFormat {
    /// Going by the extension under any `.zst` or `.gz`.
    pub fn for_path(path: &Path) -> Result<OutputFormat> {
        let unpacked = if matches!(extension(path).as_str(), "zst" | "gz") {
            path.with_extension("")
        } else {
            path.into()
        };
        match extension(&unpacked).as_str() {
            "bf" | "bin" | "data" | "bulletformat" => Ok(OutputFormat::Bulletformat),
            "bullet" | "txt" => Ok(OutputFormat::Bullet),
            other => {
                ensure!(
                    !["binpack", "plain", "pgn", "csv", "tsv", "json", "jsonl", "zip", "xz", "bz2"]
                        .contains(&other),
                    "{} names a format that is not written\n  end it in .epd, .txt (bullet text) or .bf (bulletformat), \
                     with .zst or .gz to compress, or give --format",
                    path.display()
                );
                Ok(OutputFormat::Epd)
            }
        }
    }

    /// The record as this format can hold it. `fill` makes up what the format needs and the record lacks.
    pub fn admit(self, record: Record, fill: bool) -> Result<Record, Skip> {
        if self == OutputFormat::Epd {
            return Ok(record);
        }
        let score = record.score.or(fill.then_some(0)).ok_or(NO_SCORE)?;
        let result = record.result.or(fill.then_some(DRAW)).ok_or(NO_RESULT)?;
        if self == OutputFormat::Bulletformat {
            if record.position.occupied().len() > nibbles::MAX_PIECES {
                return Err(Skip::filtered("with more pieces than the format holds"));
            }
            if (2.0 * result).fract() != 0.0 && !fill {
                return Err(SOFT_RESULT);
            }
        }
        Ok(Record { score: Some(score), result: Some(result), ..record })
    }

    /// Appends a record that [`OutputFormat::admit`] has passed.
    pub fn encode(self, record: &Record, bytes: &mut Vec<u8>) {
        let labels = || record.score.zip(record.result).expect("the record was admitted");
        match self {
            OutputFormat::Epd => write_epd(record, bytes),
            OutputFormat::Bullet => {
                writeln!(bytes, "{} | {} | {}", record.position.fen(), labels().0, share(labels().1))
            }
            OutputFormat::Bulletformat => {
                return bullet::encode(&record.position, labels().0, (2.0 * labels().1).round() / 2.0, bytes);
            }
        }
        .expect("a Vec grows");
    }
}

/// With a point, so that it cannot be taken for a score.
fn share(result: f32) -> String {
    if result.fract() == 0.0 { format!("{result:.1}") } else { result.to_string() }
}

fn write_epd(record: &Record, bytes: &mut Vec<u8>) -> io::Result<()> {
    bytes.extend(record.position.fen().as_bytes());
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
