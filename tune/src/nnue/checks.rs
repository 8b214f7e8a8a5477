//! What a candidate must pass to become the default.

use serde::Serialize;

use super::validate::Validation;
use crate::gate::{Decision, LadderResult, Played};
use crate::stats::Verdict;

/// The engine truncates twice, and the output bias is rounded.
const MAX_EXPORT_DIFFERENCE: f64 = 2.0;
const MAX_BUCKET_RATIO: f64 = 1.25;
/// The search's margins are in centipawns, so an eval that shrinks them all plays worse than its loss says.
const MIN_SPREAD_RATIO: f64 = 0.8;

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub passed: bool,
    pub detail: String,
}

/// The checks that need no games.
pub fn of_validation(Validation { overall, buckets, spread, export }: &Validation) -> Vec<Check> {
    let ratios = buckets.iter().map(|bucket| (bucket.errors.ratio(), bucket.name()));
    let (worst, worst_name) = ratios.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    let expected_spread = spread.labels.map_or(spread.current, |labels| labels.min(spread.current));
    let check = |name, passed, detail| Check { name, passed, detail };
    vec![
        check(
            "export",
            export.largest_difference <= MAX_EXPORT_DIFFERENCE,
            format!(
                "the file is within {:.1} cp of the trainer; the limit is {MAX_EXPORT_DIFFERENCE}",
                export.largest_difference
            ),
        ),
        check(
            "validation",
            overall.candidate < overall.current,
            format!("held-out error {:.6}, against {:.6} now", overall.candidate, overall.current),
        ),
        check(
            "buckets",
            // A network of zeros cannot be beaten in level positions.
            worst <= MAX_BUCKET_RATIO || spread.current == 0.0,
            format!(
                "the worst has {worst:.2} times its error now ({worst_name}); the limit is {MAX_BUCKET_RATIO}"
            ),
        ),
        check(
            "spread",
            spread.candidate >= MIN_SPREAD_RATIO * expected_spread,
            format!("{:.0} cp; under {:.0} is timid", spread.candidate, MIN_SPREAD_RATIO * expected_spread),
        ),
    ]
}

pub fn of_matches(decision: &Decision) -> impl Iterator<Item = Check> {
    let of_ladder = |ladder: &LadderResult| Check {
        name: "opponent",
        passed: ladder.veto().is_none(),
        detail: format!("it scored {}", ladder.in_words()),
    };
    decision.stages().map(of_match).chain(decision.ladder.iter().map(of_ladder))
}

fn of_match(played: &Played) -> Check {
    let detail = format!("{} after {} games", played.verdict(), played.summary.total.games);
    Check { name: "match", passed: played.verdict() == Verdict::Accepted, detail }
}

/// The failed checks, as a reason not to promote.
pub fn objection(checks: &[Check]) -> Option<String> {
    let failed: Vec<_> = checks.iter().filter(|check| !check.passed).map(|check| check.name).collect();
    (!failed.is_empty()).then(|| format!("the network did not pass these checks: {}", failed.join(", ")))
}
