//! Parses a file with tree-sitter, and walks the tree to give each token its place.
//!
//! The grammars name the same things alike, so one walk serves them all. Text that does not parse still gives its tokens.

use tree_sitter::{Node, Parser};

use super::MAX_NUMBERS;
use super::language::Language;
use super::token::{Code, Function, Kind, Place, Role, TOO_MANY_NUMBERS, Target, Token};

/// A UTF-8 byte-order mark, as [`super::text_of`] reads it.
const BOM: &str = "\u{ef}\u{bb}\u{bf}";
const ASSIGNMENTS: [&str; 12] = ["=", ":=", "+=", "-=", "*=", "/=", "//=", "|=", "&=", "^=", "<<=", ">>="];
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
/// Nothing in these is a quantity.
const STRUCTURE: [&str; 20] = [
    "subscript_argument_list",
    "subscript_designator",
    "bracketed_argument_list",
    "array_rank_specifier",
    "dimensions_expr",
    "array_type",
    "type_arguments",
    "template_argument_list",
    "bitfield_clause",
    "sizeof_expression",
    "range_expression",
    "switch_label",
    "match_pattern",
    "constant_pattern",
    "case_pattern",
    "attribute_item",
    "attribute_list",
    "attribute_specifier",
    "annotation",
    "decorator",
];
/// An `=` in these gives a default or names an argument.
const NOT_BINDING: [&str; 5] =
    ["parameter", "keyword_argument", "initializer_pair", "assignment_pattern", "annotation"];
/// The first words of the kinds of node.
const LOOPS: [&str; 6] = ["for", "foreach", "enhanced", "while", "do", "loop"];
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

fn first_word_of(kind: &str) -> &str {
    kind.split('_').next().unwrap_or_default()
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

/// The text that one tree was parsed from, and where it starts in the file.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a str,
    start: usize,
}

impl<'a> Source<'a> {
    fn of(self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn bytes(self, node: Node) -> std::ops::Range<usize> {
        self.start + node.start_byte()..self.start + node.end_byte()
    }
}

struct Child<'tree> {
    node: Node<'tree>,
    field: &'tree str,
}

/// The name that a declarator or the left side of an assignment is about: `material` in `pos->material[side]`.
fn target_of<'a>(source: Source<'a>, mut node: Node) -> Target<'a> {
    let mut is_member = false;
    loop {
        let field = |names: &[&str]| names.iter().find_map(|name| node.child_by_field_name(name));
        let member = field(&["field", "property", "attribute", "member"]);
        is_member |= member.is_some() || node.kind() == "member_access_expression";
        match member.or_else(|| field(&["declarator", "name"])).or_else(|| node.named_child(0)) {
            Some(inner) => node = inner,
            None => return Target { name: source.of(node), is_member },
        }
    }
}

