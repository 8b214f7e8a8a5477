//! Finds the names that a file gives a value: constants, variables, enum members and `#define`s.

use super::initialiser::{NumberTable, Parser};
use super::lexer::{Kind, Language, Token, tokens};
use super::literal::range_of;
use super::types::Types;

/// Far longer than any declaration's type and name.
const MAX_HEAD_TOKENS: usize = 64;
const CONSTANT_WORDS: [&str; 5] = ["const", "constexpr", "static", "final", "readonly"];
/// A name after one of these is not being declared.
const STATEMENT_WORDS: [&str; 9] =
    ["else", "return", "struct", "class", "enum", "namespace", "union", "type", "using"];

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub line: usize,
    /// A variable inside a function.
    pub is_local: bool,
    /// Or the line and the token at which it stops being plain numbers.
    pub tables: Result<Vec<NumberTable>, (usize, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// A namespace, a class, or Go's `const (…)`.
    Declarations,
    Enum,
    Function,
    Brackets,
}

struct Scanner<'a> {
    tokens: &'a [Token<'a>],
    language: Language,
    types: Types<'a>,
    found: Vec<Definition>,
}

pub fn definitions(text: &str, language: Language) -> Vec<Definition> {
    let tokens = tokens(text, language);
    let mut scanner = Scanner {
        tokens: &tokens,
        language,
        types: Types::declared_in(&tokens, language),
        found: Vec::new(),
    };
    scanner.scan();
    scanner.found
}

impl<'a> Scanner<'a> {
    fn scan(&mut self) {
        let (tokens, is_python) = (self.tokens, self.language == Language::Python);
        let (mut scopes, mut functions, mut def_indent) = (Vec::new(), 0, None);
        // What the next brace opens, going by the statement so far.
        let (mut at, mut next_scope) = (0, Scope::Declarations);
        while let Some(token) = tokens.get(at) {
            if let Some(indent) = token.indent.filter(|_| is_python && scopes.is_empty()) {
                def_indent =
                    def_indent.filter(|&def| def < indent).or((token.text == "def").then_some(indent));
            }
            let scope = scopes.last().copied().unwrap_or(Scope::Declarations);
            let is_local = functions > 0 || def_indent.is_some();
            let end = match token.text {
                "#" if token.indent.is_some() && self.language != Language::Rust => Some(self.directive(at)),
                _ if scope == Scope::Brackets => None,
                "=" | ":=" => self.definition(at, scope, is_local),
                "{" if next_scope == Scope::Declarations => self.braced_definition(at, is_local),
                _ => None,
            };
            if let Some(end) = end {
                (at, next_scope) = (end, Scope::Declarations);
                continue;
            }
            match token.text {
                "enum" => next_scope = Scope::Enum,
                // A block that computes a value holds no definitions.
                "=" => next_scope = Scope::Function,
                "class" | "impl" | "mod" | "namespace" | ";" => next_scope = Scope::Declarations,
                "(" if at > 0 && tokens[at - 1].is_any(&["const", "var"]) => scopes.push(Scope::Declarations),
                "{" if !is_python => {
                    functions += usize::from(next_scope == Scope::Function);
                    scopes.push(std::mem::replace(&mut next_scope, Scope::Declarations));
                }
                "(" | "[" | "{" => scopes.push(Scope::Brackets),
                ")" | "]" | "}" => {
                    functions -= usize::from(scopes.pop() == Some(Scope::Function));
                    if token.text == ")" && scope == Scope::Brackets {
                        next_scope = Scope::Function;
                    }
                }
                _ => {}
            }
            at += 1;
        }
    }

    /// Reads a preprocessor line, and returns its end.
    fn directive(&mut self, at: usize) -> usize {
        let end = at + 1 + self.tokens[at + 1..].iter().take_while(|token| token.indent.is_none()).count();
        if let [_, keyword, name, first, ..] = &self.tokens[at..end]
            && keyword.text == "define"
            && first.start > name.end()
        {
            self.add(&self.tokens[at + 3..end], name, &[], false);
        }
        end
    }

