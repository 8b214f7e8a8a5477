//! Paths as users give them, where `-` is standard input or output.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use same_file::Handle;

use super::system::{RealPath, Shell};

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// A path that means the same when a run is resumed from another folder.
pub fn lasting_path(path: &Path) -> io::Result<PathBuf> {
    if is_stdin(path) { Ok(path.to_owned()) } else { std::path::absolute(path) }
}

/// Shorter, if it lies below the current folder.
pub fn from_here(path: &Path) -> &Path {
    let below = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok());
    below.filter(|it| it.to_string_lossy().starts_with(char::is_alphanumeric)).unwrap_or(path)
}

/// What messages call this input.
pub fn display_name(path: &Path) -> String {
    if is_stdin(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// "cannot open FILE", with a guess if a folder nearby has a file of that name.
pub fn cannot_open(path: &Path) -> String {
    const LEVELS_UP: usize = 3;
    let guess = || {
        let name = path.file_name().filter(|_| !path.exists())?;
        let folders = (0..LEVELS_UP).map(|up| PathBuf::from_iter(std::iter::repeat_n("..", up)));
        let with_subfolders = |folder: PathBuf| {
            let entries = fs::read_dir(folder.join(".")).into_iter().flatten().flatten();
            let mut below: Vec<_> = entries.map(|entry| folder.join(entry.file_name())).collect();
            below.sort();
            // Above the current folder, only the usual place for data is worth a guess.
            below.retain(|it| folder.as_os_str().is_empty() || it.ends_with("data"));
            [folder].into_iter().chain(below)
        };
        folders.flat_map(with_subfolders).map(|folder| folder.join(name)).find(|file| file.is_file())
    };
    let hint = guess().map_or(String::new(), |file| format!(" (did you mean {}?)", file.display()));
    format!("cannot open {}{hint}", display_name(path))
}

/// For a command that is printed for the user to run.
pub fn quoted(path: &Path) -> String {
    Shell::HERE.quoted_path(&path.to_string_lossy())
}

/// The folder that a file is, or will be, in.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Sees through links and relative paths, and a redirection of standard input. The files need not exist yet.
pub fn is_same_file(first: &Path, second: &Path) -> bool {
    // Only plain files are opened, since opening a named pipe would wait for its writer.
    let handle = |path: &Path| match is_stdin(path) {
        true => Handle::stdin().ok(),
        false => path.is_file().then(|| Handle::from_path(path).ok()).flatten(),
    };
    let place = |path: &Path| Some(folder_of(path).real_path().ok()?.join(path.file_name()?));
    handle(first).is_some_and(|file| Some(file) == handle(second))
        || place(first).is_some_and(|file| Some(file) == place(second))
}

/// Refuses an output that would replace one of the files which say what the engine is.
pub fn ensure_not_a_setting(output: &Path) -> Result<()> {
    let is_project = output.real_path().is_ok_and(|file| file.ends_with("tune.toml"));
    ensure!(
        !is_project && !temper_params::is_part_of_a_set(output),
        "{} holds an engine's settings, and would be overwritten\n  give the output another name",
        output.display()
    );
    Ok(())
}

/// For an output that is added to, or that is written only after much work.
pub fn ensure_may_be_output(path: &Path) -> Result<()> {
    ensure_not_a_setting(path)?;
    temper_params::system::ensure_writable(path).with_context(|| format!("cannot write {}", path.display()))
}

/// `None` if a pipe is among the paths. It also finds a missing file before time goes on the others.
pub fn stored_size(paths: &[PathBuf]) -> Result<Option<u64>> {
    let pipes = paths.iter().filter(|path| is_stdin(path)).count();
    ensure!(pipes <= 1, "standard input can be read only once, and - is given {pipes} times");
    let mut total = (pipes == 0).then_some(0);
    for path in paths.iter().filter(|path| !is_stdin(path)) {
        let file = path.metadata().with_context(|| cannot_open(path))?;
        total = total.filter(|_| file.is_file()).map(|total| total + file.len());
    }
    Ok(total)
}
