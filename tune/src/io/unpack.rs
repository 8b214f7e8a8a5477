//! Compression, recognised by a stream's first bytes and not by its name.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::{Result, bail};

use super::meter::{Meter, Refusal};
use super::source::Source;

/// Enough for a `.bz2` inside a `.tar.gz`; more is a loop or a mistake.
pub(super) const MAX_LAYERS: usize = 4;
pub(super) const MAGIC_BYTES: usize = 512;
/// Far more than tapes and block devices add after a stream.
pub(super) const MAX_PADDING_BYTES: u64 = 1 << 20;
const MAX_EMPTY_FRAMES: u32 = 1000;
/// The most that zstd itself writes. The window's memory is taken only as it fills.
const MAX_ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };
const BUFFER_BYTES: usize = 64 << 10;
const OTHER_PACKERS: [(&[u8], &str); 4] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
    (b"Rar!\x1a\x07", "RAR"),
    (b"\x04\x22\x4d\x18", "LZ4"),
];

impl Source<'_> {
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Source::new(name, Cursor::new(bytes.into())).decompressed(&Meter::default(), &mut 0)
    }

    /// `layers` counts the compressions and archives around the stream.
    pub(super) fn decompressed(mut self, meter: &Meter, layers: &mut usize) -> Result<Self> {
        let name = self.name().to_owned();
        while *layers <= MAX_LAYERS {
            let packer = match self.head(MAGIC_BYTES)? {
                // pzstd starts with a skippable frame.
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => "zstd",
                [0x1f, 0x8b, 0x08, ..] => "gzip",
                [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..] | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => {
                    "bzip2"
                }
                head => match OTHER_PACKERS.iter().find(|(magic, _)| head.starts_with(magic)) {
                    Some((_, packer)) => bail!(
                        "{name} is packed with {packer}, and only zstd, gzip, bzip2, zip and tar are read\n  \
                         unpack it first, or pipe it in and give - as the file"
                    ),
                    None => return Ok(self),
                },
            };
            let frame = Some(Frame::open(packer, BufReader::with_capacity(BUFFER_BYTES, self))?);
            self = Source::new(&name, meter.unpacked(packer, Frames { packer, frame }));
            *layers += 1;
        }
        bail!("{name} is packed more than {MAX_LAYERS} times over\n  unpack it first")
    }
}

/// Compressed streams one after another. The decoders' own loops take padding for damage.
struct Frames<R: BufRead> {
    packer: &'static str,
    frame: Option<Frame<R>>,
}

enum Frame<R: BufRead> {
    Zstd(zstd::Decoder<'static, R>),
    Gzip(flate2::bufread::GzDecoder<R>),
    Bzip2(bzip2::bufread::BzDecoder<R>),
}

impl<R: BufRead> Frame<R> {
    fn open(packer: &str, bytes: R) -> io::Result<Self> {
        Ok(match packer {
            "gzip" => Frame::Gzip(flate2::bufread::GzDecoder::new(bytes)),
            "bzip2" => Frame::Bzip2(bzip2::bufread::BzDecoder::new(bytes)),
            _ => {
                let mut decoder = zstd::Decoder::with_buffer(bytes)?.single_frame();
                decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
                Frame::Zstd(decoder)
            }
        })
    }
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        for _ in 0..MAX_EMPTY_FRAMES {
            let count = match &mut self.frame {
                None => return Ok(0),
                Some(Frame::Zstd(decoder)) => decoder.read(buffer).map_err(explain_window),
                Some(Frame::Gzip(decoder)) => decoder.read(buffer),
                Some(Frame::Bzip2(decoder)) => decoder.read(buffer),
            }?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let mut rest = match self.frame.take().expect("it was just read") {
                Frame::Zstd(decoder) => decoder.finish(),
                Frame::Gzip(decoder) => decoder.into_inner(),
                Frame::Bzip2(decoder) => decoder.into_inner(),
            };
            if goes_on_after_padding(&mut rest)? {
                self.frame = Some(Frame::open(self.packer, rest)?);
            }
        }
        Err(Refusal::error(format!(
            "it holds more than the limit of {MAX_EMPTY_FRAMES} empty streams in a row"
        )))
    }
}

fn goes_on_after_padding(bytes: &mut impl BufRead) -> io::Result<bool> {
    for _ in 0..MAX_PADDING_BYTES {
        match bytes.fill_buf()?.first() {
            Some(0) => bytes.consume(1),
            next => return Ok(next.is_some()),
        }
    }
    let limit = MAX_PADDING_BYTES >> 20;
    Err(Refusal::error(format!(
        "more than {limit} MB of zeros follow the data\n  was its download finished?"
    )))
}

/// zstd gives these two causes only as text.
fn explain_window(error: io::Error) -> io::Error {
    if !error.to_string().contains("memory") {
        return error;
    }
    Refusal::error(format!(
        "its zstd window does not fit in memory ({error})\n  compress it again without --long"
    ))
}
