//! A few lines that are added to an engine's source. Those of a `[[hook]]` make it print its eval, and go to scratch copies
//! alone. Those of a `[[network.call]]` call its network.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::formats::code;

/// A hook prints this word and then the eval, on a line of its own.
pub const EVAL_MARK: &str = "tune-eval";
/// What the shortcuts add, which spare an engine slow work. The second is for compilers that refuse unreachable code.
pub const RETURN: &str = " return;";
pub const RETURN_IF_TRUE: &str = " if (true) return;";
pub const BUFFER_INPUT: &str =
    " { static char tune_input[1 << 16]; setvbuf(stdin, tune_input, _IOFBF, sizeof tune_input); }";
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    pub file: String,
    /// The text that it follows. With none, it stands at the start of the file.
    pub after: String,
    /// Which of several such texts it follows, from 1.
    pub occurrence: Option<usize>,
    pub add: String,
}

impl Hook {
    /// The hook that adds `add` at this byte of `text`, which must not be at the start of a line.
    pub fn at(file: &str, text: &str, end: usize, add: String) -> Self {
        // A brace on a line of its own is known by the line before it.
        let has_word = |at: &usize| text[*at..end].contains(char::is_alphanumeric);
        let start = text[..end].rmatch_indices(['\n', '\r']).map(|it| it.0).find(has_word).unwrap_or(0);
        let after = text[start..end].trim_start();
        let ends: Vec<_> = text.match_indices(after).map(|(at, _)| at + after.len()).collect();
        let occurrence = ends.iter().position(|&it| it == end).filter(|_| ends.len() > 1).map(|at| at + 1);
        let after = String::from_utf8_lossy(&code::bytes_of(after)).into_owned();
        Self { file: file.to_owned(), after, occurrence, add }
    }

    pub fn is_shortcut(&self) -> bool {
        [RETURN, RETURN_IF_TRUE, BUFFER_INPUT].contains(&self.add.as_str())
    }

    /// With the line ends that `text` has.
    pub fn with_line_ends_of(&self, text: &str) -> Self {
        let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let [after, add] =
            [&self.after, &self.add].map(|it| it.replace("\r\n", "\n").replace('\n', line_end));
        Self { after, add, ..self.clone() }
    }

    /// Lines that were edited since stay.
    pub fn take_back(&self, text: &mut String) {
        *text = text.replacen(&code::text_of(self.add.as_bytes()), "", 1);
    }

    pub fn apply(&self, text: &mut String) -> Result<()> {
        let Self { file, occurrence, .. } = self;
        let [after, add] = [&self.after, &self.add].map(|it| code::text_of(it.as_bytes()));
        if after.is_empty() {
            let mark = code::text_of(BYTE_ORDER_MARK.as_bytes());
            text.insert_str(if text.starts_with(&mark) { mark.len() } else { 0 }, &add);
            return Ok(());
        }
        let found: Vec<_> = text.match_indices(&after).map(|(at, _)| at + after.len()).collect();
        ensure!(
            found.len() < 2 || occurrence.is_some(),
            "{file} has {:?} {} times\n  say which the lines in tune.toml follow, with `occurrence = 1` or higher",
            self.after,
            found.len()
        );
        let Some(&at) = found.get(occurrence.unwrap_or(1).wrapping_sub(1)) else {
            bail!(
                "{file} does not have the text that the lines in tune.toml follow: {:?}\n  \
                 set `after` to the statement that reads a position for a [[hook]], or to the start of the eval for a [[network.call]]",
                self.after
            );
        };
        text.insert_str(at, &add);
        Ok(())
    }
}
