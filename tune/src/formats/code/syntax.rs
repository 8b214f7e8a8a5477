//! Parses a file with tree-sitter, and walks the tree to give each token its place.
//!
//! The grammars name the same things alike, so one walk serves them all. Text that does not parse still gives its tokens.

use tree_sitter::{Node, Parser};

use super::MAX_NUMBERS;
use super::language::Language;
use super::places::{Child, LOOPS, Source, first_word_of, places_of, target_of};
use super::token::{Code, Function, Kind, Place, Role, TOO_MANY_NUMBERS, Token};

/// A UTF-8 byte-order mark, as [`super::text_of`] reads it.
pub(super) const BOM: &str = "\u{ef}\u{bb}\u{bf}";
const BLOCKS: [&str; 9] = [
    "block",
    "compound_statement",
    "statement_block",
    "statement_list",
    "case_statement",
    "switch_case",
    "switch_section",
    "switch_block_statement_group",
    "constructor_body",
];
const CONTROL: [&str; 9] = ["if", "switch", "match", "try", "with", "return", "preproc", "function", "class"];

struct Walk<'a> {
    code: Code<'a>,
    /// The text as the parser gets it: ASCII, and of the same length.
    ascii: Vec<u8>,
    parser: Parser,
    open_brackets: Vec<usize>,
    /// Where the tables start that were too long to parse.
    blanked: Vec<usize>,
}

impl<'a> Code<'a> {
    pub fn parse(text: &'a str, language: Language) -> Self {
        let mut parser = Parser::new();
        parser.set_language(&(language.grammar().parser)()).expect("the grammar suits the parser");
        let bytes = text.as_bytes();
        let ascii = (0..bytes.len()).map(|at| match bytes[at] {
            _ if at < BOM.len() && text.starts_with(BOM) => b' ',
            b'\r' if bytes.get(at + 1) != Some(&b'\n') => b'\n',
            byte if byte.is_ascii() => byte,
            _ => b'_',
        });
        let code = Self {
            text,
            language,
            tokens: Vec::new(),
            functions: Vec::new(),
            statements: Vec::new(),
            first_fault: None,
        };
        let mut ascii: Vec<_> = ascii.collect();
        let blanked = blank_long_tables(&mut ascii);
        let mut walk = Walk { code, ascii, parser, open_brackets: Vec::new(), blanked };
        walk.read(0, text.len(), Place::default());
        walk.code
    }
}

/// Puts one word in the place of all that a long table's brackets hold. Returns the places of those words.
fn blank_long_tables(ascii: &mut [u8]) -> Vec<usize> {
    let (mut open, mut commas, mut long) = (Vec::new(), 0, Vec::<std::ops::Range<usize>>::new());
    for (at, byte) in ascii.iter().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => open.push((at + 1, commas)),
            b',' => commas += 1,
            // Whatever holds a statement is no table.
            b';' | b'=' => open.clear(),
            b')' | b']' | b'}' => {
                if let Some((start, _)) = open.pop().filter(|&(_, before)| commas - before > MAX_NUMBERS) {
                    long.retain(|inner| inner.start < start);
                    long.push(start..at);
                }
            }
            _ => {}
        }
    }
    for table in &mut long {
        table.start += ascii[table.clone()].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        ascii[table.clone()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        ascii[table.start] = b'_';
    }
    long.into_iter().map(|table| table.start).collect()
}

impl<'a> Walk<'a> {
    /// Reads the whole text, or the body of a C macro, which the grammar leaves as plain text.
    fn read(&mut self, start: usize, end: usize, place: Place<'a>) {
        let tree = self.parser.parse(&self.ascii[start..end], None).expect("the parser has a language");
        let source = Source { text: &self.code.text[start..end], start };
        let (mut cursor, mut pending) = (tree.walk(), vec![(tree.root_node(), place)]);
        while let Some((node, mut place)) = pending.pop() {
            let kind = node.kind();
            if node.is_error() && start == 0 {
                self.code.first_fault.get_or_insert(node.start_byte());
            }
            if kind.contains("comment") || kind == "line_continuation" || node.byte_range().is_empty() {
                continue;
            }
            if kind == "preproc_arg" && start == 0 && source.text.is_char_boundary(node.start_byte()) {
                self.read(node.start_byte(), node.start_byte() + source.of(node).len(), place);
                continue;
            }
            // So is a block that a Rust macro is given as a value.
            let is_block =
                kind == "token_tree" && source.of(node).starts_with('{') && place.is_in_macro && start == 0;
            if is_block && self.code.tokens.last().is_some_and(|it| it.text == "=") {
                self.read(node.start_byte(), node.end_byte(), Place { is_in_macro: false, ..place });
                continue;
            }
            let is_text = node.is_named() && (kind.contains("string") || kind.starts_with("char"));
            if is_text || node.child_count() == 0 {
                self.add_leaf(source, node, place, is_text);
                continue;
            }
            let mut children = Vec::new();
            cursor.reset(node);
            let mut has_next = cursor.goto_first_child();
            while has_next {
                children.push(Child { node: cursor.node(), field: cursor.field_name().unwrap_or_default() });
                has_next = cursor.goto_next_sibling();
            }
            self.note(source, node, &children, &mut place);
            let places = places_of(source, node, &children, place);
            for (child, place) in children.iter().zip(&places) {
                self.note_variable(source, node, child, place);
            }
            pending.extend(children.iter().map(|child| child.node).zip(places).rev());
        }
    }

