//! Scratch copies of a project, in which its source is changed and built.
//!
//! They outlast the command, so that the next one need not build from cold.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::Project;
use super::config::{CONFIG_FILE, Config, words};
use super::files::{self, Kind, Listed};
use super::hook::Hook;
use super::numbers::Files;
use super::staleness;
use super::tuning_flag::MANIFEST;
use crate::formats::code::{self, Language};
use crate::games::UciProgram;
use crate::io::system::{self, ProcessGroup, RealPath, Shell};
use crate::io::{atomic, interrupt};

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(2);
const LAST_LINES: usize = 15;

/// A process that starts while a program is being written would hold it open, and it could not be run.
static STARTING: Mutex<()> = Mutex::new(());

/// What a copy was made from.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stamps {
    /// The size and time of each file when it was copied; `None` if it has been changed in the copy, or is no file.
    files: BTreeMap<String, Option<(u64, SystemTime)>>,
    /// A digest of the variables and the build command.
    conditions: String,
}

/// Builds a project with other numbers, in as many scratch copies as it has threads.
pub struct Builder {
    pub project: Project,
    /// The folder that they are copies of: the project, or a snapshot or revision of it.
    pub(super) origin: PathBuf,
    pub config: Config,
    pub threads: usize,
    idle: Mutex<Vec<Scratch>>,
}

pub struct Scratch {
    pub(super) dir: PathBuf,
    pub(super) config: Config,
    pub(super) variables: Vec<(String, String)>,
    origin: PathBuf,
    /// The source files that a build has put other text in.
    replaced: Vec<String>,
    stamps: Stamps,
    /// The source files, if `make` may build them.
    made_sources: Vec<String>,
    /// Whether a player that was set aside from it has been shown to search as it does in place.
    pub(super) is_proven: bool,
    /// What the programs in it were built from.
    built: Option<Files>,
    builds: u64,
    _lock: File,
}

/// A command that ends, with all that it started, when this is dropped.
pub(super) struct Running {
    pub child: Child,
    _group: ProcessGroup,
}

impl Builder {
    pub fn new(project: &Project, config: &Config, threads: usize) -> Self {
        let (project, origin) = (project.clone(), project.root().to_owned());
        Self { project, origin, config: config.clone(), threads, idle: Mutex::default() }
    }

    /// From now on the copies are of this folder.
    pub fn build_from(&mut self, origin: PathBuf) {
        (self.origin, self.idle) = (origin, Mutex::default());
    }

    pub fn with<T>(&self, work: impl FnOnce(&mut Scratch) -> Result<T>) -> Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let taken = idle().pop();
        let mut scratch =
            taken.map_or_else(|| Scratch::open(&self.project, &self.origin, &self.config), Ok)?;
        let result = work(&mut scratch);
        idle().push(scratch);
        result
    }

    /// How often the build command has run.
    pub fn builds(&self) -> u64 {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).iter().map(|scratch| scratch.builds).sum()
    }

    /// Does the jobs in parallel, each in some copy, and stops at the first error.
    pub fn map<J: Sync, T: Send>(
        &self,
        jobs: &[J],
        work: impl Fn(&mut Scratch, &J) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let worker = |scratch: &mut Scratch| {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let done = indices.map_while(|at| Some(work(scratch, jobs.get(at)?).map(|result| (at, result))));
            done.collect::<Result<Vec<_>>>().inspect_err(|_| next.store(jobs.len(), Ordering::Relaxed))
        };
        let shares = std::thread::scope(|scope| {
            let workers: Vec<_> =
                (0..self.threads.min(jobs.len())).map(|_| scope.spawn(|| self.with(worker))).collect();
            workers
                .into_iter()
                .map(|it| it.join().expect("a worker does not panic"))
                .collect::<Result<Vec<_>>>()
        })?;
        let mut done: Vec<_> = shares.into_iter().flatten().collect();
        done.sort_by_key(|result| result.0);
        Ok(done.into_iter().map(|result| result.1).collect())
    }
}

