//! Which eval a parameter set plays with, and its network.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::document::{MAX_BYTES, check_version, read_bounded};
use crate::encoding::decode;
use crate::json::Node;
use crate::network::Network;

pub(crate) const CHOICE_FILE: &str = "set.json";
pub(crate) const NETWORK_FILE: &str = "network.nnue";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Eval {
    Hand,
    Network,
}

impl Eval {
    pub const ALL: [Self; 2] = [Self::Hand, Self::Network];

    /// After a search parameter's name, it picks this eval's value.
    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Hand => ".hand",
            Self::Network => ".network",
        }
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct EvalChoice {
    eval: Eval,
    /// Always there if it plays.
    network: Option<Arc<Network>>,
}

impl EvalChoice {
    /// What this program was built with.
    pub fn builtin() -> Self {
        static CHOICE: LazyLock<EvalChoice> = LazyLock::new(|| {
            EvalChoice::checked_builtin().expect("the engine's build checked the built-in files")
        });
        CHOICE.clone()
    }

    /// build.rs says which network is embedded, and whether `TEMPER_EVALFILE` put it in play.
    pub(crate) fn checked_builtin() -> Result<Self, Error> {
        static NETWORK: &[u8] = include_bytes!(env!("TEMPER_EMBEDDED_NETWORK"));
        let network = Network::from_bytes(NETWORK)
            .map_err(|cause| Error::Network { path: env!("TEMPER_EMBEDDED_NAME").into(), cause })?;
        let eval = match option_env!("TEMPER_EMBEDDED_PLAYS") {
            Some(_) => Eval::Network,
            None => parse(&Path::new("params").join(CHOICE_FILE), include_bytes!("../set.json"))?,
        };
        Ok(Self { eval, network: Some(Arc::new(network)) })
    }

    /// A folder that doesn't say plays the hand-written eval.
    pub(crate) fn read(dir: &Path) -> Result<Self, Error> {
        let (choice, network) = (dir.join(CHOICE_FILE), dir.join(NETWORK_FILE));
        let mut eval = Eval::Hand;
        if choice.exists() {
            let bytes = read_bounded(&choice, MAX_BYTES);
            eval = parse(&choice, &bytes.map_err(|cause| Error::Read { path: choice.clone(), cause })?)?;
        }
        let has_network = eval == Eval::Network || network.exists();
        Ok(Self { eval, network: has_network.then(|| Network::read(&network)).transpose()?.map(Arc::new) })
    }

    /// The choice that plays `network`, or the hand-written eval.
    pub fn of(network: Option<Arc<Network>>) -> Self {
        Self { eval: if network.is_some() { Eval::Network } else { Eval::Hand }, network }
    }

    /// A set without a network of its own gets the built-in one when it needs it.
    #[must_use]
    pub fn switched_to(&self, eval: Eval) -> Self {
        let builtin = || (eval == Eval::Network).then(Self::builtin)?.network;
        Self { eval, network: self.network.clone().or_else(builtin) }
    }

    /// What an `EvalFile` option selects: `none`, `network` for the set's own, or a file.
    pub fn with_eval_file(&self, value: &str) -> Result<Self, Error> {
        Ok(match value.to_ascii_lowercase().as_str() {
            "none" => self.switched_to(Eval::Hand),
            "network" => self.switched_to(Eval::Network),
            _ => Self::of(Some(Arc::new(Network::read(Path::new(value))?))),
        })
    }

    pub fn eval(&self) -> Eval {
        self.eval
    }

    /// Whether it plays or not.
    pub fn network(&self) -> Option<&Arc<Network>> {
        self.network.as_ref()
    }

    pub fn network_in_play(&self) -> Option<&Arc<Network>> {
        self.network().filter(|_| self.eval == Eval::Network)
    }

    /// What plays, in words.
    pub fn describe(&self) -> String {
        self.network_in_play().map_or("the hand-written eval".to_owned(), |network| network.to_string())
    }

    /// In words, if `other` plays differently.
    pub fn change_to(&self, other: &Self) -> Option<String> {
        (self.network_in_play() != other.network_in_play())
            .then(|| format!("from {} to {}", self.describe(), other.describe()))
    }

    /// The files that differ from `before`'s.
    pub(crate) fn files(&self, before: Option<&Self>) -> Vec<(&'static str, Vec<u8>)> {
        let network = self.network().filter(|&network| before.and_then(Self::network) != Some(network));
        let choice = before.is_none_or(|before| before.eval != self.eval).then(|| {
            format!("{{ \"version\": 1, \"eval\": {} }}\n", serde_json::json!(self.eval)).into_bytes()
        });
        let network = network.map(|network| (NETWORK_FILE, network.to_bytes()));
        network.into_iter().chain(choice.map(|bytes| (CHOICE_FILE, bytes))).collect()
    }
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Eval, Error> {
    let (_, text) = decode(bytes);
    let root = Node::root(path, &text)?.object("the file")?;
    check_version(root.require("version")?)?;
    root.require("eval")?.parse("\"eval\"", "\"hand\" or \"network\"")
}
