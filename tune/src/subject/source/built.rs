//! A build of the project, set aside in a folder that can play.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use sha2::Digest;

use super::files::{self, Kind, LARGE_BYTES, Listed};
use super::numbers::Files;
use super::scratch::{Builder, Scratch};
use super::tuning_flag::MANIFEST;
use super::{CONFIG_FILE, Project};
use crate::games::{Limit, Player, SearchPrint, UciProgram};
use crate::io::system::{LIBRARY_PATH, rename};
use crate::subject::saved_player::{SavedPlayer, holds_player, with_obeyed_limit};

const PROGRAM_FOLDER: &str = "program";

impl Builder {
    /// Names all that the engine is built from, with `files` in place of its own.
    pub fn fingerprint(&self, files: &Files) -> Result<String> {
        let (listing, config) = (files::list(&self.origin, false, &self.project.variables)?, &self.config);
        let hash =
            listing.fingerprint(&self.origin, |path| path != CONFIG_FILE && !files.contains_key(path))?;
        let commands = (&config.build, &config.engine, &config.eval, config.eval_side);
        let mut hash = hash.chain_update(serde_json::to_vec(&(commands, files))?);
        config.eval_command.iter().for_each(|command| hash.update(command));
        for hook in &config.hook {
            hash.update(serde_json::to_vec(hook)?);
        }
        Ok(format!("{:x}", hash.finalize()))
    }

    /// The text of each source file that may have been written by hand, and of Cargo's manifests.
    pub(super) fn sources(&self) -> Result<Files> {
        let listed = files::list(&self.origin, false, &self.project.variables)?.files.into_iter();
        let own = listed
            .filter(|it| (it.is_source() || it.path.ends_with(MANIFEST)) && it.metadata.len() <= LARGE_BYTES);
        Ok(own
            .filter_map(|it| Some((it.path.clone(), files::read_source(&self.origin, &it.path).ok()?)))
            .collect())
    }

    /// As it is, in a folder that every command shares.
    pub fn cached_player(&self, on_build: impl FnOnce()) -> Result<SavedPlayer> {
        self.cached_player_with(&Files::new(), on_build)
    }

    pub(super) fn cached_player_with(&self, files: &Files, on_build: impl FnOnce()) -> Result<SavedPlayer> {
        self.config.engine_words()?;
        let dir = self.place_in_cache(files)?;
        if !dir.exists() {
            on_build();
        }
        self.build_player(&self.changed(files), &dir)
    }

    fn changed(&self, files: &Files) -> Files {
        let mut files = files.clone();
        files.retain(|file, text| !files::read_replaceable(&self.origin, file).is_ok_and(|it| it == *text));
        files
    }

    fn place_in_cache(&self, files: &Files) -> Result<PathBuf> {
        Ok(self.project.work_dir("builds")?.join(self.fingerprint(&self.changed(files))?))
    }

    /// Builds the source with `files` as a player in `dir`, unless it is there already or can be copied from the cache.
    pub fn build_player(&self, files: &Files, dir: &Path) -> Result<SavedPlayer> {
        let fingerprint = self.fingerprint(files)?;
        if let Ok(saved) = SavedPlayer::load(dir)
            && saved.program.source.as_ref() == Some(&fingerprint)
        {
            return Ok(saved);
        }
        let cached = self.place_in_cache(files)?;
        if cached != dir && holds_player(&cached) {
            return copy_player(&cached, dir, fingerprint);
        }
        self.with(|scratch| {
            scratch.build_to_play(files)?;
            scratch.set_aside(fingerprint, dir)
        })
    }

    /// The seconds that a build with `files` takes, and the compiled program if there is one.
    pub fn timed_build(
        &self,
        files: &Files,
        build: fn(&mut Scratch, &Files) -> Result<()>,
    ) -> Result<(f64, Option<Vec<u8>>)> {
        self.with(|scratch| {
            let started = Instant::now();
            build(scratch, files)?;
            Ok((started.elapsed().as_secs_f64(), scratch.compiled_engine().map(fs::read).transpose()?))
        })
    }
}

fn copy_player(from: &Path, to: &Path, source: String) -> Result<SavedPlayer> {
    let [old, new] = [from, &std::path::absolute(to)?].map(|dir| dir.join(PROGRAM_FOLDER));
    SavedPlayer::forget(to);
    fs::remove_dir_all(&new).ok();
    // A file of a player is never written again, so both can have the same one.
    for file in files::list(&old, true, &[])?.files {
        let (original, copy) = (old.join(&file.path), new.join(&file.path));
        let is_large = file.metadata.is_file() && file.metadata.len() > LARGE_BYTES;
        if !(is_large && files::clear(&copy).and_then(|()| fs::hard_link(original, copy)).is_ok()) {
            file.copy(&old, &new)?;
        }
    }
    let moved = |path: &Path| path.strip_prefix(&old).map_or(path.to_owned(), |inside| new.join(inside));
    let mut saved = SavedPlayer::load(from)?.with_paths(moved);
    saved.program.source = Some(source);
    saved.save(to).and_then(|()| SavedPlayer::load(to))
}

