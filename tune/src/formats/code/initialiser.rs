//! What follows a definition's `=`, as tables of numbers.

use super::lexer::{Kind, Token};
use super::literal::{HALF_RANGE, Literal};

pub const SQUARES: usize = 64;
const FILES: usize = 8;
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
    /// One number each, or two. A bare number among pairs only fills a place, and its cell is empty.
    pub cells: Vec<Vec<Literal>>,
}

impl NumberTable {
    /// Each number with its name, as `Mobility[2][5].eg`.
    pub fn elements(&self) -> impl Iterator<Item = (String, &Literal)> {
        self.cells.iter().enumerate().flat_map(move |(index, cell)| {
            let index = if self.is_array { format!("[{index}]") } else { String::new() };
            let lanes = if self.is_paired { &[".mg", ".eg"][..] } else { &[""] };
            cell.iter().zip(lanes).map(move |(number, lane)| (format!("{}{index}{lane}", self.name), number))
        })
    }
}

pub enum Value {
    Number(Literal),
    /// With whether round brackets hold it, and each member's key, if any.
    Group(bool, Vec<(Option<String>, Value)>),
}

pub struct Parser<'a> {
    pub tokens: &'a [Token<'a>],
    pub at: usize,
    /// The words of constructors and casts, which may name a type.
    pub words: Vec<&'a str>,
}

impl<'a> Parser<'a> {
    /// After `None`, `at` is where the initialiser stops being plain numbers.
    pub fn value(&mut self, depth: usize) -> Option<Value> {
        let sign = self.take(&["-", "+"]);
        let token = self.tokens.get(self.at)?;
        if token.kind == Kind::Number {
            let literal = Literal::new(sign, token)?;
            self.at += 1;
            return Some(Value::Number(literal));
        }
        let prefix = self.prefix().filter(|_| sign.is_none() && depth < MAX_NESTING)?;
        self.words.extend(prefix.iter().map(|token| token.text));
        self.at += prefix.len();
        let open = self.take(&["(", "[", "{"])?.text;
        let close = [closer(open)];
        let mut members = Vec::new();
        while self.take(&close).is_none() {
            members.push((self.key(), self.value(depth + 1)?));
            if self.take(&[","]).is_none() {
                self.take(&close)?;
                break;
            }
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

    fn take(&mut self, texts: &[&str]) -> Option<&'a Token<'a>> {
        self.tokens.get(self.at).filter(|token| token.is_any(texts)).inspect(|_| self.at += 1)
    }

    /// `name:`, `"name":`, `.name =` or `[NAME] =`.
    fn key(&mut self) -> Option<String> {
        let (key, len) = match &self.tokens[self.at..] {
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
            let is_next_line = len > 0 && token.indent.is_some();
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

impl Value {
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
        let (is_round, members) = match self {
            Self::Number(number) => return add(name.to_owned(), false, false, vec![vec![number.clone()]]),
            Self::Group(is_round, members) => (*is_round, members),
        };
        let is_mg = |key: &String| key.eq_ignore_ascii_case("mg");
        if let Some(pair) = self.pair().filter(|_| members[0].0.as_ref().map_or(is_round, is_mg)) {
            return add(name.to_owned(), false, true, vec![pair]);
        }
        match self.board().or_else(|| self.list()) {
            Some((cells, _)) if cells.is_empty() => {}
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
