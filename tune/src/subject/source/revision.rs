//! An author's engine as it was at a git revision.

use std::fs::File;

use anyhow::Result;

use super::scratch::Workshop;
use super::{CONFIG_FILE, Project, files};
use crate::subject::revision;
use crate::subject::saved_player::SavedPlayer;

impl Project {
    /// A revision that is older than `tune.toml` is built by today's.
    pub fn player_at(&self, name: &str) -> Result<SavedPlayer> {
        let (git_dir, commit) = revision::find(name)?;
        let place = self.work_dir("revisions")?.join(&commit);
        let lock = File::create(place.with_extension("lock"))?;
        // A file system without locks is no reason to refuse.
        lock.lock().ok();
        let root =
            revision::export_once(&git_dir, &commit, &place)?.join(revision::path_in_repository(&self.root)?);
        // Git knows no other version of a network that it ignores. Ignored source and programs are made by the build.
        let ignored = revision::ignored_in(&self.root)?;
        let tracked = revision::tracked_in(&self.root, &commit)?;
        for file in files::list(&self.root, false, &self.variables)?.files {
            let is_ignored =
                ignored.iter().any(|it| file.path == *it || (it.ends_with('/') && file.path.starts_with(it)));
            let is_made = file.is_source()
                || file.path.ends_with(".d")
                || files::is_compiled(&self.root.join(&file.path));
            if is_ignored && !is_made && !tracked.contains(&file.path) {
                file.copy_with_time(&self.root, &root)?;
            }
        }
        let config =
            if root.join(CONFIG_FILE).is_file() { Self::at(&root)?.config()? } else { self.config()? };
        let workshop = Workshop::new(self, &config, 1).copying(root);
        let mut saved = workshop.cached_player(|| log::info!("building {name} ({commit})"))?;
        saved.program.commit = Some(commit);
        Ok(saved)
    }
}
