//! A file's bytes, unpacked according to its first bytes and not its name.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::archive::{self, Archive};
use super::text::Text;

pub(super) type Bytes = Box<dyn Read + Send>;

/// Enough for a `.zst` inside a `.zip`; more is a loop or a mistake.
const MAX_LAYERS: usize = 4;
/// Lets files made with `zstd --long=30` open.
const MAX_ZSTD_WINDOW_LOG: u32 = 30;
const TAR_MAGIC_AT: usize = 257;
const MAGIC_BYTES: usize = 512;
const OTHER_PACKERS: [(&[u8], &str); 5] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"BZh91AY", "bzip2"),
    (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
    (b"Rar!\x1a\x07", "RAR"),
    (b"\x04\x22\x4d\x18", "LZ4"),
];

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A path that means the same when a run is resumed from another folder.
pub fn lasting_path(path: &Path) -> std::io::Result<std::path::PathBuf> {
    if is_stdin(path) { Ok(path.to_owned()) } else { std::path::absolute(path) }
}

/// What messages call this input.
pub fn display_name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// One stream of unpacked bytes.
pub struct Source {
    name: String,
    peeked: Cursor<Vec<u8>>,
    rest: Bytes,
}

impl Source {
    /// Opens a file, or standard input for `-`. A zip archive must hold one file.
    pub fn open(path: &Path) -> Result<Source> {
        let mut sources = Sources::open(path, Arc::default())?;
        let count = sources.len();
        ensure!(count == 1, "{} holds {count} files\n  unpack the one that you mean", display_name(path));
        sources.next().expect("there is one source")
    }

    pub fn from_bytes(name: &str, bytes: impl Into<Vec<u8>>) -> Result<Source> {
        Source::raw(name.to_owned(), Box::new(Cursor::new(bytes.into()))).unpacked()
    }

    pub(super) fn raw(name: String, rest: Bytes) -> Source {
        Source { name, peeked: Cursor::default(), rest }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The first `count` bytes, or all if there are fewer. They stay to be read.
    pub fn head(&mut self, count: usize) -> Result<&[u8]> {
        let peeked = self.peeked.get_mut();
        let missing = count.saturating_sub(peeked.len());
        let read = self.rest.by_ref().take(missing as u64).read_to_end(peeked);
        read.with_context(|| format!("cannot read {}", self.name))?;
        Ok(&peeked[..count.min(peeked.len())])
    }

    /// Appends up to `count` bytes to `buffer` and says how many. Fewer means the end.
    pub fn append_to(&mut self, buffer: &mut Vec<u8>, count: usize) -> Result<usize> {
        let read = self.by_ref().take(count as u64).read_to_end(buffer);
        read.with_context(|| format!("cannot read {}", self.name))
    }

    pub fn into_text(self) -> Result<Text> {
        Text::new(self)
    }

    pub(super) fn unpacked(mut self) -> Result<Source> {
        for _ in 0..MAX_LAYERS {
            let name = self.name.clone();
            let (packer, inner): (_, Bytes) = match self.head(MAGIC_BYTES)? {
                // pzstd starts with a skippable frame.
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                    let mut decoder = zstd::Decoder::new(self)?;
                    decoder.window_log_max(MAX_ZSTD_WINDOW_LOG)?;
                    ("zstd", Box::new(decoder))
                }
                [0x1f, 0x8b, 0x08, ..] => ("gzip", Box::new(flate2::read::MultiGzDecoder::new(self))),
                head => {
                    refuse_other_packers(&name, head)?;
                    return Ok(self);
                }
            };
            self = Source::raw(name, Box::new(Unpacking { packer, inner }));
        }
        bail!("{} is compressed {MAX_LAYERS} times over or more\n  unpack it first", self.name)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.peeked.read(buffer)? {
            0 => self.rest.read(buffer),
            count => Ok(count),
        }
    }
}

fn refuse_other_packers(name: &str, head: &[u8]) -> Result<()> {
    let is_tar = head.get(TAR_MAGIC_AT..).is_some_and(|rest| rest.starts_with(b"ustar"));
    let packer = OTHER_PACKERS.iter().find(|(magic, _)| head.starts_with(magic)).map(|(_, packer)| *packer);
    match packer.or(is_tar.then_some("tar")).or(archive::is_zip(head).then_some("a nested zip")) {
        Some(packer) => Err(anyhow!(
            "{name} is packed with {packer}, and only zstd, gzip and zip are read\n  \
             unpack it first, or pipe it in and give - as the file"
        )),
        None => Ok(()),
    }
}

/// The streams in one path: the file itself, or each file of a zip archive. Read them in turn.
pub struct Sources(Contents);

enum Contents {
    Single(Option<Source>),
    Zip(Archive),
}

impl Sources {
    /// `bytes_read` grows by the bytes taken from the file as stored, for showing progress.
    pub fn open(path: &Path, bytes_read: Arc<AtomicU64>) -> Result<Sources> {
        let name = display_name(path);
        ensure!(!path.is_dir(), "{name} is a folder\n  name the files in it");
        let inner: Bytes = match is_stdin(path) {
            true => Box::new(io::stdin()),
            false => Box::new(File::open(path).with_context(|| format!("cannot open {name}"))?),
        };
        let mut source =
            Source::raw(name.clone(), Box::new(Counting { inner, bytes_read: bytes_read.clone() }));
        if !archive::is_zip(source.head(MAGIC_BYTES)?) {
            return Ok(Sources(Contents::Single(Some(source))));
        }
        // A zip's index is at its end, so a pipe goes to disk first.
        let file = if !is_stdin(path) && path.is_file() {
            File::open(path)?
        } else {
            let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
            io::copy(&mut source, &mut file).with_context(|| format!("cannot store {name}"))?;
            file
        };
        Ok(Sources(Contents::Zip(Archive::open(name, file, bytes_read)?)))
    }
}

impl Iterator for Sources {
    type Item = Result<Source>;

    fn next(&mut self) -> Option<Result<Source>> {
        match &mut self.0 {
            Contents::Single(source) => source.take().map(Source::unpacked),
            Contents::Zip(archive) => archive.next_member().map(|member| member?.unpacked()),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = match &self.0 {
            Contents::Single(source) => usize::from(source.is_some()),
            Contents::Zip(archive) => archive.members_left(),
        };
        (count, Some(count))
    }
}

impl ExactSizeIterator for Sources {}

pub(super) struct Counting<R> {
    pub inner: R,
    pub bytes_read: Arc<AtomicU64>,
}

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.bytes_read.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

/// Turns a decoder's terse error into a cause and a remedy.
pub(super) struct Unpacking {
    pub packer: &'static str,
    pub inner: Bytes,
}

impl Read for Unpacking {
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
