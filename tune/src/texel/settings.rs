//! All that a run needs, as its folder stores it.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::options::Options;
use crate::formats::ReadOptions;
use crate::games::Player;
use crate::gate::Policy;
use crate::io;
use crate::matches::Race;
use crate::subject::ParamsHome;
use crate::subject::source::Project;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub eval: Eval,
    pub files: Vec<PathBuf>,
    pub validation_files: Vec<PathBuf>,
    pub input: ReadOptions,
    pub options: Options,
    pub gate: Policy,
    /// With a race, several candidates are made for games to choose from.
    pub race: Option<Race>,
    #[serde(default)]
    pub teacher: Option<Player>,
    /// The widened positions for each given one. `None` chooses by the size of the data.
    #[serde(default)]
    pub widen: Option<u32>,
    /// About how many there are in all, without `widen`. `None` takes the default.
    #[serde(default)]
    pub labels: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Eval {
    /// Temper's: the files hold positions.
    Own { home: ParamsHome },
    /// Another engine's: the files are traces.
    Trace {
        start: Option<PathBuf>,
        out: Option<PathBuf>,
        /// The source that its weights are in.
        #[serde(default)]
        project: Option<Project>,
    },
    /// Another engine's, probed in its source: the files hold positions, and each recipe takes at most so many.
    Source { project: Project, positions: usize },
}

impl Eval {
    pub fn project(&self) -> Option<&Project> {
        match self {
            Self::Own { .. } => None,
            Self::Trace { project, .. } => project.as_ref(),
            Self::Source { project, .. } => Some(project),
        }
    }
}

impl Settings {
    /// So that a resumed run finds its files from anywhere.
    pub fn make_paths_absolute(&mut self) -> Result<()> {
        let own = match &mut self.eval {
            Eval::Trace { start, out, .. } => [start.as_mut(), out.as_mut()],
            _ => [None, None],
        };
        for path in self.files.iter_mut().chain(&mut self.validation_files).chain(own.into_iter().flatten()) {
            *path = io::lasting_path(path)?;
        }
        Ok(())
    }
}
