//! A whole parameter set in memory.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::error::list;
use crate::network::Network;
use crate::{Change, Element, Entry, Error, Eval, EvalChoice, ParamFile, folder};

const BUILTIN_BYTES: [&[u8]; 2] = [include_bytes!("../eval.json"), include_bytes!("../search.json")];

pub(crate) fn builtin_document(file: ParamFile) -> &'static Document {
    static DOCUMENTS: LazyLock<[Document; 2]> = LazyLock::new(|| {
        ParamFile::ALL.map(|file| parse_builtin(file).expect("the engine's build checked the built-in files"))
    });
    &DOCUMENTS[file as usize]
}

fn parse_builtin(file: ParamFile) -> Result<Document, Error> {
    Document::parse(Path::new("params").join(file.file_name()), file, BUILTIN_BYTES[file as usize], None)
}

/// Has every parameter of this engine, whatever its files left out.
///
/// A search parameter has a value for each eval. Its bare name means that of the eval in play, and `.hand` or
/// `.network` after it means that eval's. A file holds the network's value only where that differs.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Texts", try_from = "Texts")]
pub struct ParamSet {
    layout: Arc<Layout>,
    /// As each eval sees them.
    elements: [Vec<Element>; 2],
    pub choice: EvalChoice,
}

/// All that doesn't change with the values.
struct Layout {
    documents: [Document; 2],
    entries: Vec<Entry>,
    index: HashMap<String, usize>,
    /// The elements whose entries give the network a value of its own.
    split: HashSet<usize>,
    notices: Vec<String>,
}

impl ParamSet {
    /// The set that this program was built with.
    pub fn builtin() -> Self {
        Self::checked_builtin().expect("the engine's build checked the built-in files")
    }

    /// For the engine's build script, which is the first to read the files.
    pub fn checked_builtin() -> Result<Self, Error> {
        let documents = [parse_builtin(ParamFile::Eval)?, parse_builtin(ParamFile::Search)?];
        Ok(Self::new(documents, EvalChoice::checked_builtin()?, Vec::new()))
    }

    pub fn load(dir: &Path) -> Result<Self, Error> {
        folder::finish_interrupted(dir)?;
        let [eval, search] = ParamFile::ALL.map(|file| Document::read(dir, file, builtin_document(file)));
        Self::completed(eval?, search?, EvalChoice::read(dir)?)
    }

    fn completed(eval: Document, search: Document, choice: EvalChoice) -> Result<Self, Error> {
        let mut notices = Vec::new();
        let mut complete = |document: Document, file: ParamFile, fallback: &str| {
            let (name, missing) = (file.file_name(), document.missing_from(builtin_document(file)));
            if !missing.is_empty() {
                notices.push(format!("{name} lacks these, so they {fallback}: {}", list(&missing)));
            }
            if !document.unknown.is_empty() {
                notices
                    .push(format!("{name} has unknown keys, kept but not used: {}", list(&document.unknown)));
            }
            document.extended(builtin_document(file), &missing)
        };
        let eval = complete(eval, ParamFile::Eval, "are neutral")?;
        let search = complete(search, ParamFile::Search, "take their built-in values")?;
        Ok(Self::new([eval, search], choice, notices))
    }

    fn new(documents: [Document; 2], choice: EvalChoice, notices: Vec<String>) -> Self {
        let (mut elements, mut split) = ([Vec::new(), Vec::new()], HashSet::new());
        for element in documents.iter().flat_map(Document::elements) {
            if element.name.ends_with(Eval::Network.suffix()) {
                let at = elements[Eval::Network as usize].len() - 1;
                elements[Eval::Network as usize][at] =
                    Element { name: element.entry.clone(), ..element.clone() };
                split.insert(at);
            } else {
                elements.iter_mut().for_each(|seen| seen.push(element.clone()));
            }
        }
        let entries = documents.iter().flat_map(Document::entries).cloned().collect();
        let index = elements[0].iter().enumerate().map(|(at, element)| (element.name.clone(), at)).collect();
        Self { layout: Arc::new(Layout { documents, entries, index, split, notices }), elements, choice }
    }

