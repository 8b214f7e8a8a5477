//! Choosing parameters by name, as `--only` and `--freeze` do in every command.

use anyhow::{Result, bail};
use temper_params::Glob;

#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    pub only: &'a [String],
    pub freeze: &'a [String],
    /// As for the names of UCI options.
    pub ignores_case: bool,
}

impl Selection<'_> {
    /// Whether each of the `names` is chosen. Without `only`, those that are `usual` by their index are.
    pub fn choose(&self, names: &[&str], usual: impl Fn(usize) -> bool) -> Result<Vec<bool>> {
        let mut chosen: Vec<_> = (0..names.len()).map(|index| self.only.is_empty() && usual(index)).collect();
        for (patterns, is_chosen) in [(self.only, true), (self.freeze, false)] {
            for pattern in patterns {
                self.matching(pattern, names)?.into_iter().for_each(|index| chosen[index] = is_chosen);
            }
        }
        Ok(chosen)
    }

    /// The indices of the `names` that a glob matches, of which there must be one. `Mobility[2][5].eg` is also matched as
    /// `Mobility[2][5]`, `Mobility[2]` and `Mobility`.
    pub fn matching(&self, pattern: &str, names: &[&str]) -> Result<Vec<usize>> {
        let folded = |text: &str| if self.ignores_case { text.to_lowercase() } else { text.to_owned() };
        let glob = Glob::new(&folded(pattern));
        let matches = |&index: &usize| stems(&folded(names[index])).any(|stem| glob.matches(stem));
        let found: Vec<_> = (0..names.len()).filter(matches).collect();
        if found.is_empty() {
            let distance = |name: &&str| strsim::osa_distance(&pattern.to_lowercase(), &name.to_lowercase());
            let nearest = names.iter().flat_map(|name| stems(name)).min_by_key(distance);
            bail!(
                "no parameter matches {pattern:?}{}",
                nearest.map_or(String::new(), |it| format!("; the nearest name is {it}"))
            );
        }
        Ok(found)
    }
}

/// `a[2].mg` has the stems `a`, `a[2]` and itself.
pub(super) fn stems(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices(['[', '.']).map(|(end, _)| &name[..end]).chain([name])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_overrides_the_usual_choice_and_freeze_overrides_both() {
        let names = ["table[0].mg", "table[0].eg", "table[1].eg", "Margin"];
        let chosen = |only: &[&str], freeze: &[&str], ignores_case| {
            let [only, freeze] =
                [only, freeze].map(|globs| globs.iter().map(|&it| it.to_owned()).collect::<Vec<_>>());
            Selection { only: &only, freeze: &freeze, ignores_case }.choose(&names, |index| index < 3)
        };
        assert_eq!(chosen(&[], &["table[1]"], false).unwrap(), [true, true, false, false]);
        assert_eq!(chosen(&["table", "margin"], &["*.mg"], true).unwrap(), [false, true, true, true]);
        assert!(chosen(&["margin"], &[], false).unwrap_err().to_string().ends_with("nearest name is Margin"));
    }
}
