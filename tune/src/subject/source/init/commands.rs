//! Guesses how an engine is built and started, from the files in its folder.

use std::collections::BTreeSet;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::survey::{Survey, answers_uci, depth_of, folder_of, stem_of};
use crate::formats::code::Language;
use crate::io::system::{PYTHONS, Shell};
use crate::subject::source::{Scratch, files};

const MAX_PROGRAMS_TRIED: usize = 4;
const MAX_PROJECTS_TRIED: usize = 3;
/// Build tools leave their own test programs in these.
const TOOL_FOLDERS: [&str; 5] = ["/deps/", "/release/build/", "CMakeFiles/", "obj/", ".zig-cache/"];

fn quoted(path: &str) -> String {
    Shell::HERE.quoted_path(path)
}

/// The first of these programs that is installed, or else the first of all. MinGW has its own names for some.
fn installed(names: [&'static str; 2]) -> &'static str {
    names.into_iter().find(|name| which::which_global(name).is_ok()).unwrap_or(names[0])
}

fn in_folder(folder: &str, command: &str) -> String {
    if folder == "." { command.to_owned() } else { format!("cd {} && {command}", quoted(folder)) }
}

impl Survey {
    /// The folder of the shallowest file with one of these names.
    fn folder_with(&self, names: &[&str]) -> Option<&str> {
        let is_named = |path: &&String| names.contains(&path.rsplit('/').next().unwrap_or_default());
        self.paths.iter().find(is_named).map(|path| folder_of(path))
    }

    /// What a guessed command calls the program. A folder may have the plainer name.
    fn program_name(&self) -> String {
        let is_taken = self.paths.iter().any(|path| folder_of(path).split('/').any(|part| part == "engine"));
        format!("{}{EXE_SUFFIX}", if is_taken { "uci-engine" } else { "engine" })
    }

    /// The files with all of these texts. Those that answer `uci`, or lie beside one that does or name its folder, come first.
    fn mains(&self, marks: &[&str]) -> Vec<&str> {
        let answering: BTreeSet<_> = self
            .sources
            .iter()
            .filter(|(_, text)| answers_uci(text))
            .map(|(path, _)| folder_of(path))
            .collect();
        let mut found: Vec<_> =
            self.sources.iter().filter(|(_, text)| marks.iter().all(|it| text.contains(it))).collect();
        found.sort_by_key(|(path, text)| {
            let is_near = |&folder: &&str| folder == folder_of(path) || text.contains(&format!("{folder}\""));
            (!answers_uci(text), !answering.iter().any(is_near), depth_of(path))
        });
        found.into_iter().map(|(path, _)| path.as_str()).take(MAX_PROJECTS_TRIED).collect()
    }

    /// The likeliest first. `None` builds nothing. The copy is asked what its Makefile would do.
    pub fn build_commands(&self, scratch: &Scratch) -> Result<Vec<Option<String>>> {
        let with = |names: &[&str], command: &str| self.folder_with(names).map(|it| in_folder(it, command));
        let listed = |endings: &[&str]| {
            let files =
                self.sources.keys().filter(|path| endings.iter().any(|ending| path.ends_with(ending)));
            files.map(|path| quoted(path)).collect::<Vec<_>>().join(" ")
        };
        let for_mains = |marks: &[&str], command: &dyn Fn(&str) -> String| -> Vec<_> {
            self.mains(marks).into_iter().map(|main| Some(command(main))).collect()
        };
        let program = self.program_name();
        let make = self.make_command(scratch)?;
        // The generators of Visual Studio and Xcode ignore the first setting, and the others the second.
        let cmake = with(
            &["CMakeLists.txt"],
            "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --config Release",
        );
        let (cc, cxx) = (installed(["cc", "gcc"]), installed(["c++", "g++"]));
        let commands = match self.language {
            Language::C => {
                vec![make, cmake, Some(format!("{cc} -O2 -o {program} {} -lm -pthread", listed(&[".c"])))]
            }
            Language::Cpp => {
                let files = listed(&[".cpp", ".cc", ".cxx"]);
                let compile = |flags| {
                    Some(format!("{cxx} -O3 -march=native -DNDEBUG {flags} -pthread -o {program} {files}"))
                };
                // GCC refuses some code that Clang takes, unless it is told to be lenient.
                vec![
                    make,
                    cmake,
                    compile("-std=c++20"),
                    compile("-std=c++20 -fpermissive -fimplicit-constexpr"),
                ]
            }
            Language::Rust => match with(&["Cargo.toml"], "cargo build --release") {
                None => for_mains(&["fn main"], &|it| {
                    format!("rustc -O --edition 2021 -o {program} {}", quoted(it))
                }),
                cargo => vec![cargo, make],
            },
            Language::Go => for_mains(&["package main", "func main"], &|main| self.go_command(main)),
            Language::CSharp => self.dotnet_commands(&scratch.dir),
            Language::Java => for_mains(&["void main"], &|main| {
                let root = Path::new(main).ancestors().nth(self.class_of(main).split('.').count());
                let root = root.and_then(Path::to_str).filter(|it| !it.is_empty()).unwrap_or(".");
                // In a module, javac compiles again only what the main file names itself.
                format!(
                    "{} && javac -encoding UTF-8 -d classes -sourcepath {} {}",
                    Shell::HERE.removing("classes"),
                    quoted(root),
                    quoted(main)
                )
            }),
            Language::Zig => match with(&["build.zig"], "zig build -Doptimize=ReleaseFast") {
                None => for_mains(&["fn main"], &|it| {
                    format!("zig build-exe -O ReleaseFast -femit-bin={program} {}", quoted(it))
                }),
                zig => vec![zig, with(&["build.zig"], "zig build")],
            },
            Language::TypeScript => {
                let tsc = with(&["tsconfig.json"], "npx --no tsc");
                return Ok(tsc.into_iter().map(Some).chain([None]).collect());
            }
            Language::JavaScript | Language::Python => return Ok(vec![None]),
        };
        Ok(commands.into_iter().filter(Option::is_some).collect())
    }

    /// A default target that profiles the engine first is passed over, as it takes many times as long.
    /// If it asks for clang and there is none, it gets the usual compiler.
    fn make_command(&self, scratch: &Scratch) -> Result<Option<String>> {
        let Some(makefile) = self.paths.iter().find(|path| files::is_makefile(path)) else { return Ok(None) };
        let mut make = format!("{} -C {}", installed(["make", "mingw32-make"]), quoted(folder_of(makefile)));
        let names_clang =
            |plan: String| plan.split_whitespace().any(|word| ["clang", "clang++"].contains(&word));
        if which::which_global("clang").is_err()
            && scratch.run(&format!("{make} -n -B"))?.is_some_and(names_clang)
        {
            make += &format!(" CC={} CXX={}", installed(["cc", "gcc"]), installed(["c++", "g++"]));
        }
        let plan =
            |target: &str| scratch.run(&format!("{make} -n {target}")).map(|it| it.unwrap_or_default());
        let profiles = |plan: &str| plan.contains("-fprofile");
        if !self.language.is_like_c() || !profiles(&plan("")?) {
            return Ok(Some(make));
        }
        let text = String::from_utf8_lossy(&fs::read(scratch.dir.join(makefile))?).into_owned();
        let rules =
            text.lines().filter_map(|line| line.split_once(':').filter(|(_, rest)| !rest.starts_with('=')));
        let is_word = |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric());
        for target in rules.map(|(name, _)| name).filter(is_word) {
            let plan = plan(target)?;
            if plan.contains(" -o ")
                && !profiles(&plan)
                && !target.contains("install")
                && !plan.contains("-O0")
            {
                return Ok(Some(format!("{make} {target}")));
            }
        }
        Ok(Some(make))
    }

    fn go_command(&self, main: &str) -> String {
        let (module, folder, program) = (self.folder_with(&["go.mod"]), folder_of(main), self.program_name());
        let Some(module) = module else {
            // `cmd` expands no `*.go`.
            let files = self.sources.keys().filter(|path| folder_of(path) == folder);
            let names: Vec<_> = files.map(|path| quoted(path.rsplit('/').next().unwrap_or(path))).collect();
            let names = if Shell::HERE == Shell::Sh { "*.go".to_owned() } else { names.join(" ") };
            return in_folder(folder, &format!("go build -o {program} {names}"));
        };
        let inside = Path::new(folder).strip_prefix(module).unwrap_or(Path::new(folder));
        let package = if folder == module { ".".to_owned() } else { format!("./{}", inside.display()) };
        in_folder(module, &format!("go build -o {program} {}", quoted(&package)))
    }

    /// For the projects that make a program, with those that answer `uci` first.
    fn dotnet_commands(&self, root: &Path) -> Vec<Option<String>> {
        let is_program = |path: &&String| {
            path.ends_with(".csproj")
                && files::read_source(root, path).is_ok_and(|text| text.contains("Exe</OutputType>"))
        };
        let mut projects: Vec<_> = self.paths.iter().filter(is_program).collect();
        projects.sort_by_key(|project| {
            let folder = Path::new(project).parent().unwrap_or(Path::new(""));
            !self.sources.iter().any(|(path, text)| Path::new(path).starts_with(folder) && answers_uci(text))
        });
        let command = |project: &String| Some(format!("dotnet build {} -c Release -o out", quoted(project)));
        projects.into_iter().take(MAX_PROJECTS_TRIED).map(command).collect()
    }

    /// The full name of a Java file's class.
    pub fn class_of(&self, file: &str) -> String {
        let package = self.sources[file].lines().find_map(|line| line.trim().strip_prefix("package "));
        let package = package.and_then(|rest| rest.split(';').next()).map(|name| format!("{}.", name.trim()));
        package.unwrap_or_default() + stem_of(file)
    }

    /// The scripts that answer `uci` or read their input. One that no other imports is likelier to be the entry.
    fn scripts(&self) -> Vec<&str> {
        let imported: BTreeSet<_> = self.sources.keys().flat_map(|path| self.imports_of(path)).collect();
        let rank = |path: &str| {
            let texts: Vec<_> = self.loaded_by(path).into_iter().map(|it| &self.sources[it]).collect();
            let answers = texts.iter().any(|text| answers_uci(text));
            let reads = || {
                texts
                    .iter()
                    .any(|text| ["stdin", "input(", "readFileSync(0"].iter().any(|it| text.contains(it)))
            };
            (answers || reads()).then(|| (!answers, depth_of(path), imported.contains(path)))
        };
        let mut ranked: Vec<_> =
            self.sources.keys().filter_map(|path| Some((rank(path)?, path.as_str()))).collect();
        ranked.sort_unstable();
        ranked.into_iter().map(|(_, path)| path).collect()
    }

    /// Commands that may start the engine in a built copy.
    pub fn programs(&self, scratch: &Scratch) -> Result<Vec<String>> {
        let python = installed(PYTHONS);
        let mut built = files::list(&scratch.dir, true, &[])?.files;
        built.retain(|file| !TOOL_FOLDERS.iter().any(|folder| file.path.contains(folder)));
        built.sort_by_key(|file| std::cmp::Reverse(file.metadata.modified().ok()));
        let is_built = |path: &&str| {
            built.iter().any(|it| it.path == format!("classes/{}.class", path.replace('.', "/")))
        };
        let compiled = |script: &'_ str| {
            let found =
                built.iter().find(|it| it.path.ends_with("js") && stem_of(&it.path) == stem_of(script));
            found.filter(|_| scratch.config.build.is_some()).map_or(script.to_owned(), |it| it.path.clone())
        };
        let programs: Vec<_> = match self.language {
            Language::Python => {
                self.scripts().into_iter().map(|it| format!("{python} {}", quoted(it))).collect()
            }
            Language::JavaScript => {
                self.scripts().into_iter().map(|it| format!("node {}", quoted(it))).collect()
            }
            Language::TypeScript => {
                self.scripts().into_iter().map(|it| format!("node {}", quoted(&compiled(it)))).collect()
            }
            Language::Java => {
                let classes = self.mains(&["void main"]).into_iter().map(|main| self.class_of(main));
                classes
                    .filter(|it| is_built(&it.as_str()))
                    .map(|it| format!("java -cp classes {}", quoted(&it)))
                    .collect()
            }
            _ => {
                let is_program = |path: &&String| {
                    let is_library =
                        ["o", "so", "dll", "dylib"].iter().any(|it| path.ends_with(&format!(".{it}")));
                    !is_library && files::is_native_program(&scratch.dir.join(path))
                };
                // Without `.exe`, the name serves on every system.
                let programs = built.iter().map(|file| &file.path).filter(is_program);
                programs.map(|path| quoted(path.strip_suffix(EXE_SUFFIX).unwrap_or(path))).collect()
            }
        };
        Ok(programs.into_iter().take(MAX_PROGRAMS_TRIED).collect())
    }

    /// A `make` command that has just run, with `-B` if it would not run again after a change to the source.
    pub fn forced_if_needed(&self, command: &str, scratch: &Scratch) -> Result<String> {
        let Some((make, rest)) = command.split_once(" -C ").filter(|it| it.0.ends_with("make")) else {
            return Ok(command.to_owned());
        };
        self.sources
            .keys()
            .for_each(|path| files::set_time(&scratch.dir.join(path), std::time::SystemTime::now()));
        let is_up_to_date = scratch.run(&format!("{make} -q -C {rest}"))?.is_some();
        Ok(if is_up_to_date { format!("{make} -B -C {rest}") } else { command.to_owned() })
    }
}
