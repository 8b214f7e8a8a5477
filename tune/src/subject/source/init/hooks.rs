//! Guesses a hook: after a statement that sets up a position, print what the eval function gives for it.
//!
//! The statement comes from the code that handles `position`, and the call from wherever the engine calls its eval.

use std::collections::HashSet;
use std::path::Path;

use super::calls::{calls_of, score_members};
use super::flow::{File, Flow, Spot};
use super::sites::{Site, is_in_scope, is_position, operands, sites};
use super::survey::{Survey, folder_of, stem_of};
use crate::formats::code::Language;
use crate::subject::source::hook::{EVAL_MARK, Hook};

/// Each guess costs a build.
const MAX_GUESSES: usize = 30;
/// A member is tried after the likeliest calls.
const MEMBER_COST: usize = 3;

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
