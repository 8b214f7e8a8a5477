//! A stand-in for an engine that is too slow to play its own games: our search, with an imitation of its eval.
//!
//! Every weight of the imitation starts at zero and is fitted to that engine's evals, so it has none of Temper's values.

use anyhow::{Result, ensure};
use temper_params::{EvalChoice, ParamFile, ParamSet, Role};

use super::data::dataset::Dataset;
use super::data::own_eval::{self, Tracer};
use super::data::sample::Sample;
use super::fit::fit;
use super::model::Model;
use super::options::Options;
use super::probe::Prober;
use crate::formats::Record;
use crate::formats::plain_positions::lead_in_pawns;
use crate::games::{Limit, Player};
use crate::subject::source::{Fens, trial_positions};

const NAME: &str = "stand-in";
const LIMIT: Limit = Limit::Nodes(500);
/// It plays so many positions for each that is fitted. Neighbours in a game have nearly the same label, and so tell less.
pub const PLAYED_PER_FITTED: usize = 3;
/// An eval has no noise, so a few positions for each weight of the imitation are enough.
const IMITATED_POSITIONS: usize = 30_000;
/// In centipawns. It is wide, so that lopsided positions count too.
const SCALE: f64 = 600.0;
/// Just enough to settle the weights that can stand in for each other.
const RIDGE: f64 = 0.02;
const PAWN: f64 = 100.0;

pub fn describe() -> String {
    format!("a {NAME} (Temper's search with an imitation of the engine's own eval) at {LIMIT}")
}

/// A player that is about as fast as the stand-in will be.
pub fn look_alike() -> Player {
    Player::temper(NAME, without_network(), LIMIT)
}

fn without_network() -> ParamSet {
    let mut set = ParamSet::builtin();
    set.choice = EvalChoice::of(None);
    set
}

/// `model` has the engine's weights as they are.
pub fn imitating(prober: &Prober, model: &Model, given: &Sample) -> Result<Player> {
    let spread = given.rows.iter().step_by(given.rows.len().div_ceil(IMITATED_POSITIONS));
    let positions: Vec<_> = spread.map(|row| row.1.position).chain(trial_positions()).collect();
    let evals = prober.evals(model, &model.values(), &Fens::of(&positions))?;
    let records = positions.into_iter().map(|position| Record::new(position, 0));
    Ok(Player::temper(NAME, imitation(records.collect(), &evals)?, LIMIT))
}

/// `evals` are White's, in any unit.
fn imitation(mut records: Vec<Record>, evals: &[f32]) -> Result<ParamSet> {
    let leads = || records.iter().map(|record| f64::from(lead_in_pawns(&record.position)));
    let pawn = leads().zip(evals).map(|(lead, &eval)| lead * f64::from(eval)).sum::<f64>()
        / leads().map(|lead| lead * lead).sum::<f64>();
    ensure!(
        pawn > 0.0,
        "the eval does not follow the material, so it cannot teach itself\n  add --teacher none"
    );
    for (record, &eval) in records.iter_mut().zip(evals) {
        record.score = Some((f64::from(eval) * PAWN / pawn).round() as i32);
    }

    let mut set = without_network();
    let weights = set.elements().iter().filter(|it| it.file == ParamFile::Eval);
    weights.map(|it| it.name.clone()).collect::<Vec<_>>().iter().try_for_each(|name| set.set(name, 0))?;
    let options = Options {
        validation: 0.0,
        scale: Some(SCALE),
        result_weight: 0.0,
        ridge: Some(RIDGE),
        ..Options::default()
    };
    let mut model = own_eval::model(&set, &options)?;
    for weight in &mut model.weights {
        weight.selected &= model.terms[weight.term].role == Role::Linear;
    }
    let mut data = Dataset { chunks: Tracer::new(&set, &model).chunks(NAME, &records)? };
    let fitted = fit(&mut data, &model, &options)?;
    model.by_name(&fitted.rounded).iter().try_for_each(|(name, &value)| set.set(name, value as i32))?;
    Ok(set)
}

#[cfg(test)]
mod tests {
    use temper_engine::internal::board::{Color, Position, Role};
    use temper_engine::internal::{Tunable, eval};

    use super::*;

    #[test]
    fn the_imitation_has_the_engines_odd_values_in_centipawns() {
        // In this eval a pawn is 200, and a knight is worth more than a rook.
        let odd = |position: &Position| {
            let lead =
                |role| position.pieces(Color::White, role).len() - position.pieces(Color::Black, role).len();
            (200 * lead_in_pawns(position) + 300 * lead(Role::Knight) - 200 * lead(Role::Rook)) as f32
        };
        let (unseen, seen): (Vec<_>, Vec<_>) =
            trial_positions().into_iter().enumerate().partition(|it| it.0 % 10 == 0);
        let evals: Vec<_> = seen.iter().map(|it| odd(&it.1)).collect();
        let set = imitation(seen.iter().map(|it| Record::new(it.1, 0)).collect(), &evals).unwrap();
        let params = Tunable::new(&set);
        let mean = |of: &dyn Fn(&Position) -> f32| {
            unseen.iter().map(|it| of(&it.1).abs()).sum::<f32>() / unseen.len() as f32
        };
        let miss = mean(&|it| eval::evaluate_white(it, &params) as f32 - odd(it) / 2.0);
        let miss_of_usual_values = mean(&|it| 100.0 * lead_in_pawns(it) as f32 - odd(it) / 2.0);
        assert!(miss < miss_of_usual_values / 2.0, "{miss} against {miss_of_usual_values}");
        assert_eq!(set.get("mop_up_edge.eg"), Some(0));
    }
}
