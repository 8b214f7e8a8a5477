//! The syntax of the lines of a trace. `docs/traces.md` has the format.

use std::hash::Hasher;

use anyhow::{Context, Result, anyhow, bail, ensure};
use temper_engine::internal::board::Position;

use super::weights::{MAX_VALUE, Table};

const VERSION: &str = "1";
/// In all the arrays of a trace together.
pub const MAX_SLOTS: usize = 1 << 18;
const MAX_NAME_BYTES: usize = 200;
/// For a count, MG or EG.
const MAX_FACTOR: f64 = 1e6;
const LAYOUT: &str = "expected RESULT MG EG OFFSET name:count …";

pub enum Comment {
    /// `# trace 1`
    Header,
    Weight(Table),
    Rule(Rule),
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rule {
    /// `# bounds GLOB MIN MAX`
    Bounds(String, [f64; 2]),
    /// `# centre TABLE WEIGHT`: the weight takes the table's mean.
    Centre(String, String),
}

/// All of a position's line but its counts.
#[derive(Default)]
pub struct Line {
    pub result: f32,
    pub mg: f32,
    pub eg: f32,
    pub offset: f32,
    pub game: Option<u64>,
    pub score: Option<f32>,
    /// The engine's own value.
    pub eval: Option<f32>,
    pub position: Option<Box<Position>>,
}

/// Reads what follows a line's `#`.
pub fn comment(text: &str) -> Result<Comment> {
    let (keyword, rest) = split_word(text);
    let (word, rest) = split_word(rest.split('#').next().unwrap_or_default());
    if keyword.eq_ignore_ascii_case("trace") && word.starts_with(|c: char| c.is_ascii_digit()) {
        ensure!(
            word == VERSION,
            "the trace has version {word}, and this tune reads version {VERSION}\n  upgrade tune to open it"
        );
        return Ok(Comment::Header);
    }
    let is = |wanted: &str| keyword.eq_ignore_ascii_case(wanted);
    // Prose may begin with these words too, but has no number, index or pair in that place.
    let has_values =
        !rest.trim_start().starts_with(char::is_alphabetic) || word.contains('[') || as_lists(rest).is_some();
    if is("weight") && has_values && !word.is_empty() {
        return declaration(word, &as_lists(rest).unwrap_or_else(|| rest.to_owned()))
            .map(Comment::Weight)
            .map_err(|error| {
                anyhow!("{error}\n  expected # weight name[SIZE] MG … / EG …, or pairs as S(MG, EG)")
            });
    }
    match rest.split_whitespace().collect::<Vec<_>>()[..] {
        [first, ..] if is("bounds") && decimal(first).is_some() => {
            let bounds = rest.split_whitespace().map(|bound| number(bound, "the bound", MAX_VALUE));
            match bounds.collect::<Result<Vec<_>>>()?[..] {
                [min, max] if min <= max => Ok(Comment::Rule(Rule::Bounds(word.to_owned(), [min, max]))),
                _ => bail!("expected # bounds NAME MIN MAX"),
            }
        }
        [carrier] if is("centre") || is("center") => {
            Ok(Comment::Rule(Rule::Centre(word.to_owned(), carrier.to_owned())))
        }
        _ => Ok(Comment::Other),
    }
}

/// `S(10, 20) S(30, 40)`, under any name, as `10 30 / 20 40`.
fn as_lists(pairs: &str) -> Option<String> {
    let halves = |call: &str| {
        let (name, inside) = call.trim_start_matches([',', ' ', '\t']).split_once('(')?;
        let (mg, eg) = inside.split_once(',').filter(|_| !name.trim().contains(' '))?;
        decimal(mg.trim()).map(|_| (mg.to_owned(), eg.to_owned()))
    };
    let calls = pairs.trim_end_matches([',', ' ', '\t']).strip_suffix(')')?.split(')');
    let (mg, eg): (Vec<_>, Vec<_>) = calls.map(halves).collect::<Option<_>>()?;
    Some(format!("{} / {}", mg.join(" "), eg.join(" ")))
}

fn declaration(name: &str, values: &str) -> Result<Table> {
    let (name, size) = split_name(name)?;
    ensure!(size != Some(0), "{name} has size 0");
    let list = |text: &str| -> Result<Vec<f64>> {
        let words =
            text.split_whitespace().map(|word| word.trim_end_matches(',')).filter(|word| !word.is_empty());
        let values = words.map(|word| number(word, "the value", MAX_VALUE)).collect::<Result<Vec<_>>>()?;
        let wanted = size.unwrap_or(1);
        ensure!(values.len() == wanted, "{name} has size {wanted}, but a list of {}", values.len());
        Ok(values)
    };
    let lanes = values.split('/').map(list).collect::<Result<Vec<_>>>()?;
    ensure!(lanes.len() <= 2, "{name} has more than two lists");
    Ok(Table { name: name.to_owned(), about: String::new(), is_array: size.is_some(), lanes })
}

impl Line {
    /// Takes the four numbers off the front of `rest`.
    pub fn begin(rest: &mut &str) -> Result<Self> {
        let mut field = |what: &str| {
            let word;
            (word, *rest) = split_word(rest);
            if word.is_empty() { Err(anyhow!("the line has no {what}\n  {LAYOUT}")) } else { Ok(word) }
        };
        let result = result(field("result")?)?;
        let mut factor = |what, limit| -> Result<f32> {
            let value = number(field(what)?, what, limit).map_err(|error| anyhow!("{error}\n  {LAYOUT}"))?;
            Ok(value as f32)
        };
        let (mg, eg) = (factor("MG", MAX_FACTOR)?, factor("EG", MAX_FACTOR)?);
        Ok(Self { result, mg, eg, offset: factor("OFFSET", MAX_VALUE)?, ..Self::default() })
    }

