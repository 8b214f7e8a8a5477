//! The rules for one entry of a parameter file.

use std::ops::Range;

use crate::json::{Node, Object};
use crate::{Element, Entry, Error, Eval, ParamFile, Role};

/// Limits that keep the engine's arithmetic from overflowing.
const EVAL_LIMIT: i32 = 10_000;
const SEARCH_LIMIT: i32 = 30_000;

const EVAL_KEYS: &[&str] = &["about", "mg", "eg", "value", "role", "min", "max", "start", "tune", "mean_in"];
const SEARCH_KEYS: &[&str] = &["about", "type", "value", "network", "min", "max", "tune"];

/// An entry, and each of its numbers with its place in the text.
pub(crate) struct Parsed {
    pub(crate) entry: Entry,
    pub(crate) numbers: Vec<(Element, Range<usize>)>,
}

pub(crate) fn parse_entry(file: ParamFile, name: &str, node: Node) -> Result<Parsed, Error> {
    check_name(name, node)?;
    let object = node.object(name)?;
    check_keys(file, name, &object)?;
    let role = role_of(&object)?;
    let tapered = file == ParamFile::Eval && role == Role::Linear;
    let mut columns = columns(&object, tapered)?;
    if let Some(node) = object.get("network") {
        columns.push(Column { suffix: Eval::Network.suffix(), is_table: false, cells: vec![node] });
    }
    let entry = Entry {
        name: name.to_owned(),
        about: object.optional("about", "text in quotes")?.unwrap_or_default(),
        file,
        len: columns[0].is_table.then_some(columns[0].cells.len()),
        tapered,
        role,
        mean_in: object.optional("mean_in", "a weight's name in quotes")?,
    };
    if file == ParamFile::Search && entry.len.is_some() {
        return Err(object.require("value")?.expected(&object.name_of("value"), "one whole number"));
    }
    let template = element_template(&entry, &object)?;
    let mut numbers = Vec::new();
    for (index, slot) in entry.slot_names().iter().enumerate() {
        for column in &columns {
            let (name, cell) = (format!("{slot}{}", column.suffix), column.cells[index]);
            let value = cell.integer(&name, limit(file))?;
            if !(template.min..=template.max).contains(&value) {
                let range = format!("{} to {}, or wider \"min\" and \"max\"", template.min, template.max);
                return Err(cell.expected(&name, &range));
            }
            numbers.push((Element { name, value, ..template.clone() }, cell.span()));
        }
    }
    Ok(Parsed { entry, numbers })
}

fn limit(file: ParamFile) -> i32 {
    match file {
        ParamFile::Eval => EVAL_LIMIT,
        ParamFile::Search => SEARCH_LIMIT,
    }
}

/// Names become Rust identifiers and UCI options.
fn check_name(name: &str, node: Node) -> Result<(), Error> {
    let allowed = |letter: char| letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '_';
    if name.starts_with(|first: char| first.is_ascii_lowercase()) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(node.error(format!("\"{name}\" is not a valid name"), "use a-z, then a-z, 0-9 and _"))
}

/// A misspelt `"tune": false` or bound would otherwise be ignored in silence.
fn check_keys(file: ParamFile, name: &str, object: &Object) -> Result<(), Error> {
    let known = if file == ParamFile::Eval { EVAL_KEYS } else { SEARCH_KEYS };
    if let Some((key, node)) = object.members.iter().find(|(key, _)| !known.contains(&key.as_str())) {
        return Err(node.error(
            format!("{name} has the unknown field \"{key}\""),
            format!("expected {}", known.join(", ")),
        ));
    }
    match object.get("type") {
        Some(node) if node.parse::<String>(&object.name_of("type"), "\"int\"")? != "int" => {
            Err(node
                .expected(&object.name_of("type"), "\"int\"; a fraction is kept as a scaled whole number"))
        }
        _ => Ok(()),
    }
}

fn role_of(object: &Object) -> Result<Role, Error> {
    const ROLES: &str = "\"linear\", \"danger\" or \"scale\"";
    match object.optional::<String>("role", ROLES)?.as_deref() {
        None | Some("linear") => Ok(Role::Linear),
        Some("danger") => Ok(Role::Danger),
        Some("scale") => Ok(Role::Scale),
        Some(_) => Err(object.require("role")?.expected(&object.name_of("role"), ROLES)),
    }
}

/// The numbers under `mg`, `eg`, `value` or `network`.
struct Column<'a> {
    suffix: &'static str,
    is_table: bool,
    cells: Vec<Node<'a>>,
}

fn columns<'a>(object: &Object<'a>, tapered: bool) -> Result<Vec<Column<'a>>, Error> {
    let stray = if tapered { ["value"].as_slice() } else { &["mg", "eg"] };
    if let Some((key, node)) = stray.iter().find_map(|&key| Some((key, object.get(key)?))) {
        let remedy =
            "a linear term has \"mg\" and \"eg\"; one with a \"role\" of danger or scale has \"value\"";
        return Err(node.error(format!("{} does not belong here", object.name_of(key)), remedy));
    }
    if !tapered {
        return Ok(vec![column(object, "value", "")?]);
    }
    let (mg, eg) = (column(object, "mg", ".mg")?, column(object, "eg", ".eg")?);
    if (mg.is_table, mg.cells.len()) != (eg.is_table, eg.cells.len()) {
        let cause = format!("{} differs in shape from \"mg\"", object.name_of("eg"));
        let remedy =
            format!("they have {} and {} numbers; give both the same", eg.cells.len(), mg.cells.len());
        return Err(object.require("eg")?.error(cause, remedy));
    }
    Ok(vec![mg, eg])
}

fn column<'a>(object: &Object<'a>, key: &str, suffix: &'static str) -> Result<Column<'a>, Error> {
    let node = object.require(key)?;
    let Some(items) = node.items() else {
        return Ok(Column { suffix, is_table: false, cells: vec![node] });
    };
    let rows: Vec<Vec<Node>> = items.iter().map(|item| item.items().unwrap_or_else(|| vec![*item])).collect();
    if rows.first().is_none_or(Vec::is_empty) {
        return Err(node.expected(&object.name_of(key), "at least one number"));
    }
    if let Some(uneven) = rows.iter().position(|row| row.len() != rows[0].len()) {
        let what = format!("row {} of {}", uneven + 1, object.name_of(key));
        return Err(items[uneven].expected(&what, &format!("{} numbers, as in the first row", rows[0].len())));
    }
    Ok(Column { suffix, is_table: true, cells: rows.concat() })
}

/// What all numbers of an entry share.
fn element_template(entry: &Entry, object: &Object) -> Result<Element, Error> {
    let limit = limit(entry.file);
    if entry.file == ParamFile::Search {
        object.require("min")?;
        object.require("max")?;
    }
    let (given_min, given_max) =
        (object.optional_integer("min", limit)?, object.optional_integer("max", limit)?);
    let (min, max) = (given_min.unwrap_or(-limit), given_max.unwrap_or(limit));
    if min > max {
        return Err(object.node.error(format!("{} has min {min} above max {max}", entry.name), "swap them"));
    }
    Ok(Element {
        name: String::new(),
        entry: entry.name.clone(),
        file: entry.file,
        value: 0,
        min,
        max,
        bounded: given_min.is_some() && given_max.is_some(),
        start: object.optional_integer("start", limit)?.unwrap_or(0).clamp(min, max),
        tune: object.optional("tune", "true or false")?.unwrap_or(true),
    })
}
