//! Our engine as it was at a git revision.
//!
//! Everything happens inside the repository's git folder, with an index of its own, so the
//! user's work tree, index and `target/` are never touched.

use std::env::consts::EXE_EXTENSION;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::games::ProcessGroup;

const CACHE: &str = "temper-builds";
const PACKAGE: &str = "temper-engine";
const BINARY: &str = "temper";

/// The engine's binary at `revision` of the repository around the current folder; built once.
pub fn build(revision: &str) -> Result<PathBuf> {
    let (git_dir, commit) = find(revision)?;
    let cache = Path::new(&git_dir).join(CACHE);
    let binary = cache.join(&commit).join(BINARY).with_extension(EXE_EXTENSION);
    if binary.is_file() {
        return Ok(binary);
    }

    let cannot_write = || format!("cannot write in {}", cache.display());
    fs::create_dir_all(&cache).with_context(cannot_write)?;
    let lock = File::create(cache.join("lock")).with_context(cannot_write)?;
    lock.lock().with_context(cannot_write)?;
    if !binary.is_file() {
        log::info!("building {revision} ({commit}) in {}", cache.display());
        let source = export(&git_dir, &commit, &cache)?;
        let built = compile(&source, &cache.join("target"))?;
        let partial = cache.join("partial");
        fs::create_dir_all(cache.join(&commit))
            .and_then(|()| fs::copy(built, &partial))
            .and_then(|_| fs::rename(&partial, &binary))
            .with_context(cannot_write)?;
    }
    Ok(binary)
}

/// The git folder of the repository around the current folder, and the commit that `revision` names.
pub fn find(revision: &str) -> Result<(String, String)> {
    let git_dir = git(&["rev-parse", "--path-format=absolute", "--git-common-dir"], |_| {})
        .context("git:REV works only inside a checkout of the engine")?;
    let commit =
        git(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")], |_| {})
            .with_context(|| format!("this repository has no revision {revision:?}"))?;
    Ok((git_dir, commit))
}

pub fn path_in_repository(folder: &Path) -> Result<String> {
    git(&["rev-parse", "--show-prefix"], |command| {
        command.current_dir(folder);
    })
}

/// Writes the commit's files afresh, so that cargo takes none of them for already built.
pub fn export(git_dir: &str, commit: &str, cache: &Path) -> Result<PathBuf> {
    let scratch = cache.join("checkout");
    let source = scratch.join("source");
    if scratch.exists() {
        fs::remove_dir_all(&scratch).with_context(|| format!("cannot clear {}", scratch.display()))?;
    }
    fs::create_dir_all(&source).with_context(|| format!("cannot create {}", source.display()))?;
    let aside = |command: &mut Command| {
        command.current_dir(&source).env("GIT_DIR", git_dir).env("GIT_WORK_TREE", &source);
        command.env("GIT_INDEX_FILE", scratch.join("index"));
    };
    git(&["read-tree", commit], aside)?;
    git(&["checkout-index", "--all"], aside)?;
    Ok(source)
}

fn compile(source: &Path, target: &Path) -> Result<PathBuf> {
    // Without this check cargo would look upwards, and build the user's work tree instead.
    ensure!(source.join("Cargo.toml").is_file(), "that revision has no Cargo.toml at its root");
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--package", PACKAGE, "--bin", BINARY]);
    cargo.args(["--message-format=json-render-diagnostics", "--target-dir"]).arg(target);
    cargo.current_dir(source).stdin(Stdio::null());
    let _group = ProcessGroup::around(&mut cargo);
    let output = cargo.output().context("cannot run cargo")?;
    ensure!(output.status.success(), "cargo failed:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
    let executable = |line: &str| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    };
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .rev()
        .find_map(executable)
        .context("cargo built no binary")
}

fn git(args: &[&str], prepare: impl Fn(&mut Command)) -> Result<String> {
    let mut command = Command::new("git");
    prepare(command.args(args));
    let output = command.output().context("cannot run git")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
