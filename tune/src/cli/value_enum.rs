//! Flag values for enums that are declared outside `cli`, where clap is not used.

/// Each variant is listed with its spelling, then any aliases and its help: `Mover "mover" | "stm": "The side to move"`.
macro_rules! value_enum {
    ($kind:ty { $($variant:ident $name:literal $(| $alias:literal)* $(: $help:literal)?),+ $(,)? }) => {
        impl clap::ValueEnum for $kind {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<clap::builder::PossibleValue> {
                Some(match self {
                    $(Self::$variant => clap::builder::PossibleValue::new($name)$(.alias($alias))*$(.help($help))?),+
                })
            }
        }
    };
}

pub(super) use value_enum;
