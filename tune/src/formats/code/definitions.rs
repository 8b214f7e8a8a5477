//! Finds what gives each number of a file its name: a constant, a variable, an assignment, a macro's argument, or else
//! the word before it.

use std::ops::Range;

use super::initialiser::{NumberTable, Parser, Value};
use super::language::Language;
use super::literal::range_of;
use super::token::{Code, Kind, Role, Token};
use super::types::Types;

/// Far longer than any declaration's type and name.
const MAX_HEAD_TOKENS: usize = 64;
/// A function that holds so many others stands for a module.
const MODULE_FUNCTIONS: usize = 8;
const CONSTANT_WORDS: [&str; 5] = ["const", "constexpr", "static", "final", "readonly"];
/// A name after one of these is not being declared.
const STATEMENT_WORDS: [&str; 9] =
    ["else", "return", "struct", "class", "enum", "namespace", "union", "type", "using"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// A constant, or a variable outside any function.
    Global,
    /// A member or an element that is given its value later, as in `W.tempo = 5`.
    Assigned,
    /// A variable inside a function.
    Local,
    /// Numbers in an expression, which have no name of their own.
    Inline,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// The name of the function that holds it, or nothing.
    pub function: String,
    pub line: usize,
    pub scope: Scope,
    /// The index of its value's first token.
    pub value_at: usize,
    /// Named by their indices alone. The error has the line and the token at which it stops being plain numbers.
    pub tables: Result<Vec<NumberTable>, (usize, String)>,
    /// The line and the first token of a member that is no number, in a table that has one.
    pub gap: Option<(usize, String)>,
}

impl Definition {
    pub(super) fn qualified_name(&self) -> String {
        format!("{}@{}", self.function, self.name)
    }

    /// Its tables, with `name` in front of their indices. An expression has none.
    pub fn tables_named(&self, name: &str) -> Vec<NumberTable> {
        let named =
            |table: &NumberTable| NumberTable { name: format!("{name}{}", table.name), ..table.clone() };
        self.tables.iter().flatten().map(named).collect()
    }

    /// Whether a glob looks at it. It passes over the working values of functions.
    pub fn is_in_globs(&self) -> bool {
        let is_table = self.tables.iter().flatten().any(|table| table.is_array);
        self.scope == Scope::Global || (self.scope == Scope::Assigned && is_table && self.function.is_empty())
    }
}

struct Scanner<'a> {
    code: &'a Code<'a>,
    tokens: &'a [Token<'a>],
    language: Language,
    types: Types<'a>,
    found: Vec<Definition>,
    /// Whether each token is a number that has a definition.
    is_taken: Vec<bool>,
}

/// The declaration before an `=`.
struct Head<'a> {
    all: &'a [Token<'a>],
    /// Those of its tokens that are outside any brackets.
    outer: Vec<&'a Token<'a>>,
}

pub(super) fn all_in(code: &Code) -> Vec<Definition> {
    let (tokens, language) = (&code.tokens[..], code.language);
    let (types, is_taken) = (Types::declared_in(tokens, language), vec![false; tokens.len()]);
    let mut scanner = Scanner { code, tokens, language, types, found: Vec::new(), is_taken };
    let mut at = 0;
    while at < tokens.len() {
        at = scanner.named(at).unwrap_or(at + 1);
    }
    at = 0;
    while at < tokens.len() {
        at = scanner.inline(at).unwrap_or(at + 1);
    }
    scanner.found
}

impl<'a> Scanner<'a> {
    /// Returns the end of the value, if the token at `at` gives a name to plain numbers.
    fn named(&mut self, at: usize) -> Option<usize> {
        let Token { text, place, .. } = self.tokens[at];
        match text {
            "=" | ":=" if place.binds => self.assignment(at),
            "{" if self.language.is_like_c() => self.braced(at),
            "(" if place.function.is_none()
                && let Some(name) = self.quoted_name_after(at) =>
            {
                self.add_if_plain(at + 3..self.tokens.len(), name.to_owned(), Scope::Global, &[])
            }
            "(" if self.language.is_like_c() && place.function.is_none() => self.macro_argument(at),
            ":" if place.is_in_macro && place.function.is_none() && place.target.is_none() => {
                let name = self.tokens.get(at.checked_sub(1)?).filter(|it| it.is_name)?;
                self.add_if_plain(at + 1..self.tokens.len(), name.text.to_owned(), Scope::Global, &[])
            }
            _ if text.starts_with('#') && text.ends_with("define") => self.define(at),
            _ => None,
        }
    }

