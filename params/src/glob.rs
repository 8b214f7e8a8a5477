//! Name patterns. Only `*` and `?` are special, because brackets are part of names.

use wildmatch::WildMatch;

#[derive(Clone, Debug)]
pub struct Glob(WildMatch);

impl Glob {
    pub fn new(pattern: &str) -> Self {
        Self(WildMatch::new(pattern))
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}

#[cfg(test)]
mod tests {
    use super::Glob;

    #[test]
    fn only_star_and_question_mark_are_special() {
        for (pattern, name, expected) in [
            ("pst_*", "pst_pawn[3].mg", true),
            ("*[3].?g", "pst_pawn[3].eg", true),
            ("*[3].?g", "pst_pawn[13].eg", false),
            ("a[bc]", "ab", false),
            ("*a*b", "aXaXb", true),
            ("", "a", false),
            ("**", "", true),
        ] {
            assert_eq!(Glob::new(pattern).matches(name), expected, "{pattern} on {name}");
        }
    }
}