    /// Takes one field off the front of `rest`, and returns it if it is a count. Its name is not checked.
    pub fn take_field<'a>(&mut self, rest: &mut &'a str) -> Result<Option<(&'a str, f32)>> {
        let (name, after) = rest.split_at(rest.find([':', '=', ' ', '\t']).unwrap_or(rest.len()));
        let value;
        if let Some(after) = after.strip_prefix(':') {
            (value, *rest) = split_here(after);
            return Ok(Some((name, count(name, value)?)));
        }
        let Some(after) = after.strip_prefix('=') else {
            bail!("{} is neither name:count nor key=value", shown(name));
        };
        (value, *rest) = match after.strip_prefix('"') {
            Some(quoted) => {
                quoted.split_once('"').with_context(|| format!("the quote after {name}= is not closed"))?
            }
            None => split_here(after),
        };
        self.set(name, value).map(|()| None)
    }

    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let is = |wanted: &str| key.eq_ignore_ascii_case(wanted);
        if is("game") && !value.is_empty() {
            let mut hasher = std::hash::DefaultHasher::new();
            hasher.write(value.as_bytes());
            self.game = Some(hasher.finish());
        } else if is("eval") {
            self.eval = Some(number(value, "eval", MAX_VALUE)? as f32);
        } else if is("score") {
            self.score = Some(number(value, "score", MAX_VALUE)? as f32);
        } else if is("fen") {
            // It serves only the report, and another engine's positions need not be chess.
            self.position = Position::from_fen(value).ok().map(Box::new);
        } else {
            bail!(
                "{} is not a known field\n  expected game=, eval=, score= or fen=, with a value",
                shown(&format!("{key}={value}"))
            );
        }
        Ok(())
    }
}

/// `pst[2][17]` is element 17 of the array `pst[2]`.
pub fn split_name(name: &str) -> Result<(&str, Option<usize>)> {
    let bad = || format!("{} is not a name\n  expected letters, digits and _, then any [index]", shown(name));
    let (stem, mut indices) = name.split_at(name.find('[').unwrap_or(name.len()));
    let well_formed = stem.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && stem.chars().all(|c| c.is_alphanumeric() || "_.-".contains(c))
        && name.len() <= MAX_NAME_BYTES;
    ensure!(well_formed, bad());
    let mut last = (name, None);
    while !indices.is_empty() {
        let (digits, rest) =
            indices.strip_prefix('[').and_then(|rest| rest.split_once(']')).with_context(bad)?;
        ensure!(!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()), bad());
        let index = digits.parse().ok().filter(|&index| index <= MAX_SLOTS);
        let index =
            index.with_context(|| format!("the index of {name} is above the limit of {MAX_SLOTS}"))?;
        last = (&name[..name.len() - indices.len()], Some(index));
        indices = rest;
    }
    Ok(last)
}

fn split_word(text: &str) -> (&str, &str) {
    split_here(text.trim_ascii_start())
}

fn split_here(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len()))
}

fn result(word: &str) -> Result<f32> {
    let value = match word {
        "1-0" => Some(1.0),
        "1/2-1/2" => Some(0.5),
        "0-1" => Some(0.0),
        _ => decimal(word).filter(|value| (0.0..=1.0).contains(value)),
    };
    value.map(|value| value as f32).with_context(|| {
        format!(
            "the label {} is not a result\n  expected 1-0, 1/2-1/2, 0-1 or a number from 0 to 1",
            shown(word)
        )
    })
}

fn count(name: &str, word: &str) -> Result<f32> {
    match word.parse::<i16>() {
        Ok(count) => Ok(count.into()),
        Err(_) => Ok(number(word, &format!("the count of {}", shown(name)), MAX_FACTOR)? as f32),
    }
}

fn number(word: &str, what: &str, limit: f64) -> Result<f64> {
    let value = decimal(word).with_context(|| format!("{what} is {}, not a number", shown(word)))?;
    ensure!(value.abs() <= limit, "{what} is {}, which is not within ±{limit}", shown(word));
    Ok(value)
}

/// `printf` writes a decimal comma in many locales.
fn decimal(word: &str) -> Option<f64> {
    word.parse().or_else(|_| word.replacen(',', ".", 1).parse()).ok()
}

fn shown(word: &str) -> String {
    const MAX_CHARS: usize = 40;
    format!("{:?}", word.chars().take(MAX_CHARS).collect::<String>())
}
