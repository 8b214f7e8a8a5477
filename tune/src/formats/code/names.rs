//! How `tune.toml` names a definition.
//!
//! `Tempo` is a constant, `evaluate@bonus` is a variable of that function or a number written after that word in it, and
//! `Value#2/3` is the second of three that would have the same name. The count is part of the name, so that an edit which
//! adds a fourth gives an error, and never another number.

use std::collections::HashMap;

use super::definitions::{self, Definition, Scope};
use super::token::Code;

/// Those of one file. Between them they hold every decimal number in it.
pub struct Definitions {
    pub all: Vec<Definition>,
    /// By the bare name, and by the name with its function.
    by_name: HashMap<String, Vec<usize>>,
}

impl Definitions {
    pub fn of(code: &Code) -> Self {
        let (all, mut by_name) = (definitions::all_in(code), HashMap::<_, Vec<_>>::new());
        for (index, definition) in all.iter().enumerate() {
            let bare = (definition.scope != Scope::Inline).then(|| definition.name.clone());
            for name in bare.into_iter().chain([definition.qualified_name()]) {
                by_name.entry(name).or_default().push(index);
            }
        }
        for (name, found) in &mut by_name {
            prefer(found, |&it| all[it].scope == Scope::Global && all[it].name == *name);
            prefer(found, |&it| all[it].tables.is_ok());
        }
        Self { all, by_name }
    }

    /// The indices of those that `name` may mean.
    pub fn find(&self, name: &str) -> &[usize] {
        let all_of = |name: &str| self.by_name.get(name).map_or(&[][..], Vec::as_slice);
        let Some((name, ordinal)) = name.split_once('#') else { return all_of(name) };
        let found = all_of(name);
        let at = (0..found.len()).find(|at| ordinal == format!("{}/{}", at + 1, found.len()));
        at.map_or(&[], |at| &found[at..=at])
    }

    /// A name that means this one alone, unless it is an expression.
    pub fn name_of(&self, index: usize) -> Option<String> {
        let definition = &self.all[index];
        let is_bare = match definition.scope {
            Scope::Global => true,
            Scope::Assigned => self.find(&definition.name) == [index],
            Scope::Local | Scope::Inline => false,
        };
        let name = if is_bare { definition.name.clone() } else { definition.qualified_name() };
        match self.find(&name) {
            [only] if *only == index => Some(name),
            found => Some(format!("{name}#{}/{}", found.binary_search(&index).ok()? + 1, found.len())),
        }
    }
}

fn prefer(found: &mut Vec<usize>, is_better: impl Fn(&usize) -> bool) {
    if found.iter().any(&is_better) {
        found.retain(is_better);
    }
}
