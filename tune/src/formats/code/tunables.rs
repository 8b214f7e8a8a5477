//! Finds the numbers that an author has declared for tuning, through a macro, a constructor or an attribute.
//!
//! The word for it differs from engine to engine, so they are known by their form: a value, and a range that holds it.

use super::definitions::{Definition, Scope};
use super::literal::Literal;
use super::names::Definitions;
use super::token::{Code, Kind, Role, Token};

/// A value, a range, a step and a learning rate.
const MAX_ARGUMENTS: usize = 5;
/// Far longer than an attribute and the declaration that it stands on.
const MAX_HEAD_TOKENS: usize = 48;
/// A word declares tunables if this share of its uses have the form. A tuned value may have left its range.
const LEAST_SHARE_IN_FORM: f64 = 0.75;

#[derive(Clone, Debug, PartialEq)]
pub struct Tunable<'a> {
    /// The index of its definition.
    pub definition: usize,
    /// As `tune.toml` names it in its file.
    pub name: String,
    /// The macro, type or attribute that declares it.
    pub word: &'a str,
    pub literal: Literal,
    /// Some macros take none.
    pub range: Option<[f64; 2]>,
    pub step: Option<f64>,
}

pub fn tunables<'a>(code: &Code<'a>, definitions: &Definitions) -> Vec<Tunable<'a>> {
    let all: Vec<_> =
        (0..definitions.all.len()).filter_map(|index| candidate(code, definitions, index)).collect();
    let is_in_form = |it: &&Tunable| {
        it.range.is_none_or(|[min, max]| min < max && (min..=max).contains(&it.literal.value))
    };
    let declares_tunables = |word: &str| {
        let uses = all.iter().filter(|it| it.word == word);
        uses.clone().filter(is_in_form).count() as f64 >= LEAST_SHARE_IN_FORM * uses.count() as f64
    };
    let with_its_value = |it: &Tunable<'a>| {
        let range = it.range.map(|[min, max]| [min.min(it.literal.value), max.max(it.literal.value)]);
        Tunable { range, ..it.clone() }
    };
    let kept = all.iter().filter(|it| declares_tunables(it.word)).map(with_its_value);
    kept.filter(|it| it.range.is_none_or(|[min, max]| min < max)).collect()
}

fn candidate<'a>(code: &Code<'a>, definitions: &Definitions, index: usize) -> Option<Tunable<'a>> {
    let definition =
        Some(&definitions.all[index]).filter(|it| it.scope == Scope::Global && it.function.is_empty())?;
    let tables = definition.tables_named(&definitions.name_of(index)?);
    let [table] = &tables[..] else { return None };
    let (name, literal) =
        table.elements().next().filter(|_| !table.is_paired && table.cells.len() <= MAX_ARGUMENTS)?;
    let (tokens, at) = (&code.tokens, code.within(&literal.span).end - 1);
    let open = (0..at).rfind(|&open| tokens[open].closer.is_some_and(|close| close > at));
    let call =
        open.filter(|&open| tokens[open].text == "(" || (tokens[at].place.is_in_macro && !table.is_array));
    let (open, numbers) = match call {
        Some(open) => (open, further_arguments(&tokens[at + 1..])),
        None if table.is_array => return None,
        None => attribute_of(code, definition)?,
    };
    let range = numbers.first_chunk().copied();
    let step = numbers.get(2).copied().filter(|&step| step > 0.0);
    let word = word_before(&tokens[..open]).filter(|_| range.is_some() || !table.is_array)?;
    Some(Tunable { definition: index, name, word, literal: literal.clone(), range, step })
}

/// The numbers in `, 20, -3, 0.5` at the start of `tokens`.
fn further_arguments(mut tokens: &[Token]) -> Vec<f64> {
    let mut numbers = Vec::new();
    while let [comma, rest @ ..] = tokens
        && comma.text == ","
    {
        let signs = usize::from(rest.first().is_some_and(|it| it.is_any(&["-", "+"])));
        let number = rest.get(signs).filter(|it| it.kind == Kind::Number);
        let Some(literal) = number.and_then(|it| Literal::new(rest[..signs].first(), it)) else { break };
        numbers.push(literal.value);
        tokens = &rest[signs + 1..];
    }
    numbers
}