    /// Missing and unknown keys, to show to the user.
    pub fn notices(&self) -> &[String] {
        &self.layout.notices
    }

    pub fn entries(&self) -> &[Entry] {
        &self.layout.entries
    }

    /// Every number, in the files' order; within a tapered table `[0].mg`, `[0].eg`, `[1].mg`…
    pub fn elements(&self) -> &[Element] {
        self.elements_for(self.choice.eval())
    }

    pub fn elements_for(&self, eval: Eval) -> &[Element] {
        &self.elements[eval as usize]
    }

    pub fn element(&self, name: &str) -> Option<&Element> {
        self.locate(name).map(|(eval, at)| &self.elements_for(eval.unwrap_or(self.choice.eval()))[at])
    }

    pub fn element_for(&self, eval: Eval, name: &str) -> Option<&Element> {
        self.layout.index.get(name).map(|&at| &self.elements_for(eval)[at])
    }

    /// The eval that `name` picks, if any, and the element's place.
    fn locate(&self, name: &str) -> Option<(Option<Eval>, usize)> {
        let picked = |eval: Eval| {
            let &at = self.layout.index.get(name.strip_suffix(eval.suffix())?)?;
            (self.elements()[at].file == ParamFile::Search).then_some((Some(eval), at))
        };
        self.layout.index.get(name).map(|&at| (None, at)).or_else(|| Eval::ALL.into_iter().find_map(picked))
    }

    /// Whether `name` is a weight of the hand-written eval, which counts for nothing while a network plays.
    pub fn is_eval_weight(&self, name: &str) -> bool {
        self.element(name).is_some_and(|element| element.file == ParamFile::Eval)
    }

    /// The numbers of the entry whose first element has this name, and all that follow them.
    pub fn elements_from(&self, first: &str) -> &[Element] {
        self.layout.index.get(first).map_or(&[], |&at| &self.elements()[at..])
    }

    pub fn get(&self, name: &str) -> Option<i32> {
        self.element(name).map(|element| element.value)
    }

    /// While the hand-written eval plays, a bare name sets the entry's `value`, as an edit to the file would. The
    /// network then follows, unless it has a value of its own.
    pub fn set(&mut self, name: &str, value: i32) -> Result<(), Error> {
        let [hand, network] = &self.elements;
        let is_shared = |at: &usize| !self.layout.split.contains(at) && hand[*at].value == network[*at].value;
        let sets_both =
            self.choice.eval() == Eval::Hand && self.layout.index.get(name).is_some_and(is_shared);
        self.set_for(Some(self.choice.eval()).filter(|_| !sets_both), name, value)
    }

    /// As [`Self::set`], but a bare name sets both evals' values: an option holds whichever eval is chosen later.
    pub fn set_option(&mut self, name: &str, value: i32) -> Result<(), Error> {
        self.set_for(None, name, value)
    }

    fn set_for(&mut self, unless_picked: Option<Eval>, name: &str, value: i32) -> Result<(), Error> {
        let (picked, at) = self.locate(name).ok_or_else(|| self.unknown(name))?;
        let element = &self.elements()[at];
        if !(element.min..=element.max).contains(&value) {
            return Err(Error::OutOfRange {
                name: name.to_owned(),
                value,
                min: element.min,
                max: element.max,
            });
        }
        let only = picked.or(unless_picked).filter(|_| element.file == ParamFile::Search);
        for eval in Eval::ALL.into_iter().filter(|&eval| only.is_none_or(|only| only == eval)) {
            self.elements[eval as usize][at].value = value;
        }
        Ok(())
    }

