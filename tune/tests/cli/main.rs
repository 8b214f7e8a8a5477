//! Tests through the real `tune` binary. They share one test binary, because linking is slow.

mod data;
mod data_generate;
mod match_faults;
mod match_peers;
mod matches;
mod params;
mod spsa;
mod spsa_outside;
mod stats;
mod suite;
mod support;
mod usage;