/// The opening bracket and the numbers of an attribute such as `[Spsa(20, 200)]` or `@Tune(min = 20, max = 200)`.
fn attribute_of(code: &Code, definition: &Definition) -> Option<(usize, Vec<f64>)> {
    let (tokens, end) = (&code.tokens, definition.value_at);
    let name = (end.saturating_sub(MAX_HEAD_TOKENS)..end).rfind(|&at| tokens[at].text == definition.name)?;
    let head = (name.saturating_sub(MAX_HEAD_TOKENS)..name)
        .rev()
        .take_while(|&at| !tokens[at].is_any(&[";", "{", "}"]));
    head.filter(|&at| tokens[at].text == "(" && tokens[at].place.role == Role::Structure).find_map(|open| {
        let inside = tokens[open..tokens[open].closer?].windows(2).filter(|two| two[1].kind == Kind::Number);
        let literals =
            inside.filter_map(|two| Literal::new(Some(&two[0]).filter(|it| it.text == "-"), &two[1]));
        let numbers: Vec<_> = literals.map(|it| it.value).collect();
        (numbers.len() >= 2).then_some((open, numbers))
    })
}

/// The name at the end of `tokens`, before any `!` or `<int>`.
fn word_before<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    let end = match tokens.last()?.text {
        ">" => tokens.iter().rposition(|it| it.text == "<")?,
        "!" => tokens.len() - 1,
        _ => tokens.len(),
    };
    tokens[..end].last().filter(|it| it.kind == Kind::Word).map(|it| it.text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::code::Language::{self, CSharp, Cpp, Go, Java, Rust};

    fn found(text: &str, language: Language) -> String {
        let code = Code::parse(text, language);
        let describe = |it: &Tunable| {
            format!("{} {} {} {:?} {:?}; ", it.word, it.name, it.literal.value, it.range, it.step)
        };
        tunables(&code, &Definitions::of(&code)).iter().map(describe).collect::<String>().replace("Some", "")
    }

    #[test]
    fn a_declaration_is_known_by_its_form() {
        for (language, text, expected) in [
            (Cpp, "KNOB(m, 80, 20, 200, 9, 0.002)", "KNOB m 80 ([20.0, 200.0]) (9.0); "),
            (Cpp, "KNOB(int, m, -8, -20, -1);", "KNOB m -8 ([-20.0, -1.0]) None; "),
            (Cpp, "P<float> m = P<float>(0.5, 0.1, 1.0, 0.1);", "P m[0] 0.5 ([0.1, 1.0]) (0.1); "),
            (Go, "package p\nvar x = Add(\"m\", 80, 20, 200)", "Add m 80 ([20.0, 200.0]) None; "),
            (Rust, "knobs! { m = 80, 20, 200, 9; }", "knobs m 80 ([20.0, 200.0]) (9.0); "),
            (Rust, "knobs! { i32 m: 80; }", "knobs m 80 None None; "),
            (
                CSharp,
                "class A { [Spsa<int>(20, 200, 9)] public int M { get; set; } = 80; }",
                "Spsa M 80 ([20.0, 200.0]) (9.0); ",
            ),
            (
                Java,
                "class A { @Tune(min = -5, max = 9) static int m = 3; int n = 4; }",
                "Tune m 3 ([-5.0, 9.0]) None; ",
            ),
            (Cpp, "int t[] = {5, 1, 9}; int a = 5; Score s = S(5, 1);", ""),
            (Cpp, "PIECE(n, 300, 290, 320)\nPIECE(b, 330, 300, 310)\nPIECE(r, 500, 600, 2)", ""),
        ] {
            assert_eq!(found(text, language), expected, "{text}");
        }
    }
}
