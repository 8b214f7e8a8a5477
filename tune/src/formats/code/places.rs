//! What a node of the syntax tree makes of its children: values, indices, conditions, or parts of an assignment.

use tree_sitter::Node;

use super::token::{Place, Role, Target};

const ASSIGNMENTS: [&str; 12] = ["=", ":=", "+=", "-=", "*=", "/=", "//=", "|=", "&=", "^=", "<<=", ">>="];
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
pub const LOOPS: [&str; 6] = ["for", "foreach", "enhanced", "while", "do", "loop"];

/// The text that one tree was parsed from, and where it starts in the file.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Source<'a> {
    pub fn of(self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn bytes(self, node: Node) -> std::ops::Range<usize> {
        self.start + node.start_byte()..self.start + node.end_byte()
    }
}

pub struct Child<'tree> {
    pub node: Node<'tree>,
    pub field: &'tree str,
}

pub fn first_word_of(kind: &str) -> &str {
    kind.split('_').next().unwrap_or_default()
}

/// The name that a declarator or the left side of an assignment is about: `material` in `pos->material[side]`.
pub fn target_of<'a>(source: Source<'a>, mut node: Node) -> Target<'a> {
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
pub fn places_of<'a>(
    source: Source<'a>,
    node: Node,
    children: &[Child],
    mut place: Place<'a>,
) -> Vec<Place<'a>> {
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
