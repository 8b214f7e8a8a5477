//! Tests through the real `tune` binary. They share one test binary, because linking is slow.

mod cluster;
mod data;
mod data_archives;
mod data_cases;
mod data_generate;
mod data_public;
mod data_teach;
mod imports;
mod layout;
mod life_cycle;
mod match_faults;
mod match_peers;
mod matches;
mod nnue;
mod params;
mod rebuild;
mod spsa;
mod spsa_outside;
mod stats;
mod stored;
mod suite;
mod support;
mod texel;
mod texel_recipes;
mod texel_trace;
mod usage;
