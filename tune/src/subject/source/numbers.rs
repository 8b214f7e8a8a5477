//! The files that hold an engine's tuned numbers, as they were at one moment.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use temper_params::Glob;

use super::config::{CONFIG_FILE, Config, SearchRange, VERSION, file_and_name};
use super::files;
use crate::formats::code::{
    self, Code, Definitions, Language, Literal, MAX_NUMBERS, NumberTable, TOO_MANY_NUMBERS,
};
use crate::io::atomic;
use crate::io::system::RealPath;
use crate::subject::change::{Change, Values};
use crate::subject::selection::stems;

/// In `RUN/old` and `RUN/new`.
const SOURCE_FILE: &str = "source.json";
const NETWORK_FILE: &str = "network.bin";

/// Each file's text, by its path from the project's root.
pub type Files = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Source {
    pub config: Config,
    pub files: Files,
    pub entries: Vec<Entry>,
    /// What a glob passed over.
    pub notes: Vec<String>,
    /// The file that `[network]` names, with a character for each byte.
    pub(super) network: Option<Arc<str>>,
}

/// One definition in the source.
#[derive(Clone, Debug)]
pub struct Entry {
    pub file: String,
    pub line: usize,
    /// With its file in front, if another file has the same.
    pub name: String,
    pub tables: Vec<NumberTable>,
    /// From `[search]`. A weight of the eval has none.
    pub search_range: Option<SearchRange>,
}

#[derive(Serialize, Deserialize)]
struct SourceFile {
    version: u64,
    config: Config,
    files: Files,
}

/// What `tune.toml` has taken from one file so far.
struct Taken {
    definitions: Definitions,
    /// Where each number starts.
    numbers: HashSet<usize>,
    /// For each definition, the index of the entry that has its weights.
    weights: HashMap<usize, usize>,
}

pub fn holds_source(dir: &Path) -> bool {
    dir.join(SOURCE_FILE).is_file()
}

/// The definitions that `pattern` names, each with its name. A pattern may also name a part of one.
fn matching(definitions: &Definitions, file: &str, pattern: &str) -> Result<Vec<(usize, String)>> {
    let Definitions { all, .. } = definitions;
    let name_of = |index: usize| definitions.name_of(index).unwrap_or_else(|| all[index].name.clone());
    let found: Vec<_> = if pattern.contains(['*', '?']) {
        let glob = Glob::new(pattern);
        let matches = |&index: &usize| all[index].is_in_globs() && glob.matches(&all[index].name);
        (0..all.len()).filter(matches).map(|index| (index, name_of(index))).collect()
    } else {
        let name = stems(pattern).filter(|stem| !definitions.find(stem).is_empty()).last().unwrap_or(pattern);
        match *definitions.find(name) {
            [first, second, ..] if all[first].tables.is_ok() => bail!(
                "{file}, line {}: {name} is defined twice, first in line {}\n  name one of them in {CONFIG_FILE}, as {} or {}",
                all[second].line,
                all[first].line,
                name_of(first),
                name_of(second)
            ),
            ref found => found.iter().take(1).map(|&index| (index, name.to_owned())).collect(),
        }
    };
    if found.is_empty() {
        let nearest = (0..all.len()).min_by_key(|&index| strsim::levenshtein(pattern, &name_of(index)));
        let hint = nearest.map_or(String::new(), |index| {
            format!("\n  the nearest name is {}, in line {}", name_of(index), all[index].line)
        });
        bail!("{CONFIG_FILE} names {pattern}, which {file} does not define{hint}");
    }
    Ok(found)
}

/// The name under which an engine would know a number: `margin` for `src/a.h:margin[0]`.
pub fn bare_name(element: &str) -> &str {
    let name = element.rsplit([':', '@']).next().unwrap_or(element);
    name.strip_suffix("[0]").unwrap_or(name)
}

impl Entry {
    pub fn elements(&self) -> impl Iterator<Item = (String, &Literal)> {
        self.tables.iter().flat_map(NumberTable::elements)
    }
}

