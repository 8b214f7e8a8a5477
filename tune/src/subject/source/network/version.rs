//! The network of one version of a source, together with the lines that call it.

use anyhow::{Context, Result, bail};
use temper_params::network::{Network, WIDTH_STEP};

use super::config::NetworkConfig;
use crate::formats::code::{bytes_of, text_of};
use crate::formats::networks::Layout;
use crate::formats::networks::code::{self, Dialect};
use crate::subject::source::config::CONFIG_FILE;
use crate::subject::source::hook::Hook;
use crate::subject::source::numbers::{Files, Source};

pub const NO_NETWORK: &str = "tune.toml has no [network]; `tune init --network` adds one";

pub struct EngineNetwork {
    pub layout: Layout,
    /// `None` before the first network, or if its file holds only zeros.
    pub weights: Option<Network>,
}

impl Source {
    pub fn network_config(&self) -> Result<&NetworkConfig> {
        self.config.network.as_ref().context(NO_NETWORK)
    }

    fn network_text(&self) -> Result<&str> {
        let file = &self.network_config()?.file;
        match &self.network {
            Some(text) => Ok(text),
            None => bail!(
                "{CONFIG_FILE} names the network {file}, which does not exist\n  `tune init --network` writes an empty one"
            ),
        }
    }

    pub fn read_network(&self) -> Result<EngineNetwork> {
        let text = self.network_text()?;
        self.network_in(text).with_context(|| {
            format!("cannot read the network {}", self.network_config().map_or("", |it| &it.file))
        })
    }

    /// A file in the engine's format, with a character for each byte.
    pub fn network_in(&self, text: &str) -> Result<EngineNetwork> {
        let NetworkConfig { code, layout, .. } = self.network_config()?;
        if code.is_some() {
            return Ok(match code::read_weights(text)? {
                Some((layout, network)) => EngineNetwork { layout, weights: Some(network) },
                None => EngineNetwork { layout: code::layout_of_code(WIDTH_STEP), weights: None },
            });
        }
        let network = layout.read(&bytes_of(text))?;
        let is_blank = network == Network::zeroed(network.shape);
        Ok(EngineNetwork { layout: layout.clone(), weights: (!is_blank).then_some(network) })
    }

    /// As the engine's build reads it.
    pub fn network_bytes(&self) -> Result<Vec<u8>> {
        self.network_text().map(bytes_of)
    }

    pub fn plays_network(&self) -> bool {
        let has_weights = || self.network.as_deref().is_some_and(code::has_weights);
        self.config.network.as_ref().is_some_and(|it| it.code.is_none() || has_weights())
    }

    /// With this network in play.
    pub fn with_network(&self, layout: &Layout, network: &Network) -> Result<Self> {
        let (config, earlier) = (self.network_config()?, self.network_text()?);
        let text = match config.paths() {
            Some(paths) => Dialect::of(&config.file, earlier)?.weights(paths, layout, Some(network))?,
            None => text_of(&layout.write(network, Some(&bytes_of(earlier)))?),
        };
        Ok(Self { network: Some(text.into()), ..self.with_call(true)? })
    }

    /// With the network of `other`, and with the call only if that has it.
    pub fn with_network_of(&self, other: &Self) -> Result<Self> {
        Ok(Self { network: other.network.clone(), ..self.with_call(other.has_call())? })
    }

    fn calls(&self) -> impl Iterator<Item = &Hook> {
        self.config.network.iter().flat_map(|it| &it.call)
    }

    /// The author may have added it by hand, or laid it out anew.
    fn has_call(&self) -> bool {
        self.calls().any(|hook| code::is_called_in(&self.files[&hook.file]))
    }

    fn with_call(&self, is_wanted: bool) -> Result<Self> {
        if self.has_call() == is_wanted {
            return Ok(self.clone());
        }
        let mut files = self.files.clone();
        for hook in self.calls() {
            let text = files.get_mut(&hook.file).expect("a source has the files of its call");
            let hook = hook.with_line_ends_of(text);
            if is_wanted {
                hook.apply(text).context("cannot add the [[network.call]]")?;
            } else {
                hook.take_back(text);
            }
        }
        self.with_files(&files)
    }

    /// Its files, with that of the network.
    pub fn files_to_build(&self) -> Files {
        let network = self.config.network.as_ref().zip(self.network.as_deref());
        self.files
            .clone()
            .into_iter()
            .chain(network.map(|(it, text)| (it.file.clone(), text.to_owned())))
            .collect()
    }

    /// What plays, in words.
    pub fn describe_eval(&self) -> String {
        match self.network.as_deref().filter(|_| self.plays_network()) {
            Some(text) => format!("network {:08x}", crc32fast::hash(&bytes_of(text))),
            None => "the hand-written eval".to_owned(),
        }
    }

    /// In words, if `other` has another network.
    pub fn network_change_to(&self, other: &Self) -> Option<String> {
        let [old, new] = [self, other].map(|it| it.network.as_ref().filter(|_| it.plays_network()));
        (old != new).then(|| format!("from {} to {}", self.describe_eval(), other.describe_eval()))
    }
}
