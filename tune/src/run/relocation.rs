//! Finding a run's files again after it was renamed, or moved or copied with its project.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

/// A run's folder lies this far below its project, as in `PROJECT/runs/spsa-0001`.
pub(super) const DEPTH_IN_PROJECT: usize = 2;

/// Rewrites the absolute paths in the settings of a run that `was` in one place and `is` in another.
pub fn relocate(settings: &mut Value, was: &Path, is: &Path) {
    match settings {
        _ if was == is => {}
        Value::String(text) if Path::new(text).is_absolute() => {
            *text = relocated(normalised(Path::new(text)), was, is).to_string_lossy().into_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| relocate(item, was, is)),
        // A player may be named after its path, and its results are kept under that name.
        Value::Object(members) => {
            let others = members.iter_mut().filter(|(key, _)| *key != "name");
            others.for_each(|(_, member)| relocate(member, was, is));
        }
        _ => {}
    }
}

/// The same way from the run's new folder as from its old one, if that leads somewhere.
fn relocated(path: PathBuf, was: &Path, is: &Path) -> PathBuf {
    let same_way =
        was.ancestors().zip(is.ancestors()).enumerate().find_map(|(depth, (old, new))| {
            Some((depth, normalised(&new.join(path.strip_prefix(old).ok()?))))
        });
    let Some((depth, moved)) = same_way else { return path };
    // An output may not exist yet. It follows a run that is still in a folder of runs.
    let [old_runs, new_runs] = [was, is].map(|run| run.parent().and_then(Path::file_name));
    let has_room =
        depth <= DEPTH_IN_PROJECT && old_runs == new_runs && moved.parent().is_some_and(Path::is_dir);
    if depth == 0 || has_room || moved.exists() { moved } else { path }
}

/// Resolves each `..` that follows no link, even in a place that is gone.
pub fn normalised(path: &Path) -> PathBuf {
    let mut normalised = PathBuf::new();
    for component in path.components() {
        if component != Component::ParentDir || normalised.is_symlink() || !normalised.pop() {
            normalised.push(component);
        }
    }
    normalised
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_follow_the_run_as_far_as_their_files_did() {
        let root = tempfile::tempdir().unwrap();
        for folder in ["old/params", "new/params", "new/runs/best", "old/archive/2025", "books"] {
            std::fs::create_dir_all(root.path().join(folder)).unwrap();
        }
        for (is, path, expected) in [
            ("new/runs/best", "old/runs/spsa-0001/engine/mine", "new/runs/best/engine/mine"),
            ("new/runs/best", "old/params", "new/params"),
            ("new/runs/best", "old/not-yet-written.epd", "new/not-yet-written.epd"),
            ("new/runs/best", "old/../books/a.epd", "books/a.epd"),
            ("new/runs/best", "old/left/behind.epd", "old/left/behind.epd"),
            ("old/archive/2025/best", "old/params", "old/params"),
            ("old/archive/2025/best", "old/runs/spsa-0001/old", "old/archive/2025/best/old"),
        ] {
            let [was, is, path, expected] =
                ["old/runs/spsa-0001", is, path, expected].map(|path| root.path().join(path));
            assert_eq!(relocated(normalised(&path), &was, &is), expected);
        }
    }
}
