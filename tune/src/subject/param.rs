//! One tunable number, whichever engine it is of.

use temper_params::{Glob, ParamFile, ParamSet};

use super::source::Source;

pub struct Param {
    pub name: String,
    pub value: f64,
    /// Only if the author has stated one.
    pub range: Option<[f64; 2]>,
    pub is_of_search: bool,
    /// Whether it is tuned without being named.
    pub is_tuned: bool,
    pub about: String,
}

impl Param {
    /// `Mobility[2][5].eg` is also matched as `Mobility[2][5]`, `Mobility[2]` and `Mobility`.
    pub fn is_matched_by(&self, glob: &Glob) -> bool {
        let Self { name, .. } = self;
        glob.matches(name) || name.match_indices(['[', '.']).any(|(end, _)| glob.matches(&name[..end]))
    }

    pub(super) fn all_of_set(set: &ParamSet) -> Vec<Self> {
        let param = |element: &temper_params::Element| Self {
            name: element.name.clone(),
            value: element.value.into(),
            range: element.bounded.then_some([element.min, element.max].map(f64::from)),
            is_of_search: element.file == ParamFile::Search,
            is_tuned: element.tune,
            about: set
                .entries()
                .iter()
                .find(|it| it.name == element.entry)
                .map_or(String::new(), |it| it.about.clone()),
        };
        set.elements().iter().map(param).collect()
    }

    pub(super) fn all_of_source(source: &Source) -> Vec<Self> {
        let numbers =
            source.entries.iter().flat_map(|entry| entry.elements().map(move |number| (entry, number)));
        numbers
            .map(|(entry, (name, literal))| Self {
                name,
                value: literal.value,
                range: entry.search_range,
                is_of_search: entry.search_range.is_some(),
                is_tuned: true,
                about: format!("{}, line {}", entry.file, literal.line),
            })
            .collect()
    }
}
