use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Model::{Logistic, Normalized};
use super::*;

fn sprt(elo0: f64, elo1: f64, model: Model) -> Sprt {
    Sprt::new(Bounds { elo0, elo1 }, 0.05, 0.05, model).unwrap()
}

/// Counts, bounds, model, LLR; then Elo, its error, nElo, its error and LOS in percent.
type Reference = ([u64; 5], (f64, f64), Model, f64, Option<[f64; 5]>);

/// The LLRs are those of fishtest's statistics module.
#[rustfmt::skip]
const REFERENCES: [Reference; 12] = [
    ([365, 16618, 36229, 16974, 390], (0.0, 2.0), Normalized, 2.25037, Some([0.999, 0.923, 1.962, 1.813, 98.308])),
    ([127, 4883, 10712, 5150, 104], (-1.75, 0.25), Normalized, 3.01015, Some([1.830, 1.699, 3.582, 3.325, 98.264])),
    ([0, 0, 0, 0, 5550], (0.0, 5.0), Normalized, 111.79756, None),
    ([223, 9863, 21279, 10037, 246], (0.5, 2.5), Logistic, -3.07413, Some([0.918, 1.206, 1.795, 2.359, 93.200])),
    ([34, 54, 63, 64, 75], (0.0, 5.0), Normalized, 1.30144, Some([55.580, 27.653, 57.936, 28.275, 99.997])),
    ([34, 54, 63, 64, 75], (0.0, 5.0), Logistic, 1.33737, Some([55.580, 27.653, 57.936, 28.275, 99.997])),
    ([332, 433, 498, 333, 334], (0.0, 5.0), Normalized, -1.86382, Some([-8.643, 10.334, -9.173, 10.960, 5.047])),
    ([15, 244, 655, 386, 44], (0.0, 3.0), Normalized, 2.94917, Some([25.899, 7.368, 46.347, 13.134, 100.0])),
    ([15, 244, 655, 386, 44], (0.0, 3.0), Logistic, 5.08422, Some([25.899, 7.368, 46.347, 13.134, 100.0])),
    ([1, 2, 3, 4, 5], (0.0, 10.0), Normalized, 0.27591, Some([120.412, 131.274, 131.318, 124.326, 98.078])),
    ([0, 3, 10, 5, 0], (0.0, 5.0), Normalized, 0.05732, Some([19.322, 53.335, 41.526, 113.494, 76.336])),
    ([0, 0, 100, 0, 0], (0.0, 5.0), Logistic, -1.44165, None),
];

#[test]
fn reference_rows_agree_within_a_thousandth() {
    for (counts, (elo0, elo1), model, llr, figures) in REFERENCES {
        let counts = Pentanomial(counts);
        let compare = |found: f64, expected: f64| {
            assert!((found - expected).abs() < 0.001, "{counts}: {found} is not {expected}");
        };
        compare(sprt(elo0, elo1, model).llr(&counts).unwrap(), llr);
        let Estimate { elo, elo_error, nelo, nelo_error, los } = counts.estimate();
        let found = [elo, elo_error, nelo, nelo_error, los.map(|los| 100.0 * los)];
        match figures {
            Some(expected) => (0..5).for_each(|i| compare(found[i].unwrap(), expected[i])),
            None => assert_eq!(found[1..], [None; 4], "{counts}"),
        }
    }
}

fn draw_pair(odds: &[f64; 5], rng: &mut impl Rng) -> usize {
    let mut left: f64 = rng.random();
    let reached = |odds: &f64| {
        left -= odds;
        left < 0.0
    };
    odds.iter().position(reached).unwrap_or(4)
}

/// Pair odds like those of close engines, tilted until they are `elo` ahead.
fn odds_at(elo: f64, model: Model) -> [f64; 5] {
    let tilted = |tilt: f64| [0.05 - tilt / 4.0, 0.24 - tilt, 0.42, 0.24 + tilt, 0.05 + tilt / 4.0];
    let (mut low, mut high) = (-0.2, 0.2);
    for _ in 0..40 {
        let middle = f64::midpoint(low, high);
        let estimate = Pentanomial(tilted(middle).map(|odds| (odds * 1e11) as u64)).estimate();
        let lead = if model == Logistic { estimate.elo } else { estimate.nelo };
        *(if lead.unwrap() < elo { &mut low } else { &mut high }) = middle;
    }
    tilted(low)
}

/// The share of simulated tests that accept a candidate which is `truth` ahead.
fn acceptance_rate(test: &Sprt, truth: f64, runs: u32) -> f64 {
    let odds = odds_at(truth, test.model);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut accepts = || {
        let mut counts = Pentanomial::default();
        loop {
            counts.add(draw_pair(&odds, &mut rng));
            match test.verdict(test.llr(&counts).unwrap()) {
                Verdict::Undecided => {}
                verdict => return verdict == Verdict::Accepted,
            }
        }
    };
    (0..runs).filter(|_| accepts()).count() as f64 / f64::from(runs)
}

