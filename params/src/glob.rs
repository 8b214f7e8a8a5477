//! Name patterns. Only `*` and `?` are special, because brackets are part of names.

use crate::Element;

#[derive(Clone, Debug)]
pub struct Glob(Vec<char>);

impl Glob {
    pub fn new(pattern: &str) -> Self {
        Self(pattern.chars().collect())
    }

    pub fn matches(&self, name: &str) -> bool {
        let name: Vec<char> = name.chars().collect();
        let (mut in_pattern, mut in_name) = (0, 0);
        // Only the latest star ever needs to take more, so no pattern takes exponential time.
        let mut last_star = None;
        while in_name < name.len() {
            match (self.0.get(in_pattern), last_star) {
                (Some('*'), _) => {
                    in_pattern += 1;
                    last_star = Some((in_pattern, in_name));
                }
                (Some(&wanted), _) if wanted == '?' || wanted == name[in_name] => {
                    in_pattern += 1;
                    in_name += 1;
                }
                (_, Some((after_star, taken))) => {
                    (in_pattern, in_name) = (after_star, taken + 1);
                    last_star = Some((in_pattern, in_name));
                }
                (_, None) => return false,
            }
        }
        self.0[in_pattern..].iter().all(|&rest| rest == '*')
    }

    /// Matches `passer_by_rank[3].mg` by that name, by `passer_by_rank[3]` or by `passer_by_rank`.
    pub fn selects(&self, element: &Element) -> bool {
        let slot = element.name.split('.').next().unwrap_or_default();
        self.matches(&element.name) || self.matches(slot) || self.matches(&element.entry)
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
