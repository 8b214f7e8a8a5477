//! The network of another author's engine. `config` has the `[network]` of its `tune.toml`, `version` reads and replaces the
//! network of a `Source`, and `proof` shows that the built engine evaluates with it as we do.

pub(super) mod config;
mod mismatch;
pub(super) mod proof;
pub(super) mod version;
