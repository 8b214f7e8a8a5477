//! The expressions that may give an eval its pieces and its side to move. It goes by names and by how often they are
//! used. The probe checks each guess, so a wrong one only costs a build.

use std::collections::BTreeMap;

use super::entry::Entry;
use crate::formats::code::Language;
use crate::subject::source::init::flow::Flow;

const PIECE_WORDS: [&str; 11] =
    ["piece", "board", "square", "bb", "mailbox", "cell", "state", "colo", "side", "occup", "grid"];
/// An array with one of these in its name is about the pieces, and does not hold them.
const OTHER_WORDS: [&str; 14] = [
    "val", "table", "mask", "key", "list", "attack", "hist", "score", "psq", "pst", "zobrist", "char",
    "count", "num",
];
/// The likeliest first.
const SIDE_WORDS: [&str; 9] =
    ["tomove", "stm", "turn", "side", "active", "mover", "current", "player", "colo"];
/// A later holder is tried after so many members of the one before.
const HOLDER_COST: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub expression: String,
    /// Whether it is an array of arrays.
    pub has_rows: bool,
}

/// A name, with the marks that follow it.
type Use<'a> = (&'a str, &'static str);

/// The likeliest first.
pub fn arrays(flow: &Flow, entry: &Entry) -> Vec<Array> {
    let rank = |(name, marks): Use| {
        let name = name.to_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
        (marks.starts_with('[') && has_any(&PIECE_WORDS) && !has_any(&OTHER_WORDS)).then_some(0)
    };
    let array = |(holder, (name, marks)): (String, Use)| Array {
        expression: holder + name,
        has_rows: marks == "[][]",
    };
    ranked(flow, entry, rank).into_iter().map(array).collect()
}

pub fn sides(flow: &Flow, entry: &Entry) -> Vec<String> {
    let rank = |(name, marks): Use| {
        let name = name.to_lowercase().replace('_', "");
        let has = |word: &&str| {
            if *word == "stm" { name == *word } else { name.contains(word) && !name.contains("return") }
        };
        SIDE_WORDS.iter().position(has).filter(|_| ["", "()"].contains(&marks))
    };
    let parameters = &entry.file.code.functions[entry.function].parameters;
    let passed = parameters.iter().filter(|name| rank((name, "")).is_some()).map(|&name| name.to_owned());
    passed
        .chain(ranked(flow, entry, rank).into_iter().map(|(holder, (name, marks))| holder + name + marks))
        .collect()
}

/// Each name that has a `rank`, after each holder that it may be a member of.
fn ranked<'a>(flow: &Flow<'a>, entry: &Entry, rank: impl Fn(Use) -> Option<usize>) -> Vec<(String, Use<'a>)> {
    let language = entry.file.code.language;
    let has_classes = matches!(language, Language::Cpp | Language::Java | Language::CSharp);
    let [members, bare] = counted_uses(flow, entry);
    let mut all = Vec::new();
    for (holder_rank, holder) in entry.holders().into_iter().enumerate() {
        // Inside its own class, a member is used bare.
        let mut uses = if holder.is_empty() { BTreeMap::new() } else { members.clone() };
        for (&name, count) in bare.iter().filter(|_| holder.is_empty() || has_classes) {
            *uses.entry(name).or_default() += count;
        }
        let mut uses: Vec<_> =
            uses.into_iter().filter_map(|(it, count)| Some((rank(it)?, count, it))).collect();
        uses.sort_by_key(|&(rank, count, (name, _))| {
            (rank, !members.keys().any(|it| it.0 == name) && !holder.is_empty(), usize::MAX - count)
        });
        all.extend(
            uses.into_iter()
                .enumerate()
                .map(|(at, it)| (at + HOLDER_COST * holder_rank, holder.clone(), it.2)),
        );
    }
    all.sort_by_key(|it| it.0);
    all.into_iter().map(|(_, holder, name)| (holder, name)).collect()
}

/// How often each name is used as a member, and how often bare but not as another function's own variable.
fn counted_uses<'a>(flow: &Flow<'a>, entry: &Entry) -> [BTreeMap<Use<'a>, usize>; 2] {
    let mut uses = [BTreeMap::new(), BTreeMap::new()];
    for file in &flow.files {
        let (code, tokens) = (&file.code, &file.code.tokens);
        let text = |at: usize| tokens.get(at).map_or("", |it| it.text);
        for (at, token) in tokens.iter().enumerate().filter(|(_, it)| it.is_name) {
            let after = tokens.get(at + 1).and_then(|it| it.closer).map_or("", |close| text(close + 1));
            let marks = match (text(at + 1), text(at + 2)) {
                ("[", _) if after == "[" => "[][]",
                ("[", _) => "[]",
                ("(", ")") => "()",
                ("(", _) => continue,
                _ => "",
            };
            // A script may keep its board in a function that holds all the others.
            let is_in_reach = code.owner_of(token.text, token.place.function).is_none_or(|owner| {
                std::ptr::eq(file.path, entry.file.path)
                    && owner != entry.function
                    && code.owner_of(token.text, Some(entry.function)) == Some(owner)
            });
            let is_constant = !token.text.contains(char::is_lowercase);
            if !is_constant && !file.is_declaration(at) && (code.is_member(at) || is_in_reach) {
                *uses[usize::from(!code.is_member(at))].entry((token.text, marks)).or_default() += 1;
            }
        }
    }
    uses
}
