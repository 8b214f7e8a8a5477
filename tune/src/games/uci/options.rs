//! The options that an engine declares, and whether a value fits one.

use anyhow::{Context, Result, bail, ensure};
use temper_params::Glob;

const KEYWORDS: [&str; 4] = ["default", "min", "max", "var"];
const SETUP_OPTIONS: [&str; 6] = ["*threads", "*hash", "multipv", "move*overhead", "uci_*", "*cache"];

/// Whether it sets up the machine or the game, and so is not for tuning.
pub fn is_setup_option(name: &str) -> bool {
    SETUP_OPTIONS.iter().any(|pattern| Glob::new(pattern).matches(&name.to_lowercase()))
}

/// What an engine says about itself in answer to `uci`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct EngineInfo {
    pub name: String,
    pub options: Vec<UciOption>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UciOption {
    pub name: String,
    pub kind: OptionKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OptionKind {
    Spin { default: i64, min: i64, max: i64 },
    Check { default: bool },
    Combo { default: String, choices: Vec<String> },
    Text { default: String },
    Button,
}

impl EngineInfo {
    /// Takes in one line of the answer to `uci`.
    pub(super) fn read_line(&mut self, line: &str) {
        match line.split_ascii_whitespace().collect::<Vec<_>>()[..] {
            ["id", "name", ref name @ ..] => self.name = name.join(" "),
            ["option", "name", ref declaration @ ..] => self.options.extend(UciOption::parse(declaration)),
            _ => {
                let listed = UciOption::of_spsa_settings(line).filter(|it| self.find(&it.name).is_none());
                self.options.extend(listed);
            }
        }
    }

    pub fn find(&self, name: &str) -> Option<&UciOption> {
        self.options.iter().find(|option| option.name.eq_ignore_ascii_case(name))
    }

    /// The option of that name, in any letter case. The error names the nearest one.
    pub fn option(&self, name: &str) -> Result<&UciOption> {
        self.find(name).with_context(|| {
            let wanted = name.to_lowercase();
            let distance = |option: &&UciOption| strsim::osa_distance(&wanted, &option.name.to_lowercase());
            match self.options.iter().min_by_key(distance) {
                Some(nearest) => {
                    format!("{} has no option {name:?}; the nearest is {:?}", self.name, nearest.name)
                }
                None => format!("{} has no option {name:?}; it declares none at all", self.name),
            }
        })
    }

    /// Engines ignore a bad `setoption` without a word, so values are checked here first.
    pub fn check_value(&self, name: &str, value: &str) -> Result<()> {
        self.command(name, value).map(drop)
    }

    pub fn check_range(&self, name: &str, range: [f64; 2]) -> Result<()> {
        let checked = range.iter().try_for_each(|end| self.check_value(name, &end.to_string()));
        checked.context("the range is wider than the engine's")
    }

    /// A checked `setoption`, spelt as the engine spells it: many mind the letter case.
    /// `None` for a button that is not to be pressed.
    pub(super) fn command(&self, name: &str, value: &str) -> Result<Option<String>> {
        let UciOption { name, kind } = self.option(name)?;
        let value = kind.spelling(value).with_context(|| format!("option {name:?} of {}", self.name))?;
        Ok(match kind {
            OptionKind::Button => (value == "true").then(|| format!("setoption name {name}")),
            _ => Some(format!("setoption name {name} value {value}")),
        })
    }
}

impl UciOption {
    /// Some engines list their tunables only as OpenBench takes them: `name, int, value, min, max, c_end, r_end`.
    fn of_spsa_settings(line: &str) -> Option<Self> {
        let [name, kind, default, min, max, _, _] = line.split(',').map(str::trim).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let whole = |text: &str| text.parse::<f64>().ok().map(|number| number as i64);
        let kind = match kind {
            "int" => OptionKind::Spin { default: whole(default)?, min: whole(min)?, max: whole(max)? },
            "float" => OptionKind::Text { default: default.to_owned() },
            _ => return None,
        };
        Some(Self { name: name.to_owned(), kind })
    }

    /// Reads the words after `option name`.
    fn parse(words: &[&str]) -> Option<Self> {
        let split = 1 + words.iter().skip(1).position(|word| *word == "type")?;
        let (kind, rest) = words[split + 1..].split_first()?;
        let values_of = |keyword: &'static str| {
            rest.chunk_by(|_, next| !KEYWORDS.contains(next))
                .filter(move |field| field[0] == keyword)
                .map(|field| field[1..].join(" "))
        };
        let default = values_of("default").next().unwrap_or_default();
        let number = |keyword| values_of(keyword).next()?.parse().ok();
        let kind = match (*kind, number("default"), number("min"), number("max")) {
            ("spin", Some(default), Some(min), Some(max)) => OptionKind::Spin { default, min, max },
            ("check", ..) => OptionKind::Check { default: default.eq_ignore_ascii_case("true") },
            ("combo", ..) => OptionKind::Combo { default, choices: values_of("var").collect() },
            ("button", ..) => OptionKind::Button,
            // Also a spin with decimals or no range, which is how some engines declare a float.
            _ => OptionKind::Text { default },
        };
        Some(Self { name: words[..split].join(" "), kind })
    }
}

