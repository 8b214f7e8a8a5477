//! `--cluster`, and the command that its workers run.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use super::common::CommonFlags;
use crate::games::Backend;
use crate::games::cluster::{Bridge, serve};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Games")]
pub struct ClusterFlags {
    /// Play the games on the Dask cluster whose scheduler is here, such as tcp://127.0.0.1:8786
    #[arg(long, value_name = "ADDRESS")]
    cluster: Option<String>,
}

impl ClusterFlags {
    pub fn backend(&self, common: &CommonFlags) -> Result<Backend> {
        let cluster = self.cluster.as_deref().map(Bridge::connect).transpose()?;
        Ok(Backend { local_threads: common.threads(), cluster })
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
