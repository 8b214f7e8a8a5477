//! One parameter file: its text as the user laid it out, and where each number stands in it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;

use crate::encoding::{decode, encode};
use crate::json::Node;
use crate::schema::{Parsed, parse_entry};
use crate::{Element, Entry, Error, Eval, ParamFile};

const VERSION: u32 = 1;
pub(crate) const MAX_BYTES: u64 = 16 << 20;

pub(crate) struct Document {
    file: ParamFile,
    path: PathBuf,
    encoding: &'static Encoding,
    text: String,
    /// Each known entry, with the span of its object.
    entries: Vec<(Parsed, Range<usize>)>,
    /// Keys that this engine doesn't have. They stay in the text.
    pub(crate) unknown: Vec<String>,
    /// Where a further entry would go.
    end_of_entries: usize,
}

impl Document {
    pub(crate) fn read(dir: &Path, file: ParamFile, reference: &Self) -> Result<Self, Error> {
        let path = dir.join(file.file_name());
        let bytes =
            read_bounded(&path, MAX_BYTES).map_err(|cause| Error::Read { path: path.clone(), cause })?;
        Self::parse(path, file, &bytes, Some(reference))
    }

    /// `reference` says which entries exist and what shape they have. The built-in files have none.
    pub(crate) fn parse(
        path: PathBuf,
        file: ParamFile,
        bytes: &[u8],
        reference: Option<&Self>,
    ) -> Result<Self, Error> {
        let (encoding, text) = decode(bytes);
        let root = Node::root(&path, &text)?.object("the file")?;
        check_version(root.require("version")?)?;
        let params = root.require("params")?.object("\"params\"")?;
        let (mut entries, mut unknown) = (Vec::new(), Vec::new());
        for (name, node) in &params.members {
            let expected = reference.and_then(|reference| reference.entry(name));
            if reference.is_some() && expected.is_none() {
                unknown.push(name.clone());
                continue;
            }
            let parsed = parse_entry(file, name, *node)?;
            if let Some(expected) = expected.filter(|expected| expected.shape() != parsed.entry.shape()) {
                let remedy = format!(
                    "this engine expects {}; a table that changes shape gets a new name",
                    expected.shape()
                );
                return Err(node.error(format!("{name} has {}", parsed.entry.shape()), remedy));
            }
            entries.push((parsed, node.span()));
        }
        let end_of_entries =
            params.members.last().map_or(params.node.span().start + 1, |(_, node)| node.span().end);
        Ok(Self { file, path, encoding, text, entries, unknown, end_of_entries })
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(parsed, _)| &parsed.entry)
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = &Element> {
        self.numbers().map(|(element, _)| element)
    }

    fn numbers(&self) -> impl Iterator<Item = &(Element, Range<usize>)> {
        self.entries.iter().flat_map(|(parsed, _)| &parsed.numbers)
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries().find(|entry| entry.name == name)
    }

    pub(crate) fn missing_from(&self, reference: &Self) -> Vec<String> {
        reference
            .entries()
            .map(|entry| entry.name.clone())
            .filter(|name| self.entry(name).is_none())
            .collect()
    }

