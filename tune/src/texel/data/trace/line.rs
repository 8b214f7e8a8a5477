//! The syntax of one line of a trace.

use std::hash::Hasher;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::formats::weights::{MAX_VALUE, Table};
use crate::texel::data::dataset::Note;
use crate::texel::data::diagram::Diagram;
use crate::texel::model::Taper;

const VERSION: &str = "1";
/// In all the arrays of a trace together.
pub const MAX_SLOTS: usize = 1 << 18;
const MAX_COUNTS_IN_A_LINE: usize = 1 << 14;
const MAX_NAME_BYTES: usize = 200;
/// For a count, MG or EG.
const MAX_FACTOR: f64 = 1e6;
const LAYOUT: &str = "expected RESULT MG EG OFFSET name:count …";

pub enum Comment {
    /// `# trace 1`
    Header,
    Weight(Table),
    Other,
}

pub struct Position {
    pub taper: Taper,
    pub note: Note,
    pub diagram: Option<Diagram>,
    /// The engine's own value.
    pub eval: Option<f32>,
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
    // Prose may begin with the word too, but has no number in that place.
    if keyword.eq_ignore_ascii_case("weight")
        && !rest.trim_start().starts_with(char::is_alphabetic)
        && !word.is_empty()
    {
        return declaration(word, rest)
            .map(Comment::Weight)
            .map_err(|error| anyhow!("{error}\n  expected # weight name[SIZE] MG … / EG …"));
    }
    Ok(Comment::Other)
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

/// Reads a position, and adds its counts to `counts`. Their names are not checked.
pub fn position<'a>(text: &'a str, counts: &mut Vec<(&'a str, f32)>) -> Result<Position> {
    let mut rest = text;
    let mut field = |what: &str| {
        let word;
        (word, rest) = split_word(rest);
        if word.is_empty() { Err(anyhow!("the line has no {what}\n  {LAYOUT}")) } else { Ok(word) }
    };
    let result = result(field("result")?)?;
    let mut factor = |what, limit| -> Result<f32> {
        number(field(what)?, what, limit)
            .map(|value| value as f32)
            .map_err(|error| anyhow!("{error}\n  {LAYOUT}"))
    };
    let taper = Taper {
        mg: factor("MG", MAX_FACTOR)?,
        eg: factor("EG", MAX_FACTOR)?,
        offset: factor("OFFSET", MAX_VALUE)?,
    };
    let note = Note { result: Some(result), ..Note::default() };
    let mut position = Position { taper, note, diagram: None, eval: None };
    loop {
        rest = rest.trim_ascii_start();
        if matches!(rest.as_bytes(), [] | [b'#', ..]) {
            return Ok(position);
        }
        let end =
            rest.bytes().position(|byte| matches!(byte, b':' | b'=' | b' ' | b'\t')).unwrap_or(rest.len());
        let (name, after) = rest.split_at(end);
        if after.as_bytes().first() == Some(&b':') {
            let word;
            (word, rest) = split_here(&after[1..]);
            ensure!(
                counts.len() < MAX_COUNTS_IN_A_LINE,
                "the line has more than {MAX_COUNTS_IN_A_LINE} counts"
            );
            counts.push((name, count(name, word)?));
        } else if let Some(after) = after.strip_prefix('=') {
            let value;
            (value, rest) = match after.strip_prefix('"') {
                Some(quoted) => quoted
                    .split_once('"')
                    .with_context(|| format!("the quote after {name}= is not closed"))?,
                None => split_here(after),
            };
            position.set(name, value)?;
        } else {
            bail!("{} is neither name:count nor key=value", shown(name));
        }
    }
}

impl Position {
    fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let is = |wanted: &str| key.eq_ignore_ascii_case(wanted);
        if is("game") && !value.is_empty() {
            let mut hasher = std::hash::DefaultHasher::new();
            hasher.write(value.as_bytes());
            self.note.game = Some(hasher.finish());
        } else if is("eval") {
            self.eval = Some(number(value, "eval", MAX_VALUE)? as f32);
        } else if is("score") {
            self.note.score = Some(number(value, "score", MAX_VALUE)? as f32);
        } else if is("fen") {
            self.diagram = Diagram::from_fen(value);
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