impl OptionKind {
    fn spelling(&self, value: &str) -> Result<String> {
        ensure!(!value.contains(char::is_control), "the value {value:?} holds a control character");
        let one_of = |choices: &[String]| {
            let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value));
            choice.cloned().with_context(|| format!("{value:?} is not one of {}", choices.join(", ")))
        };
        match self {
            Self::Spin { min, max, .. } => match value.parse::<i64>() {
                Ok(number) if (*min..=*max).contains(&number) => Ok(number.to_string()),
                Ok(_) => bail!("{value} is outside its range, {min} to {max}"),
                Err(_) => bail!("{value:?} is not a whole number from {min} to {max}"),
            },
            Self::Button if ["", "1"].contains(&value) => Ok("true".into()),
            Self::Button if value == "0" => Ok("false".into()),
            Self::Check { .. } | Self::Button => one_of(&["true".into(), "false".into()]),
            Self::Combo { choices, .. } => one_of(choices),
            Self::Text { .. } => Ok(value.to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn info() -> EngineInfo {
        let mut info = EngineInfo::default();
        for line in [
            "id name Some Engine 2",
            "option name Move Overhead type spin default 10 min -5 max 5000",
            "option name Null Move type combo default Fail High var Always var Fail High",
            "option name Lmr Base type spin default 0.75 min 0.1 max 2.0",
            "option name Ponder type check default false",
            "option name Broken",
            "option name Broken type",
        ] {
            info.read_line(line);
        }
        info
    }

    #[test]
    fn declarations_keep_their_spaces() {
        let kinds: Vec<_> = info().options.into_iter().map(|option| option.kind).collect();
        let choices = vec!["Always".to_owned(), "Fail High".to_owned()];
        let expected = [
            OptionKind::Spin { default: 10, min: -5, max: 5000 },
            OptionKind::Combo { default: "Fail High".into(), choices },
            OptionKind::Text { default: "0.75".into() },
            OptionKind::Check { default: false },
        ];
        assert_eq!(kinds, expected);
    }

    #[test]
    fn values_are_checked_and_spelt_as_the_engine_does() {
        let info = info();
        assert_eq!(
            info.command("null move", "fail high").unwrap().unwrap(),
            "setoption name Null Move value Fail High"
        );
        assert_eq!(info.command("PONDER", "True").unwrap().unwrap(), "setoption name Ponder value true");
        let error = |name, value| format!("{:#}", info.check_value(name, value).unwrap_err());
        assert!(error("MoveOverhed", "1").contains("the nearest is \"Move Overhead\""));
        assert!(error("Move Overhead", "5001").contains("-5 to 5000"));
        assert!(error("Move Overhead", "1.5").contains("whole number"));
        assert!(error("Lmr Base", "1\nquit").contains("control character"));
    }

    #[test]
    fn a_button_set_to_false_is_not_pressed() {
        let mut info = info();
        info.read_line("option name Clear Hash type button");
        let command = |value| info.command("Clear Hash", value);
        for value in ["", "true", "1"] {
            assert_eq!(command(value).unwrap().unwrap(), "setoption name Clear Hash");
        }
        assert_eq!(["False", "0"].map(|value| command(value).unwrap()), [None, None]);
        assert!(command("off").is_err());
    }
}