    /// The tokens of the declaration that ends before `at`, and those of them outside any brackets.
    fn head(&self, at: usize) -> (&'a [Token<'a>], Vec<&'a Token<'a>>) {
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
            if token.indent.is_some() && depth == 0 {
                break;
            }
        }
        (&self.tokens[start..at], outer)
    }

    /// Returns the end of the initialiser, if the `=` at `at` defines a name as plain numbers.
    fn definition(&mut self, at: usize, scope: Scope, is_local: bool) -> Option<usize> {
        let (head, outer) = self.head(at);
        let before_colon =
            outer.windows(2).find(|two| two[1].text == ":" && !two[0].is_any(&["public", "private"]));
        let name = match before_colon {
            Some(two) => two[0],
            // Go puts the type last.
            None if self.language == Language::Go => outer.iter().find(|it| !it.is_any(&["const", "var"]))?,
            None => outer.last()?,
        };
        let is_member =
            outer.iter().any(|token| token.is_any(&[".", "->"])) && !outer[0].is_any(&["self", "this"]);
        let is_bare = outer.len() == 1 && self.tokens[at].text != ":=";
        let may_be_bare = match self.language {
            Language::Python => head.len() == 1,
            _ => scope != Scope::Function && !is_local,
        };
        let is_declared = name.kind == Kind::Word
            && !is_member
            && !outer.iter().any(|token| token.is_any(&STATEMENT_WORDS))
            && (may_be_bare || !is_bare);
        is_declared.then(|| self.add(&self.tokens[at + 1..], name, head, is_local))?.map(|len| at + 1 + len)
    }

    /// C++ needs no `=`: `constexpr int TEMPO{10};`.
    fn braced_definition(&mut self, at: usize, is_local: bool) -> Option<usize> {
        let (head, outer) = self.head(at);
        let name = outer.last().filter(|name| name.kind == Kind::Word && outer.len() > 1)?;
        let is_declared = matches!(self.language, Language::C | Language::Cpp)
            && outer.iter().any(|token| token.is_any(&CONSTANT_WORDS))
            && !outer.iter().any(|token| token.is_any(&STATEMENT_WORDS));
        is_declared.then(|| self.add(&self.tokens[at..], name, head, is_local))?.map(|len| at + len)
    }

    /// Returns the length of the initialiser that `rest` starts with, if it is plain numbers.
    fn add(
        &mut self,
        rest: &'a [Token<'a>],
        name: &Token,
        head: &[Token<'a>],
        is_local: bool,
    ) -> Option<usize> {
        let mut parser = Parser { tokens: rest, at: 0, words: Vec::new() };
        let value = parser.value(0);
        let next = rest.get(parser.at);
        let ends = next.is_none_or(|next| match next.text {
            "," => self.language != Language::Python,
            ";" | "}" | ")" => true,
            _ => next.indent.is_some() && (next.kind != Kind::Mark || next.is_any(&["#", "@"])),
        });
        let mut tables = Err(next.map_or((name.line, String::new()), |it| (it.line, it.text.to_owned())));
        if let Some(value) = value.filter(|_| ends) {
            let mut found = Vec::new();
            value.tables(name.text, &mut found);
            let declared = head.iter().filter(|token| token.start != name.start).map(|token| token.text);
            self.apply_type(&declared.chain(parser.words).collect::<Vec<_>>(), &mut found);
            tables = Ok(found);
        }
        let len = tables.is_ok().then_some(parser.at);
        // Inside a function, `const` alone marks many an ordinary variable.
        let is_table = tables.as_ref().is_ok_and(|tables| tables.iter().any(|table| table.is_array));
        let marks = if is_table || self.language == Language::Rust {
            &CONSTANT_WORDS[..]
        } else {
            &["static", "constexpr"]
        };
        let is_local = is_local && !(tables.is_ok() && head.iter().any(|token| token.is_any(marks)));
        self.found.push(Definition { name: name.text.to_owned(), line: name.line, is_local, tables });
        len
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
