//! One number in the source: its value, its type's range, and how to spell another in its place.

use std::ops::Range;

use super::token::Token;
use crate::formats::decimal;

const SEPARATORS: [char; 2] = ['_', '\''];
/// A real weight is written to at least so many decimals.
const MIN_DECIMALS: usize = 3;
const MAX_DECIMALS: usize = 9;
const INT_RANGE: [f64; 2] = [i32::MIN as f64, i32::MAX as f64];
/// The two halves of a pair are usually packed into one `int`.
pub const HALF_RANGE: [f64; 2] = [i16::MIN as f64, i16::MAX as f64];

#[derive(Clone, Debug, PartialEq)]
pub struct Literal {
    /// Its sign and digits, without a suffix.
    pub span: Range<usize>,
    pub line: usize,
    pub value: f64,
    /// `None` for an integer.
    pub decimals: Option<usize>,
    pub range: [f64; 2],
    /// False if `tune.toml` names only other numbers of its table.
    pub is_chosen: bool,
}

impl Literal {
    /// `None` if it is not decimal: a mask or a key, and no weight.
    pub fn new(sign: Option<&Token>, number: &Token) -> Option<Self> {
        let text = number.text;
        let is_exponent = |at: usize| text[at..].starts_with(['e', 'E']);
        let suffix_at = text.char_indices().find(|&(at, c)| c.is_alphabetic() && !is_exponent(at));
        let digits = text[..suffix_at.map_or(text.len(), |found| found.0)].trim_end_matches('_');
        let suffix = text[digits.len()..].trim_start_matches('_').to_ascii_lowercase();
        let is_real = digits.contains(['.', 'e', 'E']) || suffix.starts_with(['f', 'd', 'm']);
        let has_radix = digits.starts_with('0') && (suffix.starts_with(['x', 'b', 'o']) || digits.len() > 1);
        let size = digits.replace(SEPARATORS, "").parse::<f64>().ok().filter(|size| size.is_finite())?;
        let range = if ["u", "ul", "ull"].contains(&&*suffix) { "unsigned" } else { &suffix };
        let literal = Self {
            span: sign.unwrap_or(number).start..number.start + digits.len(),
            line: number.line,
            value: if sign.is_some_and(|sign| sign.text == "-") { 0.0 - size } else { size },
            decimals: None,
            range: range_of(&[range]),
            is_chosen: true,
        };
        match is_real {
            true => Some(literal.as_real()),
            false => (!has_radix || digits.bytes().all(|byte| byte == b'0') && suffix.is_empty())
                .then_some(literal),
        }
    }

    pub fn as_real(self) -> Self {
        let needed = self.value.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
        Self { decimals: Some(needed.clamp(MIN_DECIMALS, MAX_DECIMALS)), ..self }
    }

    pub fn narrow_to(&mut self, [min, max]: [f64; 2]) {
        self.range = [self.range[0].max(min).min(self.value), self.range[1].min(max).max(self.value)];
    }

    /// The nearest value that can stand here.
    pub fn nearest(&self, value: f64) -> f64 {
        decimal::nearest(value, self.decimals.unwrap_or(0), self.range)
    }

    /// `value` in the manner of the number that stands in `text` now.
    pub fn spell(&self, value: f64, text: &str) -> String {
        let old = &text[self.span.clone()];
        let mut digits = value.abs().to_string();
        if self.decimals.is_some() && !digits.contains('.') && old.contains(['.', 'e', 'E']) {
            digits += ".0";
        }
        if let Some(separator) = old.chars().find(|c| SEPARATORS.contains(c)) {
            let whole = digits.find('.').unwrap_or(digits.len());
            (1..whole).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, separator));
        }
        let plus = if old.starts_with('+') { "+" } else { "" };
        // `x--3` would be another operator.
        let minus = if text[..self.span.start].ends_with(['-', '<']) { " -" } else { "-" };
        format!("{}{digits}", if value < 0.0 { minus } else { plus })
    }
}

/// What a type that is spelt with these words can hold. Types wider than `int` count as `int`.
pub fn range_of(words: &[&str]) -> [f64; 2] {
    let words: Vec<_> = words.iter().map(|word| word.to_ascii_lowercase()).collect();
    let has = |names: &[&str]| {
        words.iter().any(|word| names.contains(&word.trim_end_matches("_t").trim_end_matches("array")))
    };
    let is_unsigned = has(&["unsigned", "usize", "uint", "ulong", "u32", "u64", "uint32", "uint64"])
        || words.iter().any(|word| word == "size_t");
    let [min, max] = if has(&["u8", "uint8", "uchar"]) || (is_unsigned && has(&["char"])) {
        [0.0, u8::MAX.into()]
    } else if has(&["i8", "s8", "int8", "sbyte"]) || (has(&["signed"]) && has(&["char"])) {
        [i8::MIN.into(), i8::MAX.into()]
    } else if has(&["char", "byte"]) {
        // Their sign depends on the language or the processor.
        [0.0, i8::MAX.into()]
    } else if has(&["u16", "uint16", "ushort"]) || (is_unsigned && has(&["short"])) {
        [0.0, u16::MAX.into()]
    } else if has(&["i16", "s16", "int16", "short"]) {
        HALF_RANGE
    } else {
        INT_RANGE
    };
    [if is_unsigned { 0.0 } else { min }, max]
}
