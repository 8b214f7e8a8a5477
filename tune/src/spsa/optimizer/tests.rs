use rand_distr::StandardNormal;

use super::*;

const SCHEDULES: [Schedule; 2] = [Schedule::Auto, Schedule::Classic];
const PLAN: Plan = Plan { iterations: 1000, pairs: 8, in_flight: 32, seed: 1 };

/// Plays `iterations` more against an engine that loses `loss` Elo, and returns their probes.
fn play(optimizer: &mut Optimizer, iterations: u64, loss: impl Fn(&[f64]) -> f64) -> Vec<Probe> {
    let games = optimizer.plan().games_per_iteration() as f64;
    let play_one = |_| {
        while optimizer.ask().is_some() {}
        let probe = optimizer.pending().next().unwrap().clone();
        let noise: f64 = seeds::stream(!optimizer.plan().seed, probe.iteration).sample(StandardNormal);
        let expected = ((loss(&probe.sides[1]) - loss(&probe.sides[0])) / ELO_PER_POINT).tanh();
        optimizer.tell(games * expected + games.sqrt() * USUAL_GAME_NOISE * noise);
        probe
    };
    (0..iterations).map(play_one).collect()
}

fn margins(count: usize) -> Vec<Parameter> {
    (0..count).map(|index| Parameter::new(&format!("p{index}"), true, 50.0, 0.0, 100.0)).collect()
}

#[test]
fn integer_sides_always_differ_and_are_legal_even_with_tiny_probes_at_a_bound() {
    let narrow = |start, max| Parameter { c_end: 0.2, ..Parameter::new("depth", true, start, 0.0, max) };
    let parameters = vec![narrow(0.0, 1.0), narrow(3.0, 6.0), narrow(6.0, 6.0)];
    for schedule in SCHEDULES {
        let mut optimizer = Optimizer::new(parameters.clone(), schedule, PLAN);
        for Probe { sides: [first, second], .. } in play(&mut optimizer, PLAN.iterations, |_| 0.0) {
            for ((first, second), parameter) in first.into_iter().zip(second).zip(&parameters) {
                assert_ne!(first, second);
                assert!([first, second].iter().all(|&value| parameter.round(value) == value));
            }
        }
    }
}

#[test]
fn verdicts_tell_a_move_from_noise_and_from_a_best_value_beyond_the_bound() {
    let loss = |values: &[f64]| 0.03 * (values[0] - 75.0).powi(2) - 3.0 * values[1];
    for schedule in SCHEDULES {
        let mut optimizer = Optimizer::new(margins(3), schedule, Plan { iterations: 4000, ..PLAN });
        let probes = play(&mut optimizer, 4000, loss);
        assert!(
            probes.iter().flat_map(|probe| probe.sides.concat()).all(|value| (0.0..=100.0).contains(&value))
        );
        let estimates = optimizer.estimates();
        let verdicts: Vec<_> =
            estimates.iter().zip(margins(3)).map(|(one, margin)| one.verdict(&margin)).collect();
        assert_eq!(verdicts, [Verdict::Moved, Verdict::AtBound, Verdict::Noise], "{estimates:?}");
        assert!((estimates[0].value - 75.0).abs() < 5.0, "{estimates:?}");
    }
}

/// Over ten runs of 30 parameters: how many are called moved, and the share of all drift that is adopted.
fn drift(schedule: Schedule, loss: fn(&[f64]) -> f64) -> (usize, f64) {
    let (mut moved, mut found, mut adopted) = (0, 0.0, 0.0);
    for seed in 0..10 {
        let mut optimizer = Optimizer::new(margins(30), schedule, Plan { seed, ..PLAN });
        play(&mut optimizer, PLAN.iterations, loss);
        for (estimate, margin) in optimizer.estimates().iter().zip(margins(30)) {
            moved += usize::from(estimate.moved(&margin));
            found += (estimate.found - margin.start).abs();
            adopted += (estimate.value - margin.start).abs();
        }
    }
    (moved, adopted / found)
}

