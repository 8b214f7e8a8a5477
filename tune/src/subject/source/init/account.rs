//! Why each number that is not tuned is left out.

use std::collections::BTreeMap;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Structure,
    Unreached,
    Compared,
    Placeholder,
    TooMany,
    Padding,
    Offset,
    Scale,
    Outcome,
    Idle,
    Irregular,
    Breaks,
}

/// The numbers that are left out for one cause.
#[derive(Default, Serialize)]
pub struct Tally {
    pub numbers: usize,
    /// `FILE:NAME`, where the cause is one that an author may want to overrule.
    pub names: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Account(pub BTreeMap<Cause, Tally>);

impl Cause {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Structure => "indices, sizes, codes, masks and keys",
            Self::Unreached => "with no path to the eval's result",
            Self::Compared => "only compared with something",
            Self::Placeholder => "zeros and ones that start a sum, count or give a sign",
            Self::TooMany => "in tables too large to probe",
            Self::Padding => "names that pad tables",
            Self::Offset => "offsets, which only shift another weight",
            Self::Scale => "scales, which multiply other weights",
            Self::Outcome => "scores of draws, wins and mates",
            Self::Idle => "that moved no eval in the trial positions",
            Self::Irregular => "that move the eval, but not in proportion",
            Self::Breaks => "that break the engine when changed",
        }
    }

    fn is_worth_naming(self) -> bool {
        self >= Self::TooMany
    }
}

impl Account {
    pub fn add(&mut self, cause: Cause, numbers: usize, name: impl FnOnce() -> String) {
        if numbers > 0 {
            let tally = self.0.entry(cause).or_default();
            tally.numbers += numbers;
            tally.names.extend(cause.is_worth_naming().then(name));
        }
    }
}
