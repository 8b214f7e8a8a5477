//! Reads, checks and writes a parameter set.
