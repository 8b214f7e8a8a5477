//! One parameter to a line, as people and spreadsheets save it.

use anyhow::{Context, Result, bail, ensure};

use super::config::{Config, Format, Kind, Range, Row};
use super::parameter::{Parameter, spelt};

pub const EXPECTED: &str = "expected name,start,min,max,c_end,r_end (fishtest), \
    name, int|float, start, min, max, c_end, r_end (OpenBench), or weather-factory's JSON";

/// The comma comes last, since it can also be a decimal mark.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const COMMENT_MARKS: [&str; 2] = ["#", "//"];
/// How a header may call each column, in the order that the formats have them.
const COLUMNS: [&[&str]; 5] = [
    &["start", "value", "default", "initial", "current"],
    &["min", "minimum", "minvalue"],
    &["max", "maximum", "maxvalue"],
    &["cend", "c", "step"],
    &["rend", "r"],
];

/// The columns that matter in the digest of a run, which also has the start and the present c and r.
const DIGEST_COLUMNS: [(Format, [&str; 6]); 2] = [
    (Format::Openbench, ["name", "curr", "min", "max", "cend", "rend"]),
    (Format::Fishtest, ["param", "value", "min", "max", "cend", "rend"]),
];

pub fn read(config: &mut Config, text: &str) -> Result<()> {
    let (mut has_header, mut digest) = (false, None);
    for (line, text) in (1..).zip(text.lines()) {
        let mut fields = split(without_comment(text));
        if fields.is_empty() {
            continue;
        }
        let place = || config.place(line);
        if fields[1..].iter().any(|field| is_numeric(field)) {
            if let Some((columns, width)) = digest {
                ensure!(
                    fields.len() == width,
                    "{}: the line has {} fields, and the header {width}",
                    place(),
                    fields.len()
                );
                fields = digest_settings(&fields, columns);
            }
            let (row, format) = row(line, &fields).with_context(place)?;
            config.push(row, format)?;
        } else if let Some(columns) = digest_columns(&fields) {
            (has_header, digest) = (true, Some((columns, fields.len())));
        } else if is_header(&fields).with_context(place)? {
            has_header = true;
        } else if config.rows.is_empty() && !has_header && !is_parameter_name(&fields[0]) {
            config.notes.push(format!("{}: taken as a title: {:?}", place(), text.trim()));
        } else {
            bail!("{}: {:?} has no numbers\n  {EXPECTED}", place(), text.trim());
        }
    }
    Ok(())
}

/// No title is one word with an underscore in it.
fn is_parameter_name(field: &str) -> bool {
    field.contains('_') && !field.contains([' ', '-'])
}

fn letters(heading: &str) -> String {
    heading.to_lowercase().chars().filter(char::is_ascii_alphabetic).collect()
}

fn digest_columns(header: &[String]) -> Option<(Format, [usize; 6])> {
    let place = |name: &str| header.iter().position(|heading| letters(heading) == name);
    DIGEST_COLUMNS.into_iter().find_map(|(format, names)| {
        Some((format, names.into_iter().map(place).collect::<Option<Vec<_>>>()?.try_into().ok()?))
    })
}

/// As a line of that tool's settings. OpenBench's digest writes a float's bounds with decimals.
fn digest_settings(fields: &[String], (format, columns): (Format, [usize; 6])) -> Vec<String> {
    if format == Format::Fishtest {
        return columns.map(|column| fields[column].clone()).into();
    }
    let [name, value, min, max, c_end, r_end] = columns.map(|column| fields[column].as_str());
    let kind = if [min, max].iter().any(|bound| bound.contains(['.', ','])) { "float" } else { "int" };
    [name, kind, value, min, max, c_end, r_end].map(str::to_owned).into()
}

/// A mark starts a comment at the start of a line or after a field's number, but not inside a name.
fn without_comment(text: &str) -> &str {
    let is_comment = |&at: &usize| {
        let before = text[..at].trim_end_matches(|c: char| c.is_whitespace() || "\",;|".contains(c));
        let last_word = before.rsplit(|c: char| c.is_whitespace() || ",;|".contains(c)).next();
        before.is_empty() || last_word.is_some_and(is_numeric)
    };
    let marks = COMMENT_MARKS.iter().flat_map(|mark| text.match_indices(mark).map(|(at, _)| at).take(2));
    marks.filter(is_comment).min().map_or(text, |at| &text[..at])
}

/// The fields under whichever separator makes the best sense of the line.
fn split(text: &str) -> Vec<String> {
    let sense = |fields: &Vec<String>| {
        let numbers = fields.iter().skip(1).filter(|field| is_numeric(field)).count();
        (numbers, fields.len() > 1)
    };
    let separated = SEPARATORS.iter().rev().map(|&separator| split_at(text, separator));
    let fields = separated.max_by_key(sense).unwrap_or_default();
    // Splitting "a;1;0,5" at its decimal commas also finds numbers, but never more of them.
    if fields.len() == 1 { split_at_spaces(&fields[0]).unwrap_or(fields) } else { fields }
}

