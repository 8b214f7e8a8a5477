//! An engine as it was at a git revision, built like any other source.
//!
//! The revision's files are written aside, with an index of their own, so the user's work tree and index are never touched.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::saved_player::SavedPlayer;
use super::source::{Builder, CONFIG_FILE, Config, Project, files};

const FOLDER: &str = "revisions";
const TEMPER_BUILD: &str =
    "cargo install --locked --force --no-track --path engine --root . --target-dir target";
/// The mode of a submodule in a tree.
const SUBMODULE: &str = "160000 commit ";

/// The engine of the `outside` project at `revision`, or else Temper. `variables` are for its build and its program.
pub fn build(
    revision: &str,
    outside: Option<Project>,
    variables: &[(String, String)],
) -> Result<SavedPlayer> {
    let here = outside.as_ref().map_or(Path::new("."), Project::root);
    let git_dir = git(here, &["rev-parse", "--path-format=absolute", "--git-common-dir"], &[])
        .context("git:REV works only inside a checkout of the engine")?;
    let commit =
        git(here, &["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")], &[])
            .with_context(|| format!("this repository has no revision {revision:?}"))?;
    // Temper's checkout has no folder for our files, so its builds go into git's.
    let mut project = outside.clone().map_or_else(|| Project::at(Path::new(&git_dir)), Ok)?;
    project.variables = variables.to_vec();
    let (_lock, revisions) = (project.lock(FOLDER)?, project.work_dir(FOLDER)?);
    let (mut root, partial) = (revisions.join(&commit).join("exported"), revisions.join("partial"));
    if !root.exists() {
        fs::remove_dir_all(&partial).ok();
        let work_tree = git(here, &["rev-parse", "--show-toplevel"], &[])?;
        write_tree(
            Path::new(&git_dir),
            &commit,
            [Path::new(&work_tree), &partial],
            &revisions.join("index"),
        )?;
        files::clear(&root).and_then(|()| fs::rename(&partial, &root))?;
    }
    let mut config =
        Config { build: Some(TEMPER_BUILD.into()), engine: Some("bin/temper".into()), ..Config::default() };
    if outside.is_some() {
        root.push(git(here, &["rev-parse", "--show-prefix"], &[])?);
        add_ignored_files(&project, &commit, &root)?;
        // A revision that is older than tune.toml is built by today's.
        config = if root.join(CONFIG_FILE).is_file() {
            Project::at(&root)?.config()?
        } else {
            project.config()?
        };
    }
    let mut builder = Builder::new(&project, &config, 1);
    builder.build_from(root);
    let mut saved = builder.cached_player(|| log::info!("building {revision} ({commit})"))?;
    saved.program.commit = Some(commit);
    if outside.is_none() {
        // Temper needs no file beside it, and its options may name files from here.
        (saved.program.copy, saved.program.dir) = (None, std::env::current_dir()?);
    }
    Ok(saved)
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
