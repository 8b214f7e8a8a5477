//! A match that is a part of another run.

use std::path::Path;

use anyhow::{Context, Result};

use super::{Match, MatchSettings, Summary};
use crate::games::Backend;
use crate::run::{Method, Run, RunDir, is_run};

/// Plays a match that is a part of another run, or continues the one in `folder`.
pub fn play_child(folder: &Path, mut wanted: MatchSettings, backend: &Backend) -> Result<Summary> {
    if is_run(folder) {
        // Opening the run would refuse a program that has been built anew, which only means that this is another match.
        let stored: MatchSettings = RunDir::settings_in(folder, Match::KIND)?;
        if stored.ensure_continued_by(&wanted).is_ok() {
            wanted.games = wanted.games.max(stored.games);
            return Run::resume(folder, |run, stored, state| {
                Match::resumed(run, stored, state, wanted, backend)
            })?
            .complete();
        }
        // The parent went on and has other values now. The old match says nothing about them.
        let numbered = (1..).map(|number| format!("{}-{number}", folder.display()));
        let aside = numbered.into_iter().find(|path| !Path::new(path).exists()).unwrap_or_default();
        crate::io::system::rename(folder, aside)
            .with_context(|| format!("cannot move {}", folder.display()))?;
    }
    Run::start_at(folder, Match::new(wanted, backend)?)?.complete()
}
