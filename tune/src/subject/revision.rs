//! An engine as it was at a git revision, built like any other source.
//!
//! The revision's files are written aside, with an index of their own, so the user's work tree and index are never touched.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::any_engine::Subject;
use super::saved_player::SavedPlayer;
use super::source::{Builder, CONFIG_FILE, Config, Project, files};
use crate::io::system::{RealPath, rename};

const FOLDER: &str = "revisions";
const TEMPER_BUILD: &str =
    "cargo install --locked --force --no-track --path engine --root . --target-dir target";
/// The mode of a submodule in a tree.
const SUBMODULE: &str = "160000 commit ";

/// The branches that may be the main one, the likeliest first.
const MAIN_BRANCHES: [&str; 4] = ["main", "master", "trunk", "origin/HEAD"];

/// An engine in a git repository: that of a `tune.toml`, or else Temper.
pub struct Checkout {
    /// It keeps the builds. Temper's checkout has no folder for our files, so they go into git's.
    project: Project,
    is_temper: bool,
    here: PathBuf,
    git_dir: PathBuf,
}

/// The engine of the `outside` project at `revision`, or else Temper. `variables` are for its build and its program.
pub fn build(
    revision: &str,
    outside: Option<Project>,
    variables: &[(String, String)],
) -> Result<SavedPlayer> {
    let mut checkout = Checkout::new(outside, Path::new("."))?;
    checkout.project.variables = variables.to_vec();
    let (commit, _lock) = (checkout.commit(revision)?, checkout.project.lock(FOLDER)?);
    let builder = checkout.builder(checkout.export(&commit)?)?;
    let mut saved = builder.cached_player(|| log::info!("building {revision} ({commit})"))?;
    saved.program.commit = Some(commit);
    if checkout.is_temper {
        // Temper needs no file beside it, and its options may name files from here.
        (saved.program.copy, saved.program.dir) = (None, std::env::current_dir()?);
    }
    Ok(saved)
}

impl Checkout {
    pub fn of(subject: &Subject) -> Result<Self> {
        match subject {
            Subject::Outside(project) => Self::new(Some(project.clone()), project.root()),
            temper => Self::new(None, temper.place().and_then(Path::parent).unwrap_or(Path::new("."))),
        }
    }

    fn new(outside: Option<Project>, elsewhere: &Path) -> Result<Self> {
        let here = outside.as_ref().map_or(elsewhere, Project::root).to_owned();
        let git_dir = git(&here, &["rev-parse", "--path-format=absolute", "--git-common-dir"], &[])
            .context("a revision can be built only inside a checkout of the engine")?;
        let (is_temper, git_dir) = (outside.is_none(), PathBuf::from(git_dir));
        Ok(Self { project: outside.map_or_else(|| Project::at(&git_dir), Ok)?, is_temper, here, git_dir })
    }

    fn git(&self, args: &[&str]) -> Result<String> {
        git(&self.here, args, &[])
    }

