//! A parsed file, as a list of tokens that each know their place in the syntax tree.

use std::ops::Range;

use super::language::Language;

/// The one token that stands for a table past the limit, such as a network, whose tree would fill the memory.
pub const TOO_MANY_NUMBERS: &str = "…";

pub struct Code<'a> {
    pub text: &'a str,
    pub language: Language,
    /// Without the comments.
    pub tokens: Vec<Token<'a>>,
    pub functions: Vec<Function<'a>>,
    /// The first byte that the grammar could not read.
    pub first_fault: Option<usize>,
    /// The bytes of each statement that stands in a block and holds no block itself.
    pub(super) statements: Vec<Range<usize>>,
}

pub struct Function<'a> {
    /// One that has none takes the name that it is assigned or passed to.
    pub name: &'a str,
    pub bytes: Range<usize>,
    /// The function that holds this one.
    pub outer: Option<usize>,
    pub parameters: Vec<&'a str>,
    pub locals: Vec<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Text,
    Mark,
}

/// What a number or a name does where it stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// It goes into a result.
    #[default]
    Value,
    /// It is part of a difference that is then multiplied by these bytes of the text.
    InFactor([usize; 2]),
    Divisor,
    /// It is part of a condition.
    Compared,
    /// It is tested with `==` or `!=`.
    Equated,
    /// It is an index, a size, a label, a mask, a shift or the bound of a loop.
    Structure,
}

/// What an expression is assigned to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target<'a> {
    pub name: &'a str,
    pub is_member: bool,
}

/// What a token inherits from the nodes above it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place<'a> {
    pub role: Role,
    /// The innermost function, by its index.
    pub function: Option<usize>,
    pub target: Option<Target<'a>>,
    /// It is the operator of a declaration or an assignment, and not that of a default or a named argument.
    pub binds: bool,
    pub is_in_loop: bool,
    /// It is inside the call of a Rust macro, where no grammar holds.
    pub is_in_macro: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub line: usize,
    pub starts_line: bool,
    /// A word that is no keyword.
    pub is_name: bool,
    /// For an opening bracket, the index of the token that closes it.
    pub closer: Option<usize>,
    pub place: Place<'a>,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text)
    }

    /// Whether a `-` after it subtracts.
    pub fn ends_an_operand(&self) -> bool {
        self.is_name || matches!(self.kind, Kind::Number | Kind::Text) || self.is_any(&[")", "]"])
    }

    /// What a string holds.
    pub fn unquoted(&self) -> Option<&str> {
        (self.kind == Kind::Text).then(|| self.text.trim_matches(['"', '\'', '`']))
    }
}

impl<'a> Code<'a> {
    /// The indices of the tokens in these bytes.
    pub fn within(&self, bytes: &Range<usize>) -> Range<usize> {
        let index = |byte| self.tokens.partition_point(|token| token.start < byte);
        index(bytes.start)..index(bytes.end)
    }

    /// The text from the first of these tokens to the last.
    pub fn text_of(&self, tokens: Range<usize>) -> &'a str {
        let tokens = &self.tokens[tokens];
        tokens.first().zip(tokens.last()).map_or("", |(first, last)| &self.text[first.start..last.end()])
    }

    /// The tokens of each statement that stands in a block and holds no block itself.
    pub fn statements(&self) -> impl Iterator<Item = Range<usize>> {
        self.statements.iter().map(|bytes| self.within(bytes)).filter(|tokens| !tokens.is_empty())
    }

    /// Whether the token follows a `.` or an `->`.
    pub fn is_member(&self, at: usize) -> bool {
        at > 0 && self.tokens[at - 1].is_any(&[".", "->"])
    }

    /// The function that declares `name`, as it is seen from inside `function`.
    pub fn owner_of(&self, name: &str, function: Option<usize>) -> Option<usize> {
        std::iter::successors(function, |&it| self.functions[it].outer).find(|&it| {
            self.functions[it].locals.contains(&name) || self.functions[it].parameters.contains(&name)
        })
    }
}