    fn unknown(&self, name: &str) -> Error {
        const CLOSE_ENOUGH: f64 = 0.8;
        let wanted = name.to_lowercase();
        let nearest = (self.entries().iter())
            .map(|entry| (strsim::jaro_winkler(&wanted, &entry.name), &entry.name))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|&(likeness, _)| likeness >= CLOSE_ENOUGH);
        Error::Unknown { name: name.to_owned(), nearest: nearest.map(|(_, name)| name.clone()) }
    }

    /// The values of the eval that `other` plays go by their bare names. A change that is the same for both evals is
    /// listed once.
    pub fn changes_to(&self, other: &Self) -> Vec<Change> {
        let mut changes = self.exact_changes_to(other);
        for Change { name, .. } in &mut changes {
            name.truncate(name.strip_suffix(other.choice.eval().suffix()).unwrap_or(name).len());
        }
        let bare: HashSet<_> = changes.iter().map(|it| (it.name.clone(), it.old, it.new)).collect();
        changes.retain(|Change { name, old, new }| {
            let stem = Eval::ALL.into_iter().find_map(|eval| name.strip_suffix(eval.suffix()));
            !stem.is_some_and(|stem| bare.contains(&(stem.to_owned(), *old, *new)))
        });
        changes
    }

    /// Each search parameter's name picks its eval, so it means the same in any set.
    pub fn exact_changes_to(&self, other: &Self) -> Vec<Change> {
        let change = |eval: Eval, element: &Element| {
            let Element { name, value: old, file, .. } = element;
            let new = other.element_for(eval, name)?.value;
            let suffix = if *file == ParamFile::Search { eval.suffix() } else { "" };
            (new != *old && (eval == Eval::Hand || *file == ParamFile::Search)).then(|| Change {
                name: format!("{name}{suffix}"),
                old: *old,
                new,
            })
        };
        let of_eval = |eval| self.elements_for(eval).iter().filter_map(move |element| change(eval, element));
        Eval::ALL.into_iter().flat_map(of_eval).collect()
    }

    /// Writes all its files into `dir`, which is created if need be.
    pub fn save(&self, dir: &Path) -> Result<(), Error> {
        let _lock = folder::lock(dir)?;
        folder::replace_files(dir, self.files())
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&'static str, Vec<u8>)> {
        let bytes = |file: ParamFile| {
            self.layout.documents[file as usize].bytes_with(&|name| self.value_in_file(name))
        };
        let documents = ParamFile::ALL.map(|file| (file.file_name(), bytes(file)));
        self.choice.files(None).into_iter().chain(documents)
    }

    /// In a file, the bare name stands for the hand-written eval's value.
    pub(crate) fn value_in_file(&self, name: &str) -> Option<i32> {
        self.element_for(Eval::Hand, name).or_else(|| self.element(name)).map(|element| element.value)
    }
}

/// Equal sets play alike, however their files are laid out.
impl PartialEq for ParamSet {
    fn eq(&self, other: &Self) -> bool {
        self.choice.change_to(&other.choice).is_none() && self.exact_changes_to(other).is_empty()
    }
}

impl fmt::Debug for ParamSet {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_map()
            .entries(self.elements().iter().map(|element| (&element.name, element.value)))
            .finish()
    }
}

#[derive(Serialize, Deserialize)]
struct Texts {
    eval: String,
    search: String,
    /// In Base64, and only if it plays.
    network: Option<String>,
}

impl From<ParamSet> for Texts {
    fn from(set: ParamSet) -> Self {
        let [eval, search] =
            set.layout.documents.each_ref().map(|file| file.text_with(&|name| set.value_in_file(name)));
        let network = set.choice.network_in_play().map(|network| BASE64_STANDARD.encode(network.to_bytes()));
        Self { eval, search, network }
    }
}

impl TryFrom<Texts> for ParamSet {
    type Error = Error;

    fn try_from(texts: Texts) -> Result<Self, Error> {
        let parse = |file: ParamFile, text: &str| {
            Document::parse(file.file_name().into(), file, text.as_bytes(), Some(builtin_document(file)))
        };
        let decode = |text: &String| {
            let bytes = BASE64_STANDARD.decode(text).map_err(|cause| cause.to_string());
            let network = bytes.and_then(|bytes| Network::from_bytes(&bytes));
            network.map(Arc::new).map_err(|cause| Error::Network { path: "of this run".into(), cause })
        };
        let choice = EvalChoice::of(texts.network.as_ref().map(decode).transpose()?);
        Self::completed(
            parse(ParamFile::Eval, &texts.eval)?,
            parse(ParamFile::Search, &texts.search)?,
            choice,
        )
    }
}
