//! Tests through the real `tune` binary. They share one test binary, because linking is slow.
//!
//! Their fake engines and builds are shell scripts. On Windows, `tools/smoke.py` tries the binary instead.
#![cfg(unix)]

mod auto;
mod cluster;
mod data;
mod data_archives;
mod data_generate;
mod data_public;
mod data_teach;
mod gate;
mod guides;
mod imports;
mod init;
mod layout;
mod life_cycle;
mod match_faults;
mod match_peers;
mod match_rules;
mod matches;
mod nnue;
mod outside_games;
mod outside_networks;
mod outside_texel;
mod overwriting;
mod ownership;
mod params;
mod patches;
mod rebuild;
mod runs;
mod spsa;
mod spsa_outside;
mod stats;
mod stored;
mod suite;
mod support;
mod texel;
mod texel_recipes;
mod texel_trace;
mod tournaments;
mod tunables;
mod usage;