    /// Appends the named entries of `reference`: eval terms as zeros, search keys as they are.
    pub(crate) fn extended(self, reference: &Self, names: &[String]) -> Result<Self, Error> {
        if names.is_empty() {
            return Ok(self);
        }
        let neutral = |element: &Element| match self.file {
            ParamFile::Eval => 0.clamp(element.min, element.max),
            ParamFile::Search => element.value,
        };
        let mut addition = String::new();
        for (parsed, span) in
            reference.entries.iter().filter(|(parsed, _)| names.contains(&parsed.entry.name))
        {
            let edits =
                parsed.numbers.iter().map(|(element, place)| Edit::Number(place.clone(), neutral(element)));
            let object = splice(&reference.text, span.clone(), edits.collect());
            addition += &format!(",\n    \"{}\": {object}", parsed.entry.name);
        }
        if self.text.contains("\r\n") {
            addition = addition.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        let is_first = self.entries.is_empty() && self.unknown.is_empty();
        let mut text = self.text;
        text.insert_str(self.end_of_entries, &addition[usize::from(is_first)..]);
        Self::parse(self.path, self.file, &encode(self.encoding, &text), Some(reference))
    }

    /// The text with these values in it, and nothing else changed.
    pub(crate) fn text_with(&self, value_of: &dyn Fn(&str) -> Option<i32>) -> String {
        let edits = self.entries.iter().flat_map(|(parsed, _)| self.edits_of(parsed, value_of));
        splice(&self.text, 0..self.text.len(), edits.collect())
    }

    pub(crate) fn bytes_with(&self, value_of: &dyn Fn(&str) -> Option<i32>) -> Vec<u8> {
        encode(self.encoding, &self.text_with(value_of))
    }

    /// A search entry that changes gains or loses its `network` field, so that it has one only where that differs.
    fn edits_of(&self, parsed: &Parsed, value_of: &dyn Fn(&str) -> Option<i32>) -> Vec<Edit> {
        let wanted = |element: &Element| value_of(&element.name).unwrap_or(element.value);
        let changed = parsed.numbers.iter().filter(|(element, _)| wanted(element) != element.value);
        let mut edits: Vec<_> =
            changed.map(|(element, place)| Edit::Number(place.clone(), wanted(element))).collect();
        match &parsed.numbers[..] {
            [(hand, place)] if self.file == ParamFile::Search => {
                let network = value_of(&format!("{}{}", hand.name, Eval::Network.suffix()));
                let differing = network.filter(|&network| network != wanted(hand));
                edits.extend(
                    differing.map(|it| Edit::Text(place.end..place.end, format!(", \"network\": {it}"))),
                );
            }
            [(hand, _), (network, place)]
                if self.file == ParamFile::Search && !edits.is_empty() && wanted(hand) == wanted(network) =>
            {
                edits.retain(|edit| edit.place() != place);
                edits.push(Edit::Text(self.field_around(place), String::new()));
            }
            _ => {}
        }
        edits
    }

    /// The field whose number is at `place`, with the comma that parts it from a neighbour.
    fn field_around(&self, place: &Range<usize>) -> Range<usize> {
        let before = self.text[..place.start].rfind([',', '{']).expect("a field stands in an object");
        match self.text.as_bytes()[before] {
            b',' => before..place.end,
            _ => before + 1..place.end + self.text[place.end..].find(',').expect("`value` follows") + 1,
        }
    }
}

enum Edit {
    Number(Range<usize>, i32),
    Text(Range<usize>, String),
}

impl Edit {
    fn place(&self) -> &Range<usize> {
        let (Self::Number(place, _) | Self::Text(place, _)) = self;
        place
    }
}

pub(crate) fn read_bounded(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe has no length, so it is read up to the limit.
    if file.metadata()?.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

pub(crate) fn check_version(node: Node) -> Result<(), Error> {
    match node.parse::<f64>("\"version\"", &VERSION.to_string())? {
        version if version == f64::from(VERSION) => Ok(()),
        version => Err(node.error(
            format!("the file has format version {version}"),
            format!("this release reads version {VERSION}; a later one needs a newer Temper"),
        )),
    }
}

/// `text[span]` with these edits. The rows of a board keep their columns.
fn splice(text: &str, span: Range<usize>, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|edit| (edit.place().start, edit.place().end));
    let (mut out, mut copied) = (String::new(), span.start);
    for edit in edits {
        let before = &text[copied..edit.place().start];
        match &edit {
            Edit::Number(place, value) if is_in_board_row(text, place) => {
                let unpadded = before.trim_end_matches(' ');
                let gap = usize::from(unpadded.ends_with(',') && unpadded.len() < before.len());
                let width = before.len() - unpadded.len() + place.len() - gap;
                out += &format!("{unpadded}{:gap$}{value:width$}", "");
            }
            Edit::Number(_, value) => out += &format!("{before}{value}"),
            Edit::Text(_, new) => out += &format!("{before}{new}"),
        }
        copied = edit.place().end;
    }
    out + &text[copied..span.end]
}

/// A row has a line to itself, with no key on it.
fn is_in_board_row(text: &str, place: &Range<usize>) -> bool {
    text[..place.start].rfind(['\n', ':']).is_some_and(|at| text.as_bytes()[at] == b'\n')
}
