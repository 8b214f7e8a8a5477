//! What follows a definition's `=`, as tables of numbers.

use std::ops::Range;

use super::literal::{HALF_RANGE, Literal};
use super::token::{Kind, TOO_MANY_NUMBERS, Token};

pub const SQUARES: usize = 64;
const FILES: usize = 8;
/// A 0x88 board has as many cells of padding as squares, to the right of each rank.
const CELLS_0X88: usize = 128;
/// A 10 by 12 board has two rows of padding above and below, and one cell on each side.
const CELLS_10X12: usize = 120;
const MAX_NESTING: usize = 32;
/// Far longer than any qualified type with its sizes.
const MAX_PREFIX_TOKENS: usize = 64;

/// A single weight, a pair, or a list of either.
#[derive(Clone, Debug, PartialEq)]
pub struct NumberTable {
    /// As `Mobility[2]` or `pst[N]`.
    pub name: String,
    pub is_array: bool,
    pub is_paired: bool,
    /// One number each, or two. The cell of a name, an expression or a bare number among pairs is empty.
    pub cells: Vec<Vec<Literal>>,
}

impl NumberTable {
    /// Each number that is chosen, with its name, as `Mobility[2][5].eg`.
    pub fn elements(&self) -> impl Iterator<Item = (String, &Literal)> {
        self.cells.iter().enumerate().flat_map(move |(index, cell)| {
            let index = if self.is_array { format!("[{index}]") } else { String::new() };
            let lanes = if self.is_paired { &[".mg", ".eg"][..] } else { &[""] };
            cell.iter()
                .zip(lanes)
                .filter(|(number, _)| number.is_chosen)
                .map(move |(number, lane)| (format!("{}{index}{lane}", self.name), number))
        })
    }

    /// Keeps only the numbers whose names pass.
    pub fn choose(&mut self, passes: impl Fn(&str) -> bool) {
        let kept: Vec<_> = self.elements().map(|(name, _)| passes(&name)).collect();
        let chosen = self.cells.iter_mut().flatten().filter(|number| number.is_chosen);
        chosen.zip(kept).for_each(|(number, is_kept)| number.is_chosen = is_kept);
    }
}

pub enum Value {
    /// A member of a table that is a name or an expression.
    Gap,
    Number(Literal),
    /// With whether round brackets hold it, and each member's key, if any.
    Group(bool, Vec<(Option<String>, Value)>),
}

pub struct Parser<'a> {
    /// From the start of the file to the end of what may be read.
    tokens: &'a [Token<'a>],
    pub at: usize,
    /// The words of constructors and casts, which may name a type.
    pub words: Vec<&'a str>,
    /// The indices of the numbers that were read.
    pub numbers: Vec<usize>,
    pub gaps: usize,
    pub first_gap: Option<&'a Token<'a>>,
}

