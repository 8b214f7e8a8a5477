//! Text as people save it, turned into UTF-8 lines that end in `\n`.

use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memrchr2};

use super::source::Source;

/// A whole annotated game on one line stays far below this.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// The most that [`read_text`] holds in memory.
const MAX_WHOLE_FILE_BYTES: usize = 256 << 20;
/// Large enough to be worth a thread's while, small enough to stay in its cache.
const BLOCK_BYTES: usize = 256 << 10;
const DOS_END_OF_FILE: u8 = 0x1a;

static ENCODING: OnceLock<&'static Encoding> = OnceLock::new();

/// Names the encoding of every text that has no byte-order mark, in place of UTF-8. The first call decides.
pub fn set_encoding(encoding: &'static Encoding) {
    ENCODING.get_or_init(|| encoding);
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{name}, line {line}: this is not text, for it holds a zero byte\n  \
     is the file binary, or damaged? For UTF-16 with no mark, give --encoding utf-16le or utf-16be"
)]
pub struct NotText {
    name: String,
    line: u64,
}

/// A stream of text, read in blocks of whole lines.
pub struct Text<'a> {
    source: Source<'a>,
    /// The start of a line whose end has not been read yet.
    carried: Vec<u8>,
    peeked: Option<Block>,
    next_line: u64,
}

/// Whole lines, each ending in `\n`: the unit to parse in parallel.
pub struct Block {
    pub text: String,
    /// Counted from 1.
    pub first_line: u64,
}

impl Block {
    /// Each line's number and text, without its end.
    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        let mut start = 0;
        let lines = memchr_iter(b'\n', self.text.as_bytes())
            .map(move |end| &self.text[std::mem::replace(&mut start, end + 1)..end]);
        (self.first_line..).zip(lines)
    }
}

impl<'a> Source<'a> {
    pub fn into_text(self) -> Result<Text<'a>> {
        let (name, mut builder) = (self.name().to_owned(), DecodeReaderBytesBuilder::new());
        builder.encoding(ENCODING.get().copied()).bom_override(true);
        let source = Source::new(name, builder.build_with_buffer(self, vec![0; BLOCK_BYTES / 4])?);
        Ok(Text { source, carried: Vec::new(), peeked: None, next_line: 1 })
    }
}

impl Text<'_> {
    pub fn name(&self) -> &str {
        self.source.name()
    }

    /// The block that [`Text::next_block`] will give, for recognising a format.
    pub fn peek_block(&mut self) -> Result<Option<&Block>> {
        self.peeked = self.next_block()?;
        Ok(self.peeked.as_ref())
    }

    pub fn next_block(&mut self) -> Result<Option<Block>> {
        if self.peeked.is_some() {
            return Ok(self.peeked.take());
        }
        let bytes = self.whole_lines()?;
        let mut text =
            String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        if !text.is_ascii() {
            text = plain_spaces(&text);
        }
        if memchr2(b'\r', 0, text.as_bytes()).is_some() {
            text = self.plain_line_ends(&text)?;
        }
        let first_line = self.next_line;
        self.next_line += memchr_iter(b'\n', text.as_bytes()).count() as u64;
        Ok((!text.is_empty()).then_some(Block { text, first_line }))
    }

    fn whole_lines(&mut self) -> Result<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.carried);
        loop {
            let known = bytes.len();
            if self.source.append_to(&mut bytes, BLOCK_BYTES)? < BLOCK_BYTES {
                bytes.pop_if(|last| *last == DOS_END_OF_FILE);
                if !matches!(bytes.last(), None | Some(b'\n' | b'\r')) {
                    bytes.push(b'\n');
                }
                return Ok(bytes);
            }
            let first_end = memchr2(b'\n', b'\r', &bytes[known..]).map_or(bytes.len(), |at| known + at);
            ensure!(
                first_end <= MAX_LINE_BYTES,
                "{}, line {}: the line is longer than the limit of {} MB\n  is the file binary, or has it lost its line ends?",
                self.name(),
                self.next_line,
                MAX_LINE_BYTES >> 20
            );
            // A block must not end between CR and LF.
            let fresh = bytes[known..].strip_suffix(b"\r").unwrap_or(&bytes[known..]);
            if let Some(last_end) = memrchr2(b'\n', b'\r', fresh) {
                self.carried = bytes.split_off(known + last_end + 1);
                return Ok(bytes);
            }
        }
    }

    fn plain_line_ends(&self, text: &str) -> Result<String> {
        let mut plain = String::with_capacity(text.len());
        for (number, line) in (self.next_line..).zip(text.lines().flat_map(|line| line.split('\r'))) {
            // Some programs write a C string with its terminator.
            let line = line.strip_suffix('\0').unwrap_or(line);
            ensure!(
                memchr(0, line.as_bytes()).is_none(),
                NotText { name: self.name().to_owned(), line: number }
            );
            plain.extend([line, "\n"]);
        }
        // A last CR has ended its line, and begins no other.
        plain.truncate(plain.len() - usize::from(text.ends_with('\r')));
        Ok(plain)
    }
}

/// Drops zero-width spaces and the marks of joined files, and makes every other wide or non-breaking space plain.
fn plain_spaces(text: &str) -> String {
    let is_odd = |c: char| !c.is_ascii() && c.is_whitespace();
    let mut plain = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.is_ascii() {
            true => plain += line,
            false => plain += &line.replace(['\u{feff}', '\u{200b}'], "").replace(is_odd, " "),
        }
    }
    plain
}

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    /// Counted from 1.
    pub number: u64,
    /// Without its end.
    pub text: String,
}

/// The numbered lines of a small text file, or of standard input for `-`.
pub fn lines(path: &Path) -> Result<impl Iterator<Item = Result<Line>>> {
    let text = read_text(path)?;
    let lines = text.lines().zip(1..).map(|(text, number)| Ok(Line { number, text: text.to_owned() }));
    Ok(lines.collect::<Vec<_>>().into_iter())
}

/// All of a small text file, with `\n` ending every line.
pub fn read_text(path: &Path) -> Result<String> {
    let mut text = Source::open(path)?.into_text()?;
    let mut whole = String::new();
    while let Some(block) = text.next_block()? {
        whole.push_str(&block.text);
        ensure!(
            whole.len() <= MAX_WHOLE_FILE_BYTES,
            "{} is larger than the limit of {} MB for this kind of file",
            text.name(),
            MAX_WHOLE_FILE_BYTES >> 20
        );
    }
    Ok(whole)
}
