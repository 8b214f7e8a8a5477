//! Tests through the real `tune` binary. They share one test binary, because linking is slow.

mod match_faults;
mod match_peers;
mod matches;
mod stats;
mod suite;
mod support;
mod usage;