impl Source {
    fn new(config: Config, read: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let mut source = Self {
            config: config.clone(),
            files: Files::new(),
            entries: Vec::new(),
            notes: Vec::new(),
            network: None,
        };
        let mut definitions = HashMap::new();
        // A constant in [search] is no weight, even if a glob matches it.
        let searched = config.search.iter().map(|(spec, &range)| (spec, Some(range)));
        for (spec, range) in searched.chain(config.weights.iter().map(|spec| (spec, None))) {
            let Some((file, pattern)) = file_and_name(spec) else { continue };
            let file = file.replace('\\', "/").trim_start_matches("./").to_owned();
            if !source.files.contains_key(&file) {
                let text = read(&file).with_context(|| format!("{CONFIG_FILE} names {spec}"))?;
                let all = Definitions::of(&Code::parse(&text, Language::to_read(Path::new(&file))));
                definitions.insert(
                    file.clone(),
                    Taken { definitions: all, numbers: HashSet::new(), weights: HashMap::new() },
                );
                source.files.insert(file.clone(), text);
            }
            source.add(&file, pattern, definitions.get_mut(&file).expect("the file was read"), range)?;
        }
        for file in config.network.iter().flat_map(|network| &network.call).map(|hook| &hook.file) {
            if !source.files.contains_key(file) {
                let text = read(file).with_context(|| format!("{CONFIG_FILE} has a [[network.call]]"))?;
                source.files.insert(file.clone(), text);
            }
        }
        source.qualify_shared_names();
        let numbers = source.elements().count();
        ensure!(
            numbers <= MAX_NUMBERS,
            "{CONFIG_FILE} names {numbers} numbers, and the limit is {MAX_NUMBERS}"
        );
        Ok(source)
    }

    fn add(
        &mut self,
        file: &str,
        pattern: &str,
        taken: &mut Taken,
        search_range: Option<SearchRange>,
    ) -> Result<()> {
        let is_glob = pattern.contains(['*', '?']);
        for (index, name) in matching(&taken.definitions, file, pattern)? {
            let definition = &taken.definitions.all[index];
            let mut tables = definition.tables_named(&name);
            let count = tables.iter().flat_map(NumberTable::elements).count();
            let expression = definition.tables.as_ref().err().or(definition.gap.as_ref().filter(|_| is_glob));
            let is_too_long = count > MAX_NUMBERS || expression.is_some_and(|it| it.1 == TOO_MANY_NUMBERS);
            let fault = match expression.filter(|_| !is_too_long) {
                Some((line, token)) => Some((
                    format!("{file}, line {line}: {name} is an expression, not plain numbers, at `{token}`"),
                    "write out its value, or name the constants that it is made of".to_owned(),
                )),
                None => is_too_long.then(|| {
                    let line = definition.line;
                    let fault =
                        format!("{file}, line {line}: {name} has more numbers than the limit, {MAX_NUMBERS}");
                    (fault, format!("leave it out of {CONFIG_FILE}"))
                }),
            };
            if let Some((fault, remedy)) = fault {
                ensure!(is_glob, "{fault}\n  {remedy}");
                self.notes.push(format!("{fault}, so it is not tuned"));
                continue;
            }
            let is_named = |element: &str| is_glob || stems(element).any(|stem| stem == pattern);
            let mut elements =
                tables.iter().flat_map(NumberTable::elements).filter(|it| is_named(&it.0)).peekable();
            ensure!(
                elements.peek().is_some() || is_glob,
                "{file}, line {}: {name} has no number {pattern}\n  `tune params show` lists those of a table",
                definition.line
            );
            let mut new: HashSet<_> =
                elements.filter(|it| taken.numbers.insert(it.1.span.start)).map(|it| it.0).collect();
            if new.is_empty() {
                continue;
            }
            // The weights of one table are one entry, however many names choose them.
            let earlier = taken.weights.get(&index).copied().filter(|_| search_range.is_none());
            new.extend(earlier.iter().flat_map(|&at| self.entries[at].elements()).map(|it| it.0));
            tables.iter_mut().for_each(|table| table.choose(|element| new.contains(element)));
            tables.retain(|table| table.elements().next().is_some());
            let name = if is_glob || search_range.is_none() { name } else { pattern.to_owned() };
            let entry = Entry { file: file.to_owned(), line: definition.line, name, tables, search_range };
            match earlier {
                Some(at) => self.entries[at] = entry,
                None => {
                    taken.weights.extend(search_range.is_none().then_some((index, self.entries.len())));
                    self.entries.push(entry);
                }
            }
        }
        Ok(())
    }

