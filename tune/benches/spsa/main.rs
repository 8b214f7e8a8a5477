//! `auto` against `classic` on simulated engines: `cargo bench --bench spsa [-- SEEDS [FIRST_SEED]]`.

mod landscape;

use std::ops::Range;
use std::process::ExitCode;

use landscape::{Landscape, Shape};
use rayon::prelude::*;
use temper_tune::io::seeds;
use temper_tune::report::table;
use temper_tune::spsa::optimizer::{Plan, Schedule};

const SEEDS: u64 = 40;
/// The constants of `auto` were chosen on seeds below 100.
const FIRST_SEED: u64 = 1000;
const IN_FLIGHT: u32 = 32;
const MOST_LOSS_FROM_BEST: f64 = 1.0;

struct Case {
    shape: Shape,
    parameters: usize,
    start_loss: f64,
    iterations: u64,
    pairs: u32,
    /// `auto` must do as well as `classic` does with this many times the games.
    handicap: u64,
}

const fn case(shape: Shape, handicap: u64) -> Case {
    Case { shape, parameters: 30, start_loss: 40.0, iterations: 2000, pairs: 4, handicap }
}

const CASES: [Case; 9] = [
    case(Shape::Plain, 4),
    Case { parameters: 108, start_loss: 60.0, pairs: 8, ..case(Shape::Plain, 4) },
    case(Shape::Cliffs, 2),
    case(Shape::Coupled, 2),
    case(Shape::AlreadyBest, 1),
    case(Shape::Plateaus, 4),
    case(Shape::Integers, 4),
    Case { parameters: 10, ..case(Shape::WideRanges, 4) },
    Case { parameters: 6, start_loss: 150.0, iterations: 400, pairs: 2, ..case(Shape::Plain, 4) },
];

#[derive(Clone, Copy)]
struct Mean {
    value: f64,
    standard_error: f64,
}

impl Mean {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        let count = values.clone().count() as f64;
        let value = values.clone().sum::<f64>() / count;
        let variance = values.map(|one| (one - value).powi(2)).sum::<f64>() / (count - 1.0);
        Self { value, standard_error: (variance / count).sqrt() }
    }

    fn text(self) -> String {
        format!("{:.2} ± {:.2}", self.value, self.standard_error)
    }
}

impl Case {
    fn plan(&self, schedule: Schedule, times: u64, seed: u64) -> Plan {
        // The baseline is spared stale results.
        let in_flight = if schedule == Schedule::Auto { IN_FLIGHT } else { 1 };
        Plan {
            iterations: self.iterations * times,
            pairs: self.pairs,
            in_flight,
            seed: seeds::derive(seed, 1),
        }
    }

    /// The Elo still lost, and how many parameters ended outside their noise bands.
    fn run(&self, schedule: Schedule, times: u64, seeds: &Range<u64>) -> (Mean, Mean) {
        let run = |seed| {
            let landscape = Landscape::new(self.shape, self.parameters, self.start_loss, seed);
            landscape.tune(schedule, self.plan(schedule, times, seed))
        };
        let outcomes: Vec<_> = seeds.clone().into_par_iter().map(run).collect();
        let moved = outcomes.iter().map(|outcome| outcome.moved as f64);
        (Mean::of(outcomes.iter().map(|outcome| outcome.elo_lost)), Mean::of(moved))
    }
}

/// Many cores need many games in flight, so each probe is built from older results.
fn print_cost_of_delay(seeds: &Range<u64>) {
    const GAMES_PER_CORE: u64 = 2;
    let large = &CASES[1];
    let row = |cores: u64| {
        let lost = |times| {
            let run = |seed| {
                let plan = large.plan(Schedule::Auto, times, seed);
                let in_flight = (cores * GAMES_PER_CORE).div_ceil(plan.games_per_iteration()) as u32;
                let landscape = Landscape::new(large.shape, large.parameters, large.start_loss, seed);
                landscape.tune(Schedule::Auto, Plan { in_flight, ..plan }).elo_lost
            };
            Mean::of(seeds.clone().into_par_iter().map(run).collect::<Vec<_>>().into_iter()).text()
        };
        vec![cores.to_string(), lost(1), lost(8)]
    };
    let [games, more] = [1, 8].map(|times| format!("{} games", large.plan(Schedule::Auto, times, 0).games()));
    println!(
        "\nElo lost by auto with {} parameters and {GAMES_PER_CORE} games in flight for each core",
        large.parameters
    );
    print!("{}", table::aligned(&["cores", &games, &more], [64, 1000, 10_000].map(row)));
}

/// The games of a default run, in larger or smaller batches.
fn print_cost_of_batches(seeds: &Range<u64>) {
    const PAIRS: u64 = 2000;
    let large = &CASES[1];
    let row = |pairs: u32| {
        let run = |seed| {
            let plan = Plan {
                iterations: PAIRS / u64::from(pairs),
                pairs,
                in_flight: IN_FLIGHT.div_ceil(pairs),
                seed,
            };
            Landscape::new(large.shape, large.parameters, 200.0, seed).tune(Schedule::Auto, plan).elo_lost
        };
        vec![
            pairs.to_string(),
            Mean::of(seeds.clone().into_par_iter().map(run).collect::<Vec<_>>().into_iter()).text(),
        ]
    };
    println!("\nElo lost by auto, of 200, with {} parameters and {PAIRS} pairs in all", large.parameters);
    print!("{}", table::aligned(&["pairs an iteration", "lost"], [1, 2, 4, 8, 16].map(row)));
}

fn main() -> ExitCode {
    let mut numbers = std::env::args().filter_map(|argument| argument.parse::<u64>().ok());
    let (count, first) = (numbers.next().unwrap_or(SEEDS), numbers.next().unwrap_or(FIRST_SEED));
    let seeds = first..first + count;
    let (mut rows, mut all_met) = (Vec::new(), true);
    for case in &CASES {
        let (auto, moved) = case.run(Schedule::Auto, 1, &seeds);
        let [classic, handicapped] =
            [1, case.handicap].map(|times| case.run(Schedule::Classic, times, &seeds).0);
        let from_best = case.shape == Shape::AlreadyBest;
        let met = if from_best { auto.value < MOST_LOSS_FROM_BEST } else { auto.value <= handicapped.value };
        all_met &= met;
        rows.push(vec![
            format!("{:?}", case.shape),
            case.parameters.to_string(),
            case.plan(Schedule::Auto, 1, first).games().to_string(),
            if from_best { 0.0 } else { case.start_loss }.to_string(),
            auto.text(),
            classic.text(),
            format!("{}x: {}", case.handicap, handicapped.text()),
            format!("{:.1}", moved.value),
            if met { "met" } else { "MISSED" }.to_owned(),
        ]);
    }
    println!("Elo lost, mean ± standard error over seeds {seeds:?}");
    let header =
        ["landscape", "parameters", "games", "start", "auto", "classic", "with more games", "moved", "goal"];
    print!("{}", table::aligned(&header, rows));
    print_cost_of_delay(&seeds);
    print_cost_of_batches(&seeds);
    if all_met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
