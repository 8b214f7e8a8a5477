//! Where games are played and logged, and the command that a cluster's workers run.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::common::CommonFlags;
use super::log_file;
use crate::games::cluster::{Bridge, serve};
use crate::games::{Backend, Cores};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Games")]
pub struct ClusterFlags {
    /// Play the games on the Dask cluster whose scheduler is here, such as tcp://127.0.0.1:8786
    #[arg(long, value_name = "ADDRESS")]
    cluster: Option<String>,

    /// Give each game its own share of these cores, such as 0,2,4-7 (Linux) [default: all]
    #[arg(long, value_name = "CORES", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    #[arg(conflicts_with = "cluster")]
    affinity: Option<Cores>,

    /// Add every line to and from each UCI program to this file, with the warnings
    #[arg(long, value_name = "FILE", conflicts_with = "cluster")]
    pub log: Option<PathBuf>,

    /// Put only the warnings in the log
    #[arg(long, requires = "log")]
    log_warnings_only: bool,
}

impl ClusterFlags {
    pub fn backend(&self, common: &CommonFlags) -> Result<Backend> {
        if let Some(path) = &self.log {
            log_file::open(path, !self.log_warnings_only)?;
        }
        let cores = self.affinity.as_ref().map(|cores| cores.checked(common.threads())).transpose()?;
        let cluster = self.cluster.as_deref().map(Bridge::connect).transpose()?;
        Ok(Backend::new(common.threads(), cores, cluster))
    }
}

#[derive(Args)]
pub struct WorkerArgs {
    /// Where the Dask worker keeps the files that it was sent
    store: PathBuf,
}

impl WorkerArgs {
    pub fn run(self) -> Result<()> {
        serve(&self.store)
    }
}
