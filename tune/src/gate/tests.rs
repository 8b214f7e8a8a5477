//! The gate's error rates, from its own tests on simulated games. `--nocapture` prints them.

use rand::Rng;
use rayon::prelude::*;

use super::sequential::Test;
use crate::io::seeds;
use crate::stats::{NELO_PER_DEVIATION, Pentanomial, Sprt, Verdict};

const DEFAULT: u64 = Test::DEFAULT_GAMES;
const SMALLEST: u64 = 2;
/// The shares of the five results of a pair between equals: as in fast games, and where nearly all pairs are level.
const USUAL: [f64; 5] = [0.1, 0.22, 0.36, 0.22, 0.1];
const DRAWISH: [f64; 5] = [0.0, 0.04, 0.92, 0.04, 0.0];

/// Tilts `even` until the first player is `elo` ahead.
fn pair_odds(even: [f64; 5], elo: f64) -> [f64; 5] {
    let lead = 1.0 / (1.0 + 10_f64.powf(-elo / 400.0)) - 0.5;
    let offset = |result: usize| (result as f64 - 2.0) / 4.0;
    let variance: f64 = (0..5).map(|result| even[result] * offset(result).powi(2)).sum();
    std::array::from_fn(|result| even[result] * (1.0 + lead / variance * offset(result)))
}

/// One stage of one run, over all its resumes.
#[derive(Default)]
struct Stage {
    begun: Option<(Sprt, Pentanomial)>,
    earlier_tests: usize,
}

impl Stage {
    fn play(&mut self, test: &Test, odds: &[f64; 5], random: &mut impl Rng) -> Verdict {
        let goes_on =
            |(sprt, counts): &(Sprt, _)| test.continues(sprt, verdict(sprt, counts) == Verdict::Accepted);
        if self.begun.take_if(|begun| !goes_on(begun)).is_some() {
            self.earlier_tests += 1;
        }
        let (sprt, counts) =
            self.begun.get_or_insert((test.sprt(self.earlier_tests), Pentanomial::default()));
        while verdict(sprt, counts) == Verdict::Undecided && 2 * counts.pairs() < test.cap() {
            let mut left: f64 = random.random();
            let is_drawn = |share: &f64| {
                left -= share;
                left < 0.0
            };
            counts.add(odds.iter().position(is_drawn).unwrap_or(2));
        }
        verdict(sprt, counts)
    }
}

/// The exact LLR is slow, so it is left out while its normal approximation is far from both thresholds.
fn verdict(sprt: &Sprt, counts: &Pentanomial) -> Verdict {
    let ((reject, accept), games) = (sprt.thresholds(), 2.0 * counts.pairs() as f64);
    if let Some((mean, variance)) = counts.moments().filter(|_| games > 200.0) {
        let (bound, lead) = (sprt.bounds.elo1 / NELO_PER_DEVIATION, (mean - 0.5) / (2.0 * variance).sqrt());
        if (reject + 0.5..accept - 0.5).contains(&(games * bound * (lead - bound / 2.0))) {
            return Verdict::Undecided;
        }
    }
    sprt.verdict(sprt.llr(counts).unwrap())
}

/// The share of runs that write, if each is resumed with the next of `budgets` until it does.
fn written(even: [f64; 5], elo: f64, budgets: &[u64], stages: usize) -> f64 {
    const RUNS: u64 = 4000;
    let odds = pair_odds(even, elo);
    let writes = |&run: &u64| {
        let mut random = seeds::stream(seeds::FIXED, run);
        let mut stages: Vec<_> = (0..stages).map(|_| Stage::default()).collect();
        budgets.iter().any(|&games| {
            let test = Test { max_games: Some(games), ..Test::default() };
            stages.iter_mut().all(|stage| stage.play(&test, &odds, &mut random) == Verdict::Accepted)
        })
    };
    let share = (0..RUNS).into_par_iter().filter(writes).count() as f64 / RUNS as f64;
    eprintln!(
        "{elo:+} Elo, budgets {budgets:?}, {stages} stages, pairs {even:?}: {:.1}% written",
        100.0 * share
    );
    share
}

#[test]
fn no_gain_is_written_at_most_one_time_in_twenty_on_any_budget_resumed_or_not() {
    let ever_more: Vec<u64> = (1..=14).map(|doublings| 1 << doublings).collect();
    let resumed = [&[SMALLEST, DEFAULT, 10 * DEFAULT][..], &[DEFAULT, 2 * DEFAULT, 10 * DEFAULT], &ever_more];
    for budgets in [&[SMALLEST][..], &[60], &[DEFAULT], &[10 * DEFAULT]].into_iter().chain(resumed) {
        assert!(written(USUAL, 0.0, budgets, 1) <= 0.05, "{budgets:?}");
    }
    for budgets in [&[60][..], &[60, 200], &[DEFAULT]] {
        assert!(written(DRAWISH, 0.0, budgets, 1) <= 0.05, "{budgets:?}");
    }
}

#[test]
fn the_default_budget_writes_a_real_gain_and_not_a_loss() {
    for (stages, budgets) in
        [(1, &[DEFAULT][..]), (2, &[DEFAULT]), (2, &[DEFAULT, 2 * DEFAULT]), (1, &[SMALLEST, DEFAULT])]
    {
        assert!(written(USUAL, -10.0, budgets, stages) <= 0.01);
        assert!(written(USUAL, 30.0, budgets, stages) >= 0.8);
    }
}

#[test]
fn the_smallest_gain_that_is_announced_is_accepted_more_often_than_not() {
    for games in [200, DEFAULT] {
        let elo = Test { max_games: Some(games), ..Test::default() }.smallest_gain();
        assert!((0.5..0.8).contains(&written(USUAL, elo, &[games], 1)));
    }
}
