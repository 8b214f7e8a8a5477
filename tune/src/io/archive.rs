//! The files in a path: the file itself, or each member of an archive.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::meter::{Meter, Refusal};
use super::paths::{display_name, is_stdin};
use super::source::Source;
use super::unpack::{MAGIC_BYTES, MAX_PADDING_BYTES};

/// OpenBench adds a member to a test's archive for each batch of games.
const MAX_MEMBERS: u64 = 200_000;
/// What may go to a temporary file.
const MAX_SPOOLED_BYTES: u64 = 1 << 30;
const TAR_MAGIC_AT: usize = 257;
/// Starts the file of attributes that macOS packs beside each member.
const APPLE_DOUBLE_MAGIC: &[u8] = b"\0\x05\x16\x07";

/// Takes a file, and whether it is a member of an archive.
type Visit<'a> = &'a mut dyn FnMut(Source, bool) -> Result<()>;

/// Gives each file in `path` to `visit`, unpacked. Standard input is `-`.
pub fn each_source(path: &Path, meter: &Meter, visit: Visit) -> Result<()> {
    let mut source = stored(path, meter)?;
    let mut walk = Walk { meter, visit, members: 0 };
    if !is_stdin(path) && path.is_file() && is_zip(source.head(MAGIC_BYTES)?) {
        return walk.zip(source.name(), meter.file(File::open(path)?), 0);
    }
    walk.file(source, 0, false)
}

impl Source<'static> {
    /// Opens a file, or standard input for `-`. An archive must hold one file, besides a README or licence.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, &Meter::default())
    }

    pub fn open_with(path: &Path, meter: &Meter) -> Result<Self> {
        let mut layers = 0;
        let mut source = stored(path, meter)?.decompressed(meter, &mut layers)?;
        let head = source.head(MAGIC_BYTES)?;
        if !is_zip(head) && !is_tar(head) {
            return Ok(source);
        }
        let (name, mut only) = (display_name(path), None);
        let visit = &mut |mut member: Source, _| {
            let stem = Path::new(member.name()).file_stem().unwrap_or_default().to_ascii_lowercase();
            if ["readme", "license", "licence", "copying"].iter().any(|known| stem == *known) {
                log::info!("note: passed over {}", member.name());
                return Ok(());
            }
            ensure!(only.is_none(), "{name} holds several files\n  unpack the one that you mean");
            only = Some(Source::new(member.name().to_owned(), spooled(&mut member)?));
            Ok(())
        };
        Walk { meter, visit, members: 0 }.file(source, layers, false)?;
        only.with_context(|| format!("{name} holds no data files"))
    }
}

fn stored(path: &Path, meter: &Meter) -> Result<Source<'static>> {
    let name = display_name(path);
    ensure!(!path.is_dir(), "{name} is a folder\n  name the files in it");
    if is_stdin(path) {
        return Ok(Source::new(name, meter.file(io::stdin())));
    }
    let file = File::open(path).with_context(|| super::cannot_open(path))?;
    Ok(Source::new(name, meter.file(file)))
}

fn spooled(source: &mut Source) -> Result<File> {
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    let copied = io::copy(&mut source.by_ref().take(MAX_SPOOLED_BYTES), &mut file);
    ensure!(
        copied.with_context(|| format!("cannot read {}", source.name()))? < MAX_SPOOLED_BYTES,
        "{} is larger than the limit of {} GB for a file that must be copied before it is read\n  unpack it first",
        source.name(),
        MAX_SPOOLED_BYTES >> 30
    );
    file.rewind()?;
    Ok(file)
}

fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

fn is_tar(head: &[u8]) -> bool {
    head.get(TAR_MAGIC_AT..)
        .is_some_and(|rest| rest.starts_with(b"ustar\0") || rest.starts_with(b"ustar  \0"))
}

struct Walk<'a> {
    meter: &'a Meter,
    visit: Visit<'a>,
    members: u64,
}

impl Walk<'_> {
    fn file(&mut self, source: Source, mut layers: usize, is_member: bool) -> Result<()> {
        let mut source = source.decompressed(self.meter, &mut layers)?;
        let name = source.name().to_owned();
        match source.head(MAGIC_BYTES)? {
            // A zip's index is at its end, so a stream goes to disk first.
            head if is_zip(head) => self.zip(&name, spooled(&mut source)?, layers),
            head if is_tar(head) => self.tar(&name, source, layers),
            head if is_member && head.starts_with(APPLE_DOUBLE_MAGIC) => Ok(()),
            _ => (self.visit)(source, is_member),
        }
    }

    fn count_member(&mut self, name: &str) -> Result<()> {
        self.members += 1;
        ensure!(self.members <= MAX_MEMBERS, "{name} holds more than the limit of {MAX_MEMBERS} files");
        Ok(())
    }

    fn zip(&mut self, name: &str, file: impl Read + Seek, layers: usize) -> Result<()> {
        let mut archive = zip::ZipArchive::new(file).map_err(|error| {
            anyhow!("{name}: the zip archive is truncated or damaged ({error})\n  copy or download it again")
        })?;
        if archive.file_names().any(|member| matches!(member, "[Content_Types].xml" | "mimetype")) {
            bail!("{name} is a workbook or an office document\n  save it as CSV or plain text");
        }
        for index in 0..archive.len() {
            self.count_member(name)?;
            let member =
                archive.by_index(index).map_err(|error| anyhow!("{name}: {error}\n  unpack it first"))?;
            if member.is_file() {
                let name = format!("{name}/{}", member.name().replace(char::is_control, " "));
                self.file(Source::new(name, self.meter.unpacked("zip", member)), layers + 1, true)?;
            }
        }
        Ok(())
    }

    fn tar(&mut self, name: &str, source: Source, layers: usize) -> Result<()> {
        let left = Cell::new(MAX_PADDING_BYTES);
        let mut archive = tar::Archive::new(Rationed { source, left: &left });
        // Reading on to the end finds joined archives, and checks the compression's checksum.
        archive.set_ignore_zeros(true);
        let unreadable = |error| anyhow!(Refusal::of("tar", error)).context(format!("cannot read {name}"));
        for member in archive.entries()? {
            self.count_member(name)?;
            let member = member.map_err(unreadable)?;
            if member.header().entry_type().is_file() {
                let name = format!(
                    "{name}/{}",
                    String::from_utf8_lossy(&member.path_bytes()).replace(char::is_control, " ")
                );
                left.set(member.size());
                let mut member = Whole(member.take(left.get()));
                self.file(Source::new(name, &mut member), layers + 1, true)?;
                io::copy(&mut member, &mut io::sink()).map_err(unreadable)?;
            }
            left.set(MAX_PADDING_BYTES);
        }
        Ok(())
    }
}

/// The tar crate would keep a header of any size in memory.
struct Rationed<'a> {
    source: Source<'a>,
    /// How much may still be read before the next member starts.
    left: &'a Cell<u64>,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        let left = self.left.get().checked_sub(count as u64).ok_or_else(|| {
            let limit = MAX_PADDING_BYTES >> 20;
            Refusal::error(format!("the tar archive has more than the limit of {limit} MB between two files"))
        })?;
        self.left.set(left);
        Ok(count)
    }
}

/// The tar crate would end a member that is cut short without a word.
struct Whole<R>(io::Take<R>);

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => {
                Err(Refusal::of("tar", io::ErrorKind::UnexpectedEof.into()))
            }
            count => Ok(count),
        }
    }
}