    /// The full hash.
    pub fn commit(&self, revision: &str) -> Result<String> {
        self.git(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .with_context(|| format!("this repository has no revision {revision:?}"))
    }

    pub fn message(&self, commit: &str) -> Result<String> {
        self.git(&["show", "--no-patch", "--no-show-signature", "--format=%B", commit])
    }

    /// Where the commit left the main branch, or its parent if it is on that branch.
    pub fn base_of(&self, commit: &str) -> Result<String> {
        let main = MAIN_BRANCHES.iter().find_map(|name| self.commit(name).ok());
        let main =
            main.context("this repository has no branch main or master\n  name the base with --base")?;
        let base = self.git(&["merge-base", &main, commit]).ok();
        let base =
            base.and_then(
                |base| if base == commit { self.commit(&format!("{commit}^")).ok() } else { Some(base) },
            );
        base.context("it has no earlier commit in common with the main branch\n  name the base with --base")
    }

    /// Copies all that the engine is built from, as it is on disk now.
    pub fn copy_working_tree(&self, to: &Path) -> Result<()> {
        let root = if self.is_temper {
            self.git(&["rev-parse", "--show-toplevel"])?.into()
        } else {
            self.here.clone()
        };
        Project::at(&root)?.copy_to(to).map(drop)
    }

    /// Builds a copy of the working tree as a player in `dir`, unless it is there already.
    pub fn build_copy(&self, copy: &Path, dir: &Path) -> Result<SavedPlayer> {
        self.builder(copy.real_path()?)?.build_player(&Default::default(), dir)
    }

    /// The same for a commit. Other commands share its build.
    pub fn build_commit(&self, commit: &str, dir: &Path) -> Result<SavedPlayer> {
        let _lock = self.project.lock(FOLDER)?;
        let builder = self.builder(self.export(commit)?)?;
        builder.cached_player(|| log::info!("Building {commit:.10}"))?;
        let mut saved = builder.build_player(&Default::default(), dir)?;
        saved.program.commit = Some(commit.to_owned());
        saved.save(dir).map(|()| saved)
    }

    /// Gives the engine's folder among the commit's files.
    fn export(&self, commit: &str) -> Result<PathBuf> {
        let revisions = self.project.work_dir(FOLDER)?;
        let (mut root, partial) = (revisions.join(commit).join("exported"), revisions.join("partial"));
        if !root.exists() {
            fs::remove_dir_all(&partial).ok();
            let work_tree = self.git(&["rev-parse", "--show-toplevel"])?;
            write_tree(&self.git_dir, commit, [Path::new(&work_tree), &partial], &revisions.join("index"))?;
            files::clear(&root).and_then(|()| rename(&partial, &root))?;
        }
        if !self.is_temper {
            root.push(self.git(&["rev-parse", "--show-prefix"])?);
            add_ignored_files(&self.project, commit, &root)?;
        }
        Ok(root)
    }

    fn builder(&self, root: PathBuf) -> Result<Builder> {
        let config = if self.is_temper {
            Config {
                build: Some(TEMPER_BUILD.into()),
                engine: Some("bin/temper".into()),
                ..Config::default()
            }
        } else if root.join(CONFIG_FILE).is_file() {
            Project::at(&root)?.config()?
        } else {
            // A revision that is older than tune.toml is built by today's.
            self.project.config()?
        };
        let mut builder = Builder::new(&self.project, &config, 1);
        builder.build_from(root);
        Ok(builder)
    }
}

/// Git knows no other version of a network that it ignores. Ignored source and programs are made by the build.
fn add_ignored_files(project: &Project, commit: &str, to: &Path) -> Result<()> {
    let from = project.root();
    let ignored =
        git(from, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"], &[])?;
    let tracked = git(from, &["ls-tree", "-z", "-r", "--name-only", commit], &[])?;
    for file in files::list(from, false, &project.variables)?.files {
        let is_ignored =
            ignored.split('\0').any(|it| file.path == it || (it.ends_with('/') && file.path.starts_with(it)));
        let is_made =
            file.is_source() || file.path.ends_with(".d") || files::is_compiled(&from.join(&file.path));
        if is_ignored && !is_made && !tracked.split('\0').any(|it| it == file.path) {
            file.copy_with_time(from, to)?;
        }
    }
    Ok(())
}

/// Submodules come from their repositories in the `work_tree`, each at the commit that the tree records.
fn write_tree(git_dir: &Path, commit: &str, [work_tree, to]: [&Path; 2], index: &Path) -> Result<()> {
    fs::create_dir_all(to).with_context(|| format!("cannot create {}", to.display()))?;
    let aside = [("GIT_DIR", git_dir), ("GIT_WORK_TREE", to), ("GIT_INDEX_FILE", index)];
    git(to, &["read-tree", commit], &aside)?;
    git(to, &["checkout-index", "--all"], &aside)?;
    let tree = git(to, &["ls-tree", "-z", "-r", commit], &aside)?;
    for (commit, path) in tree.split('\0').filter_map(|entry| entry.strip_prefix(SUBMODULE)?.split_once('\t'))
    {
        let module = work_tree.join(path);
        // The author builds without one that is not checked out.
        if module.join(".git").exists() {
            write_tree(&module.join(".git"), commit, [&module, &to.join(path)], index)
                .with_context(|| format!("the submodule {path} lacks the commit {commit}; fetch it there"))?;
        }
    }
    Ok(())
}

fn git(folder: &Path, args: &[&str], variables: &[(&str, &Path)]) -> Result<String> {
    let output = Command::new("git").args(args).current_dir(folder).envs(variables.to_vec()).output();
    let output = output.context("cannot run git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
