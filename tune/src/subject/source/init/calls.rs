//! The ways in which an engine asks for its own eval, adapted to the variables that a hook has at hand.

use std::collections::BTreeSet;

use super::flow::{File, Flow, Spot, is_named_like_an_eval};
use super::sites::is_position;
use super::survey::{Survey, stem_of};
use crate::formats::code::{Code, Kind, Language, Token};

/// One of the engine's own calls of its eval, as `receiver.path(arguments)`.
#[derive(Clone, PartialEq)]
pub struct Call {
    /// With its dot, or nothing.
    receiver: String,
    path: String,
    /// A property has none.
    arguments: Option<Vec<String>>,
    /// Its words that are variables of the calling function.
    pub locals: Vec<String>,
}

pub fn calls_of(survey: &Survey, flow: &Flow, eval @ (home, _): Spot) -> Vec<Call> {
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
    pub fn adapted_to(&self, operands: &[String], language: Language) -> Vec<(usize, String)> {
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

/// An engine that updates its eval move by move has no function for it. Its search reads a member, such as `.score`.
pub fn score_members(flow: &Flow) -> BTreeSet<String> {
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
