//! The formats that we write, and files that appear only when they are whole.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use super::positions::bullet;
use super::text::values::GAME_PREFIX;
use super::{Record, Side, Skip};
use crate::io as input;
use crate::io::atomic::AtomicFile;

const BUFFER_BYTES: usize = 256 << 10;
const DRAW: f32 = 0.5;
pub const NO_SCORE: Skip = Skip::filtered("with no score, which the format needs");
pub const NO_RESULT: Skip = Skip::filtered("with no result, which the format needs");
pub const SOFT_RESULT: Skip = Skip::filtered("with a result between a win, a draw and a loss");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    /// FEN, c9 "result", ce score and an id that names the game
    Epd,
    /// FEN | score | result
    #[value(alias = "bullet-text")]
    Bullet,
    /// bullet's binary records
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
            if record.position.occupied().len() > bullet::MAX_PIECES {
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
                bytes.write_all(&bullet::encode(&record.position, labels().0, labels().1))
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

/// A file that takes its name on [`Output::commit`], compressed if the name says so; or standard output for `-`.
pub struct Output {
    name: String,
    sink: BufWriter<Sink>,
}

enum Sink {
    /// Standard output, a pipe or a device.
    Stream(Box<dyn Write>),
    Plain(AtomicFile),
    Zstd(zstd::Encoder<'static, AtomicFile>),
    Gzip(GzEncoder<AtomicFile>),
}

impl Output {
    pub fn create(path: &Path, inputs: &[PathBuf]) -> Result<Output> {
        if input::is_stdin(path) {
            return Ok(Output::to("standard output".to_owned(), Sink::Stream(Box::new(io::stdout()))));
        }
        let name = path.display().to_string();
        ensure!(
            !inputs.iter().any(|input| is_same_file(input, path)),
            "{name} is also an input, and would be overwritten\n  give the output another name"
        );
        let sink = match extension(path).as_str() {
            _ if path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) => Sink::Stream(
                Box::new(fs::File::create(path).with_context(|| format!("cannot write {name}"))?),
            ),
            "zst" => {
                let mut encoder =
                    zstd::Encoder::new(AtomicFile::create(path)?, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Sink::Zstd(encoder)
            }
            "gz" => Sink::Gzip(GzEncoder::new(AtomicFile::create(path)?, flate2::Compression::default())),
            _ => Sink::Plain(AtomicFile::create(path)?),
        };
        Ok(Output::to(name, sink))
    }

    fn to(name: String, sink: Sink) -> Output {
        Output { name, sink: BufWriter::with_capacity(BUFFER_BYTES, sink) }
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink.write_all(bytes).with_context(|| format!("cannot write {}", self.name))
    }

    pub fn commit(self) -> Result<()> {
        let finish = || match self.sink.into_inner().map_err(io::IntoInnerError::into_error)? {
            Sink::Stream(mut stream) => stream.flush().map(|()| None),
            Sink::Plain(file) => Ok(Some(file)),
            Sink::Zstd(encoder) => encoder.finish().map(Some),
            Sink::Gzip(encoder) => encoder.finish().map(Some),
        };
        finish().with_context(|| format!("cannot write {}", self.name))?.map_or(Ok(()), AtomicFile::commit)
    }
}

impl Sink {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Sink::Stream(stream) => stream,
            Sink::Plain(file) => file,
            Sink::Zstd(encoder) => encoder,
            Sink::Gzip(encoder) => encoder,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

/// The folder that a file is, or will be, in.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Sees through links and relative paths, and a redirection of standard input. The files need not exist yet.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    let resolved = |path: &Path| {
        fs::canonicalize(path)
            .ok()
            .or_else(|| Some(fs::canonicalize(folder_of(path)).ok()?.join(path.file_name()?)))
    };
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let identity = |path: &Path| {
            let file =
                fs::metadata(if input::is_stdin(path) { Path::new("/dev/stdin") } else { path }).ok()?;
            file.is_file().then(|| (file.dev(), file.ino()))
        };
        if identity(first).is_some() && identity(first) == identity(second) {
            return true;
        }
    }
    resolved(first).is_some() && resolved(first) == resolved(second)
}
