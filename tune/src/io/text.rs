//! Text as people save it, turned into UTF-8 lines that end in `\n`.

use anyhow::{Result, bail, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memrchr2};

use super::source::Source;

/// A whole annotated game on one line stays far below this.
pub const MAX_LINE_BYTES: usize = 16 << 20;
/// Large enough to be worth a thread's while, small enough to stay in its cache.
const BLOCK_BYTES: usize = 256 << 10;
const SNIFF_BYTES: usize = 256;
const DOS_END_OF_FILE: u8 = 0x1a;

/// A stream of text, read in blocks of whole lines.
pub struct Text {
    source: Source,
    /// The start of a line whose end has not been read yet.
    carried: Vec<u8>,
    peeked: Option<Block>,
    next_line: u64,
    after_carriage_return: bool,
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

impl Text {
    pub(super) fn new(mut source: Source) -> Result<Text> {
        if let Some(encoding) = wide_encoding(source.head(SNIFF_BYTES)?) {
            let name = source.name().to_owned();
            let decoder = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(source);
            source = Source::raw(name, Box::new(decoder));
        }
        Ok(Text { source, carried: Vec::new(), peeked: None, next_line: 1, after_carriage_return: false })
    }

    pub fn name(&self) -> &str {
        self.source.name()
    }

    pub fn lines(self) -> Lines {
        Lines { text: self, pending: Vec::new().into_iter(), failed: false }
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
        let mut bytes = self.whole_lines()?;
        if bytes.is_empty() {
            return Ok(None);
        }
        self.unify_line_ends(&mut bytes);
        let first_line = self.next_line;
        if let Some(at) = memchr(0, &bytes) {
            let line = first_line + memchr_iter(b'\n', &bytes[..at]).count() as u64;
            bail!(
                "{}, line {line}: this is not text, for it holds a zero byte\n  is the file binary, or damaged?",
                self.name()
            );
        }
        self.next_line += memchr_iter(b'\n', &bytes).count() as u64;
        Ok(Some(Block { text: decode(bytes), first_line }))
    }

    fn whole_lines(&mut self) -> Result<Vec<u8>> {
        let mut bytes = std::mem::take(&mut self.carried);
        loop {
            let known = bytes.len();
            bytes.reserve(BLOCK_BYTES);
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
            if let Some(last_end) = memrchr2(b'\n', b'\r', &bytes[known..]) {
                self.carried = bytes.split_off(known + last_end + 1);
                return Ok(bytes);
            }
        }
    }

    /// CR and CRLF become LF, even where a block ends between the two.
    fn unify_line_ends(&mut self, bytes: &mut Vec<u8>) {
        if !self.after_carriage_return && memchr(b'\r', bytes).is_none() {
            return;
        }
        bytes.retain_mut(|byte| {
            let completes_pair = self.after_carriage_return && *byte == b'\n';
            self.after_carriage_return = *byte == b'\r';
            if self.after_carriage_return {
                *byte = b'\n';
            }
            !completes_pair
        });
    }
}

/// UTF-16 shows by its byte-order mark, or by the zero in every other byte of ASCII text.
fn wide_encoding(head: &[u8]) -> Option<&'static Encoding> {
    let pairs = head.len() / 2;
    let mostly = |ascii_at: usize| {
        head.chunks_exact(2).filter(|pair| pair[ascii_at] != 0 && pair[1 - ascii_at] == 0).count() * 4
            > pairs * 3
    };
    match head {
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ if mostly(0) => Some(UTF_16LE),
        _ if mostly(1) => Some(UTF_16BE),
        _ => None,
    }
}

/// Decodes line by line, since files are joined from parts in different encodings, each with its own mark.
fn decode(bytes: Vec<u8>) -> String {
    if bytes.is_ascii() {
        return String::from_utf8(bytes).expect("ASCII is UTF-8");
    }
    let mut text = String::with_capacity(bytes.len());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match str::from_utf8(line) {
            Ok(line) if line.is_ascii() => text.push_str(line),
            Ok(line) => text.extend(line.chars().filter_map(visible)),
            Err(_) => {
                text.extend(WINDOWS_1252.decode_without_bom_handling(line).0.chars().filter_map(visible))
            }
        }
    }
    text
}

/// Drops byte-order marks and zero-width spaces, and makes every other wide or non-breaking space plain.
fn visible(character: char) -> Option<char> {
    match character {
        '\u{feff}' | '\u{200b}' => None,
        _ if !character.is_ascii() && character.is_whitespace() => Some(' '),
        _ => Some(character),
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    /// Counted from 1.
    pub number: u64,
    /// Without its end.
    pub text: String,
}

/// Every line, blank ones too. It ends after an error.
pub struct Lines {
    text: Text,
    pending: std::vec::IntoIter<Line>,
    failed: bool,
}

impl Lines {
    pub fn name(&self) -> &str {
        self.text.name()
    }
}

impl Iterator for Lines {
    type Item = Result<Line>;

    fn next(&mut self) -> Option<Result<Line>> {
        while self.pending.len() == 0 && !self.failed {
            match self.text.next_block().transpose()? {
                Ok(block) => {
                    let lines = block.lines().map(|(number, text)| Line { number, text: text.to_owned() });
                    self.pending = lines.collect::<Vec<_>>().into_iter();
                }
                Err(error) => {
                    self.failed = true;
                    return Some(Err(error));
                }
            }
        }
        self.pending.next().map(Ok)
    }
}
