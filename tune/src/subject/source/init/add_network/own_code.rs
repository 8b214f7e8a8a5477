//! An engine that has inference code of its own.

use anyhow::{Context, Result};
use temper_params::network::Network;

use super::report::{NetworkSetup, append_table};
use crate::formats::networks::bullet;
use crate::io::atomic;
use crate::subject::source::network::config::NetworkConfig;
use crate::subject::source::{Builder, CONFIG_FILE, Project};

/// Writes the first layout of bullet's plain network that has the length of the `file`.
pub fn describe(project: &Project, file: &str) -> Result<()> {
    let len = project.root().join(file).metadata()?.len() as usize;
    let mut network = NetworkConfig::new(file.to_owned(), None);
    network.layout = bullet::layouts_of_len(len).next().with_context(|| {
        format!(
            "the engine's eval is the network {file}, whose length does not give its layout\n  \
             describe it under [network] in {CONFIG_FILE}, as docs/engine-networks.md shows, and run this again"
        )
    })?;
    append_table(project, &network)?;
    log::info!("Added [network] to {CONFIG_FILE}: by its length, {file} may be a network {}", network.layout);
    Ok(())
}

/// Proves the layout. A network file that is missing is written with zeros, so that the engine can be built.
pub fn check(project: &Project) -> Result<NetworkSetup> {
    let (mut source, mut notes) = (project.read(project.config()?)?, Vec::new());
    let network = source.network_config()?.clone();
    if source.network.is_none() {
        let (path, layout) = (project.root().join(&network.file), &network.layout);
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        atomic::write(&path, layout.write(&Network::zeroed(layout.shape()), None)?)?;
        notes.push(format!("{} was missing, and now holds zeros until a network is trained", network.file));
        source = project.read(source.config)?;
    }
    let proof = source.prove_network(&Builder::new(project, &source.config, 1))?;
    Ok(NetworkSetup::new(network, proof, notes))
}
