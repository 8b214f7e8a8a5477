//! The numbers that may be weights. Each costs builds to try, so the parse first rules out what it can.

use std::collections::{BTreeSet, HashSet};

use super::account::Cause;
use super::flow::{Flow, Name, Spot};
use crate::formats::code::{self, Definition, Kind, Literal, NumberTable, Role, Scope};
use crate::subject::change::Values;
use crate::subject::source::numbers::Files;

/// Above a king's value in most engines.
const MAX_WEIGHT: f64 = 100_000.0;
/// A larger table is a network, or computed.
const MAX_NUMBERS: usize = 4096;
/// So many names in a row that count up by one are an enum.
const MIN_ENUM_RUN: usize = 3;
const MIN_PERMUTATION: usize = 8;

/// What the eval depends on.
pub struct Reach<'a> {
    /// All that flows into its result.
    names: HashSet<Name<'a>>,
    /// It and the functions that it calls.
    functions: HashSet<Spot>,
    /// The names in those functions.
    read: HashSet<Name<'a>>,
}

impl<'a> Reach<'a> {
    pub fn of(flow: &Flow<'a>, evals: &[Spot]) -> Self {
        let (names, functions) =
            (flow.upstream_of(evals), flow.called_by(evals).into_iter().collect::<HashSet<_>>());
        let is_read = |name: &&Name<'a>| {
            flow.uses(**name).iter().any(|&it| flow.function_at(it).is_some_and(|it| functions.contains(&it)))
        };
        Self { read: names.iter().filter(is_read).copied().collect(), names, functions }
    }
}

/// One definition of plain numbers, under its name in `tune.toml`.
pub struct Candidate<'a> {
    pub file: usize,
    pub definition: &'a Definition,
    /// `FILE:NAME`
    pub spec: String,
    pub tables: Vec<NumberTable>,
    /// Wherever it is read. An inline number is read where it stands.
    pub uses: Vec<Spot>,
    pub is_enum_member: bool,
}

impl<'a> Candidate<'a> {
    pub fn all_in(flow: &'a Flow<'a>) -> Vec<Self> {
        let mut all = Vec::new();
        for (file, found) in flow.files.iter().enumerate() {
            for (index, definition) in
                found.definitions.all.iter().enumerate().filter(|(_, it)| it.tables.is_ok())
            {
                let Some(name) = found.definitions.name_of(index) else { continue };
                let spec = format!("{}:{name}", found.path);
                let uses = flow
                    .name_of(file, definition)
                    .map_or(vec![(file, definition.value_at)], |it| flow.uses(it).to_vec());
                all.push(Self {
                    file,
                    definition,
                    tables: definition.tables_named(&spec),
                    spec,
                    uses,
                    is_enum_member: false,
                });
            }
        }
        let counts_up = |a: &Self, b: &Self| {
            let is_constant = |it: &Self| it.definition.scope == Scope::Global;
            is_constant(a)
                && is_constant(b)
                && a.scalar().zip(b.scalar()).is_some_and(|(a, b)| b.value == a.value + 1.0)
        };
        all.chunk_by_mut(counts_up)
            .filter(|run| run.len() >= MIN_ENUM_RUN)
            .flatten()
            .for_each(|it| it.is_enum_member = true);
        all
    }

    pub fn elements(&self) -> impl Iterator<Item = (String, &Literal)> {
        self.tables.iter().flat_map(NumberTable::elements)
    }

    pub fn len(&self) -> usize {
        self.tables.iter().flat_map(|table| &table.cells).map(Vec::len).sum()
    }

    /// Its number, if it has only one and is no table.
    pub fn scalar(&self) -> Option<&Literal> {
        match &self.tables[..] {
            [NumberTable { is_array: false, is_paired: false, cells, .. }] => Some(&cells[0][0]),
            _ => None,
        }
    }

    /// Whether it is used anywhere as an index, a size, a label or a mask.
    pub fn is_structure(&self, flow: &Flow) -> bool {
        let is_so_used = |&spot: &Spot| flow.token(spot).place.role == Role::Structure;
        let is_single = self.scalar().is_some() || self.definition.scope == Scope::Inline;
        self.is_enum_member
            || self.is_permutation()
            || self.elements().any(|(_, number)| number.value.abs() > MAX_WEIGHT)
            || (is_single && self.uses.iter().any(is_so_used))
    }

    /// Whether it is a name that stands alone in many cells, as the mark for a square off a 0x88 board does.
    fn pads_tables(&self, flow: &Flow) -> bool {
        let is_cell = |&&(file, at): &&Spot| {
            let tokens = &flow.files[file].code.tokens;
            at > 0 && tokens[at - 1].text == "," && tokens.get(at + 1).is_some_and(|it| it.text == ",")
        };
        self.scalar().is_some() && self.uses.iter().filter(is_cell).count() >= code::SQUARES / 2
    }

    /// Such a table mirrors squares or ranks.
    fn is_permutation(&self) -> bool {
        let values: BTreeSet<_> = self.elements().map(|(_, number)| number.value as i64).collect();
        self.len() >= MIN_PERMUTATION && values.into_iter().eq(0..self.len() as i64)
    }

