//! One tunable number, whichever engine it is of.

use temper_params::{Element, ParamFile, ParamSet};

use super::source::Source;

#[derive(Clone)]
pub struct Param {
    pub name: String,
    pub value: f64,
    /// What it can hold.
    pub limits: [f64; 2],
    /// Whether the author has stated those limits, as the range to search.
    pub has_range: bool,
    /// The size of a probe, if the author has stated one.
    pub step: Option<f64>,
    pub is_integer: bool,
    pub is_of_search: bool,
    /// Whether it is tuned without being named.
    pub is_tuned: bool,
    /// Whether only a build can give it another value. Otherwise an option does.
    pub needs_build: bool,
    pub about: String,
}

impl Param {
    pub(super) fn option(name: &str, value: f64, limits: [f64; 2], is_integer: bool) -> Self {
        let (name, about) = (name.to_owned(), String::new());
        Self {
            name,
            value,
            limits,
            has_range: true,
            step: None,
            is_integer,
            is_of_search: true,
            is_tuned: true,
            needs_build: false,
            about,
        }
    }

    pub(super) fn all_of_set(set: &ParamSet) -> Vec<Self> {
        let about = |entry: &str| set.entries().iter().find(|it| it.name == entry).map(|it| it.about.clone());
        let param = |element: &Element| Self {
            has_range: element.bounded,
            is_of_search: element.file == ParamFile::Search,
            is_tuned: element.tune,
            about: about(&element.entry).unwrap_or_default(),
            ..Self::option(
                &element.name,
                element.value.into(),
                [element.min, element.max].map(f64::from),
                true,
            )
        };
        set.elements().iter().map(param).collect()
    }

    pub(super) fn all_of_source(source: &Source) -> Vec<Self> {
        let numbers =
            source.entries.iter().flat_map(|entry| entry.elements().map(move |number| (entry, number)));
        numbers
            .map(|(entry, (name, literal))| {
                let limits = entry
                    .search_range
                    .map_or(literal.range, |range| range.ends.map(|end| literal.nearest(end)));
                Self {
                    has_range: entry.search_range.is_some(),
                    is_of_search: entry.search_range.is_some(),
                    step: entry.search_range.and_then(|range| range.step),
                    needs_build: true,
                    about: format!("{}, line {}", entry.file, literal.line),
                    ..Self::option(&name, literal.value, limits, literal.decimals.is_none())
                }
            })
            .collect()
    }
}
