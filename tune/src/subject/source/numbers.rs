//! The files that hold an engine's tuned numbers, as they were at one moment.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use temper_params::Glob;

use super::config::{CONFIG_FILE, Config, VERSION, file_and_name};
use crate::formats::code::{self, Definition, Language, Literal, MAX_NUMBERS, NumberTable, TOO_MANY_NUMBERS};
use crate::io::atomic;
use crate::subject::change::{Change, Values};

/// In `RUN/old` and `RUN/new`.
const SOURCE_FILE: &str = "source.json";

/// Each file's text, by its path from the project's root.
pub type Files = BTreeMap<String, String>;

#[derive(Clone, Debug)]
pub struct Source {
    pub config: Config,
    pub files: Files,
    pub entries: Vec<Entry>,
    /// What a glob passed over.
    pub notes: Vec<String>,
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
    pub search_range: Option<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
struct SourceFile {
    version: u64,
    config: Config,
    files: Files,
}

/// Those of one file.
struct Definitions {
    all: Vec<Definition>,
    by_name: HashMap<String, Vec<usize>>,
    /// The names that have become entries.
    taken: HashSet<String>,
}

impl Definitions {
    fn of(text: &str, language: Language) -> Self {
        let (all, mut by_name) = (code::definitions(text, language), HashMap::<_, Vec<_>>::new());
        all.iter()
            .enumerate()
            .for_each(|(index, it)| by_name.entry(it.name.clone()).or_default().push(index));
        Self { all, by_name, taken: HashSet::new() }
    }
}

pub fn holds_source(dir: &Path) -> bool {
    dir.join(SOURCE_FILE).is_file()
}

impl Entry {
    pub fn elements(&self) -> impl Iterator<Item = (String, &Literal)> {
        self.tables.iter().flat_map(NumberTable::elements)
    }
}

impl Source {
    pub(super) fn new(config: Config, read: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let mut source =
            Self { config: config.clone(), files: Files::new(), entries: Vec::new(), notes: Vec::new() };
        let mut definitions = HashMap::new();
        // A constant in [search] is no weight, even if a glob matches it.
        let searched = config.search.iter().map(|(spec, &range)| (spec, Some(range)));
        for (spec, range) in searched.chain(config.weights.iter().map(|spec| (spec, None))) {
            let Some((file, pattern)) = file_and_name(spec) else { continue };
            let file = file.replace('\\', "/").trim_start_matches("./").to_owned();
            if !source.files.contains_key(&file) {
                let text = read(&file).with_context(|| format!("{CONFIG_FILE} names {spec}"))?;
                let language = Language::of(Path::new(&file)).unwrap_or(Language::Cpp);
                definitions.insert(file.clone(), Definitions::of(&text, language));
                source.files.insert(file.clone(), text);
            }
            source.add(&file, pattern, definitions.get_mut(&file).expect("the file was read"), range)?;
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
        Definitions { all, by_name, taken }: &mut Definitions,
        search_range: Option<[f64; 2]>,
    ) -> Result<()> {
        let (glob, is_glob) = (Glob::new(pattern), pattern.contains(['*', '?']));
        let mut found: Vec<_> = match is_glob {
            true => all.iter().filter(|definition| glob.matches(&definition.name)).collect(),
            false => by_name.get(pattern).into_iter().flatten().map(|&index| &all[index]).collect(),
        };
        if is_glob || found.iter().any(|definition| !definition.is_local) {
            found.retain(|definition| !definition.is_local);
        }
        if found.is_empty() {
            let nearest = all.iter().min_by_key(|definition| strsim::levenshtein(pattern, &definition.name));
            let hint = nearest.map_or(String::new(), |it| {
                format!("\n  the nearest name is {}, in line {}", it.name, it.line)
            });
            bail!("{CONFIG_FILE} names {pattern}, which {file} does not define{hint}");
        }
        let mut lines = HashMap::new();
        let plain: HashSet<_> = found.iter().filter(|it| it.tables.is_ok()).map(|it| &it.name).collect();
        for Definition { name, line, tables, .. } in found {
            if let Some(first) = lines.insert(name, line).filter(|_| plain.contains(name)) {
                bail!(
                    "{file}, line {line}: {name} is defined twice, first in line {first}\n  \
                     rename or remove one, or leave it out of {CONFIG_FILE}"
                );
            }
            match tables {
                Ok(tables) if taken.insert(name.clone()) => {
                    let (file, name, tables) = (file.to_owned(), name.clone(), tables.clone());
                    self.entries.push(Entry { file, line: *line, name, tables, search_range });
                }
                Ok(_) => {}
                Err((_, token)) if token == TOO_MANY_NUMBERS => {
                    let fault =
                        format!("{file}, line {line}: {name} has more numbers than the limit, {MAX_NUMBERS}");
                    ensure!(is_glob, "{fault}\n  leave it out of {CONFIG_FILE}");
                    self.notes.push(format!("{fault}, so it is not tuned"));
                }
                Err((line, token)) => {
                    let fault = format!(
                        "{file}, line {line}: {name} is an expression, not plain numbers, at `{token}`"
                    );
                    ensure!(
                        is_glob,
                        "{fault}\n  write out its value, or name the constants that it is made of"
                    );
                    self.notes.push(format!("{fault}, so it is not tuned"));
                }
            }
        }
        Ok(())
    }

    fn qualify_shared_names(&mut self) {
        let mut uses = HashMap::<_, usize>::new();
        self.entries.iter().for_each(|entry| *uses.entry(entry.name.clone()).or_default() += 1);
        for Entry { file, name, tables, .. } in self.entries.iter_mut().filter(|entry| uses[&entry.name] > 1)
        {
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
        Self::of_files(self.config.clone(), &self.files_with(values))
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
        let file = SourceFile { version: VERSION, config: self.config.clone(), files: self.files.clone() };
        atomic::write(&dir.join(SOURCE_FILE), serde_json::to_vec_pretty(&file)?)
    }

    pub fn saved_in(dir: &Path) -> Result<Self> {
        let file: SourceFile = crate::run::read_versioned(&dir.join(SOURCE_FILE))?;
        Self::of_files(file.config, &file.files)
    }
}