    /// Whether it can flow into one of the `reached` names.
    pub fn is_reached(&self, flow: &Flow, reached: &Reach) -> bool {
        self.roles_in(flow, reached).iter().any(|role| matches!(role, Role::Value | Role::InFactor(_)))
    }

    fn roles_in(&self, flow: &Flow, reached: &Reach) -> Vec<Role> {
        self.uses_in(flow, reached).map(|spot| flow.token(spot).place.role).collect()
    }

    fn uses_in(&self, flow: &Flow, reached: &Reach) -> impl Iterator<Item = Spot> {
        self.uses.iter().copied().filter(|&spot| {
            !flow.is_dead(spot) && flow.sinks(spot).iter().any(|sink| reached.names.contains(sink))
        })
    }

    /// Whether it is used in the eval's own functions, or is assigned straight to something that they read.
    pub fn is_near(&self, flow: &Flow, reached: &Reach) -> bool {
        self.uses_in(flow, reached).any(|spot| {
            flow.function_at(spot).is_some_and(|it| reached.functions.contains(&it))
                || (self.definition.scope != Scope::Inline
                    && flow.sinks(spot).iter().any(|sink| reached.read.contains(sink)))
        })
    }

    fn is_quantity_in(&self, flow: &Flow, reached: &Reach) -> bool {
        let is_inside = |spot| flow.function_at(spot).is_some_and(|it| reached.functions.contains(&it));
        self.uses.iter().any(|&spot| is_inside(spot) && flow.token(spot).place.role == Role::Value)
    }

    /// Whether it divides, and has no other use for the eval outside the functions where it does.
    fn is_a_scale(&self, flow: &Flow, reached: &Reach) -> bool {
        let uses =
            |role: Role| self.uses_in(flow, reached).filter(move |&it| flow.token(it).place.role == role);
        let dividing: Vec<_> = uses(Role::Divisor).map(|it| flow.function_at(it)).collect();
        !dividing.is_empty() && uses(Role::Value).all(|it| dividing.contains(&flow.function_at(it)))
    }

    /// Why it is no weight, if that shows in the source. A table is always tried, as set-up code may hide its path.
    pub fn objection(&self, flow: &Flow, reached: &Reach, constants: &HashSet<&str>) -> Option<Cause> {
        let is_own = matches!(self.definition.scope, Scope::Inline | Scope::Local)
            || (self.definition.scope == Scope::Assigned && !self.definition.function.is_empty());
        let all = |test: fn(&Literal) -> bool| self.elements().all(|(_, number)| test(number));
        let roles = self.roles_in(flow, reached);
        let multiplies_a_constant = |spot: Spot| {
            let (Role::InFactor([start, end]), code) =
                (flow.token(spot).place.role, &flow.files[spot.0].code)
            else {
                return false;
            };
            let factor = &code.tokens[code.within(&(start..end))];
            factor.iter().any(|it| {
                it.place.role != Role::Structure && (it.kind == Kind::Number || constants.contains(it.text))
            })
        };
        Some(match self.scalar() {
            _ if self.is_structure(flow) => Cause::Structure,
            _ if flow.is_dead((self.file, self.definition.value_at)) => Cause::Unreached,
            _ if self.len() > MAX_NUMBERS => Cause::TooMany,
            _ if self.pads_tables(flow) => Cause::Padding,
            None if all(|it| it.value == 0.0)
                && (is_own || self.definition.gap.is_some() || self.len() <= 1) =>
            {
                Cause::Placeholder
            }
            None if self.uses.is_empty() => Cause::Unreached,
            // A few numbers in a function are more often its working values than a table of weights.
            None if is_own && self.len() < code::SQUARES / 4 && !self.is_reached(flow, reached) => {
                Cause::Unreached
            }
            None => return None,
            // Points of king danger reach the eval as an index.
            Some(_) if roles.is_empty() && !is_own && self.is_quantity_in(flow, reached) => return None,
            Some(_) if roles.is_empty() => Cause::Unreached,
            Some(_) if self.is_a_scale(flow, reached) && self.is_near(flow, reached) => Cause::Scale,
            Some(_) if !self.is_reached(flow, reached) && roles.contains(&Role::Divisor) => Cause::Unreached,
            Some(_) if !self.is_reached(flow, reached) => Cause::Compared,
            Some(_)
                if is_own
                    && self.definition.scope != Scope::Assigned
                    && all(|it| [0.0, 1.0].contains(&it.value.abs())) =>
            {
                Cause::Placeholder
            }
            Some(_) if is_own && all(|it| it.value == 0.0) => Cause::Placeholder,
            Some(_) if self.uses_in(flow, reached).all(multiplies_a_constant) => Cause::Offset,
            Some(_) => return None,
        })
    }
}

/// The files that hold `candidates`, with these `values`.
pub fn files_with(flow: &Flow, candidates: &[&Candidate], values: &Values) -> Files {
    let changed: HashSet<_> = candidates.iter().map(|it| it.file).collect();
    let splice = |file: usize| {
        let tables = candidates.iter().filter(|it| it.file == file).map(|it| &it.tables[..]);
        let text = code::splice(flow.files[file].code.text, tables, |name| values.get(name).copied());
        (flow.files[file].path.to_owned(), text)
    };
    changed.into_iter().map(splice).collect()
}