impl<'a> Parser<'a> {
    pub fn new(tokens: &'a [Token<'a>], Range { start, end }: Range<usize>) -> Self {
        Self {
            tokens: &tokens[..end],
            at: start,
            words: Vec::new(),
            numbers: Vec::new(),
            gaps: 0,
            first_gap: None,
        }
    }

    pub fn peek(&self) -> Option<&'a Token<'a>> {
        self.tokens.get(self.at)
    }

    /// After `None`, `at` is where the initialiser stops being plain numbers.
    pub fn value(&mut self, depth: usize) -> Option<Value> {
        let sign = self.take(&["-", "+"]);
        let token = self.peek()?;
        if token.kind == Kind::Number {
            let literal = Literal::new(sign, token)?;
            self.numbers.push(self.at);
            self.at += 1;
            return Some(Value::Number(literal));
        }
        let prefix = self.prefix().filter(|_| sign.is_none() && depth < MAX_NESTING)?;
        self.words.extend(prefix.iter().map(|token| token.text));
        self.at += prefix.len();
        let open = self.take(&["(", "[", "{"])?.text;
        let (close, start) = ([closer(open)], self.at);
        // The arguments of a call are a table only if they are all numbers.
        let may_have_gaps = open != "(" || prefix.is_empty();
        let mut members = Vec::new();
        while self.take(&close).is_none() {
            let key = self.key();
            members.push((
                key,
                if may_have_gaps { self.member(depth, close[0]) } else { self.value(depth + 1) }?,
            ));
            if self.take(&[","]).is_none() {
                self.take(&close)?;
                break;
            }
        }
        let is_size = open == "(" && token.text == "new" && matches!(members[..], [(None, Value::Number(_))]);
        if is_size || (!members.is_empty() && members.iter().all(|(_, it)| matches!(it, Value::Gap))) {
            self.at = start;
            return None;
        }
        // Brackets that only wrap, as in `Value(5)`, `np.array([…])` and `std::array{{…}}`.
        match &members[..] {
            [(None, only)]
                if open == "(" || (open == "{" && depth == 0 && matches!(only, Value::Group(false, _))) =>
            {
                members.pop().map(|member| member.1)
            }
            _ => Some(Value::Group(open == "(", members)),
        }
    }

    /// A value, or else a gap that reaches to the next comma.
    fn member(&mut self, depth: usize, close: &str) -> Option<Value> {
        let (start, numbers, gaps, first_gap) = (self.at, self.numbers.len(), self.gaps, self.first_gap);
        let value = self.value(depth + 1);
        if value.is_some() && self.peek()?.is_any(&[",", close]) {
            return value;
        }
        let stop = std::mem::replace(&mut self.at, start);
        self.numbers.truncate(numbers);
        (self.gaps, self.first_gap) = (gaps + 1, first_gap.or(self.tokens.get(stop)));
        while !self.peek()?.is_any(&[",", close]) {
            // A block of statements, or a branch for the preprocessor, is no table.
            let token = self.peek().filter(|it| {
                !it.is_any(&[";", ")", "]", "}", TOO_MANY_NUMBERS]) && !it.text.starts_with('#')
            })?;
            self.at = token.closer.unwrap_or(self.at) + 1;
        }
        Some(Value::Gap)
    }

    fn take(&mut self, texts: &[&str]) -> Option<&'a Token<'a>> {
        self.peek().filter(|token| token.is_any(texts)).inspect(|_| self.at += 1)
    }

    /// `name:`, `"name":`, `.name =` or `[NAME] =`.
    fn key(&mut self) -> Option<String> {
        let (key, len) = match self.tokens.get(self.at..)? {
            [key, mark, ..] if key.kind != Kind::Mark && mark.is_any(&[":", "=", "=>"]) => (key, 2),
            [dot, key, mark, ..] if dot.text == "." && mark.text == "=" => (key, 3),
            [open, key, close, mark, ..]
                if (open.text, close.text) == ("[", "]") && mark.is_any(&[":", "="]) =>
            {
                (key, 4)
            }
            [_, dot, key, mark, ..] if dot.is_any(&[".", "::"]) && mark.text == ":" => (key, 4),
            _ => return None,
        };
        self.at += len;
        Some(key.text.trim_matches(['"', '\'']).to_owned())
    }

    /// What stands before the bracket that holds the numbers: `S`, `new int[]`, `[8][8]int`, `vec!` or nothing.
    fn prefix(&self) -> Option<&'a [Token<'a>]> {
        let rest = &self.tokens[self.at..];
        let (mut len, mut angles, mut list) = (0, 0, None);
        while let Some(token) = rest.get(len).filter(|_| len < MAX_PREFIX_TOKENS) {
            // A name at the end of a line is a value, in a language without semicolons.
            let is_next_line = len > 0 && token.starts_line;
            match token.text {
                "{" if angles == 0 => return Some(&rest[..len]),
                "(" if angles == 0 && list.is_none() && !is_next_line => return Some(&rest[..len]),
                _ if is_next_line => break,
                "<" => angles += 1,
                ">" if angles > 0 => angles -= 1,
                _ if angles > 0 => {}
                "[" => {
                    let is_index = len > 0 && !rest[len - 1].is_any(&["!", "&"]);
                    list = list.or((!is_index).then_some(len));
                    let sizes = rest[len + 1..].iter().take(MAX_PREFIX_TOKENS);
                    match sizes.enumerate().find(|(_, token)| token.is_any(&["[", "]", "{", "("])) {
                        Some((inner, token)) if token.text == "]" => len += inner + 1,
                        _ => break,
                    }
                }
                "::" | "." | "!" | "&" => {}
                _ if token.kind == Kind::Word => {}
                _ => break,
            }
            len += 1;
        }
        list.map(|len| &rest[..len])
    }
}