    /// Records a function, or the statements of a block.
    fn note(&mut self, source: Source<'a>, node: Node, children: &[Child], place: &mut Place<'a>) {
        let has_initialiser = || children.iter().any(|it| it.node.kind() == "=");
        let is_function = self.code.language.grammar().functions.contains(&node.kind())
            && !has_initialiser()
            // The C grammars read `namespace e {…}` after a macro as a function with no parameters.
            && (node.kind() != "function_definition" || source.of(node).split('{').next().is_some_and(|it| it.contains('(')));
        if is_function {
            let named = children.iter().find(|it| matches!(it.field, "name" | "declarator"));
            let last_word = self.code.tokens.iter().rev().take(8).find(|it| it.is_name).map(|it| it.text);
            let name = named.map(|it| target_of(source, it.node).name).or(last_word).unwrap_or_default();
            let (bytes, outer) = (source.bytes(node), place.function);
            *place = Place { function: Some(self.code.functions.len()), ..Place::default() };
            self.code.functions.push(Function {
                name,
                bytes,
                outer,
                parameters: Vec::new(),
                locals: Vec::new(),
            });
        } else if BLOCKS.contains(&node.kind()) {
            place.role = Role::Value;
            let is_simple = |it: &&Child| {
                let first_word = first_word_of(it.node.kind());
                it.node.is_named()
                    && it.field != "value"
                    && !it.node.is_extra()
                    && !CONTROL.contains(&first_word)
                    && !LOOPS.contains(&first_word)
                    && !BLOCKS.contains(&it.node.kind())
                    && !source.of(it.node).trim_end().ends_with('}')
            };
            let statements = children.iter().filter(is_simple).map(|it| source.bytes(it.node));
            self.code.statements.extend(statements.filter(|_| place.function.is_some()));
        }
    }

    /// Records a parameter or a local variable.
    fn note_variable(&mut self, source: Source<'a>, node: Node, child: &Child, place: &Place<'a>) {
        let Some(function) = place.function.map(|it| &mut self.code.functions[it]) else { return };
        let (kind, is_name) = (node.kind(), child.node.kind() == "identifier");
        let is_declared = matches!(child.field, "name" | "declarator" | "pattern");
        if (kind.contains("parameter") || kind == "preproc_params") && (is_declared || is_name) {
            function.parameters.push(target_of(source, child.node).name);
        } else if match kind {
            "declaration" | "variable_declarator" | "let_declaration" | "var_spec" | "const_spec" => {
                is_declared
            }
            "short_var_declaration" => child.field == "left",
            "assignment" => child.field == "left" && is_name,
            "variable_declaration" => {
                is_name && child.node.prev_sibling().is_some_and(|it| matches!(it.kind(), "var" | "const"))
            }
            _ => false,
        } {
            function.locals.push(target_of(source, child.node).name);
        }
    }

    fn add_leaf(&mut self, source: Source<'a>, node: Node, place: Place<'a>, is_text: bool) {
        let (whole, mut start) = (source.of(node), source.bytes(node).start);
        if self.blanked.contains(&start) {
            return self.add_token(Kind::Text, TOO_MANY_NUMBERS, start, place, false);
        }
        let mut text = whole.trim_ascii_start();
        start += whole.len() - text.len();
        text = text.trim_ascii_end();
        // The C grammars take a sign as part of its number.
        if node.kind() == "number_literal" && text.starts_with(['-', '+']) {
            self.add_token(Kind::Mark, &text[..1], start, place, false);
            (text, start) = (&text[1..], start + 1);
        }
        let kind = match text.as_bytes() {
            [] => return,
            _ if is_text => Kind::Text,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Kind::Number,
            [first, ..] if first.is_ascii_alphabetic() || b"_$".contains(first) || !first.is_ascii() => {
                Kind::Word
            }
            _ => Kind::Mark,
        };
        self.add_token(kind, text, start, place, kind == Kind::Word && node.is_named());
    }

    fn add_token(&mut self, kind: Kind, text: &'a str, start: usize, place: Place<'a>, is_name: bool) {
        let tokens = &mut self.code.tokens;
        let (line, from, end) = tokens.last().map_or((1, 0, 0), |last| (last.line, last.start, last.end()));
        let breaks = || memchr::memchr_iter(b'\n', &self.ascii[from..start]).map(|at| from + at);
        let is_continued = |at: usize| self.ascii[..at].trim_ascii_end().ends_with(b"\\");
        let starts_line = tokens.is_empty() || breaks().any(|at| at >= end && !is_continued(at));
        let index = tokens.len();
        match text {
            "(" | "[" | "{" => self.open_brackets.push(index),
            ")" | "]" | "}" => {
                self.open_brackets.pop().into_iter().for_each(|open| tokens[open].closer = Some(index))
            }
            _ => {}
        }
        tokens.push(Token {
            kind,
            text,
            start,
            line: line + breaks().count(),
            starts_line,
            is_name,
            closer: None,
            place,
        });
    }
}