fn split_at(text: &str, separator: u8) -> Vec<String> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).delimiter(separator).buffer_capacity(text.len() + 1);
    let record = builder.from_reader(text.trim().as_bytes()).into_records().next().and_then(Result::ok);
    let tidy = |field: &str| {
        field.trim_matches(|c: char| c.is_whitespace() || "\"'“”,;|\u{feff}\u{200b}".contains(c)).to_owned()
    };
    let mut fields: Vec<String> = record.iter().flatten().map(tidy).skip_while(String::is_empty).collect();
    while fields.last().is_some_and(String::is_empty) {
        fields.pop();
    }
    fields
}

/// Only a line that ends in several numbers, or a lone word and a number: "Tuned in 2024" is a title.
fn split_at_spaces(text: &str) -> Option<Vec<String>> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let tail =
        words.iter().skip(1).rev().take_while(|word| is_numeric(word) || kind_named(word).is_some()).count();
    let (name, rest) = words.split_at(words.len() - tail);
    (tail > 1 || (tail == 1 && name.len() == 1))
        .then(|| [name.join(" ")].into_iter().chain(rest.iter().map(|word| (*word).to_owned())).collect())
}

fn is_header(fields: &[String]) -> Result<bool> {
    let column = |field: &String| COLUMNS.iter().position(|names| names.contains(&letters(field).as_str()));
    let columns: Vec<usize> = fields.iter().filter_map(column).collect();
    ensure!(
        columns.is_sorted() && (columns.is_empty() || column(&fields[0]).is_none()),
        "the header has the columns in another order\n  {EXPECTED}"
    );
    Ok(!columns.is_empty())
}

fn kind_named(word: &str) -> Option<Kind> {
    match word.to_lowercase().as_str() {
        "int" | "integer" => Some(Kind::Int),
        "float" | "double" => Some(Kind::Float),
        _ => None,
    }
}

fn row(line: u64, fields: &[String]) -> Result<(Row, Option<Format>)> {
    let name = fields[0].clone();
    let (stated, numbers) = match kind_named(&fields[1]) {
        Some(kind) => (Some(kind), &fields[2..]),
        None => (None, &fields[1..]),
    };
    let whole =
        numbers.iter().take(3).all(|text| !text.contains(['.', ',']) && parse(text).is_some_and(is_whole));
    let kind = stated.unwrap_or(Kind::Unstated { whole });
    let read = |column: &str, text: &str| number(text, numbers).with_context(|| format!("{name}, {column}"));
    // The files of Stockfish's first tuner have a seventh field, for simulations. "0,002" is an r_end cut in two.
    let has_seventh = stated.is_none() && numbers.len() == 6 && is_numeric(&numbers[0]) && numbers[4] != "0";
    match &numbers[..numbers.len() - usize::from(has_seventh)] {
        [value] if stated.is_none() => {
            Ok((Row { line, value: read("value", value)?, name, kind, range: None }, None))
        }
        [start, min, max, c_end, r_end] => {
            let (value, min, max) = (read("start", start)?, read("min", min)?, read("max", max)?);
            let range = Some(Range { min, max, c_end: read("c_end", c_end)?, r_end: read("r_end", r_end)? });
            let format = if stated.is_some() { Format::Openbench } else { Format::Fishtest };
            Ok((Row { line, name, value, kind, range }, Some(format)))
        }
        [word, _, _, _, _, _] if stated.is_none() && !is_numeric(word) => {
            bail!("{name}: the type {word:?} is neither int nor float")
        }
        _ => bail!("{name}: the line has {} fields\n  {EXPECTED}", fields.len()),
    }
}

fn is_whole(number: f64) -> bool {
    number.fract() == 0.0
}

fn is_numeric(text: &str) -> bool {
    parse(text).is_some()
}

fn parse(text: &str) -> Option<f64> {
    text.replace('−', "-").replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

/// Refuses "2,000", which may be two or two thousand, and likewise "2.000" beside decimal commas.
fn number(text: &str, neighbours: &[String]) -> Result<f64> {
    const GROUP: usize = 3;
    let number = parse(text).with_context(|| format!("{text:?} is not a number"))?;
    let commas = neighbours.iter().any(|neighbour| neighbour.contains(','));
    let grouped = text.split_once([',', '.']).is_some_and(|(_, decimals)| decimals.len() == GROUP);
    ensure!(
        !(commas && grouped && (1.0..1000.0).contains(&number.abs())),
        "{text:?} is ambiguous\n  write it without a thousands separator, or use decimal points"
    );
    Ok(number)
}

fn fields(parameter: &Parameter) -> [String; 6] {
    let Parameter { name, start, min, max, c_end, r_end, .. } = parameter;
    let needs_quotes = name.contains(['"', ',', ';', '|']);
    let name = if needs_quotes { format!("\"{}\"", name.replace('"', "\"\"")) } else { name.clone() };
    let [start, min, max] = [start, min, max].map(|value| spelt(parameter, *value));
    [name, start, min, max, c_end.to_string(), r_end.to_string()]
}

pub fn fishtest(parameter: &Parameter) -> String {
    fields(parameter).join(",") + "\n"
}

pub fn openbench(parameter: &Parameter) -> String {
    let [name, numbers @ ..] = fields(parameter);
    format!("{name}, {}, {}\n", if parameter.integer { "int" } else { "float" }, numbers.join(", "))
}
