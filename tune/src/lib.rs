//! The library behind the `tune` command.
