//! How two versions differ.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use crate::io::progress::count;

/// Values by the names of their parameters.
pub type Values = HashMap<String, f64>;

/// Why the files on disk cannot take a run's values.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Edited(pub String);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub name: String,
    #[serde(serialize_with = "plainly")]
    pub old: f64,
    #[serde(serialize_with = "plainly")]
    pub new: f64,
}

#[derive(Default, Serialize)]
pub struct Difference {
    pub changes: Vec<Change>,
    /// In words, if another eval plays.
    pub eval: Option<String>,
}

/// A whole number is an integer in JSON.
pub fn plainly<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if value.fract() == 0.0 {
        serializer.serialize_i64(*value as i64)
    } else {
        serializer.serialize_f64(*value)
    }
}

impl Difference {
    pub const COLUMNS: [&str; 4] = ["name", "old", "new", "change"];

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.eval.is_none()
    }

    pub fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        self.changes.iter().map(|Change { name, old, new }| {
            vec![name.clone(), old.to_string(), new.to_string(), format!("{:+}", (new - old) as f32)]
        })
    }

    /// "82 values"
    pub fn in_brief(&self) -> String {
        let values = match self.changes.len() {
            1 => "1 value".to_owned(),
            changed => format!("{} values", count(changed as u64)),
        };
        match &self.eval {
            Some(eval) if self.changes.is_empty() => format!("a change of the eval {eval}"),
            Some(eval) => format!("{values} and a change of the eval {eval}"),
            None => values,
        }
    }
}