/// The place of each child of a node that is itself at `place`.
fn places_of<'a>(source: Source<'a>, node: Node, children: &[Child], mut place: Place<'a>) -> Vec<Place<'a>> {
    let kind = node.kind();
    place.binds = false;
    place.is_in_loop |= LOOPS.contains(&first_word_of(kind));
    if STRUCTURE.contains(&kind) {
        place.role = Role::Structure;
    }
    if kind == "token_tree" {
        return places_in_macro(source, children, Place { is_in_macro: true, ..place });
    }
    let mut places = vec![place; children.len()];
    let position = |texts: &[&str]| children.iter().position(|it| texts.contains(&it.node.kind()));
    let narrow = |places: &mut [Place], role: Role| {
        for place in places {
            let is_plain = matches!(place.role, Role::Value | Role::InFactor(_));
            if is_plain || role == Role::Structure || (role, place.role) == (Role::Equated, Role::Compared) {
                place.role = role;
            }
        }
    };
    let operator = position(&ASSIGNMENTS).filter(|_| !NOT_BINDING.iter().any(|it| kind.contains(it)));
    let value = operator.or(matches!(kind, "preproc_def" | "init_declarator").then(|| children.len() - 1));
    if let Some(at) = value {
        let named = children[..at]
            .iter()
            .find(|it| matches!(it.field, "name" | "left" | "declarator" | "pattern" | "property"));
        let left = named.or_else(|| children[..at].iter().find(|it| it.node.is_named()));
        // A name in an initialiser, as in `new Knobs { Depth = 3 }`, is assigned too, and so is what holds it.
        let target = left.map(|it| target_of(source, it.node));
        places.iter_mut().for_each(|place| place.target = target.or(place.target));
        places[at].binds = operator.is_some() && place.role != Role::Structure;
        match children[at].node.kind() {
            "/=" | "//=" => narrow(&mut places[at + 1..], Role::Divisor),
            "|=" | "&=" | "^=" | "<<=" | ">>=" => narrow(&mut places[at + 1..], Role::Structure),
            _ => {}
        }
    }
    let is_list = kind.contains("initializer") || kind == "macro_invocation" || kind == "ERROR";
    if let Some(open) = position(&["["]).filter(|&open| open > 0 && !is_list) {
        let close = position(&["]"]).unwrap_or(open).max(open);
        narrow(&mut places[open..close], Role::Structure);
    }
    // The length in `[0; 64]`.
    if let Some(at) = position(&[";"]).filter(|_| kind == "array_expression") {
        narrow(&mut places[at..], Role::Structure);
    }
    // The labels of Zig's `1, 2 => …`.
    if let Some(at) = position(&["=>"]).filter(|_| kind == "switch_case") {
        narrow(&mut places[..at], Role::Structure);
    }
    for (at, child) in children.iter().enumerate() {
        let is_label = child.field == "value" && kind.contains("case");
        let is_loop_head =
            kind.starts_with("for") && child.field != "body" && !child.node.kind().contains("block");
        if is_label || (is_loop_head && !kind.starts_with("formal")) {
            narrow(&mut places[at..=at], Role::Structure);
        } else if child.field == "condition" {
            narrow(&mut places[at..=at], Role::Compared);
        }
    }
    if let [left, operator, right] = children
        && (kind.starts_with("binary") || kind.ends_with("_operator"))
    {
        match operator.node.kind() {
            "==" | "!=" | "===" | "!==" => narrow(&mut places, Role::Equated),
            "<" | ">" | "<=" | ">=" | "&&" | "||" | "and" | "or" | "in" => {
                narrow(&mut places, Role::Compared)
            }
            "&" | "|" | "^" | "%" => narrow(&mut places, Role::Structure),
            // A score that is packed or unpacked by a shift is still a score.
            "<<" | ">>" | ">>>" => {
                let is_bit = source.of(left.node).starts_with(|c: char| c.is_ascii_digit());
                narrow(&mut places[usize::from(!is_bit)..], Role::Structure);
            }
            "/" | "//" => narrow(&mut places[2..], Role::Divisor),
            "*" => {
                for (at, own, other) in [(0, left, right), (2, right, left)] {
                    let bytes = source.bytes(other.node);
                    if is_difference(own.node) {
                        narrow(&mut places[at..=at], Role::InFactor([bytes.start, bytes.end]));
                    }
                }
            }
            _ => {}
        }
    }
    places
}

fn is_difference(node: Node) -> bool {
    let inner = node.named_child(0).filter(|_| node.kind() == "parenthesized_expression");
    inner.and_then(|it| it.child(1)).is_some_and(|operator| operator.kind() == "-")
}

/// A macro's tokens have only their brackets for a structure. So `NAME … = …;` is taken for an assignment.
fn places_in_macro<'a>(source: Source<'a>, children: &[Child], place: Place<'a>) -> Vec<Place<'a>> {
    let (mut places, mut name, mut has_name, mut is_assigned) = (Vec::new(), None, false, false);
    for (at, child) in children.iter().enumerate() {
        let (kind, mut own) = (child.node.kind(), place);
        let follows_operand = at > 0 && matches!(children[at - 1].node.kind(), "identifier" | "token_tree");
        match kind {
            ";" => (name, has_name, is_assigned) = (None, false, false),
            "identifier" if !has_name => name = Some(source.of(child.node)),
            ":" => has_name = true,
            "=" => (own.binds, has_name, is_assigned) = (true, true, true),
            "token_tree" if follows_operand && source.of(child.node).starts_with('[') => {
                own.role = Role::Structure
            }
            _ => {}
        }
        own.target =
            place.target.or(name.filter(|_| is_assigned).map(|name| Target { name, is_member: false }));
        places.push(own);
    }
    places
}
