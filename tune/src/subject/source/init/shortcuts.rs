//! Hooks that may spare an engine slow work which no eval needs. A fit asks for millions of evals.

use super::flow::{File, Flow, Spot};
use super::survey::stem_of;
use crate::formats::code::Language;
use crate::subject::source::hook::{BUFFER_INPUT, Hook, RETURN, RETURN_IF_TRUE};

/// Each costs a build to try.
const MAX_SKIPPED_FUNCTIONS: usize = 5;
/// In the names of functions that print the board or clear a hash table, the likeliest first.
const SLOW_WORDS: [&str; 8] = ["print", "display", "table", "hash", "tt", "clear", "reset", "new"];

/// Those of one shortcut belong together. `handler` is the function that sets up a position.
pub fn all(flow: &Flow, handler: Spot) -> Vec<Vec<Hook>> {
    // What only its callers call may belong to other commands, and so comes last.
    let (own, all) = (flow.called_by(&[handler]), flow.called_by(&flow.callers_of(handler)));
    let ranked = |function| skip(flow, function).map(|(rank, hook)| ((!own.contains(&function), rank), hook));
    let mut skips: Vec<_> = all.into_iter().filter_map(ranked).collect();
    skips.sort_by_key(|it| it.0);
    let mut all: Vec<_> = skips.into_iter().map(|it| vec![it.1]).take(MAX_SKIPPED_FUNCTIONS).collect();
    // It shows only once the worst is gone.
    all.insert(all.len().min(1), flow.files.iter().flat_map(buffered_input).collect());
    all.retain(|hooks| !hooks.is_empty());
    all
}

/// The hook that makes a function return at once, with its rank.
fn skip(flow: &Flow, spot @ (file, function): Spot) -> Option<(usize, Hook)> {
    let File { path, code, .. } = &flow.files[file];
    let function = &code.functions[function];
    let rank_in = |text: &str| SLOW_WORDS.iter().position(|word| text.to_lowercase().contains(word));
    // Of several methods named `clear`, the likeliest is in the file of the table.
    let rank = rank_in(function.name)?.min(rank_in(stem_of(path)).unwrap_or(usize::MAX));
    let has_no_result = flow.uses(flow.name_of_function(spot)).iter().any(|&it| flow.is_statement(it));
    let body = code.tokens[code.within(&function.bytes)]
        .iter()
        .find(|it| it.text == "{")
        .filter(|_| has_no_result)?;
    let add = match code.language {
        Language::Java | Language::Zig => RETURN_IF_TRUE,
        Language::Python => return None,
        _ => RETURN,
    };
    Some((rank, Hook::at(path, code.text, body.end(), add.to_owned())))
}

/// Many an engine in C turns off the buffer of its input, and then asks the system for each letter.
fn buffered_input(File { path, code, .. }: &File) -> Vec<Hook> {
    let statements = code.statements().map(|it| &code.tokens[it]).filter(|_| code.language.is_like_c());
    let unbuffering = statements
        .filter(|it| it[0].is_any(&["setbuf", "setvbuf"]) && it.iter().any(|it| it.text == "stdin"));
    unbuffering.map(|it| Hook::at(path, code.text, it[it.len() - 1].end(), BUFFER_INPUT.to_owned())).collect()
}
