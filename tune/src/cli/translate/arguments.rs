//! A command line in the style of fastchess and cutechess-cli: `-option value key=value …`.

use std::str::FromStr;

use anyhow::{Context, Result, bail};

/// An option, with the words up to the next one.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub words: Vec<String>,
}

/// A negative number is a value, and not an option.
pub fn split(words: impl IntoIterator<Item = String>) -> Result<Vec<Argument>> {
    let mut arguments: Vec<Argument> = Vec::new();
    for word in words {
        let is_option =
            word.strip_prefix('-').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
        match arguments.last_mut() {
            _ if is_option => arguments.push(Argument { name: word, words: Vec::new() }),
            Some(last) => last.words.push(word),
            None => bail!("{word:?} belongs to no option; with -engine, give every player that way"),
        }
    }
    Ok(arguments)
}

/// A word without `=` has an empty value.
pub fn key_and_value(word: &str) -> (&str, &str) {
    word.split_once('=').unwrap_or((word, ""))
}

pub fn number<T: FromStr>(text: &str) -> Result<T> {
    text.parse().ok().with_context(|| format!("{text:?} is not a number that fits here"))
}

impl Argument {
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.words.iter().map(|word| key_and_value(word))
    }

    /// The last value of each of `keys`. Any other key is refused.
    pub fn values<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<&str>; N]> {
        let mut values = [None; N];
        for (key, value) in self.pairs() {
            let at = keys.iter().position(|known| *known == key);
            values[at.with_context(|| format!("{key} is not one of {}", keys.join(", ")))?] = Some(value);
        }
        Ok(values)
    }

    pub fn value(&self) -> Result<&str> {
        match &self.words[..] {
            [value] => Ok(value),
            _ => bail!("it takes one value"),
        }
    }

    pub fn number<T: FromStr>(&self) -> Result<T> {
        number(self.value()?)
    }
}

/// `true` or `false`.
pub fn switch(value: Option<&str>, default: bool) -> Result<bool> {
    value.map_or(Ok(default), |text| {
        text.parse().ok().with_context(|| format!("{text:?} is not true or false"))
    })
}