#[test]
fn a_wide_test_errs_about_as_often_as_promised() {
    let test = sprt(0.0, 40.0, Normalized);
    let (false_gains, true_gains) = (acceptance_rate(&test, 0.0, 1000), acceptance_rate(&test, 40.0, 1000));
    assert!((0.03..0.07).contains(&false_gains), "{false_gains}");
    assert!((0.93..0.97).contains(&true_gains), "{true_gains}");
}

#[test]
#[ignore = "simulates ten million pairs"]
fn the_usual_test_accepts_one_in_twenty_on_the_lower_bound() {
    for model in [Normalized, Logistic] {
        let rate = acceptance_rate(&sprt(0.0, 10.0, model), 0.0, 2000);
        println!("{model} [0, 10]: accepted {:.2}% of 2,000 runs", 100.0 * rate);
        assert!((0.035..0.065).contains(&rate), "{model}: {rate}");
    }
}

#[test]
fn extreme_bounds_give_a_number_or_a_refusal() {
    let bounds = Bounds { elo0: -1500.0, elo1: -500.0 };
    assert_eq!(Sprt::new(bounds, 0.05, 0.05, Normalized), Err(SprtError::NoRoot(-1500.0, Normalized)));
    let llr = sprt(-1500.0, -500.0, Logistic).llr(&Pentanomial([144, 3, 1, 0, 0])).unwrap();
    assert!(llr > 0.0 && llr < 100.0, "{llr}");
}

#[test]
fn lopsided_counts_have_a_finite_llr_that_mirrors() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    for _ in 0..3000 {
        let counts = [0; 5].map(|_| [0, 0, 1, 3, 50, 100_000][rng.random_range(0..6)]);
        let mut mirrored = counts;
        mirrored.reverse();
        let model = if rng.random() { Normalized } else { Logistic };
        let elo0 = rng.random_range(-50.0..50.0);
        let elo1 = elo0 + rng.random_range(1.0..50.0);
        let llr = sprt(elo0, elo1, model).llr(&Pentanomial(counts)).unwrap();
        let other = sprt(-elo1, -elo0, model).llr(&Pentanomial(mirrored)).unwrap();
        assert!((llr + other).abs() < 1e-3 * llr.abs().max(1.0), "{counts:?}: {llr}, {other}");
    }
}

#[test]
fn one_pair_or_none_has_no_error_bar() {
    assert_eq!(Pentanomial::default().estimate(), Estimate::default());
    assert_eq!(sprt(0.0, 5.0, Normalized).llr(&Pentanomial::default()), Ok(0.0));
    assert_eq!(Pentanomial([0, 0, 1, 0, 0]).estimate(), Estimate { elo: Some(0.0), ..Estimate::default() });
    assert_eq!(Pentanomial([0, 0, 0, 0, 1]).estimate(), Estimate::default());
}

#[test]
fn counts_and_bounds_parse_as_typed_or_pasted() {
    assert_eq!("[34, 54, 63, 64, 75]".parse(), Ok(Pentanomial([34, 54, 63, 64, 75])));
    assert_eq!("[-5.00, 0.00]".parse(), Ok(Bounds { elo0: -5.0, elo1: 0.0 }));
    for bad in ["1,2,3,4", "1,2,3,4,-5", "1,2,3,4,18446744073709551615"] {
        assert!(bad.parse::<Pentanomial>().is_err(), "{bad}");
    }
    for bad in ["5,0", "0,0", "0", "0,nan", "0,5,10"] {
        assert!(bad.parse::<Bounds>().is_err(), "{bad}");
    }
}

#[test]
fn one_opponent_gives_its_rating_plus_the_elo() {
    let rating = estimate_rating(&[(2500.0, Pentanomial([15, 244, 655, 386, 44]))]).unwrap();
    assert!((rating.elo - 2525.899).abs() < 0.001);
    assert!((rating.error.unwrap() - 7.368).abs() < 0.01);
    assert_eq!(estimate_rating(&[(2500.0, Pentanomial([0, 0, 0, 0, 9]))]), None);
    assert_eq!(estimate_rating(&[]), None);
}

#[test]
fn the_error_bar_of_a_rating_covers_the_truth_95_times_in_100() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    let mut covers = || {
        let results = [2350.0, 2520.0, 2600.0].map(|rating| {
            // Four coin tosses make a pair with the right mean.
            let score = expected_score(2500.0 - rating);
            let mut counts = Pentanomial::default();
            (0..100).for_each(|_| counts.add((0..4).filter(|_| rng.random_bool(score)).count()));
            (rating, counts)
        });
        let rating = estimate_rating(&results).unwrap();
        (rating.elo - 2500.0).abs() < rating.error.unwrap()
    };
    let covered = (0..1000).filter(|_| covers()).count();
    assert!((930..=970).contains(&covered), "{covered}");
}
