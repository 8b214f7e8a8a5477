//! JSON values that know where they stand in their file, for messages and for edits in place.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::path::Path;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::Error;

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    path: &'a Path,
    whole: &'a str,
    text: &'a str,
}

impl<'a> Node<'a> {
    pub(crate) fn root(path: &'a Path, whole: &'a str) -> Result<Self, Error> {
        match serde_json::from_str::<&RawValue>(whole.trim_start_matches('\u{feff}')) {
            Ok(value) => Ok(Self { path, whole, text: value.get() }),
            Err(error) => Err(Error::Invalid {
                path: path.to_owned(),
                line: error.line(),
                cause: format!("this is not JSON: {error}"),
                remedy: "look there for a missing or extra comma, quote or bracket; JSON has no comments"
                    .into(),
            }),
        }
    }

    pub(crate) fn span(self) -> Range<usize> {
        let start = self.text.as_ptr().addr() - self.whole.as_ptr().addr();
        start..start + self.text.len()
    }

    pub(crate) fn error(self, cause: impl Into<String>, remedy: impl Into<String>) -> Error {
        let line = 1 + self.whole[..self.span().start].matches('\n').count();
        Error::Invalid { path: self.path.to_owned(), line, cause: cause.into(), remedy: remedy.into() }
    }

    /// The error for a value of the wrong kind. `what` names it.
    pub(crate) fn expected(self, what: &str, expected: &str) -> Error {
        const SHOWN: usize = 40;
        let found: String = self.text.lines().next().unwrap_or_default().chars().take(SHOWN).collect();
        self.error(format!("{what} is {found}"), format!("expected {expected}"))
    }

    pub(crate) fn parse<T: Deserialize<'a>>(self, what: &str, expected: &str) -> Result<T, Error> {
        serde_json::from_str(self.text).map_err(|_| self.expected(what, expected))
    }

    pub(crate) fn integer(self, what: &str, limit: i32) -> Result<i32, Error> {
        let expected = format!("a whole number from -{limit} to {limit}");
        let number: f64 = self.parse(what, &expected)?;
        if number.fract() != 0.0 || number.abs() > f64::from(limit) {
            return Err(self.expected(what, &expected));
        }
        Ok(number as i32)
    }

    /// The items, if this is an array.
    pub(crate) fn items(self) -> Option<Vec<Self>> {
        let items: Vec<&RawValue> = serde_json::from_str(self.text).ok()?;
        Some(items.into_iter().map(|item| Self { text: item.get(), ..self }).collect())
    }

    pub(crate) fn object(self, what: &str) -> Result<Object<'a>, Error> {
        let Members(members) = self.parse(what, "an object in braces")?;
        let members: Vec<_> =
            members.into_iter().map(|(key, value)| (key, Self { text: value.get(), ..self })).collect();
        let mut seen = HashSet::new();
        match members.iter().find(|(key, _)| !seen.insert(key.clone())) {
            Some((key, node)) => {
                Err(node.error(format!("{what} has the key \"{key}\" twice"), "remove one of them"))
            }
            None => Ok(Object { node: self, what: what.to_owned(), members }),
        }
    }
}

pub(crate) struct Object<'a> {
    pub(crate) node: Node<'a>,
    what: String,
    pub(crate) members: Vec<(String, Node<'a>)>,
}

impl<'a> Object<'a> {
    pub(crate) fn get(&self, key: &str) -> Option<Node<'a>> {
        self.members.iter().find(|(name, _)| name == key).map(|&(_, node)| node)
    }

    pub(crate) fn require(&self, key: &str) -> Result<Node<'a>, Error> {
        self.get(key).ok_or_else(|| {
            self.node
                .error(format!("{} has no \"{key}\"", self.what), "add it; docs/parameters.md has the format")
        })
    }

    pub(crate) fn name_of(&self, key: &str) -> String {
        format!("\"{key}\" of {}", self.what)
    }

    pub(crate) fn optional<T: Deserialize<'a>>(&self, key: &str, expected: &str) -> Result<Option<T>, Error> {
        self.get(key).map(|node| node.parse(&self.name_of(key), expected)).transpose()
    }

    pub(crate) fn optional_integer(&self, key: &str, limit: i32) -> Result<Option<i32>, Error> {
        self.get(key).map(|node| node.integer(&self.name_of(key), limit)).transpose()
    }
}

/// An object's members in order, duplicates included; serde's maps would keep only the last.
pub struct Members<'a>(pub Vec<(String, &'a RawValue)>);

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
