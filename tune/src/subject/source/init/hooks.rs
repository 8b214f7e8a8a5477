//! Guesses a hook: after a statement that sets up a position, print what the eval function gives for it.
//!
//! The statement comes from the code that handles `position`, and the call from wherever the engine calls its eval.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::path::Path;

use super::flow::{File, Flow, Spot, is_named_like_an_eval};
use super::survey::{Survey, answers_uci, folder_of, stem_of};
use crate::formats::code::{Code, Kind, Language, Token};
use crate::subject::source::hook::{EVAL_MARK, Hook};

/// Each guess costs a build.
const MAX_GUESSES: usize = 30;
/// A member is tried after the likeliest calls.
const MEMBER_COST: usize = 3;
/// A file that does not answer `uci` may handle the `position` of another protocol.
const OTHER_FILE_COST: usize = 5;
/// So many statements after one of the protocol's words may set up the position.
const STATEMENTS_AFTER_A_WORD: usize = 3;
/// How many calls deep such a statement is followed.
const MAX_CALL_DEPTH: usize = 2;
/// A statement that sets up a position has one of these in a name.
const SETUP_WORDS: [&str; 3] = ["fen", "pos", "board"];

/// A statement that a hook may follow.
#[derive(Clone, PartialEq)]
struct Site {
    file: usize,
    tokens: Range<usize>,
}

/// One of the engine's own calls of its eval, as `receiver.path(arguments)`.
#[derive(Clone, PartialEq)]
struct Call {
    /// With its dot, or nothing.
    receiver: String,
    path: String,
    /// A property has none.
    arguments: Option<Vec<String>>,
    /// Its words that are variables of the calling function.
    locals: Vec<String>,
}

pub struct Guess {
    /// The last prints the eval, and those before it import what that needs.
    pub hooks: Vec<Hook>,
    /// The function that it calls, unless it reads a member.
    pub eval: Option<Spot>,
    /// The function that holds it.
    pub handler: Option<Spot>,
}

/// The likeliest first.
pub fn guesses(survey: &Survey, flow: &Flow, evals: &[Spot]) -> Vec<Guess> {
    let (mut ranked, mut seen, members) = (Vec::new(), HashSet::new(), score_members(flow));
    for (site_rank, site) in sites(flow).iter().enumerate() {
        let operands = operands(&flow.files[site.file], site);
        for (eval_rank, &eval) in evals.iter().enumerate() {
            for call in calls_of(survey, flow, eval) {
                for (cost, expression) in call.adapted_to(&operands, survey.language) {
                    if is_in_scope(flow, site, &expression, &call.locals) {
                        ranked.push((site_rank + 6 * eval_rank + cost, site.clone(), Some(eval), expression));
                    }
                }
            }
        }
        for (member, operand) in members.iter().flat_map(|member| operands.iter().map(move |it| (member, it)))
        {
            if let Some(operand) = Some(operand.trim_start_matches('&')).filter(|it| is_position(it)) {
                ranked.push((site_rank + MEMBER_COST, site.clone(), None, format!("{operand}{member}")));
            }
        }
    }
    ranked.sort_by_key(|it| it.0);
    ranked.retain(|(_, site, _, expression)| seen.insert((site.file, site.tokens.end, expression.clone())));
    let guess = |(_, site, eval, expression): (usize, Site, Option<Spot>, String)| Guess {
        handler: flow.function_at((site.file, site.tokens.start)),
        hooks: hooks_for(survey.language, flow, &site, eval, &expression),
        eval,
    };
    ranked.into_iter().take(MAX_GUESSES).map(guess).collect()
}

/// An engine that updates its eval move by move has no function for it. Its search reads a member, such as `.score`.
fn score_members(flow: &Flow) -> BTreeSet<String> {
    let mut members = BTreeSet::new();
    for &(file, function) in &flow.searches {
        let file @ File { code, .. } = &flow.files[file];
        let is_score = |&at: &usize| {
            code.is_member(at)
                && file.arguments(at).is_none()
                && is_position(code.tokens[at - 2].text)
                && is_named_like_an_eval(code.tokens[at].text)
        };
        let read = code.within(&code.functions[function].bytes).filter(is_score);
        members.extend(read.map(|at| code.text_of(at - 1..at + 1).to_owned()));
    }
    members
}

fn is_position(name: &str) -> bool {
    ["pos", "board", "game", "state"].iter().any(|it| name.to_lowercase().contains(it))
}

/// A hook at the likeliest place, for the author to finish.
pub fn blank(survey: &Survey, flow: &Flow) -> Hook {
    let add = printing(survey.language, "YOUR_EVAL()", "");
    match sites(flow).first() {
        Some(Site { file, tokens }) => {
            let File { path, code, .. } = &flow.files[*file];
            Hook::at(path, code.text, code.tokens[tokens.end - 1].end(), add)
        }
        None => {
            let file = flow.files.first().map_or("", |it| it.path).to_owned();
            Hook { file, after: "THE STATEMENT THAT READS A POSITION".to_owned(), occurrence: None, add }
        }
    }
}