fn closer(open: &str) -> &'static str {
    match open {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

/// The 64 squares of a board whose padding is all alike, or else the cells as they are.
fn without_padding(cells: Vec<Vec<Literal>>) -> Vec<Vec<Literal>> {
    let is_square: fn(usize) -> bool = match cells.len() {
        CELLS_10X12 => |at| (2..10).contains(&(at / 10)) && (1..9).contains(&(at % 10)),
        len if len.is_multiple_of(CELLS_0X88) => |at| at % 16 < FILES,
        _ => return cells,
    };
    let values = |at: usize| cells[at].iter().map(|number| number.value);
    let mut padding = (0..cells.len()).filter(|&at| !is_square(at));
    let first = padding.next().unwrap_or_default();
    // Two blank boards of 64 are told from one of 0x88 by their lines, which no tuning changes.
    let line = |at: usize| cells[at].first().map(|number| number.line);
    let is_in_ranks = cells.len() == CELLS_10X12
        || line(first).is_none_or(|own| line(0) == Some(own) && line(2 * FILES) != Some(own));
    if !is_in_ranks || !padding.all(|at| values(at).eq(values(first))) {
        return cells;
    }
    cells.into_iter().enumerate().filter(|&(at, _)| is_square(at)).map(|(_, cell)| cell).collect()
}

impl Value {
    /// As `S(1, 2)` or `{mg: 1, eg: 2}`.
    pub fn is_pair(&self) -> bool {
        let Self::Group(is_round, members) = self else { return false };
        self.pair().is_some() && members[0].0.as_ref().map_or(*is_round, |key| key.eq_ignore_ascii_case("mg"))
    }

    fn pair(&self) -> Option<Vec<Literal>> {
        let Self::Group(_, members) = self else { return None };
        let [(_, Self::Number(mg)), (_, Self::Number(eg))] = &members[..] else { return None };
        let mut pair = vec![mg.clone(), eg.clone()];
        pair.iter_mut().for_each(|half| half.narrow_to(HALF_RANGE));
        Some(pair)
    }

    /// As one list of numbers, or of pairs: its cells, and whether they are pairs.
    fn list(&self) -> Option<(Vec<Vec<Literal>>, bool)> {
        let Self::Group(_, members) = self else { return None };
        let is_paired = members.iter().any(|(_, member)| matches!(member, Self::Group(..)));
        let cell = |(key, member): &(Option<String>, Value)| match member {
            _ if key.is_some() => None,
            Self::Gap => Some(Vec::new()),
            Self::Number(_) if is_paired => Some(Vec::new()),
            Self::Number(number) => Some(vec![number.clone()]),
            Self::Group(..) => member.pair(),
        };
        Some((members.iter().map(cell).collect::<Option<_>>()?, is_paired))
    }

    /// Eight lists of eight are one board.
    fn board(&self) -> Option<(Vec<Vec<Literal>>, bool)> {
        let Self::Group(_, members) = self else { return None };
        let rank = |(_, member): &(_, Value)| member.list().filter(|(cells, _)| cells.len() == FILES);
        let (ranks, pairings): (Vec<_>, Vec<_>) = members.iter().map(rank).collect::<Option<_>>()?;
        (ranks.len() == FILES && pairings.iter().all(|&it| it == pairings[0]))
            .then(|| (ranks.concat(), pairings[0]))
    }

    pub fn tables(&self, name: &str, tables: &mut Vec<NumberTable>) {
        let mut add = |name: String, is_array, is_paired, cells| {
            tables.push(NumberTable { name, is_array, is_paired, cells });
        };
        let members = match self {
            Self::Gap => return,
            Self::Number(number) => return add(name.to_owned(), false, false, vec![vec![number.clone()]]),
            Self::Group(_, members) => members,
        };
        if let Some(pair) = self.pair().filter(|_| self.is_pair()) {
            return add(name.to_owned(), false, true, vec![pair]);
        }
        let list = || {
            self.list().filter(|(cells, _)| !cells.is_empty()).map(|(cells, it)| (without_padding(cells), it))
        };
        match self.board().or_else(list) {
            Some((cells, is_paired)) if cells.len() > SQUARES && cells.len().is_multiple_of(SQUARES) => {
                for (index, board) in cells.chunks(SQUARES).enumerate() {
                    add(format!("{name}[{index}]"), true, is_paired, board.to_vec());
                }
            }
            Some((cells, is_paired)) => add(name.to_owned(), true, is_paired, cells),
            None => {
                for (index, (key, member)) in members.iter().enumerate() {
                    member.tables(&format!("{name}[{}]", key.clone().unwrap_or(index.to_string())), tables);
                }
            }
        }
    }
}
