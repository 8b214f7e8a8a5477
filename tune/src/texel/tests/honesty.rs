//! Error bars, held-out games, shrinkage and ablation.

use std::collections::HashMap;

use super::planted::{Labels, Planted, options};
use crate::texel::data::dataset::{Dataset, HELD_OUT};
use crate::texel::data::split::Split;
use crate::texel::fit::fit;
use crate::texel::options::{Aim, Options};

/// The share of 95% intervals that hold the planted value.
fn coverage(options: &Options, data: impl Fn(&Planted, u64) -> Dataset) -> f64 {
    const FITS: u64 = 25;
    let planted = Planted::new();
    let covered = |seed| {
        let fit = fit(&mut data(&planted, seed), &planted.model, options).unwrap();
        let covers = |&weight: &usize| {
            (fit.values[weight] - planted.truth[weight]).abs() < 1.96 * fit.errors[weight].unwrap_or(0.0)
        };
        (0..planted.truth.len()).filter(covers).count()
    };
    let share = (0..FITS).map(covered).sum::<usize>() as f64 / (FITS as f64 * planted.truth.len() as f64);
    println!("coverage {share:.3}");
    share
}

#[test]
fn intervals_cover_the_planted_weights() {
    for options in [options(), Options { ridge: None, ..options() }] {
        for (positions, game) in [(4000, 1), (12_000, 6)] {
            let share =
                coverage(&options, |planted, seed| planted.data(positions, Labels::Games(game), seed));
            assert!(
                (0.92..=0.98).contains(&share),
                "{share} with games of {game} and ridge {:?}",
                options.ridge
            );
        }
    }
}

/// So the test above can tell.
#[test]
fn intervals_are_too_narrow_if_each_position_claims_its_own_game() {
    let share = coverage(&options(), |planted, seed| {
        let mut data = planted.data(6000, Labels::Games(6), seed);
        data.chunks
            .iter_mut()
            .flat_map(|chunk| &mut chunk.notes)
            .zip(0..)
            .for_each(|(note, game)| note.game = Some(game));
        data
    });
    assert!(share < 0.8, "{share}");
}

#[test]
fn no_game_is_on_both_sides_of_the_split_whether_named_or_not() {
    for named in [true, false] {
        let mut data = Planted::new().data(20_000, Labels::Games(40), 1);
        data.chunks
            .iter_mut()
            .flat_map(|chunk| &mut chunk.notes)
            .for_each(|note| note.game = note.game.filter(|_| named));
        let split = Split::new(&mut data, 0.2, 1);
        assert!((4000..4500).contains(&split.held_out()));
        let mut folds = HashMap::new();
        // A planted position's line is the number of its game.
        assert!(
            data.rows().all(|(chunk, row)| *folds.entry(chunk.notes[row].line).or_insert(chunk.fold(row))
                == chunk.fold(row))
        );
    }
}

#[test]
fn held_out_labels_play_no_part_in_the_fit() {
    let planted = Planted::new();
    let options = Options { ridge: None, scale: None, validation: 0.3, ..options() };
    let mut data = planted.data(3000, Labels::Games(3), 1);
    let first = fit(&mut data, &planted.model, &options).unwrap();
    for block in data.chunks.iter_mut().flat_map(|chunk| &mut chunk.blocks) {
        block
            .label
            .iter_mut()
            .zip(block.fold)
            .filter(|(_, fold)| *fold == HELD_OUT)
            .for_each(|(label, _)| *label = 1.0 - *label);
    }
    let second = fit(&mut data, &planted.model, &options).unwrap();
    assert_eq!(first.values, second.values);
    assert!(first.objection().is_none() && second.objection().is_some());
}

#[test]
fn a_small_file_cannot_wreck_good_weights() {
    let mut planted = Planted::new();
    planted.model.weights.iter_mut().zip(&planted.truth).for_each(|(weight, &value)| weight.value = value);
    let damage = |ridge, game| -> f64 {
        let options = Options { from_zero: false, validation: 0.1, ridge, ..options() };
        let moved = |seed| -> f64 {
            let fit =
                fit(&mut planted.data(500, Labels::Games(game), seed), &planted.model, &options).unwrap();
            fit.rounded.iter().zip(&planted.truth).map(|(new, old)| (new - old).abs()).sum()
        };
        (0..10).map(moved).sum::<f64>() / (10 * planted.truth.len()) as f64
    };
    let (shrunk, bare) = (damage(None, 5).max(damage(None, 60)), damage(Some(0.0), 5));
    assert!(
        shrunk < 2.0 && bare > 30.0,
        "a weight moves by {shrunk} on average, and by {bare} without shrinkage"
    );
}

#[test]
fn ablation_tells_a_useless_term_from_mobility() {
    let planted = Planted::new();
    let options = Options { ablate: Some("*".to_owned()), validation: 0.3, ..options() };
    let rank = |positions, labels| {
        fit(&mut planted.data(positions, labels, 1), &planted.model, &options).unwrap().ablations
    };
    let ranking = rank(30_000, Labels::Games(1));
    let verdict = |term| ranking.iter().find(|ablation| ablation.term == term).unwrap().verdict;
    assert_eq!(
        [verdict("mobility"), verdict("danger"), verdict("useless")],
        ["valuable", "valuable", "worthless"]
    );
    // Its table takes over from material entirely, which only a refit can show. The order needs exact labels: with
    // noisy ones, a large table can cost more in variance than it explains, and then ranks below these two.
    let ranking = rank(5000, Labels::Exact);
    let mut last: Vec<_> = ranking.iter().rev().take(2).map(|ablation| ablation.term.as_str()).collect();
    last.sort_unstable();
    assert_eq!(last, ["material", "useless"], "{ranking:?}");
}

#[test]
fn priors_by_table_bring_a_smooth_table_nearer_the_truth() {
    let planted = Planted::new();
    let table = planted.weight("pst[0].mg")..planted.weight("mobility[0].mg");
    let miss = |aim| -> f64 {
        let of_seed = |seed| -> f64 {
            let options = Options { aim, ridge: None, ..options() };
            let fit = fit(&mut planted.data(4000, Labels::Games(1), seed), &planted.model, &options).unwrap();
            table.clone().map(|weight| (fit.values[weight] - planted.truth[weight]).powi(2)).sum()
        };
        (0..10).map(of_seed).sum()
    };
    let (by_table, plain) = (miss(Aim::Play), miss(Aim::Loss));
    assert!(by_table < plain, "{by_table} against {plain}");
}
