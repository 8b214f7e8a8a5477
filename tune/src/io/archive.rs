//! The files in a path: the file itself, or each member of an archive.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::paths::{display_name, is_stdin};
use super::source::Source;
use super::unpack::{MAGIC_BYTES, Meter, Metered, Unpacking};

type Visit<'a> = &'a mut dyn FnMut(Source) -> Result<()>;

/// Gives each file in `path` to `visit`, unpacked. Standard input is `-`.
pub fn each_source(path: &Path, meter: &Meter, visit: Visit) -> Result<()> {
    let mut source = stored(path, meter)?;
    if !is_zip(source.head(MAGIC_BYTES)?) {
        return visit(source.decompressed()?);
    }
    // A zip's index is at its end, so a pipe goes to disk first.
    let file = if !is_stdin(path) && path.is_file() { File::open(path)? } else { spooled(&mut source)? };
    each_in_zip(source.name(), Metered(file, meter.clone()), visit)
}

impl Source<'static> {
    /// Opens a file, or standard input for `-`. An archive must hold one file.
    pub fn open(path: &Path) -> Result<Self> {
        let mut source = stored(path, &Meter::default())?;
        if !is_zip(source.head(MAGIC_BYTES)?) {
            return source.decompressed();
        }
        let (name, mut only) = (display_name(path), None);
        each_in_zip(&name, spooled(&mut source)?, &mut |mut member| {
            ensure!(only.is_none(), "{name} holds several files\n  unpack the one that you mean");
            only = Some(Source::new(member.name().to_owned(), spooled(&mut member)?));
            Ok(())
        })?;
        only.with_context(|| format!("{name} holds no data files"))
    }
}

fn stored(path: &Path, meter: &Meter) -> Result<Source<'static>> {
    let name = display_name(path);
    ensure!(!path.is_dir(), "{name} is a folder\n  name the files in it");
    if is_stdin(path) {
        return Ok(Source::new(name, Metered(io::stdin(), meter.clone())));
    }
    let file = File::open(path).with_context(|| format!("cannot open {name}"))?;
    Ok(Source::new(name, Metered(file, meter.clone())))
}

fn spooled(source: &mut Source) -> Result<File> {
    let mut file = tempfile::tempfile().context("cannot make a temporary file")?;
    io::copy(source, &mut file).with_context(|| format!("cannot store {}", source.name()))?;
    file.rewind()?;
    Ok(file)
}

fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

fn each_in_zip(name: &str, file: impl Read + Seek, visit: Visit) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file).map_err(|error| {
        anyhow!("{name}: the zip archive is truncated or damaged ({error})\n  copy or download it again")
    })?;
    if archive.file_names().any(|member| matches!(member, "[Content_Types].xml" | "mimetype")) {
        bail!("{name} is a workbook or an office document\n  save it as CSV or plain text");
    }
    for index in 0..archive.len() {
        let inner = archive.by_index(index).map_err(|error| anyhow!("{name}: {error}\n  unpack it first"))?;
        if inner.is_file() && !is_packaging(inner.name()) {
            let name = format!("{name}/{}", inner.name());
            visit(Source::new(name, Unpacking { packer: "zip", inner }).decompressed()?)?;
        }
    }
    Ok(())
}

/// Files that come with data and are not data.
fn is_packaging(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    [".", "readme", "license", "licence", "copying"].iter().any(|start| name.starts_with(start))
}