/// The same hooks, but passing over the rest of the engine's handler, which may be slow, as when it clears a table.
pub fn shortened(hooks: &[Hook], language: Language) -> Vec<Hook> {
    let mut hooks = hooks.to_vec();
    let skip = if matches!(language, Language::Python | Language::Go) { "; continue" } else { " continue;" };
    hooks.last_mut().into_iter().for_each(|hook| hook.add += skip);
    hooks
}

fn sites(flow: &Flow) -> Vec<Site> {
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
fn operands(file: &File, site: &Site) -> Vec<String> {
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

fn calls_of(survey: &Survey, flow: &Flow, eval @ (home, _): Spot) -> Vec<Call> {
    let mut calls = Vec::new();
    for &(index, at) in flow.uses(flow.name_of_function(eval)) {
        let file @ File { code, .. } = &flow.files[index];
        let back_over = |mut start: usize, joints: &[&str]| {
            while start >= 2
                && code.tokens[start - 1].is_any(joints)
                && code.tokens[start - 2].kind == Kind::Word
            {
                start -= 2;
            }
            start
        };
        let path = back_over(at, &["::"]);
        let mut receiver = code.text_of(back_over(path, &[".", "->"])..path).to_owned();
        let arguments =
            file.arguments(at).map(|all| all.into_iter().map(|it| code.text_of(it).to_owned()).collect());
        let class = stem_of(flow.files[home].path);
        match survey.language {
            Language::Java if receiver.is_empty() || receiver == format!("{class}.") => {
                receiver = survey.class_of(flow.files[home].path) + ".";
            }
            Language::CSharp if receiver.is_empty() && arguments.is_some() => receiver = format!("{class}."),
            _ => {}
        }
        let end = code.tokens.get(at + 1).and_then(|it| it.closer).unwrap_or(at);
        let is_local =
            |it: &&Token| it.is_any(&["self", "this"]) || code.owner_of(it.text, it.place.function).is_some();
        let locals = code.tokens[back_over(path, &[".", "->"])..end]
            .iter()
            .filter(is_local)
            .map(|it| it.text.to_owned())
            .collect();
        let mut call = Call { receiver, path: code.text_of(path..at + 1).to_owned(), arguments, locals };
        call.arguments
            .iter_mut()
            .flatten()
            .skip(1)
            .for_each(|argument| *argument = global_form(flow, argument));
        let is_call =
            call.arguments.is_some() || (survey.language == Language::CSharp && !call.receiver.is_empty());
        if is_call && code.tokens[at].place.function.is_some() && !calls.contains(&call) {
            calls.push(call);
        }
    }
    calls
}

/// A call may pass a member of its own variable, as `thread->cache`. Other code may reach the same through a global one.
fn global_form(flow: &Flow, argument: &str) -> String {
    let member = argument.rsplit_once(['.', '>']).map_or("", |it| it.1);
    let mut uses =
        flow.files.iter().flat_map(|file| (2..file.code.tokens.len()).map(move |at| (&file.code, at)));
    let is_global = |&(code, at): &(&Code, usize)| {
        let holder = &code.tokens[at - 2];
        code.tokens[at].text == member
            && code.is_member(at)
            && holder.is_name
            && !code.is_member(at - 2)
            && holder.place.function.is_some()
            && code.owner_of(holder.text, holder.place.function).is_none()
    };
    let sign = if argument.starts_with('&') { "&" } else { "" };
    uses.find(is_global)
        .map_or(argument.to_owned(), |(code, at)| format!("{sign}{}", code.text_of(at - 2..at + 1)))
}

impl Call {
    /// As it is, and with each operand in place of its first argument or its receiver. A lower cost is likelier.
    fn adapted_to(&self, operands: &[String], language: Language) -> Vec<(usize, String)> {
        let last_word = |text: &str| {
            let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
            words.next_back().unwrap_or_default().to_lowercase()
        };
        let cost = |operand: &str, replaced: &str| match last_word(operand) {
            word if word == last_word(replaced) => 0,
            word if is_position(&word) => 1,
            _ => 12,
        };
        let first = self.arguments.iter().flatten().next();
        let mut adapted = vec![(usize::from(first.is_some() || !self.receiver.is_empty()) * 2, self.text())];
        for operand in operands {
            if let Some(first) = first {
                let has_pointers =
                    language.is_like_c() || matches!(language, Language::Rust | Language::Go | Language::Zig);
                let other = operand.strip_prefix('&').map_or(format!("&{operand}"), str::to_owned);
                for (rank, form) in [operand].into_iter().chain(has_pointers.then_some(&other)).enumerate() {
                    let mut call = self.clone();
                    call.arguments.iter_mut().for_each(|all| all[0].clone_from(form));
                    adapted.push((cost(operand, first) + rank, call.text()));
                }
            }
            if !self.receiver.is_empty() {
                let dots = if language.is_like_c() { &[".", "->"][..] } else { &["."] };
                for dot in dots {
                    let call = Self {
                        receiver: format!("{}{dot}", operand.trim_start_matches('&')),
                        ..self.clone()
                    };
                    adapted.push((
                        cost(operand, &self.receiver) + 3 * usize::from(first.is_some()),
                        call.text(),
                    ));
                }
            }
        }
        adapted
    }

    fn text(&self) -> String {
        let arguments = self.arguments.as_ref().map(|all| format!("({})", all.join(", ")));
        format!("{}{}{}", self.receiver, self.path, arguments.unwrap_or_default())
    }
}

/// Whether the site's function knows each of the `locals` that `expression` still has.
fn is_in_scope(flow: &Flow, site: &Site, expression: &str, locals: &[String]) -> bool {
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

/// The statement that prints `expression`, after an `import` that may be empty.
fn printing(language: Language, expression: &str, import: &str) -> String {
    match language {
        Language::C | Language::Cpp => {
            format!(" printf(\"{EVAL_MARK} %.9g\\n\", (double){expression}); fflush(stdout);")
        }
        Language::Rust => format!(" {{ {import}println!(\"{EVAL_MARK} {{}}\", {expression}); }}"),
        Language::Go => format!("; tunefmt.Println(\"{EVAL_MARK}\", {expression})"),
        Language::Java => format!(" System.out.println(\"{EVAL_MARK} \" + {expression});"),
        Language::CSharp => format!(" System.Console.WriteLine(\"{EVAL_MARK} \" + {expression});"),
        Language::JavaScript | Language::TypeScript => {
            format!("; console.log(\"{EVAL_MARK}\", {expression});")
        }
        Language::Python => format!("; {import}print(\"{EVAL_MARK}\", {expression}, flush=True)"),
        Language::Zig => format!(
            " {{ var tune_line: [64]u8 = undefined; _ = try @import(\"std\").posix.write(1, \
             try @import(\"std\").fmt.bufPrint(&tune_line, \"{EVAL_MARK} {{d}}\\n\", .{{{expression}}})); }}"
        ),
    }
}

fn hooks_for(
    language: Language,
    flow: &Flow,
    site: &Site,
    eval: Option<Spot>,
    expression: &str,
) -> Vec<Hook> {
    let File { path, code, .. } = &flow.files[site.file];
    let (home, name) =
        eval.map_or((site.file, ""), |(file, it)| (file, flow.files[file].code.functions[it].name));
    let module = Path::new(flow.files[home].path);
    let parts =
        module.with_extension("").iter().map(|it| it.to_string_lossy().into_owned()).collect::<Vec<_>>();
    let import = match language {
        _ if home == site.file => String::new(),
        Language::Rust => {
            let inside = parts
                .iter()
                .skip_while(|it| *it != "src")
                .skip(1)
                .filter(|it| !["mod", "lib", "main"].contains(&it.as_str()));
            format!(
                "#[allow(unused_imports)] use crate::{}*; ",
                inside.map(|it| format!("{it}::")).collect::<String>()
            )
        }
        Language::Python if expression.starts_with(&format!("{name}(")) => {
            let is_beside =
                folder_of(path) == folder_of(flow.files[home].path) && !code.text.contains("from .");
            format!(
                "from {} import {name}; ",
                if is_beside { parts[parts.len() - 1].clone() } else { parts.join(".") }
            )
        }
        _ => String::new(),
    };
    let end_of_line = |at: usize| code.text[at..].find(['\n', '\r']).map_or(code.text.len(), |end| at + end);
    let first = |text: &str| code.tokens.iter().find(|it| it.text == text).map(|it| end_of_line(it.start));
    let header = match language {
        Language::Go => first("package").map(|at| (at, "\nimport tunefmt \"fmt\"".to_owned())),
        Language::C | Language::Cpp => {
            let declares = |file: &&File| {
                stem_of(file.path) != file.path
                    && file.path.rsplit('.').next().is_some_and(|it| it.starts_with('h'))
                    && file.code.tokens.iter().any(|it| it.text == name)
            };
            let own = flow.files.iter().find(declares).filter(|_| home != site.file);
            let own = own.filter(|it| !code.text.contains(it.path.rsplit('/').next().unwrap_or_default()));
            let up = "../".repeat(path.matches('/').count());
            let own = own.map(|it| {
                format!(
                    "\n#include \"{}\"",
                    it.path
                        .strip_prefix(&format!("{}/", folder_of(path)))
                        .map_or(format!("{up}{}", it.path), str::to_owned)
                )
            });
            let stdio = (!code.text.contains("stdio.h")).then(|| "\n#include <stdio.h>".to_owned());
            let lines: String = stdio.into_iter().chain(own).collect();
            first("#include").filter(|_| !lines.is_empty()).map(|at| (at, lines))
        }
        _ => None,
    };
    let print = (code.tokens[site.tokens.end - 1].end(), printing(language, expression, &import));
    header.into_iter().chain([print]).map(|(at, add)| Hook::at(path, code.text, at, add)).collect()
}