    fn define(&mut self, at: usize) -> Option<usize> {
        let end = at + 1 + self.tokens[at + 1..].iter().take_while(|token| !token.starts_line).count();
        match &self.tokens[at + 1..end] {
            [name, first, ..] if first.start > name.end() => self.add(at + 2..end, name, Scope::Global, &[]),
            _ => None,
        }
    }

    /// `KNOB(margin, 80, 30, 150)` defines the word before its first number as that number.
    fn macro_argument(&mut self, at: usize) -> Option<usize> {
        let is_call = self.tokens.get(at.checked_sub(1)?).is_some_and(|it| it.is_name && it.starts_line);
        let arguments = &self.tokens[at + 1..self.tokens[at].closer.filter(|_| is_call)?];
        let words =
            arguments.chunks_exact(2).take_while(|two| two[0].kind == Kind::Word && two[1].text == ",");
        let (count, name) = words.enumerate().last().filter(|_| self.tokens[at].place.target.is_none())?;
        let value = at + 3 + 2 * count..self.tokens.len();
        self.add_if_plain(value, name[0].text.to_owned(), Scope::Global, &arguments[..2 * count])
    }

    /// `Knob("margin", 80, 30, 150)` defines the word in quotes.
    fn quoted_name_after(&self, open: usize) -> Option<&'a str> {
        let [name, comma, ..] = &self.tokens[open + 1..] else { return None };
        let is_word = |name: &&str| {
            name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
        };
        let is_call = open > 0 && self.tokens[open - 1].is_name;
        name.unquoted().filter(|_| is_call && comma.text == ",").filter(is_word)
    }

    fn head(&self, mut at: usize) -> Head<'a> {
        // The accessors of a property, as in `int Margin { get; set; } = 80`.
        if self.language == Language::CSharp && at > 0 && self.tokens[at - 1].text == "}" {
            let nearby = at.saturating_sub(MAX_HEAD_TOKENS)..at;
            at = nearby.rev().find(|&open| self.tokens[open].closer == Some(at - 1)).unwrap_or(at);
        }
        let (mut start, mut depth, mut outer) = (at, 0, Vec::new());
        while start > 0 && at - start < MAX_HEAD_TOKENS {
            let token = &self.tokens[start - 1];
            match token.text {
                "]" | ">" => depth += 1,
                // The type of a tuple.
                ")" if self.language == Language::Rust => depth += 1,
                "(" if self.language == Language::Rust && depth > 0 => depth -= 1,
                "[" | "<" if depth > 0 => depth -= 1,
                "{" | "}" => break,
                ";" | "," | "(" | ")" | "=" | "[" if depth == 0 => break,
                _ if depth == 0 => outer.insert(0, token),
                _ => {}
            }
            start -= 1;
            if token.starts_line && depth == 0 {
                break;
            }
        }
        Head { all: &self.tokens[start..at], outer }
    }

    fn assignment(&mut self, at: usize) -> Option<usize> {
        let (Head { all, outer }, value) = (self.head(at), at + 1..self.tokens.len());
        if outer.iter().any(|token| token.is_any(&STATEMENT_WORDS) || token.is_any(&["case", "default"])) {
            return None;
        }
        let before_colon =
            outer.windows(2).find(|two| two[1].text == ":" && !two[0].is_any(&["public", "private"]));
        let name = match before_colon {
            Some(two) => two[0],
            // Go puts the type last.
            None if self.language == Language::Go => outer.iter().find(|it| !it.is_any(&["const", "var"]))?,
            None => outer.last()?,
        };
        let place = self.tokens[at].place;
        // JavaScript often wraps a whole module in a function.
        let is_module = |function: usize| {
            matches!(self.language, Language::JavaScript | Language::TypeScript)
                && self.code.functions[function].outer.is_none()
                && self.code.functions.iter().filter(|it| it.outer == Some(function)).count()
                    >= MODULE_FUNCTIONS
        };
        let is_local = place.function.is_some_and(|it| !is_module(it))
            || outer[0].text == "let" && self.language == Language::Rust;
        let is_own_member =
            outer[0].is_any(&["self", "this"]) && all.len() >= 3 && all[2].start == name.start;
        // A declaration has a type, and so a word that follows no dot.
        let is_member =
            outer.len() > 1 && outer.windows(2).all(|two| two.iter().any(|it| it.is_any(&[".", "->"])));
        let is_bare = outer.len() == 1 && self.tokens[at].text != ":=";
        // After a comma, C declares one more array.
        let follows_comma = at > all.len() && self.tokens[at - all.len() - 1].text == ",";
        let is_element =
            is_bare && all.len() > 1 && !follows_comma && (is_local || self.language != Language::Go);
        if name.kind != Kind::Word {
            None
        } else if is_own_member && outer.len() == all.len() {
            self.add(value, name, if is_local { Scope::Assigned } else { Scope::Global }, all)
        } else if is_member || is_element {
            let words = all.iter().map(|it| if it.is_any(&["->", "::"]) { "." } else { it.text });
            let name = words.collect::<String>().replace(['*', '?', ':', '#'], "");
            self.add_if_plain(value, name, Scope::Assigned, &[])
        } else if is_bare && is_local && self.language != Language::Python {
            None
        } else {
            self.add(value, name, if is_local { Scope::Local } else { Scope::Global }, all)
        }
    }

    /// C++ needs no `=`: `constexpr int TEMPO{10};`.
    fn braced(&mut self, at: usize) -> Option<usize> {
        let Head { all, outer } = self.head(at);
        let name = outer.last().filter(|name| name.is_name && outer.len() > 1)?;
        let is_declared = outer.iter().any(|token| token.is_any(&CONSTANT_WORDS))
            && !outer.iter().any(|token| token.is_any(&STATEMENT_WORDS))
            && self.tokens[at].place.target.is_some_and(|target| target.name == name.text);
        let scope = if name.place.function.is_some() { Scope::Local } else { Scope::Global };
        is_declared.then(|| self.add(at..self.tokens.len(), name, scope, all))?
    }

    /// A table, a pair or a number that no definition has taken. Returns its end.
    fn inline(&mut self, at: usize) -> Option<usize> {
        let (token, before) = (&self.tokens[at], &self.tokens[..at]);
        let follows_operand = before.last().is_some_and(Token::ends_an_operand);
        let is_sign = token.is_any(&["-", "+"]) && !follows_operand;
        let is_group = token.closer.is_some() && token.place.role != Role::Structure;
        let mut parser = Parser::new(self.tokens, at..self.tokens.len());
        let value = (is_sign || is_group || token.kind == Kind::Number).then(|| parser.value(0))??;
        let (end, first) = (parser.at, *parser.numbers.first()?);
        let is_whole = match value {
            Value::Group(true, _) => follows_operand && value.is_pair(),
            Value::Group(false, _) => parser.numbers.len() > 1 && parser.numbers.len() >= parser.gaps,
            _ => !is_group,
        };
        if !is_whole || parser.numbers.iter().any(|&number| self.is_taken[number]) {
            return None;
        }
        let mut statement =
            before.iter().rev().take(MAX_HEAD_TOKENS).take_while(|it| !it.is_any(&[";", "}"]));
        let target = self.tokens[first].place.target.filter(|_| is_group).map(|it| it.name);
        let target = target.or((is_group && !value.is_pair()).then_some("table"));
        let word = target.or(statement.find(|it| it.is_name || it.text == "return").map(|it| it.text));
        let has_gaps = parser.gaps > 0;
        self.push(Ok((value, parser)), word.unwrap_or("number").to_owned(), Scope::Inline, at, &[]);
        (!has_gaps).then_some(end)
    }

    /// The plain numbers that fill the start of `tokens` up to the end of a definition, or where they stop.
    fn read(&self, tokens: Range<usize>) -> Result<(Value, Parser<'a>), Option<&'a Token<'a>>> {
        let mut parser = Parser::new(self.tokens, tokens);
        let (value, next) = (parser.value(0), parser.peek());
        let ends = next.is_none_or(|next| match next.text {
            "," => self.language != Language::Python,
            ";" | "}" | ")" => true,
            "as" if self.language == Language::TypeScript => true,
            _ => next.starts_line && (next.kind != Kind::Mark || next.text.starts_with(['#', '@'])),
        });
        value.filter(|_| ends).map(|value| (value, parser)).ok_or(next)
    }

    fn add_if_plain(
        &mut self,
        tokens: Range<usize>,
        name: String,
        scope: Scope,
        head: &[Token<'a>],
    ) -> Option<usize> {
        let at = tokens.start;
        let read = self.read(tokens).ok()?;
        self.push(Ok(read), name, scope, at, &head.iter().map(|it| it.text).collect::<Vec<_>>())
    }

    fn add(
        &mut self,
        tokens: Range<usize>,
        name: &Token,
        mut scope: Scope,
        head: &[Token<'a>],
    ) -> Option<usize> {
        let at = tokens.start;
        let read = self.read(tokens);
        let read =
            read.map_err(|next| next.map_or((name.line, String::new()), |it| (it.line, it.text.to_owned())));
        // Inside a function, `const` alone marks many an ordinary variable.
        let is_table =
            read.as_ref().is_ok_and(|(value, _)| matches!(value, Value::Group(..)) && !value.is_pair());
        let marks = match is_table || self.language == Language::Rust {
            true => &CONSTANT_WORDS[..],
            false => &["static", "constexpr"],
        };
        if scope == Scope::Local && read.is_ok() && head.iter().any(|token| token.is_any(marks)) {
            scope = Scope::Global;
        }
        let declared: Vec<_> = head.iter().filter(|it| it.start != name.start).map(|it| it.text).collect();
        let end = self.push(read, name.text.to_owned(), scope, at, &declared);
        self.found.last_mut().expect("it was just added").line = name.line;
        end
    }

    /// Returns the end of the value, unless definitions may lie inside it.
    fn push(
        &mut self,
        read: Result<(Value, Parser<'a>), (usize, String)>,
        name: String,
        scope: Scope,
        value_at: usize,
        declared: &[&'a str],
    ) -> Option<usize> {
        let first = &self.tokens[value_at.min(self.tokens.len() - 1)];
        let function = first.place.function.map_or("", |it| self.code.functions[it].name);
        let function = function.replace(|c: char| !c.is_alphanumeric() && c != '_', "");
        let (mut end, mut gap) = (None, None);
        let tables = read.map(|(value, parser)| {
            let mut tables = Vec::new();
            value.tables("", &mut tables);
            self.apply_type(&[declared, &parser.words].concat(), &mut tables);
            parser.numbers.iter().for_each(|&number| self.is_taken[number] = true);
            gap = parser.first_gap.map(|it| (it.line, it.text.to_owned()));
            end = gap.is_none().then_some(parser.at);
            tables
        });
        self.found.push(Definition { name, function, line: first.line, scope, value_at, tables, gap });
        end
    }

    fn apply_type(&self, declaration: &[&'a str], tables: &mut [NumberTable]) {
        let words = self.types.words_of(declaration);
        let numbers: Vec<_> = tables.iter_mut().flat_map(|table| &mut table.cells).flatten().collect();
        // In Java and C# a `float` needs a suffix once it has a fraction, so one that has none stays whole.
        let is_float = words.contains(&"float");
        let needs_suffix = is_float && matches!(self.language, Language::Java | Language::CSharp);
        let is_real = is_float
            || ["double", "float32", "float64"].iter().any(|word| words.contains(word))
            || numbers.iter().any(|number| number.decimals.is_some());
        let range = range_of(&words);
        for number in numbers {
            number.narrow_to(range);
            if is_real && !needs_suffix {
                *number = number.clone().as_real();
            }
        }
    }
}
