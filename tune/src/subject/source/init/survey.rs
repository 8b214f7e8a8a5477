//! Which language an engine is written in, and which files are its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};

use crate::formats::code::Language;
use crate::io::system::Shell;
use crate::run::normalised;
use crate::subject::source::files;

/// Source in these is not the engine's own.
const OTHER_FOLDERS: [&str; 10] =
    ["test", "tests", "benches", "examples", "docs", "tools", "scripts", "vendor", "third_party", "external"];

pub struct Survey {
    /// The shallowest first.
    pub paths: Vec<String>,
    pub language: Language,
    /// Each file in that language, with its text.
    pub sources: BTreeMap<String, String>,
    /// Source that is too large to have been written by hand.
    pub too_large: Vec<String>,
}

fn language_of(path: &str) -> Option<Language> {
    let is_own = !path.split('/').any(|part| OTHER_FOLDERS.contains(&part)) && !path.ends_with("_test.go");
    // Headers end in .h in both.
    Language::of(Path::new(path)).filter(|_| is_own).map(|it| if it.is_like_c() { Language::C } else { it })
}

pub fn depth_of(path: &str) -> usize {
    path.matches('/').count()
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

pub fn stem_of(path: &str) -> &str {
    Path::new(path).file_stem().and_then(|it| it.to_str()).unwrap_or_default()
}

pub fn answers_uci(text: &str) -> bool {
    text.contains("uciok")
}

impl Survey {
    pub fn of(root: &Path) -> Result<Self> {
        let mut listed = files::list(root, false, &[])?.files;
        listed.retain(|file| file.kind == files::Kind::File);
        listed.sort_by_key(|file| depth_of(&file.path));
        let (mut by_language, mut too_large) = (BTreeMap::<_, BTreeMap<_, _>>::new(), Vec::new());
        for (language, file) in listed.iter().filter_map(|file| Some((language_of(&file.path)?, file))) {
            if file.metadata.len() > files::LARGE_BYTES {
                too_large.push(file.path.clone());
            } else if let Ok(text) = files::read_source(root, &file.path) {
                by_language.entry(language).or_default().insert(file.path.clone(), text);
            }
        }
        // The engine is in the language that answers `uci` nearest the top. Others hold its tools, or an older version.
        let rank = |sources: &BTreeMap<String, String>| {
            let answering = sources.iter().filter(|(_, text)| answers_uci(text));
            let depth = answering.map(|(path, _)| depth_of(path)).min().unwrap_or(usize::MAX);
            (std::cmp::Reverse(depth), sources.values().map(String::len).sum::<usize>())
        };
        let (_, sources) = by_language
            .into_iter()
            .max_by_key(|(_, sources)| rank(sources))
            .with_context(|| format!("{} holds no source in {}", root.display(), Language::all_names()))?;
        let language = sources.keys().filter_map(|path| Language::of(Path::new(path))).max();
        let paths = listed.into_iter().map(|file| file.path).collect();
        Ok(Self { paths, language: language.expect("a source has a language"), sources, too_large })
    }

    pub fn is_scripted(&self) -> bool {
        matches!(self.language, Language::Python | Language::JavaScript | Language::TypeScript)
    }

    /// The scripts that `file` names in an import.
    pub fn imports_of(&self, file: &str) -> Vec<&str> {
        let mut named = Vec::new();
        let lines = self.sources[file].lines().map(str::trim);
        if self.language == Language::Python {
            for line in lines.filter(|line| line.starts_with("import ") || line.starts_with("from ")) {
                let words: Vec<_> = line
                    .split([' ', ',', '(', ')'])
                    .map(|it| it.trim_matches('.').replace('.', "/"))
                    .collect();
                named.extend(words.iter().flat_map(|word| [word.clone(), format!("{}/{word}", words[1])]));
            }
        } else {
            let quoted = lines.flat_map(|line| line.split(['"', '\'']));
            named.extend(
                quoted.filter(|text| text.starts_with("./") || text.starts_with("../")).map(str::to_owned),
            );
        }
        let places = named.iter().flat_map(|name| [Path::new(folder_of(file)).join(name), name.into()]);
        let places: BTreeSet<_> =
            places.map(|path| normalised(&Path::new("/").join(path)).with_extension("")).collect();
        let is_named = |path: &&String| {
            let module = Path::new("/").join(path).with_extension("");
            let is_index = ["__init__", "index"].contains(&stem_of(path));
            places.contains(&module) || (is_index && module.parent().is_some_and(|it| places.contains(it)))
        };
        self.sources.keys().filter(is_named).map(String::as_str).filter(|&path| path != file).collect()
    }

    /// A script with all that it imports, however indirectly.
    pub fn loaded_by<'a>(&'a self, file: &'a str) -> BTreeSet<&'a str> {
        let (mut loaded, mut pending) = (BTreeSet::from([file]), vec![file]);
        while let Some(next) = pending.pop() {
            pending.extend(self.imports_of(next).into_iter().filter(|&path| loaded.insert(path)));
        }
        loaded
    }

    /// Drops the scripts that these commands do not load, such as other copies of the engine.
    pub fn keep_what_is_run_by<'a>(&mut self, commands: impl Iterator<Item = &'a String>) {
        let words: Vec<_> =
            commands.flat_map(|command| Shell::HERE.words(command).unwrap_or_default()).collect();
        let entries =
            self.sources.keys().filter(|path| words.iter().any(|it| it.trim_start_matches("./") == *path));
        let loaded: BTreeSet<_> =
            entries.flat_map(|entry| self.loaded_by(entry)).map(str::to_owned).collect();
        if self.is_scripted() && !loaded.is_empty() {
            self.sources.retain(|path, _| loaded.contains(path));
        }
    }
}
