//! The words that say which type a definition's numbers have.

use rustc_hash::FxHashMap;

use super::language::Language;
use super::literal::range_of;
use super::token::{Kind, Token};

/// Far longer than any alias, and than the members of a struct that holds a score.
const MAX_TYPE_TOKENS: usize = 256;
/// As when an alias names a struct whose members have another alias.
const MAX_INDIRECTIONS: usize = 3;

/// The aliases and structs that a file declares.
pub struct Types<'a> {
    language: Language,
    named: FxHashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Types<'a> {
    pub fn declared_in(tokens: &[Token<'a>], language: Language) -> Self {
        let mut types = Self { language, named: FxHashMap::default() };
        for (at, keyword) in tokens.iter().enumerate() {
            let rest = &tokens[at + 1..tokens.len().min(at + MAX_TYPE_TOKENS)];
            match keyword.text {
                "typedef" | "using" | "type" => types.add_alias(keyword.text, rest),
                "struct" | "class" => types.add_struct(&tokens[at.saturating_sub(1)], rest),
                _ => {}
            }
        }
        types
    }

    /// The words of a `declaration`, with those of the types that it names.
    pub fn words_of(&self, declaration: &[&'a str]) -> Vec<&'a str> {
        let mut words = self.without_sizes(declaration);
        for _ in 0..MAX_INDIRECTIONS {
            words.sort_unstable();
            words.dedup();
            words.extend(words.iter().filter_map(|word| self.named.get(word)).flatten().collect::<Vec<_>>());
        }
        words
    }

    /// The length of an array may be called anything, as in `[SIZE]` and `[i16; N as usize]`.
    fn without_sizes(&self, declaration: &[&'a str]) -> Vec<&'a str> {
        let brackets_hold_sizes = !matches!(self.language, Language::Rust | Language::Python);
        // For each open bracket, whether a size has begun in it.
        let (mut open, mut words) = (Vec::new(), Vec::new());
        for &text in declaration {
            let is_in_size = open.contains(&true);
            match (text, open.last_mut()) {
                ("[" | "<", _) => open.push(text == "[" && brackets_hold_sizes),
                ("]" | ">", _) => _ = open.pop(),
                (";", Some(is_size)) => *is_size = true,
                (",", Some(is_size)) if matches!(self.language, Language::C | Language::Cpp) => {
                    *is_size = true
                }
                _ if !is_in_size => words.push(text),
                _ => {}
            }
        }
        words
    }

    fn add_alias(&mut self, keyword: &str, rest: &[Token<'a>]) {
        let line = rest.iter().take_while(|token| !token.is_any(&[";", "{"]) && !token.starts_line);
        let mut words = self.without_sizes(&line.map(|token| token.text).collect::<Vec<_>>());
        words.retain(|word| word.starts_with(|c: char| c.is_alphabetic() || c == '_'));
        if let Some(&name) = if keyword == "typedef" { words.last() } else { words.first() } {
            self.named.entry(name).or_default().extend(words);
        }
    }

    /// A struct has the type of its members, if they all have the same range. Its name stands after the keyword, before
    /// it in Go, or after the members in a `typedef`.
    fn add_struct(&mut self, before: &Token<'a>, rest: &[Token<'a>]) {
        let Some(open) = rest.iter().take(2).position(|token| token.is_any(&["{", "("])) else { return };
        let (mut members, mut depth, mut end) = (vec![Vec::new()], 0, open + 1);
        for token in &rest[open + 1..] {
            end += 1;
            let is_next = token.text == ";"
                || token.starts_line
                || (token.text == "," && self.language == Language::Rust);
            if depth == 0 && is_next {
                members.push(Vec::new());
            }
            match token.text {
                "}" | ")" if depth == 0 => break,
                "}" | ")" => depth -= 1,
                "{" | "(" => depth += 1,
                _ => {}
            }
            members.last_mut().expect("there is a member").push(token.text);
        }
        let is_label = |text: &&str| [";", ",", ":", "public", "private"].contains(text);
        members.retain(|member| !member.contains(&"(") && !member.iter().all(is_label));
        let members: Vec<_> = members.iter().map(|member| self.words_of(member)).collect();
        let Some(first) =
            members.first().filter(|first| members.iter().all(|it| range_of(it) == range_of(first)))
        else {
            return;
        };
        let outer = if before.text == "typedef" {
            rest.get(end)
        } else {
            (self.language == Language::Go).then_some(before)
        };
        for name in rest[..open].iter().chain(outer).filter(|name| name.kind == Kind::Word) {
            self.named.insert(name.text, first.clone());
        }
    }
}