/// `auto` adopts each change times the probability that the start is off. On a flat landscape no start is the
/// best, and nothing argues for it; noise must still not make "off" the likelier answer.
#[test]
fn pure_noise_is_rarely_called_a_move_and_auto_finds_it_less_likely_than_not() {
    for schedule in SCHEDULES {
        let (moved, adopted) = drift(schedule, |_| 0.0);
        assert!((3..=24).contains(&moved), "{schedule}: {moved} of 300");
        assert!(if schedule == Schedule::Auto { adopted < 0.5 } else { adopted == 1.0 }, "{adopted}");
    }
}

/// Where the starts are best, games can on average only lower that probability from its prior, which is about a quarter.
#[test]
fn auto_writes_little_of_the_noise_around_starts_that_are_best() {
    let usual_bowl = |values: &[f64]| values.iter().map(|value| (value - 50.0).powi(2) / 150.0).sum();
    let (_, adopted) = drift(Schedule::Auto, usual_bowl);
    assert!(adopted < 0.24, "{adopted}");
}

#[test]
fn auto_probes_a_flat_parameter_widely_and_keeps_clear_of_a_cliff() {
    let loss = |values: &[f64]| 20.0 * ((values[0] - 50.0).abs() - 4.0).max(0.0);
    let mut optimizer = Optimizer::new(margins(8), Schedule::Auto, PLAN);
    play(&mut optimizer, PLAN.iterations, loss);
    let estimates = optimizer.estimates();
    assert!(estimates[0].probe < 7.0 && (estimates[0].value - 50.0).abs() <= 4.0, "{estimates:?}");
    assert!(estimates[1..].iter().all(|flat| flat.probe > 10.0), "{estimates:?}");
}

#[test]
fn among_guesses_auto_probes_wider_and_leaves_alone_what_the_games_say_nothing_about() {
    let idle_ones = |best: f64| {
        let near_bound = |margin| Parameter { start: 10.0, ..margin };
        let loss = |values: &[f64]| values[..10].iter().map(|value| (value - best).powi(2) / 100.0).sum();
        let mut optimizer =
            Optimizer::new(margins(30).into_iter().map(near_bound).collect(), Schedule::Auto, PLAN);
        play(&mut optimizer, PLAN.iterations, loss);
        let estimates = optimizer.estimates();
        let (active, idle) = estimates.split_at(10);
        assert!(active.iter().all(|one| (one.value - best).abs() < 20.0), "{active:?}");
        let mean = |part: fn(&Estimate) -> f64| idle.iter().map(part).sum::<f64>() / idle.len() as f64;
        (idle.iter().filter(|one| one.value != 10.0).count(), mean(|one| one.value), mean(|one| one.probe))
    };
    // At one in ten, more than 5 of 20 move by chance in about 1% of runs.
    let (moved, _, probe) = idle_ones(55.0);
    assert!(moved <= 5 && probe > 20.0, "{moved} {probe}");
    let (moved, value, probe) = idle_ones(10.0);
    assert!(moved <= 5, "{moved}");
    assert!(value < 15.0 && probe < 20.5, "{value} {probe}");
}

#[test]
fn a_checkpoint_with_probes_in_flight_continues_exactly() {
    let loss = |values: &[f64]| values[0];
    for schedule in SCHEDULES {
        let mut unbroken = Optimizer::new(margins(3), schedule, PLAN);
        play(&mut unbroken, 100, loss);
        let mut resumed: Optimizer =
            serde_json::from_str(&serde_json::to_string(&unbroken).unwrap()).unwrap();
        assert_eq!(resumed.pending().count(), PLAN.in_flight as usize - 1);
        assert_eq!(play(&mut resumed, 900, loss), play(&mut unbroken, 900, loss));
        assert_eq!(resumed.estimates(), unbroken.estimates());
        assert_eq!(resumed.ask(), None);
    }
}
