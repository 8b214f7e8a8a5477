//! The files of a zip archive, as streams.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use anyhow::{Result, anyhow, bail, ensure};
use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use super::source::{Bytes, Counting, Source, Unpacking};

pub(super) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

pub(super) struct Archive {
    file: File,
    members: VecDeque<Member>,
    bytes_read: Arc<AtomicU64>,
}

/// Where a file lies in the archive. The zip crate's own streams borrow the archive, so cannot be handed on.
struct Member {
    name: String,
    start: u64,
    stored_size: u64,
    deflated: bool,
    checksum: u32,
}

impl Archive {
    pub fn open(name: String, file: File, bytes_read: Arc<AtomicU64>) -> Result<Archive> {
        let damaged = |error| {
            anyhow!("{name}: the zip archive is truncated or damaged ({error})\n  copy or download it again")
        };
        let mut index = ZipArchive::new(&file).map_err(damaged)?;
        let mut members = VecDeque::new();
        for number in 0..index.len() {
            let entry = index.by_index_raw(number).map_err(damaged)?;
            if matches!(entry.name(), "[Content_Types].xml" | "mimetype") {
                bail!("{name} is a workbook or an office document\n  save it as CSV or plain text");
            }
            if entry.is_dir() || is_packaging(entry.name()) {
                continue;
            }
            let deflated = entry.compression() == CompressionMethod::Deflated;
            ensure!(
                !entry.encrypted() && (deflated || entry.compression() == CompressionMethod::Stored),
                "{name}: {} is encrypted, or not packed with deflate\n  unpack it first",
                entry.name()
            );
            members.push_back(Member {
                name: format!("{name}/{}", entry.name()),
                start: entry.data_start(),
                stored_size: entry.compressed_size(),
                deflated,
                checksum: entry.crc32(),
            });
        }
        ensure!(!members.is_empty(), "{name}: the zip archive holds no data files");
        Ok(Archive { file, members, bytes_read })
    }

    pub fn members_left(&self) -> usize {
        self.members.len()
    }

    pub fn next_member(&mut self) -> Option<Result<Source>> {
        let member = self.members.pop_front()?;
        Some(self.stream(member))
    }

    fn stream(&self, member: Member) -> Result<Source> {
        let mut file = self.file.try_clone()?;
        file.seek(SeekFrom::Start(member.start))?;
        let stored = Counting { inner: file.take(member.stored_size), bytes_read: self.bytes_read.clone() };
        let bytes: Bytes =
            if member.deflated { Box::new(DeflateDecoder::new(stored)) } else { Box::new(stored) };
        let inner = Box::new(Checked { bytes: CrcReader::new(bytes), checksum: member.checksum });
        Ok(Source::raw(member.name, Box::new(Unpacking { packer: "zip", inner })))
    }
}

/// Files that come with data and are not data.
fn is_packaging(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    path.starts_with("__MACOSX/")
        || [".", "readme", "license", "licence", "copying"].iter().any(|start| name.starts_with(start))
}

struct Checked {
    bytes: CrcReader<Bytes>,
    checksum: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.bytes.crc().sum() != self.checksum {
            return Err(io::Error::other("wrong checksum"));
        }
        Ok(count)
    }
}
