//! Guesses how an engine is built and started, from the files in its folder.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};

use crate::formats::code::Language;
use crate::subject::source::{Scratch, files};

const MAX_PROGRAMS_TRIED: usize = 4;
/// Source in these is not the engine's own.
const OTHER_FOLDERS: [&str; 10] =
    ["test", "tests", "benches", "examples", "docs", "tools", "scripts", "vendor", "third_party", "external"];
/// Build tools leave their own test programs in these.
const TOOL_FOLDERS: [&str; 3] = ["/deps/", "/release/build/", "CMakeFiles/"];

pub struct Survey {
    /// The shallowest first.
    paths: Vec<String>,
    /// That of the most source.
    pub language: Language,
    /// Each file in that language, with its text.
    pub sources: BTreeMap<String, String>,
}

fn language_of(path: &str) -> Option<Language> {
    let is_own = !path.split('/').any(|part| OTHER_FOLDERS.contains(&part));
    Language::of(Path::new(path)).filter(|_| is_own)
}

fn quoted(path: &str) -> String {
    shlex::try_quote(path).map_or_else(|_| path.to_owned(), Into::into)
}

impl Survey {
    pub fn of(root: &Path) -> Result<Self> {
        let mut listed = files::list(root, false, &[])?.files;
        listed.retain(|file| file.kind == files::Kind::File);
        listed.sort_by_key(|file| file.path.matches('/').count());
        // Headers end in .h in both.
        let family = |language| if language == Language::Cpp { Language::C } else { language };
        let mut sizes = BTreeMap::<_, u64>::new();
        for (language, file) in listed.iter().filter_map(|file| Some((language_of(&file.path)?, file))) {
            *sizes.entry(family(language)).or_default() += file.metadata.len();
        }
        let most = sizes.into_iter().max_by_key(|size| size.1).with_context(|| {
            format!("{} holds no source in C, C++, Rust, Go, Java, C#, JavaScript or Python", root.display())
        })?;
        let paths: Vec<_> = listed.into_iter().map(|file| file.path).collect();
        let own = paths.iter().filter(|path| language_of(path).map(family) == Some(most.0));
        let language = own.clone().filter_map(|path| language_of(path)).max().unwrap_or(most.0);
        let sources =
            own.filter_map(|path| Some((path.clone(), files::read_source(root, path).ok()?))).collect();
        Ok(Self { paths, language, sources })
    }

    /// The folder of the shallowest file with one of these endings.
    fn folder_with(&self, endings: &[&str]) -> Option<String> {
        let is_named = |path: &&String| {
            let name = path.rsplit('/').next().unwrap_or_default();
            endings
                .iter()
                .any(|ending| name == *ending || (ending.starts_with('.') && name.ends_with(ending)))
        };
        Some(quoted(self.paths.iter().find(is_named)?.rsplit_once('/').map_or(".", |(folder, _)| folder)))
    }

    pub fn build_command(&self) -> Option<String> {
        let in_folder = |endings: &[&str], command: &str| {
            let folder = self.folder_with(endings)?;
            Some(if folder == "." { command.to_owned() } else { format!("cd {folder} && {command}") })
        };
        let listed = |endings: &[&str]| {
            let files =
                self.sources.keys().filter(|path| endings.iter().any(|ending| path.ends_with(ending)));
            files.map(|path| quoted(path)).collect::<Vec<_>>().join(" ")
        };
        // Many a Makefile does not know which headers its objects depend on.
        let make =
            self.folder_with(&["Makefile", "makefile", "GNUmakefile"]).map(|dir| format!("make -B -C {dir}"));
        let cmake = in_folder(
            &["CMakeLists.txt"],
            "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build",
        );
        Some(match self.language {
            Language::C => {
                make.or(cmake).unwrap_or_else(|| format!("cc -O2 -o engine {} -lm", listed(&[".c"])))
            }
            Language::Cpp => make.or(cmake).unwrap_or_else(|| {
                format!("c++ -O2 -std=c++20 -pthread -o engine {}", listed(&[".cpp", ".cc", ".cxx"]))
            }),
            Language::Rust => {
                in_folder(&["Cargo.toml"], "cargo build --release").or(make).unwrap_or_else(|| {
                    format!(
                        "rustc -O --edition 2021 -o engine {}",
                        self.mains(&["fn main"]).next().unwrap_or_default()
                    )
                })
            }
            Language::Go => in_folder(&["go.mod", "main.go"], "go build -o engine .").or(make)?,
            Language::CSharp => in_folder(&[".csproj"], "dotnet build -c Release -o out").or(make)?,
            Language::Java => format!("javac -d classes {}", listed(&[".java"])),
            Language::JavaScript | Language::Python => return None,
        })
    }

    /// The files with one of these texts, the likeliest first.
    fn mains(&self, marks: &[&str]) -> impl Iterator<Item = String> {
        let mut found: Vec<_> =
            self.sources.iter().filter(|(_, text)| marks.iter().any(|it| text.contains(it))).collect();
        found.sort_by_key(|(path, text)| (path.matches('/').count(), !text.contains("uci")));
        found.into_iter().map(|(path, _)| quoted(path))
    }

    /// Commands that may start the engine in a built copy.
    pub fn programs(&self, scratch: &Scratch) -> Result<Vec<String>> {
        let python = if which::which_global("python3").is_ok() { "python3" } else { "python" };
        let class = |file: String| {
            let package =
                self.sources.get(&file)?.lines().find_map(|line| line.trim().strip_prefix("package "));
            let package = package.map_or(String::new(), |name| name.trim().replace(';', "."));
            Some(format!("java -cp classes {package}{}", Path::new(&file).file_stem()?.display()))
        };
        let programs: Vec<_> = match self.language {
            Language::Python => {
                self.mains(&["__main__", "uciok", "stdin"]).map(|it| format!("{python} {it}")).collect()
            }
            Language::JavaScript => {
                self.mains(&["stdin", "readFileSync(0"]).map(|it| format!("node {it}")).collect()
            }
            Language::Java => self.mains(&["void main"]).filter_map(class).collect(),
            _ => {
                let mut built = files::list(&scratch.dir, true, &[])?.files;
                built.retain(|file| {
                    let path = Path::new(&file.path);
                    path.extension().is_none_or(|extension| {
                        !["o", "so", "dll", "dylib"].iter().any(|it| extension == *it)
                    }) && !TOOL_FOLDERS.iter().any(|folder| file.path.contains(folder))
                        && files::is_native_program(&scratch.dir.join(path))
                });
                built.sort_by_key(|file| std::cmp::Reverse(file.metadata.modified().ok()));
                built.iter().map(|file| quoted(&file.path)).collect()
            }
        };
        Ok(programs.into_iter().take(MAX_PROGRAMS_TRIED).collect())
    }
}

/// What makes `ENGINE evals` read FENs and print one eval a line.
pub fn lines_to_add(language: Language) -> &'static str {
    match language {
        Language::C => include_str!("../../../../assets/evals/c.txt"),
        Language::Cpp => include_str!("../../../../assets/evals/cpp.txt"),
        Language::Rust => include_str!("../../../../assets/evals/rust.txt"),
        Language::Go => include_str!("../../../../assets/evals/go.txt"),
        Language::Java => include_str!("../../../../assets/evals/java.txt"),
        Language::CSharp => include_str!("../../../../assets/evals/csharp.txt"),
        Language::JavaScript => include_str!("../../../../assets/evals/javascript.txt"),
        Language::Python => include_str!("../../../../assets/evals/python.txt"),
    }
}