    /// Puts the file in front of the names of each entry that shares one with another file.
    fn qualify_shared_names(&mut self) {
        let mut files = HashMap::<String, HashSet<String>>::new();
        let names = |entry: &Entry| {
            entry
                .tables
                .iter()
                .map(|table| table.name.clone())
                .chain([entry.name.clone()])
                .collect::<Vec<_>>()
        };
        for entry in &self.entries {
            names(entry)
                .into_iter()
                .for_each(|name| _ = files.entry(name).or_default().insert(entry.file.clone()));
        }
        let shared =
            self.entries.iter_mut().filter(|entry| names(entry).iter().any(|name| files[name].len() > 1));
        for Entry { file, name, tables, .. } in shared {
            let names = tables.iter_mut().map(|table| &mut table.name).chain([name]);
            names.for_each(|name| *name = format!("{file}:{name}"));
        }
    }

    pub fn elements(&self) -> impl Iterator<Item = (String, &Literal)> {
        self.entries.iter().flat_map(Entry::elements)
    }

    pub fn values(&self) -> Values {
        self.elements().map(|(name, literal)| (name, literal.value)).collect()
    }

    pub fn weights(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.search_range.is_none())
    }

    /// The files with these `values`, by element.
    pub fn files_with(&self, values: &Values) -> Files {
        let splice = |(file, text): (&String, &String)| {
            let entries = self.entries.iter().filter(|entry| entry.file == *file);
            let value_of = |name: &str| values.get(name).copied();
            (file.clone(), code::splice(text, entries.map(|entry| &entry.tables[..]), value_of))
        };
        self.files.iter().map(splice).collect()
    }

    pub fn with(&self, values: &Values) -> Result<Self> {
        self.with_files(&self.files_with(values))
    }

    pub(super) fn with_files(&self, files: &Files) -> Result<Self> {
        Ok(Self { network: self.network.clone(), ..Self::of_files(self.config.clone(), files)? })
    }

    /// As it is in the project's folder.
    pub(super) fn read(root: &Path, config: Config) -> Result<Self> {
        let file = config.network.as_ref().map(|it| &it.file).filter(|file| root.join(file).exists());
        let network = file.map(|file| files::read_replaceable(root, file)).transpose()?.map(Into::into);
        Ok(Self { network, ..Self::new(config, |file| files::read_source(root, file))? })
    }

    fn of_files(config: Config, files: &Files) -> Result<Self> {
        Self::new(config, |file| files.get(file).cloned().context("the file was not stored"))
    }

    /// Only the elements that both have are compared.
    pub fn changes_to(&self, other: &Self) -> Vec<Change> {
        let others = other.values();
        let change = |(name, literal): (String, &Literal)| {
            let new = *others.get(&name).filter(|&&new| new != literal.value)?;
            Some(Change { name, old: literal.value, new })
        };
        self.elements().filter_map(change).collect()
    }

    pub fn save(&self, dir: &Path) -> Result<()> {
        std::fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
        if let Some(network) = &self.network {
            atomic::write(&dir.join(NETWORK_FILE), code::bytes_of(network))?;
        }
        let file = SourceFile { version: VERSION, config: self.config.clone(), files: self.files.clone() };
        atomic::write(&dir.join(SOURCE_FILE), serde_json::to_vec_pretty(&file)?)
    }

    pub fn saved_in(dir: &Path) -> Result<Self> {
        let file: SourceFile = crate::run::read_versioned(&dir.join(SOURCE_FILE))?;
        let has_network = file.config.network.is_some() && dir.join(NETWORK_FILE).exists();
        let network =
            has_network.then(|| files::read_replaceable(&dir.real_path()?, NETWORK_FILE)).transpose()?;
        Ok(Self { network: network.map(Into::into), ..Self::of_files(file.config, &file.files)? })
    }
}
