//! Compression, recognised by a stream's first bytes and not by its name.

use std::cell::Cell;
use std::io::{self, Cursor, Read, Seek};
use std::rc::Rc;

use anyhow::{Result, bail};

use super::source::Source;

/// Enough for a `.zst` inside a `.zip`; more is a loop or a mistake.
pub(super) const MAX_LAYERS: usize = 4;
pub(super) const MAGIC_BYTES: usize = 512;
/// Lets files made with `zstd --long=30` open.
const MAX_ZSTD_WINDOW_LOG: u32 = 30;
const OTHER_PACKERS: [(&[u8], &str); 5] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"BZh91AY", "bzip2"),
    (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
    (b"Rar!\x1a\x07", "RAR"),
    (b"\x04\x22\x4d\x18", "LZ4"),
];

/// Counts the bytes that are taken from files as they are stored. Its clones share the count.
#[derive(Clone, Default)]
pub struct Meter {
    stored: Rc<Cell<u64>>,
}

impl Meter {
    pub fn stored(&self) -> u64 {
        self.stored.get()
    }
}

pub(super) struct Metered<R>(pub R, pub Meter);

impl<R: Read> Read for Metered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| self.1.stored.update(|total| total + count as u64))
    }
}

impl<R: Seek> Seek for Metered<R> {
    fn seek(&mut self, place: io::SeekFrom) -> io::Result<u64> {
        self.0.seek(place)
    }
}

impl Source<'_> {
    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        Source::new(name, Cursor::new(bytes.into())).decompressed()
    }

    pub(super) fn decompressed(mut self) -> Result<Self> {
        let name = self.name().to_owned();
        for _ in 0..MAX_LAYERS {
            let (packer, inner): (_, Box<dyn Read>) = match self.head(MAGIC_BYTES)? {
                // pzstd starts with a skippable frame.
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                    let mut decoder = zstd::Decoder::new(self)?;
                    decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
                    ("zstd", Box::new(decoder))
                }
                [0x1f, 0x8b, 0x08, ..] => ("gzip", Box::new(flate2::read::MultiGzDecoder::new(self))),
                head => match OTHER_PACKERS.iter().find(|(magic, _)| head.starts_with(magic)) {
                    Some((_, packer)) => bail!(
                        "{name} is packed with {packer}, and only zstd, gzip and zip are read\n  \
                         unpack it first, or pipe it in and give - as the file"
                    ),
                    None => return Ok(self),
                },
            };
            self = Source::new(&name, Unpacking { packer, inner });
        }
        bail!("{name} is compressed {MAX_LAYERS} times over or more\n  unpack it first")
    }
}

/// Turns a decoder's terse error into a cause and a remedy.
pub(super) struct Unpacking<R> {
    pub packer: &'static str,
    pub inner: R,
}

impl<R: Read> Read for Unpacking<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer).map_err(|error| {
            let fault = match error.kind() {
                io::ErrorKind::Interrupted => return error,
                io::ErrorKind::UnexpectedEof => "truncated".to_owned(),
                _ => format!("damaged ({error})"),
            };
            io::Error::other(format!("the {} archive is {fault}\n  copy or download it again", self.packer))
        })
    }
}
