//! `tune init --network`: an engine with a `tune.toml` comes in, and is made ready for `tune nnue`.
//!
//! For an engine with no network, `entry` and `members` guess where its eval begins and what holds its pieces, `lines`
//! spells the call, and `probe` builds it to learn the engine's numbering. `new_code` then writes the code. `own_code`
//! describes the network of an engine that has one.

mod entry;
mod lines;
mod members;
mod new_code;
mod own_code;
mod probe;
mod report;

use std::path::Path;

use anyhow::Result;

pub use self::report::NetworkSetup;
use super::network;
use super::survey::Survey;
use crate::formats::networks::code::ensure_code_exists;
use crate::subject::source::{Builder, Project};

/// For the folder of an engine that has no `tune.toml` yet, so that the author need not wait for that.
pub fn ensure_network_can_pay(root: &Path) -> Result<()> {
    let survey = Survey::of(root)?;
    if survey.is_scripted() { ensure_code_exists(survey.language) } else { Ok(()) }
}

pub fn add_network(root: &Path) -> Result<NetworkSetup> {
    let project = Project::at(root)?;
    let (config, mut survey) = (project.config()?, Survey::of(project.root())?);
    survey.keep_what_is_run_by(config.engine.iter().chain(&config.eval));
    if let Some(network) = &config.network {
        return match network.code {
            Some(_) => new_code::add(&project, config, &survey),
            None => own_code::check(&project),
        };
    }
    let own_file = network::find(&survey, &Builder::new(&project, &config, 1))?;
    match own_file {
        Some(file) => own_code::describe(&project, &file).and_then(|()| own_code::check(&project)),
        None => new_code::add(&project, config, &survey),
    }
}
