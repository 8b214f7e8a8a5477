//! The files of a git revision, and our engine as it was at one.
//!
//! Everything happens inside the repository's git folder, with an index of its own, so the
//! user's work tree, index and `target/` are never touched.

use std::env::consts::EXE_EXTENSION;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::source::Environment;
use crate::games::ProcessGroup;

const CACHE: &str = "temper-builds";
const PACKAGE: &str = "temper-engine";
const BINARY: &str = "temper";
const NETWORK_VARIABLE: &str = "TEMPER_EVALFILE";
/// The mode of a submodule in a tree.
const SUBMODULE: &str = "160000 commit ";

/// The engine's binary at `revision` of the repository around the current folder, and the commit. It is built once for
/// each commit and environment.
pub fn build(revision: &str, variables: &[(String, String)]) -> Result<(PathBuf, String)> {
    let (git_dir, commit) = find(revision)?;
    let cache = Path::new(&git_dir).join(CACHE);
    let environment = Environment::read_by(&[NETWORK_VARIABLE.to_owned()].into(), variables).digests();
    let folder = cache.join(format!("{commit}-{:08x}", crc32fast::hash(&serde_json::to_vec(&environment)?)));
    let binary = folder.join(BINARY).with_extension(EXE_EXTENSION);
    if binary.is_file() {
        return Ok((binary, commit));
    }

    let cannot_write = || format!("cannot write in {}", cache.display());
    fs::create_dir_all(&cache).with_context(cannot_write)?;
    let lock = File::create(cache.join("lock")).with_context(cannot_write)?;
    lock.lock().with_context(cannot_write)?;
    if !binary.is_file() {
        log::info!("building {revision} ({commit}) in {}", cache.display());
        let source = export(&git_dir, &commit, &cache)?;
        let built = compile(&source, &cache.join("target"), variables)?;
        let partial = cache.join("partial");
        fs::create_dir_all(folder)
            .and_then(|()| fs::copy(built, &partial))
            .and_then(|_| fs::rename(&partial, &binary))
            .with_context(cannot_write)?;
    }
    Ok((binary, commit))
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

/// From `folder`. A whole folder has `/` at its end.
pub fn ignored_in(folder: &Path) -> Result<Vec<String>> {
    listed(folder, &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])
}

/// From `folder`.
pub fn tracked_in(folder: &Path, commit: &str) -> Result<Vec<String>> {
    listed(folder, &["ls-tree", "-z", "-r", "--name-only", commit])
}

fn listed(folder: &Path, args: &[&str]) -> Result<Vec<String>> {
    let output = git(args, |command| {
        command.current_dir(folder);
    })?;
    Ok(output.split_terminator('\0').map(str::to_owned).collect())
}

/// As [`export`], unless that has been done.
pub fn export_once(git_dir: &str, commit: &str, cache: &Path) -> Result<PathBuf> {
    let done = cache.join("exported");
    if !done.exists() {
        fs::rename(export(git_dir, commit, cache)?, &done)?;
    }
    Ok(done)
}

/// Writes the commit's files afresh, so that cargo takes none of them for already built.
fn export(git_dir: &str, commit: &str, cache: &Path) -> Result<PathBuf> {
    let scratch = cache.join("checkout");
    let source = scratch.join("source");
    if scratch.exists() {
        fs::remove_dir_all(&scratch).with_context(|| format!("cannot clear {}", scratch.display()))?;
    }
    let work_tree = git(&["rev-parse", "--show-toplevel"], |_| {})?;
    write_tree(Path::new(git_dir), commit, [Path::new(&work_tree), &source], &scratch.join("index"))?;
    Ok(source)
}

/// Submodules come from their repositories in the `work_tree`, each at the commit that the tree records.
fn write_tree(git_dir: &Path, commit: &str, [work_tree, to]: [&Path; 2], index: &Path) -> Result<()> {
    fs::create_dir_all(to).with_context(|| format!("cannot create {}", to.display()))?;
    let aside = |command: &mut Command| {
        command.current_dir(to).env("GIT_DIR", git_dir).env("GIT_WORK_TREE", to).env("GIT_INDEX_FILE", index);
    };
    git(&["read-tree", commit], aside)?;
    git(&["checkout-index", "--all"], aside)?;
    let tree = git(&["ls-tree", "-z", "-r", commit], aside)?;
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

fn compile(source: &Path, target: &Path, variables: &[(String, String)]) -> Result<PathBuf> {
    // Without this check cargo would look upwards, and build the user's work tree instead.
    ensure!(source.join("Cargo.toml").is_file(), "that revision has no Cargo.toml at its root");
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--package", PACKAGE, "--bin", BINARY]);
    cargo.args(["--message-format=json-render-diagnostics", "--target-dir"]).arg(target);
    cargo.current_dir(source).envs(variables.to_vec()).stdin(Stdio::null());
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
