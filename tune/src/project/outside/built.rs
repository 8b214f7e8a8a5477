//! A build of the project, set aside in a folder that can play.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::Digest;

use super::files::{self, LARGE_BYTES, Listed};
use super::scratch::{Scratch, Workshop};
use super::source::Files;
use super::{CONFIG_FILE, Project};
use crate::formats::code::Language;
use crate::games::{Limit, Player, UciProgram};
use crate::project::revision;
use crate::project::saved_player::{SavedPlayer, holds_player, with_obeyed_limit};

const PROGRAM_FOLDER: &str = "program";

impl Workshop {
    /// Names the project's code, with `files` in place of its own. Other files come and go during a run.
    pub fn fingerprint(&self, files: &Files) -> Result<String> {
        self.fingerprint_of(files, |path| {
            Language::of(Path::new(path)).is_some() && !files.contains_key(path)
        })
    }

    fn fingerprint_of(&self, files: &Files, counts: impl Fn(&str) -> bool) -> Result<String> {
        let (hash, config) = (files::fingerprint(self.project.root(), counts)?, &self.config);
        let commands = (&config.build, &config.engine, &config.eval, config.eval_side);
        Ok(format!("{:x}", hash.chain_update(serde_json::to_vec(&(commands, files))?).finalize()))
    }

    /// Builds the source with `files` as a player in `dir`, unless it is there already.
    pub fn build_player(&self, files: &Files, dir: &Path) -> Result<SavedPlayer> {
        let fingerprint = self.fingerprint(files)?;
        match SavedPlayer::load(dir) {
            Ok(saved) if saved.program.source.as_ref() == Some(&fingerprint) => Ok(saved),
            _ => self.with(|scratch| {
                scratch.build(files)?;
                scratch.set_aside(&self.project, fingerprint, dir)
            }),
        }
    }

    pub fn build_players(&self, builds: &[(Files, PathBuf); 2]) -> Result<[SavedPlayer; 2]> {
        let build = |side: usize| self.build_player(&builds[side].0, &builds[side].1);
        if self.threads == 1 {
            return Ok([build(0)?, build(1)?]);
        }
        std::thread::scope(|scope| {
            let (first, second) = (scope.spawn(|| build(0)), build(1));
            Ok([first.join().expect("a build does not panic")?, second?])
        })
    }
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
        let workshop = Workshop::new(self, &self.config()?, 1);
        workshop.config.engine_words()?;
        let dir = self
            .work_dir("builds")?
            .join(workshop.fingerprint_of(&Files::new(), |path| path != CONFIG_FILE)?);
        workshop.build_player(&Files::new(), &dir)
    }

    /// A revision that is older than `tune.toml` is built by today's.
    pub fn player_at(&self, name: &str) -> Result<SavedPlayer> {
        let (git_dir, commit) = revision::find(name)?;
        let today = self.config()?;
        let commands = serde_json::to_vec(&(&today.build, &today.engine))?;
        let dir = self.work_dir("builds")?.join(format!("{commit}-{:08x}", crc32fast::hash(&commands)));
        if holds_player(&dir) {
            return SavedPlayer::load(&dir);
        }
        log::info!("building {name} ({commit}) in {}", dir.display());
        let exported = tempfile::tempdir_in(self.work_dir("builds")?)?;
        let root = revision::export(&git_dir, &commit, exported.path())?
            .join(revision::path_in_repository(&self.root)?);
        let config = if root.join(CONFIG_FILE).is_file() { Self::at(&root)?.config()? } else { today };
        let mut scratch = Scratch::open(self, &root, &config)?;
        scratch.build(&Files::new())?;
        scratch.set_aside(self, commit, &dir)
    }
}

impl Scratch {
    /// A compiled program is kept alone, and works in the author's folder. Anything else needs the whole copy.
    fn set_aside(&self, project: &Project, source: String, dir: &Path) -> Result<SavedPlayer> {
        let words = self.config.engine_words()?;
        let (found, kept) = (self.find_program(&words[0])?, std::path::absolute(dir)?.join(PROGRAM_FOLDER));
        let own = self.program_file(&words[0]);
        SavedPlayer::forget(dir);
        fs::remove_dir_all(&kept).ok();
        let (path, copy, works_in): (PathBuf, PathBuf, &Path) = match own {
            Some(file) if self.compiled_engine().is_some() => {
                let copy = kept.join(found.file_name().unwrap_or_default());
                files::copy(&found, &found.metadata()?, &copy)?;
                (project.root.join(file), copy, &project.root)
            }
            own => {
                self.copy_all_to(&kept)?;
                let program = own.map_or(found, |file| kept.join(file));
                (program.clone(), program, &kept)
            }
        };
        let program = UciProgram::new(&copy, words[1..].to_vec(), works_in)?;
        let saved = SavedPlayer {
            program: UciProgram { path, copy: Some(copy), source: Some(source), ..program },
            options: Vec::new(),
        };
        saved.save(dir)?;
        Ok(saved)
    }

    fn copy_all_to(&self, kept: &Path) -> Result<()> {
        fs::create_dir_all(kept).with_context(|| format!("cannot create {}", kept.display()))?;
        for Listed { path, metadata } in files::list(&self.dir, true)? {
            let (from, to) = (self.dir.join(&path), kept.join(&path));
            let link = || files::clear(&to).and_then(|()| fs::hard_link(&from, &to));
            // Large files are books and networks. What a build makes may be overwritten by the next.
            if !(self.is_original(&path) && metadata.len() > LARGE_BYTES && link().is_ok()) {
                files::copy(&from, &metadata, &to)?;
            }
        }
        Ok(())
    }
}
