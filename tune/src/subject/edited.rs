//! The refusal to write over what the user has edited.

/// Why the files on disk cannot take a run's values.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Edited(pub String);
