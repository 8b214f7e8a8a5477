//! Which files belong to an engine, and their fingerprint.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::environment::Environment;
use crate::formats::code::{self, Language};
use crate::io::system::{self, RealPath};
use crate::run::was_opened_as_a_run;

/// Scratch copies, builds and caches. It can be deleted whenever no command runs.
pub const WORK_FOLDER: &str = ".tune";
/// A folder with more is no single engine's.
const MAX_FILES: usize = 100_000;
const MAX_SOURCE_BYTES: u64 = 16 << 20;
/// Above this size a file may be data, and is known by its size and time, not its content.
pub const LARGE_BYTES: u64 = 1 << 20;
const DATA_EXTENSIONS: [&str; 12] =
    ["epd", "pgn", "zst", "gz", "bz2", "zip", "tar", "binpack", "bf", "viri", "marlin", "trace"];
/// They change often, and never the engine.
const INERT_EXTENSIONS: [&str; 4] = ["log", "md", "out", "o"];
const BUILD_FILE_EXTENSIONS: [&str; 9] = ["mk", "cmake", "toml", "csproj", "gradle", "sh", "bat", "s", "S"];
const MAKEFILES: [&str; 3] = ["Makefile", "makefile", "GNUmakefile"];
/// What CMake leaves in the source is tied to its place, like a build folder.
const SKIPPED_NAMES: [&str; 7] =
    [".git", ".hg", WORK_FOLDER, "__pycache__", "CMakeFiles", "CMakeCache.txt", "cmake_install.cmake"];

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    File,
    /// One that holds nothing to copy.
    Folder,
    /// A link that stays inside the project, with its target as it is written.
    InnerLink(PathBuf),
    /// Data that no source or build file names, or a folder of installed packages. A copy has a link to this place.
    Bulk(PathBuf),
}

pub struct Listed {
    /// From the root, with `/` between its parts.
    pub path: String,
    /// For a link, this describes its target.
    pub metadata: Metadata,
    pub kind: Kind,
}

pub struct Listing {
    /// In a fixed order.
    pub files: Vec<Listed>,
    /// The variables that the source and the build files may read.
    pub environment: Environment,
}

/// `with_builds` takes the folders of build tools too. `given` are variables that join or replace our own.
pub fn list(root: &Path, with_builds: bool, given: &[(String, String)]) -> Result<Listing> {
    let mut files = walk(root, with_builds)?;
    let mut words = HashSet::new();
    for file in files.iter().filter(|it| it.is_code() && it.metadata.len() <= MAX_SOURCE_BYTES) {
        let bytes = fs::read(root.join(&file.path)).unwrap_or_default();
        add_words(&String::from_utf8_lossy(&bytes), &mut words);
    }
    let environment = Environment::read_by(&words, given);
    environment.values().for_each(|value| add_words(value, &mut words));
    for file in files.iter_mut().filter(|it| it.kind == Kind::File && !it.is_code()) {
        let path = root.join(&file.path);
        let is_bulky = file.metadata.len() > LARGE_BYTES || has_extension(&file.path, &DATA_EXTENSIONS);
        let is_named = words_in(file.name()).all(|word| words.contains(word));
        // A build would write through a link to one of its products.
        if is_bulky && !is_named && !is_compiled(&path) {
            file.kind = Kind::Bulk(path.real_path()?);
        }
    }
    Ok(Listing { files, environment })
}

fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.')
        .filter(|word| word.contains(char::is_alphabetic))
}

/// `net.bin` counts whole, for the file, and `process.env.NET` in parts, for the variable.
fn add_words(text: &str, words: &mut HashSet<String>) {
    for word in words_in(text).flat_map(|word| word.split('.').chain([word])) {
        if !words.contains(word) {
            words.insert(word.to_owned());
        }
    }
}