impl Project {
    /// The source as it is now, named after its folder, under a limit that it obeys.
    pub fn own_player(&self, limit: Limit) -> Result<Player> {
        with_obeyed_limit(
            self.player()?.player(&self.root.file_name().unwrap_or_default().to_string_lossy(), limit),
        )
    }

    /// The source as it is now.
    pub fn player(&self) -> Result<SavedPlayer> {
        Builder::new(self, &self.config()?, 1).cached_player(|| {})
    }
}

impl Scratch {
    /// The player is a copy of all that it may read, and works there.
    fn set_aside(&mut self, source: String, dir: &Path) -> Result<SavedPlayer> {
        let words = self.config.engine_words()?;
        let (found, kept) = (self.find_program(&words[0])?, std::path::absolute(dir)?.join(PROGRAM_FOLDER));
        SavedPlayer::forget(dir);
        fs::remove_dir_all(&kept).ok();
        let own = self.program_file(&words[0]);
        let libraries = self.copy_to(&kept, own.as_deref().filter(|_| self.compiled_engine().is_some()))?;
        let in_place = self.program()?;
        let path = own.map_or(found, |file| kept.join(file));
        let mut program = UciProgram {
            copy: Some(path.clone()),
            path,
            dir: kept,
            source: Some(source),
            ..in_place.clone()
        };
        if !libraries.is_empty() {
            let given = self.variables.iter().rfind(|(name, _)| name == LIBRARY_PATH).map(|it| it.1.clone());
            let others = given.or(std::env::var(LIBRARY_PATH).ok());
            let folders =
                libraries.into_iter().map(PathBuf::from).chain(others.iter().flat_map(std::env::split_paths));
            let folders = std::env::join_paths(folders)?.to_string_lossy().into_owned();
            program.variables.push((LIBRARY_PATH.to_owned(), folders));
        }
        if !self.is_proven {
            self.prove(&in_place, &program)?;
            self.is_proven = true;
        }
        let saved = SavedPlayer { program, options: Vec::new() };
        saved.save(dir)?;
        Ok(saved)
    }

    /// Gives the folders of its shared libraries, from `kept`. A `compiled` program needs no source, and of a build folder
    /// only what lies beside it.
    fn copy_to(&self, kept: &Path, compiled: Option<&str>) -> Result<BTreeSet<String>> {
        fs::create_dir_all(kept).with_context(|| format!("cannot create {}", kept.display()))?;
        let outside_builds = files::list(&self.dir, false, &self.variables)?.files;
        let outside_builds: BTreeSet<_> = outside_builds.into_iter().map(|file| file.path).collect();
        let (mut libraries, real_program) = (BTreeSet::new(), self.compiled_engine());
        for file in files::list(&self.dir, true, &self.variables)?.files {
            let (Listed { path, metadata, kind }, folder) = (&file, Path::new(&file.path).parent());
            let (from, to) = (self.dir.join(path), kept.join(path));
            let is_library = ([".so", ".dylib", ".dll"].iter().any(|it| path.ends_with(it))
                || path.contains(".so."))
                && !path.contains("/deps/");
            let is_needed = |program: &str| {
                let is_near = outside_builds.contains(path) || folder == Path::new(program).parent();
                let is_raw =
                    file.is_source() || (*kind == Kind::File && files::is_compiled(&from) && path != program);
                is_library || (is_near && !is_raw) || Some(&from) == real_program.as_ref()
            };
            if !compiled.is_none_or(is_needed) {
                continue;
            }
            // A program finds a DLL that lies beside it.
            let is_found = path.ends_with(".dll")
                && compiled.is_none_or(|program| folder == Path::new(program).parent());
            libraries.extend(
                folder.filter(|_| is_library && !is_found).map(|folder| format!("./{}", folder.display())),
            );
            // Large files are books and networks. What a build makes may be overwritten by the next.
            let is_lasting =
                self.is_original(path) && metadata.len() > LARGE_BYTES && !files::is_compiled(&from);
            if !(is_lasting && files::clear(&to).and_then(|()| fs::hard_link(&from, &to)).is_ok()) {
                file.copy(&self.dir, kept)?;
            }
        }
        Ok(libraries)
    }

    /// The next build changes this copy, so the `kept` player must do without it. It is hidden for the trial.
    fn prove(&self, in_place: &UciProgram, kept: &UciProgram) -> Result<()> {
        let hidden = self.dir.with_extension("hidden");
        let alone = || {
            fs::remove_dir_all(&hidden).ok();
            let is_hidden = rename(&self.dir, &hidden).is_ok();
            let print = SearchPrint::of(kept, &[]);
            is_hidden.then(|| rename(&hidden, &self.dir));
            print
        };
        ensure!(
            !SearchPrint::differ(|| SearchPrint::of(in_place, &[]), alone),
            "a copy of the built engine does not search as it does where it was built, in {}\n  \
             it reads a library, a network or another file by an absolute path; make that path relative to its folder",
            self.dir.display()
        );
        Ok(())
    }
}
