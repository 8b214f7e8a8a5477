//! What `tune init` found, as `tune.toml` and as a summary.

use std::fmt::{self, Write as _};
use std::path::PathBuf;

use serde::Serialize;

use super::account::Account;
use super::search::Constant;
use crate::io::progress::count;
use crate::subject::source::Config;
use crate::subject::source::hook::{EVAL_MARK, Hook};

/// So many names stand beside a cause in the summary. The file has them all.
const NAMES_SHOWN: usize = 3;

#[derive(Default, Serialize)]
pub struct Proposal {
    pub file: PathBuf,
    pub weights: Vec<String>,
    /// In all the weights together.
    pub numbers: usize,
    pub build: Option<String>,
    pub engine: Option<String>,
    pub eval: Option<String>,
    pub tuning_flag: Option<String>,
    /// The file of the network that is the eval.
    pub network: Option<String>,
    /// The names in `causes`.
    pub left_out: Vec<String>,
    pub causes: Account,
    pub search: Vec<Constant>,
    /// What an author may want to know of the engine.
    pub notes: Vec<String>,
    /// Where the author may finish a hook, if no way to get evals was found.
    #[serde(skip)]
    pub blank_hook: Option<Hook>,
}

pub(super) fn quoted(text: &str) -> String {
    if text.matches('\n').count() > 1
        && !text.contains("'''")
        && !text.contains(|c: char| c.is_control() && !"\n\t".contains(c))
    {
        // TOML drops the line end that follows these quotes.
        return format!("'''\n{text}'''");
    }
    let is_literal = text.contains('"') && !text.contains('\'') && !text.contains(char::is_control);
    if is_literal { format!("'{text}'") } else { serde_json::Value::from(text).to_string() }
}

/// `mark` begins every line.
pub(super) fn write_hook(text: &mut String, table: &str, hook: &Hook, mark: &str) -> fmt::Result {
    let Hook { file, after, occurrence, add } = hook;
    let quoted = |value: &str| quoted(value).replace('\n', &format!("\n{mark}"));
    writeln!(text, "{mark}[[{table}]]\n{mark}file = {}\n{mark}after = {}", quoted(file), quoted(after))?;
    occurrence.iter().try_for_each(|it| writeln!(text, "{mark}occurrence = {it}"))?;
    writeln!(text, "{mark}add = {}", quoted(add))
}

impl Proposal {
    pub(super) fn to_toml(&self, config: &Config) -> anyhow::Result<String> {
        let mut text = format!("version = {}\n", config.version);
        let Config { build, engine, eval, eval_command, tuning_flag, .. } = config;
        for (key, command) in [
            ("build", build),
            ("engine", engine),
            ("eval", eval),
            ("eval_command", eval_command),
            ("tuning_flag", tuning_flag),
        ] {
            command.iter().try_for_each(|command| writeln!(text, "{key} = {}", quoted(command)))?;
        }
        writeln!(text, "eval_side = {}\nweights = [", serde_json::to_string(&config.eval_side)?)?;
        self.weights.iter().try_for_each(|weight| writeln!(text, "    {},", quoted(weight)))?;
        for (cause, tally) in self.causes.0.iter().filter(|(_, tally)| !tally.names.is_empty()) {
            writeln!(text, "\n    # Left out: {} {}.", tally.numbers, cause.in_words())?;
            tally.names.iter().try_for_each(|name| writeln!(text, "    # {},", quoted(name)))?;
        }
        text += "]\n";
        if !config.hook.is_empty() {
            text += "\n# These lines make the engine print its eval. They go into scratch copies, never into your files.\n";
            config.hook.iter().try_for_each(|hook| write_hook(&mut text, "hook", hook, ""))?;
        }
        if let Some(hook) = &self.blank_hook {
            writeln!(
                text,
                "\n# For `tune texel`, finish this hook. It must print `{EVAL_MARK}` and the eval after each `position`."
            )?;
            write_hook(&mut text, "hook", hook, "# ")?;
        }
        text +=
            "\n# For `tune spsa`: constants in the source, or UCI options, each with its range.\n[search]\n";
        for Constant { name, value, range: [low, high], step, line } in &self.search {
            let step = step.map_or(String::new(), |step| format!(", {step}"));
            writeln!(text, "{} = [{low}, {high}{step}]  # {value}, in line {line}", quoted(name))?;
        }
        Ok(text)
    }
}

impl Proposal {
    /// The summary, without the next step.
    pub fn findings(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write_findings(f))
    }

    fn write_findings(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.notes.iter().try_for_each(|note| writeln!(f, "Note: {note}."))?;
        let (numbers, names) = (count(self.numbers as u64), self.weights.len());
        match self.blank_hook {
            None if let Some(file) = &self.network => {
                writeln!(f, "Weights: none, as the eval is the network {file}.")?
            }
            None => writeln!(f, "Weights: {numbers} numbers, under {names} names.")?,
            Some(_) => {
                writeln!(f, "No way was found to make the engine print its eval, so no weight was tried.")?
            }
        }
        writeln!(f, "Search constants: {}.", self.search.len())?;
        self.tuning_flag
            .iter()
            .try_for_each(|flag| writeln!(f, "The flag {flag} makes them UCI options."))?;
        if !self.causes.0.is_empty() {
            writeln!(f, "Left out:")?;
        }
        for (cause, tally) in &self.causes.0 {
            let shown =
                tally.names.iter().take(NAMES_SHOWN).map(|it| it.rsplit(':').next().unwrap_or_default());
            let shown =
                shown.chain((tally.names.len() > NAMES_SHOWN).then_some("…")).collect::<Vec<_>>().join(", ");
            let colon = if shown.is_empty() { "" } else { ": " };
            writeln!(f, "{:>8} {}{colon}{shown}", count(tally.numbers as u64), cause.in_words())?;
        }
        write!(f, "Wrote {}.", self.file.display())
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.findings())?;
        f.write_str(match (&self.blank_hook, self.weights.is_empty()) {
            (Some(_), _) if self.engine.is_none() => "Next: name the UCI program under `engine` in that file, finish the hook and name the weights.",
            (Some(_), _) => "Next: `tune spsa` and `tune match` work now. For `tune texel`, finish the hook in that file and name the weights.",
            (None, true) => "Next: look it over, and run `tune spsa`.",
            (None, false) => "Next: look it over, and run `tune texel --data quiet.epd`.",
        })
    }
}
