//! Source code as words, numbers, strings and punctuation, without its comments.

use std::path::Path;

/// A UTF-8 byte-order mark, as [`super::text_of`] reads it.
const BOM: &str = "\u{ef}\u{bb}\u{bf}";
/// Without these, `==` and its like would pass for a definition's `=`.
const PAIRS: [&str; 17] =
    ["==", "!=", "<=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "=>", "->", "::", ":=", ">=", "<<"];

/// That can be tuned at once. Each costs a pass over the positions at least.
pub const MAX_NUMBERS: usize = 20_000;
/// The token that stands for the rest of a longer table, such as a network, whose millions of tokens would fill the memory.
pub const TOO_MANY_NUMBERS: &str = "…";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    C,
    Cpp,
    Rust,
    Go,
    Java,
    CSharp,
    JavaScript,
    Python,
}

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "c" | "h" | "inc" => Self::C,
            "cc" | "cpp" | "cxx" | "hh" | "hpp" | "hxx" | "inl" => Self::Cpp,
            "rs" => Self::Rust,
            "go" => Self::Go,
            "java" => Self::Java,
            "cs" => Self::CSharp,
            "js" | "mjs" | "cjs" | "ts" => Self::JavaScript,
            "py" => Self::Python,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Text,
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    pub line: usize,
    /// Its column, if it is the first of its line.
    pub indent: Option<usize>,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.contains(&self.text)
    }
}

/// Each name in the code, with the tokens before and after it.
pub fn words(text: &str, language: Language) -> Vec<[&str; 3]> {
    let tokens = tokens(text, language);
    let found = tokens.windows(3).filter(|three| three[1].kind == Kind::Word);
    found.map(|three| [0, 1, 2].map(|at| three[at].text)).collect()
}

pub fn tokens(text: &str, language: Language) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut at = if text.starts_with(BOM) { BOM.len() } else { 0 };
    let (mut line, mut line_start, mut numbers_in_a_row) = (1, Some(at), 0);
    while at < text.len() {
        let rest = &text[at..];
        let (kind, len) = next(rest, language);
        let piece = &rest[..len];
        if let Some(kind) = kind {
            let indent = line_start.take().map(|start| at - start);
            let token = Token { kind, text: piece, start: at, line, indent };
            match kind {
                Kind::Number | Kind::Text => numbers_in_a_row += 1,
                // Any word but the name of a constructor ends a table.
                Kind::Word if !rest[len..].starts_with(['(', '{', ':', '.']) => numbers_in_a_row = 0,
                _ => {}
            }
            if numbers_in_a_row <= MAX_NUMBERS {
                tokens.push(token);
            } else if numbers_in_a_row == MAX_NUMBERS + 1 && matches!(kind, Kind::Number | Kind::Text) {
                tokens.push(Token { kind: Kind::Text, text: TOO_MANY_NUMBERS, ..token });
            } else {
                push_in_long_table(&mut tokens, token);
            }
        }
        line += piece.bytes().filter(|&byte| byte == b'\n').count();
        at += len;
        if piece == "\n" || piece == "\r" {
            line += usize::from(piece == "\r" && !rest.starts_with("\r\n"));
            line_start = Some(at);
        }
    }
    tokens
}

/// Keeps only what the table needs to end: the brackets that are not yet closed, and those that close earlier ones.
fn push_in_long_table<'a>(tokens: &mut Vec<Token<'a>>, token: Token<'a>) {
    if token.is_any(&[")", "]", "}"]) && tokens.pop_if(|last| last.is_any(&["(", "[", "{"])).is_some() {
        while tokens.pop_if(|last| last.kind == Kind::Word || last.is_any(&["::", "."])).is_some() {}
    } else if !matches!(token.kind, Kind::Number | Kind::Text) && !token.is_any(&[",", "-", "+", ":"]) {
        tokens.push(token);
    }
}

/// The kind and length of what `rest` starts with. Space and comments have no kind.
fn next(rest: &str, language: Language) -> (Option<Kind>, usize) {
    let is_python = language == Language::Python;
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$".contains(byte) || !byte.is_ascii();
    let through =
        |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
    let line = || rest.find(['\n', '\r']).unwrap_or(rest.len());
    match rest.as_bytes() {
        [b'\\', b'\n', ..] => (None, 2),
        [b'\\', b'\r', b'\n', ..] => (None, 3),
        [byte, ..] if byte.is_ascii_whitespace() => (None, 1),
        [b'#', ..] if is_python => (None, line()),
        [b'/', b'/', ..] if !is_python => (None, line()),
        [b'/', b'*', ..] if !is_python => (None, block_comment(rest, language == Language::Rust)),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => (Some(Kind::Text), through(3, &rest[..3])),
        [b'`', ..] => (Some(Kind::Text), through(1, "`")),
        [b'@', b'"', ..] => (Some(Kind::Text), through(2, "\"")),
        [b'r', b'#', b'"', ..] => (Some(Kind::Text), through(3, "\"#")),
        [b'R', b'"', b'(', ..] if !is_python => (Some(Kind::Text), through(3, ")\"")),
        // A lifetime.
        [b'\'', first, second, ..] if language == Language::Rust && is_word(first) && *second != b'\'' => {
            (Some(Kind::Mark), 1)
        }
        [b'"' | b'\'', ..] => (Some(Kind::Text), quoted(rest, language == Language::Rust)),
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Some(Kind::Number), number(rest.as_bytes())),
        [byte, ..] if is_word(byte) => (Some(Kind::Word), rest.bytes().take_while(is_word).count()),
        _ => (Some(Kind::Mark), if PAIRS.iter().any(|pair| rest.starts_with(pair)) { 2 } else { 1 }),
    }
}

fn block_comment(rest: &str, nests: bool) -> usize {
    let (bytes, mut depth, mut at) = (rest.as_bytes(), 1, 2);
    while depth > 0 && at < bytes.len() {
        match bytes[at..] {
            [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
            [b'/', b'*', ..] if nests => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
    at
}

/// A quote that is left open, as in a regular expression, costs only the rest of its line.
fn quoted(rest: &str, spans_lines: bool) -> usize {
    let (bytes, mut at) = (rest.as_bytes(), 1);
    while at < bytes.len() {
        match bytes[at] {
            b'\\' => at += 1,
            b'\n' if !spans_lines => return at,
            byte if byte == bytes[0] => return at + 1,
            _ => {}
        }
        at += 1;
    }
    bytes.len()
}

fn number(bytes: &[u8]) -> usize {
    let digit_at = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    let continues = |&at: &usize| match bytes[at] {
        b'\'' => bytes.get(at + 1).is_some_and(u8::is_ascii_hexdigit),
        b'.' => bytes.get(at + 1) != Some(&b'.') && bytes[at - 1] != b'.',
        b'+' | b'-' => bytes[at - 1].eq_ignore_ascii_case(&b'e') && digit_at(at + 1),
        byte => byte.is_ascii_alphanumeric() || byte == b'_',
    };
    1 + (1..bytes.len()).take_while(continues).count()
}