impl Scratch {
    /// Takes the project's first copy that is not in use, and makes it equal to the folder `from`.
    fn open(project: &Project, from: &Path, config: &Config) -> Result<Self> {
        let copies = project.work_dir("copies")?;
        let mut number = 0;
        let (dir, lock) = loop {
            number += 1;
            let dir = copies.join(number.to_string());
            let lock = system::open_lock_file(&dir.with_extension("lock"))
                .with_context(|| format!("cannot write in {}", copies.display()))?;
            if !matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
                break (dir, lock);
            }
        };
        let stamps =
            fs::read(dir.with_extension("json")).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        if stamps.is_none() {
            fs::remove_dir_all(&dir).ok();
        }
        fs::create_dir_all(&dir).with_context(|| format!("cannot create {}", dir.display()))?;
        let mut scratch = Self {
            dir,
            config: config.clone(),
            variables: project.variables.clone(),
            origin: from.real_path()?,
            replaced: Vec::new(),
            stamps: Stamps::default(),
            made_sources: Vec::new(),
            is_proven: false,
            built: None,
            builds: 0,
            _lock: lock,
        };
        scratch.update(from, stamps.unwrap_or_default())?;
        Ok(scratch)
    }

    fn update(&mut self, from: &Path, mut old: Stamps) -> Result<()> {
        // Without its stamps, a copy that was cut short is made afresh.
        fs::remove_file(self.dir.with_extension("json")).ok();
        let files::Listing { mut files, environment } = files::list(from, false, &self.variables)?;
        self.stamps.conditions = serde_json::to_string(&(environment.digests(), &self.config.build))?;
        // What was built under other conditions is of no use, whatever its time.
        if self.stamps.conditions != old.conditions {
            fs::remove_dir_all(&self.dir).and_then(|()| fs::create_dir(&self.dir))?;
            old.files.clear();
        }
        let listed: BTreeSet<_> = files.iter().map(|file| &file.path).collect();
        let gone: Vec<_> = old.files.keys().filter(|path| !listed.contains(path)).collect();
        gone.iter().for_each(|path| drop(fs::remove_file(self.dir.join(path))));
        // Oldest first, so that make finds the same files out of date as in the original.
        files.sort_by_key(|file| file.metadata.modified().ok());
        let mut changed: Vec<_> = gone.into_iter().map(String::as_str).collect();
        for file @ Listed { path, metadata, kind } in &files {
            let (stamp, copy) = (
                (*kind == Kind::File).then_some((metadata.len(), metadata.modified()?)),
                self.dir.join(path),
            );
            if stamp.is_none() || old.files.get(path) != Some(&stamp) || !copy.exists() {
                let _starting = STARTING.lock();
                file.copy(from, &self.dir)?;
                if stamp.is_some() {
                    touch(&copy);
                    // The author's own products may be stale, or of another build command.
                    changed.extend(
                        (file.may_matter(from) || files::is_compiled(&copy)).then_some(path.as_str()),
                    );
                }
            }
            self.stamps.files.insert(path.clone(), stamp);
        }
        if files.iter().any(Listed::is_makefile) {
            self.made_sources = files.iter().filter(|it| it.is_source()).map(|it| it.path.clone()).collect();
        }
        self.renew_sources_for(&changed);
        self.save_stamps()
    }

    fn renew_sources_for(&self, changed: &[&str]) {
        if !changed.is_empty() {
            let reached = staleness::reached_by(changed, &self.made_sources, &self.dir);
            reached.iter().for_each(|source| touch(&self.dir.join(source)));
        }
    }

    fn save_stamps(&self) -> Result<()> {
        atomic::write(&self.dir.with_extension("json"), serde_json::to_vec(&self.stamps)?)
    }

    /// Whether the file came from the project, and not from us or from a build.
    pub(super) fn is_original(&self, file: &str) -> bool {
        self.stamps.files.get(file).is_some_and(Option::is_some)
    }

    fn replace(&mut self, file: &str, bytes: &[u8]) -> Result<()> {
        if self.stamps.files.insert(file.to_owned(), None) != Some(None) {
            self.save_stamps()?;
        }
        let (path, _starting) = (self.dir.join(file), STARTING.lock());
        let permissions = path.metadata().map(|metadata| metadata.permissions());
        let written = files::clear(&path).and_then(|()| fs::write(&path, bytes));
        written.with_context(|| format!("cannot write {}", path.display()))?;
        permissions.and_then(|permissions| fs::set_permissions(&path, permissions)).ok();
        touch(&path);
        Ok(())
    }

    /// Builds the copy with `files` in place of its own, so that it prints evals.
    pub fn build(&mut self, files: &Files) -> Result<()> {
        self.build_to_play(&with_hooks(&self.config.hook, &self.origin, files.clone())?)
    }

    /// Builds the copy with `files` in place of its own, and with no hook.
    pub fn build_to_play(&mut self, files: &Files) -> Result<()> {
        interrupt::check()?;
        let mut files = files.clone();
        for file in self.replaced.iter().filter(|file| !files.contains_key(*file)).collect::<Vec<_>>() {
            if self.origin.join(file).exists() {
                files.insert(file.clone(), files::read_replaceable(&self.origin, file)?);
            } else {
                fs::remove_file(self.dir.join(file)).ok();
            }
        }
        self.replaced = files.keys().cloned().collect();
        let (files, built) = (&files, self.built.take());
        let mut changed = Vec::new();
        for (file, text) in
            files.iter().filter(|(file, text)| built.as_ref().and_then(|it| it.get(*file)) != Some(text))
        {
            self.replace(file, &code::bytes_of(text))?;
            changed.push(file.as_str());
        }
        self.renew_sources_for(&changed);
        if let Some(build) = self.config.build.as_ref().filter(|_| built.as_ref() != Some(files)) {
            self.builds += 1;
            let status = self.wait_for(build)?;
            ensure!(
                status.success(),
                "the build failed ({status}): {build}\n  in the scratch copy {}{}",
                self.dir.display(),
                self.last_lines()
            );
        }
        self.built = Some(files.clone());
        Ok(())
    }

    fn wait_for(&self, command: &str) -> Result<ExitStatus> {
        let log = File::create(self.log())?;
        let mut running =
            self.start(self.shell(command).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log))?;
        loop {
            interrupt::check()?;
            match running.child.try_wait()? {
                Some(status) => return Ok(status),
                None => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }

    /// What a shell command prints, if it succeeds.
    pub(super) fn run(&self, command: &str) -> Result<Option<String>> {
        let output = self.wait_for(command)?.success().then(|| fs::read(self.log())).transpose()?;
        Ok(output.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Makes sure that the programs exist, whatever their values.
    pub(super) fn build_once(&mut self, files: &Files) -> Result<()> {
        if self.builds > 0 { Ok(()) } else { self.build(files) }
    }

    /// The compiled file that prints the evals, if the project makes one.
    pub(super) fn eval_program(&self) -> Option<String> {
        let command =
            self.config.build.as_ref().and(self.config.eval.as_ref().or(self.config.engine.as_ref()))?;
        let file = self.program_file(words(command).ok()?.first()?)?;
        files::is_native_program(&self.dir.join(&file)).then_some(file)
    }

    /// The engine's file, if the build makes one that holds all the changed numbers. A program that reads them as it
    /// starts, or an interpreter, does not.
    pub fn compiled_engine(&self) -> Option<PathBuf> {
        use Language::{C, Cpp, Go, Rust, Zig};
        let words = self.config.build.as_ref().and(self.config.engine_words().ok())?;
        let path = self.dir.join(self.program_file(&words[0])?).real_path().ok()?;
        let is_compiled = |file: &String| {
            file.ends_with(MANIFEST)
                || self.config.network.as_ref().is_some_and(|it| it.code.is_none() && it.file == *file)
                || matches!(Language::of(Path::new(file)), Some(C | Cpp | Rust | Go | Zig))
        };
        let stands_alone = path.starts_with(&self.dir)
            && files::is_native_program(&path)
            && !path.with_extension("dll").exists()
            && self.built.iter().flat_map(Files::keys).all(is_compiled);
        stands_alone.then_some(path)
    }

    /// The file in the copy that a command's first word names.
    pub(super) fn program_file(&self, word: &str) -> Option<String> {
        let word = word.trim_start_matches("./");
        let names = [format!("{word}{}", std::env::consts::EXE_SUFFIX), word.to_owned()];
        let is_inside = Path::new(word).is_relative() && !word.contains("..");
        names.into_iter().find(|name| is_inside && self.dir.join(name).is_file())
    }

    /// Installs the program as it is, to see whether this system allows that.
    pub(super) fn ensure_patchable(&mut self, program: &str) -> Result<()> {
        self.install(program, &fs::read(self.dir.join(program))?)
    }

    /// Puts a patched program in the place of the built one.
    pub(super) fn install(&mut self, program: &str, bytes: &[u8]) -> Result<()> {
        self.built = None;
        self.replace(program, bytes)?;
        system::sign_again(&self.dir.join(program)).context("cannot sign the patched program")
    }

    /// Puts other bytes in the place of a file that the next build may read.
    pub(super) fn overwrite(&mut self, file: &str, bytes: &[u8]) -> Result<()> {
        self.built = None;
        self.replace(file, bytes)?;
        self.renew_sources_for(&[file]);
        Ok(())
    }

    pub(super) fn shell(&self, line: &str) -> Command {
        system::shell_command(&Shell::HERE.line(line, |name| self.dir.join(name).is_file()))
    }

    pub(super) fn engine(&self) -> Result<Command> {
        let words = self.config.engine_words()?;
        let mut command = Command::new(self.find_program(&words[0])?);
        command.args(&words[1..]);
        Ok(command)
    }

    /// The engine, where it was built.
    pub(super) fn program(&self) -> Result<UciProgram> {
        let words = self.config.engine_words()?;
        let program = UciProgram::new(&self.find_program(&words[0])?, words[1..].to_vec(), &self.dir)?;
        Ok(UciProgram { variables: self.variables.clone(), ..program })
    }

    pub(super) fn find_program(&self, word: &str) -> Result<PathBuf> {
        let found = self
            .program_file(word)
            .map(|file| self.dir.join(file))
            .or_else(|| which::which_global(word).ok());
        found.with_context(|| {
            format!(
                "there is no program {word} after the build\n  check `build` and `engine` in {CONFIG_FILE}"
            )
        })
    }

    pub(super) fn start(&self, command: &mut Command) -> Result<Running> {
        // Python takes a cached module for current if its source has the same size and second.
        command.current_dir(&self.dir).env("PYTHONDONTWRITEBYTECODE", "1").envs(self.variables.clone());
        // Each copy must build into a folder of its own.
        command.env_remove("CARGO_TARGET_DIR").env_remove("CARGO_BUILD_TARGET_DIR");
        let _starting = STARTING.lock();
        let (child, group) = ProcessGroup::spawn(command)
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Running { child, _group: group })
    }

    pub(super) fn log(&self) -> PathBuf {
        self.dir.with_extension("log")
    }

    /// What the last command said, indented for the end of a message.
    pub(super) fn last_lines(&self) -> String {
        let log = fs::read(self.log()).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.trim_end().lines().collect();
        lines[lines.len().saturating_sub(LAST_LINES)..]
            .iter()
            .map(|line| format!("\n    {line:.300}"))
            .collect()
    }
}

/// The file system's own clock is too coarse to order a write after the build before it.
fn touch(path: &Path) {
    files::set_time(path, SystemTime::now());
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// Adds the `hooks` to `files`. A file that is not among those is read from `origin`.
pub(super) fn with_hooks<'a>(
    hooks: impl IntoIterator<Item = &'a Hook>,
    origin: &Path,
    mut files: Files,
) -> Result<Files> {
    for hook in hooks {
        if !files.contains_key(&hook.file) {
            let text = files::read_source(origin, &hook.file);
            files.insert(hook.file.clone(), text.with_context(|| format!("{CONFIG_FILE} has a [[hook]]"))?);
        }
        hook.apply(files.get_mut(&hook.file).expect("the file was read"))?;
    }
    Ok(files)
}