/// A link that leaves the project is followed, so that a copy neither changes with its target nor writes to it.
fn walk(root: &Path, with_builds: bool) -> Result<Vec<Listed>> {
    let real_root = root.real_path().with_context(|| format!("cannot find {}", root.display()))?;
    let (mut files, mut folders) = (Vec::new(), vec![(String::new(), vec![real_root.clone()])]);
    while let Some((folder, above)) = folders.pop() {
        let (here, known) = (root.join(&folder), files.len() + folders.len());
        let cannot_read = || format!("cannot read {}", here.display());
        let is_made_by_cmake = here.join("cmake_install.cmake").exists();
        for entry in fs::read_dir(&here).with_context(cannot_read)? {
            let entry = entry.with_context(cannot_read)?;
            let (Ok(name), Ok(metadata), Ok(real)) =
                (entry.file_name().into_string(), entry.path().metadata(), entry.path().real_path())
            else {
                continue;
            };
            let (path, target) = (format!("{folder}{name}"), fs::read_link(entry.path()).ok());
            let kind = match target.filter(|it| {
                it.is_relative()
                    && real.starts_with(&real_root)
                    && here.real_path().is_ok_and(|it| it.starts_with(&real_root))
            }) {
                _ if SKIPPED_NAMES.contains(&name.as_str()) || (is_made_by_cmake && name == "Makefile") => {
                    continue;
                }
                Some(target) => Kind::InnerLink(target),
                None if metadata.is_file() => Kind::File,
                None if !metadata.is_dir() || above.iter().any(|it| it.starts_with(&real)) => continue,
                None if name == "node_modules" || real.join("pyvenv.cfg").exists() => Kind::Bulk(real),
                None if is_ours(&real) || (is_build_folder(&real) && !with_builds) => continue,
                None => {
                    folders.push((path + "/", [&above[..], &[real]].concat()));
                    continue;
                }
            };
            files.push(Listed { path, metadata, kind });
        }
        if let Some(path) = folder.strip_suffix('/').filter(|_| files.len() + folders.len() == known) {
            files.push(Listed { path: path.to_owned(), metadata: here.metadata()?, kind: Kind::Folder });
        }
        ensure!(
            files.len() + folders.len() <= MAX_FILES,
            "{} holds over {MAX_FILES} files\n  run tune in the folder of one engine",
            root.display()
        );
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

/// A build tool's folder holds absolute paths.
fn is_build_folder(dir: &Path) -> bool {
    let has = |name| dir.join(name).exists();
    has("CACHEDIR.TAG") || (has("CMakeCache.txt") && !has("CMakeLists.txt"))
}

/// A run, or a folder that we made for runs. A source folder may be called `runs` too, and may hold some.
fn is_ours(dir: &Path) -> bool {
    let is_ignored = fs::read(dir.join(".gitignore")).is_ok_and(|text| text == b"*\n");
    let holds_a_run =
        || fs::read_dir(dir).into_iter().flatten().flatten().any(|it| was_opened_as_a_run(&it.path()));
    was_opened_as_a_run(dir) || (is_ignored && (dir.ends_with("runs") || holds_a_run()))
}

pub fn is_makefile(path: &str) -> bool {
    MAKEFILES.contains(&path.rsplit('/').next().unwrap_or_default())
}

fn has_extension(name: &str, extensions: &[&str]) -> bool {
    name.rsplit_once('.').is_some_and(|(_, extension)| extensions.contains(&extension))
}

impl Listed {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn is_source(&self) -> bool {
        self.kind == Kind::File && Language::of(Path::new(&self.path)).is_some()
    }

    pub fn is_makefile(&self) -> bool {
        is_makefile(&self.path)
    }

    /// Source, or a file that says how to build it.
    pub fn is_code(&self) -> bool {
        let is_build_file = self.is_makefile()
            || self.name() == "CMakeLists.txt"
            || has_extension(&self.path, &BUILD_FILE_EXTENSIONS);
        self.is_source() || (self.kind == Kind::File && is_build_file)
    }

    /// Whether a change to it may change the engine. A program in the folder is the author's own build.
    pub fn may_matter(&self, root: &Path) -> bool {
        let may_be_program = Path::new(&self.path).extension().is_none_or(|extension| extension == "exe");
        matches!(self.kind, Kind::File | Kind::InnerLink(_))
            && !has_extension(&self.path, &INERT_EXTENSIONS)
            && !(may_be_program && is_native_program(&root.join(&self.path)))
    }

    /// From one root to another. It replaces what is there, and never writes through a link.
    pub fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        let (from, to) = (from.join(&self.path), to.join(&self.path));
        let copy = || {
            clear(&to)?;
            match &self.kind {
                Kind::Folder => fs::create_dir_all(&to),
                Kind::InnerLink(target) | Kind::Bulk(target) => system::link(target, &from, &to),
                // A copy is ours to tune, even if the original is read-only.
                Kind::File => fs::copy(&from, &to).and_then(|_| system::make_writable(&to)),
            }
        };
        copy().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
    }

    /// As [`Self::copy`], for a copy that `make` must find as old as the original.
    pub fn copy_with_time(&self, from: &Path, to: &Path) -> Result<()> {
        self.copy(from, to)?;
        if self.kind == Kind::File {
            set_time(&to.join(&self.path), self.metadata.modified()?);
        }
        Ok(())
    }
}

pub fn set_time(path: &Path, time: SystemTime) {
    let file = File::options().write(true).open(path).or_else(|_| File::open(path));
    file.and_then(|file| file.set_modified(time)).ok();
}

/// Makes room for a new file.
pub fn clear(path: &Path) -> std::io::Result<()> {
    system::patiently(|| fs::remove_file(path)).or_else(|_| fs::create_dir_all(path.parent().unwrap_or(path)))
}

pub fn read_source(root: &Path, file: &str) -> Result<String> {
    read_up_to(MAX_SOURCE_BYTES, root, file)
}

/// A source file or a network, with a character for each byte.
pub fn read_replaceable(root: &Path, file: &str) -> Result<String> {
    read_up_to(temper_params::network::MAX_BYTES, root, file)
}

fn read_up_to(most_bytes: u64, root: &Path, file: &str) -> Result<String> {
    let cannot_read = || format!("cannot read {file}");
    let path = root.join(file).real_path().with_context(cannot_read)?;
    ensure!(
        path == root.join(file),
        "{file} is reached through a link or `..`\n  name a file inside {} by its own path",
        root.display()
    );
    let size = path.metadata().ok().filter(Metadata::is_file).with_context(cannot_read)?.len();
    ensure!(size <= most_bytes, "{file} is larger than the limit of {} MiB", most_bytes >> 20);
    Ok(code::text_of(&fs::read(path).with_context(cannot_read)?))
}

impl Listing {
    /// A hash of all that a build or the program may read, leaving out the files for which `counts` is false.
    pub fn fingerprint(&self, root: &Path, counts: impl Fn(&str) -> bool) -> Result<Sha256> {
        let mut hash = Sha256::new_with_prefix(serde_json::to_vec(&self.environment.digests())?);
        for Listed { path, metadata, kind } in
            self.files.iter().filter(|it| counts(&it.path) && it.may_matter(root))
        {
            hash.update(format!("{path}\0"));
            match kind {
                Kind::InnerLink(target) => hash.update(target.as_os_str().as_encoded_bytes()),
                _ if metadata.len() > LARGE_BYTES => {
                    hash.update(format!("{:?}", (metadata.len(), metadata.modified()?)))
                }
                _ => hash.update(Sha256::digest(
                    fs::read(root.join(path)).with_context(|| format!("cannot read {path}"))?,
                )),
            }
        }
        Ok(hash)
    }
}

/// A program, a library or an object file.
pub fn is_compiled(path: &Path) -> bool {
    is_native_program(path)
        || has_extension(
            &path.to_string_lossy(),
            &["a", "lib", "o", "obj", "rlib", "gch", "pch", "jar", "class"],
        )
}

/// Whether it is compiled: ELF, Windows or Mach-O.
pub fn is_native_program(path: &Path) -> bool {
    let mut start = [0; 4];
    File::open(path).and_then(|mut file| std::io::Read::read_exact(&mut file, &mut start)).is_ok()
        && matches!(start, [0x7f, b'E', b'L', b'F'] | [b'M', b'Z', ..] | [0xcf, 0xfa, 0xed, 0xfe])
}
