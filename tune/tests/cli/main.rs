//! Tests through the real `tune` binary. They share one test binary, because linking is slow.

mod support;
mod usage;
