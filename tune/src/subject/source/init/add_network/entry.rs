//! The start of a function that may be the eval, where the call of the network can stand.

use std::collections::HashSet;
use std::ops::Range;

use crate::formats::code::{Code, Language};
use crate::subject::source::hook::Hook;
use crate::subject::source::init::flow::{File, Flow, Spot, is_named_like_an_eval};
use crate::subject::source::init::sites::is_position;

/// Each costs builds.
const MAX_ENTRIES: usize = 4;

pub struct Entry<'a> {
    pub file: &'a File<'a>,
    pub function: usize,
    /// The tokens from the start of the function to its opening brace, and from there to its end.
    head: Range<usize>,
    body: Range<usize>,
    /// The bracket that closes its parameters.
    close: usize,
}

/// The likeliest first. `hooks` are those that print the eval, so a function that they call is likely.
pub fn entries<'a>(flow: &'a Flow<'a>, hooks: &[Hook]) -> Vec<Entry<'a>> {
    let name = |(file, function): Spot| flow.files[file].code.functions[function].name;
    let is_hooked = |&it: &Spot| {
        !name(it).is_empty() && hooks.iter().any(|hook| hook.add.contains(&format!("{}(", name(it))))
    };
    let named =
        || flow.functions().filter(|&it| is_named_like_an_eval(name(it)) && !flow.searches.contains(&it));
    let mut seen = HashSet::new();
    let spots = named().filter(is_hooked).chain(flow.evals()).chain(named()).filter(|&it| seen.insert(it));
    spots.filter_map(|(file, function)| Entry::of(&flow.files[file], function)).take(MAX_ENTRIES).collect()
}

impl<'a> Entry<'a> {
    /// `None` unless the function has parameters in brackets and a body in braces.
    fn of(file: &'a File<'a>, function: usize) -> Option<Self> {
        let Code { tokens, functions, .. } = &file.code;
        let all = file.code.within(&functions[function].bytes);
        let name = all.clone().find(|&at| file.is_declaration(at)).unwrap_or(all.start);
        let close = tokens[(name..all.end).find(|&at| tokens[at].text == "(")?].closer?;
        let open =
            (close..all.end).find(|&at| tokens[at].text == "{" && tokens[at].closer == Some(all.end - 1))?;
        Some(Self { file, function, head: all.start..open, body: open..all.end, close })
    }

    pub fn name(&self) -> &str {
        self.file.code.functions[self.function].name
    }

    /// The type of its result, as Go, Java and C# name it.
    pub fn result_type(&self) -> &str {
        let tokens = &self.file.code.tokens;
        let found = match self.file.code.language {
            Language::Go => tokens[self.close..self.head.end].iter().rfind(|it| it.text != ")"),
            _ => {
                self.head.clone().find(|&at| self.file.is_declaration(at)).and_then(|at| tokens[..at].last())
            }
        };
        found.map_or("int", |it| it.text)
    }

    /// What may hold the position, each with the mark that leads to its members, such as `pos->`. The empty one stands for
    /// a global variable, or a field of the function's own class.
    pub fn holders(&self) -> Vec<String> {
        let Code { tokens, functions, language, .. } = &self.file.code;
        let has = |text: &str| tokens[self.head.clone()].iter().any(|it| it.text == text);
        let own = ["self", "this"]
            .into_iter()
            .filter(|word| tokens[self.head.start..self.body.end].iter().any(|it| it.text == *word));
        let parameters = functions[self.function].parameters.iter().enumerate();
        let parameters = parameters.filter(|&(at, name)| !name.is_empty() && (at == 0 || is_position(name)));
        let usual_mark = if language.is_like_c() && has("*") { "->" } else { "." };
        let is_mark = |at: usize| tokens[at].is_any(&[".", "->"]);
        let mut holders = Vec::new();
        for root in parameters.map(|it| *it.1).chain(own) {
            let uses = || self.body.clone().filter(|&at| tokens[at].text == root && is_mark(at + 1));
            // The position may be a member of what is passed, as in `thread->board.pieces`.
            let inner = uses().find(|&at| is_position(tokens[at + 2].text) && is_mark(at + 3));
            holders.push(format!("{root}{}", uses().next().map_or(usual_mark, |at| tokens[at + 1].text)));
            holders.extend(inner.map(|at| tokens[at..at + 4].iter().map(|it| it.text).collect::<String>()));
        }
        holders.extend((*language != Language::Rust).then(String::new));
        holders.dedup();
        holders
    }

    /// Adds these lines at the start of the body, indented as that is. A tab at the start of a line is one level more.
    pub fn hook(&self, lines: &[String]) -> Hook {
        let (Code { tokens, text, .. }, open) = (&self.file.code, self.body.start);
        let indent_of = |at: usize| {
            let line = &text[text[..tokens[at].start].rfind('\n').map_or(0, |it| it + 1)..];
            &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
        };
        let (outer, inner) = (indent_of(self.head.start), indent_of(open + 1));
        let level = inner.strip_prefix(outer).filter(|it| !it.is_empty()).unwrap_or("    ");
        let indented = |line: &String| format!("\n{outer}{level}{}", line.replace('\t', level));
        // In Go, whatever follows the brace on its line needs a line of its own.
        let end = if tokens[open + 1].starts_line { "" } else { "\n" };
        Hook::at(
            self.file.path,
            text,
            tokens[open].end(),
            lines.iter().map(indented).collect::<String>() + end,
        )
    }

    /// Adds a line that imports the code, near the start of the file.
    pub fn import(&self, line: &str) -> Hook {
        let (Code { text, .. }, file) = (&self.file.code, self.file.path);
        let must_come_first = |line: &&str| {
            ["#!", "#include", "\"use strict\"", "'use strict'"].iter().any(|it| line.starts_with(it))
        };
        let before = &text[..self.file.code.tokens[self.head.start].start];
        match before.lines().find(must_come_first) {
            Some(first) => {
                let end = first.as_ptr() as usize - text.as_ptr() as usize + first.len();
                Hook::at(file, text, end, format!("\n{line}"))
            }
            None => Hook {
                file: file.to_owned(),
                after: String::new(),
                occurrence: None,
                add: format!("{line}\n"),
            },
        }
    }
}
