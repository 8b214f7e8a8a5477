//! The statements that may set up a position, after which a hook can stand.

use std::collections::HashSet;
use std::ops::Range;

use super::flow::{File, Flow};
use super::survey::answers_uci;
use crate::formats::code::{Kind, Language, Token};

/// So many statements after one of the protocol's words may set up the position.
const STATEMENTS_AFTER_A_WORD: usize = 3;
/// How many calls deep such a statement is followed.
const MAX_CALL_DEPTH: usize = 2;
/// A file that does not answer `uci` may handle the `position` of another protocol.
const OTHER_FILE_COST: usize = 5;
/// A statement that sets up a position has one of these in a name.
const SETUP_WORDS: [&str; 3] = ["fen", "pos", "board"];

/// A statement that a hook may follow.
#[derive(Clone, PartialEq)]
pub struct Site {
    pub file: usize,
    pub tokens: Range<usize>,
}

pub fn sites(flow: &Flow) -> Vec<Site> {
    let setups = |file: usize, function: usize, from: usize| {
        let code = &flow.files[file].code;
        let sets_up = |tokens: &Range<usize>| {
            let tokens = &code.tokens[tokens.clone()];
            let mut names = tokens.iter().filter(|it| it.is_name).map(|it| it.text.to_lowercase());
            tokens[0].place.function == Some(function)
                && tokens.iter().any(|it| it.text == "(")
                && !tokens.iter().any(|it| it.text == "{")
                && names.any(|name| SETUP_WORDS.iter().any(|word| name.contains(word)))
        };
        let mut found: Vec<_> = code.statements().filter(|it| it.end > from && sets_up(it)).collect();
        found.sort_by_key(|tokens| tokens.start);
        found.truncate(2 * STATEMENTS_AFTER_A_WORD);
        // One that calls such a name is likelier than one that passes it.
        let is_setup_call = |two: &[Token]| {
            two[1].text == "(" && SETUP_WORDS.iter().any(|it| two[0].text.to_lowercase().contains(it))
        };
        found.sort_by_key(|tokens| !code.tokens[tokens.clone()].windows(2).any(is_setup_call));
        found.into_iter().take(STATEMENTS_AFTER_A_WORD).map(move |tokens| Site { file, tokens })
    };
    let (mut ranked, mut callees) = (Vec::new(), Vec::new());
    for (index, file) in flow.files.iter().enumerate() {
        let speaks_uci = answers_uci(file.code.text);
        for (at, token) in file.code.tokens.iter().enumerate() {
            let Some((text, function)) = token.unquoted().zip(token.place.function) else { continue };
            let (is_command, is_argument) =
                (text.trim() == "position", ["fen", "position fen"].contains(&text.trim()));
            if is_command || is_argument {
                let first = 2 * usize::from(is_argument) + if speaks_uci { 0 } else { OTHER_FILE_COST };
                ranked.extend(
                    setups(index, function, at).enumerate().map(|(rank, site)| (first + 3 * rank, site)),
                );
            }
            if is_argument {
                callees.push((
                    if speaks_uci { 1 } else { OTHER_FILE_COST },
                    index,
                    at + 1..file.code.within(&file.code.functions[function].bytes).end,
                ));
                for &spot in flow.uses(flow.name_of_function((index, function))) {
                    let callers =
                        flow.function_at(spot).into_iter().flat_map(|(file, it)| setups(file, it, spot.1));
                    ranked.extend(
                        callers
                            .filter(|site| site.tokens.contains(&spot.1))
                            .map(|site| (if speaks_uci { 1 } else { OTHER_FILE_COST }, site)),
                    );
                }
            }
        }
    }
    // The position may be out of reach there, and within reach of a function that is called.
    callees.extend(ranked.iter().map(|(rank, site)| (*rank, site.file, site.tokens.clone())));
    for _ in 0..MAX_CALL_DEPTH {
        for (rank, file, tokens) in std::mem::take(&mut callees) {
            let file = &flow.files[file];
            let called =
                tokens.filter(|&at| file.arguments(at).is_some()).map(|at| file.code.tokens[at].text);
            let called: HashSet<_> =
                called.filter(|it| SETUP_WORDS.iter().any(|word| it.to_lowercase().contains(word))).collect();
            for (index, other) in flow.files.iter().enumerate() {
                for (function, _) in
                    other.code.functions.iter().enumerate().filter(|(_, it)| called.contains(it.name))
                {
                    for (later, site) in setups(index, function, 0).enumerate() {
                        callees.push((rank + 4 + later, index, site.tokens.clone()));
                        ranked.push((rank + 4 + later, site));
                    }
                }
            }
        }
    }
    ranked.sort_by_key(|it| it.0);
    let mut seen = HashSet::new();
    ranked.into_iter().map(|it| it.1).filter(|site| seen.insert((site.file, site.tokens.end))).collect()
}

/// What the statement assigns to, passes or calls a method of, such as `self.game` or `&pos`.
pub fn operands(file: &File, site: &Site) -> Vec<String> {
    let (tokens, mut found) = (&file.code.tokens, Vec::new());
    for start in site.tokens.clone().filter(|&at| tokens[at].kind == Kind::Word && !file.code.is_member(at)) {
        let (mut end, sign) = (start + 1, if tokens[start - 1].text == "&" { "&" } else { "" });
        let is_variable =
            (tokens[start].is_name && !tokens[start + 1].is_name) || tokens[start].is_any(&["self", "this"]);
        while is_variable && tokens.get(end).is_some_and(|it| !it.is_any(&["(", "::", "!"])) {
            found.push(format!("{sign}{}", file.code.text_of(start..end)));
            if !tokens[end].is_any(&[".", "->"]) {
                break;
            }
            end += 2;
        }
    }
    found
}

pub fn is_position(name: &str) -> bool {
    ["pos", "board", "game", "state"].iter().any(|it| name.to_lowercase().contains(it))
}

/// Whether the site's function knows each of the `locals` that `expression` still has.
pub fn is_in_scope(flow: &Flow, site: &Site, expression: &str, locals: &[String]) -> bool {
    let code = &flow.files[site.file].code;
    let function = code.tokens[site.tokens.start].place.function;
    let nearby = function.map_or(0..0, |it| code.within(&code.functions[it].bytes));
    let variables = expression
        .split(['(', ')', ',', '&', '*', '[', ']', ' ', '!'])
        .filter_map(|it| it.split(['.', '-', ':']).next());
    // In these languages a field is named like a variable, and is known only in its own class.
    let is_field = |word: &str| {
        matches!(code.language, Language::Java | Language::CSharp)
            && word.starts_with(|c: char| c.is_lowercase() || c == '_')
    };
    let is_known_field = |word: &&str| !is_field(word) || code.tokens.iter().any(|it| it.text == *word);
    variables.clone().all(|word| is_known_field(&word))
        && variables.filter(|word| locals.iter().any(|it| it == word)).all(|word| {
            nearby.clone().any(|at| code.tokens[at].text == word && !code.is_member(at))
                || code.owner_of(word, function).is_some()
        })
}
