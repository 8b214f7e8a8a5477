//! The table that the `eval` command prints.

use super::sum::Sum;
use super::{PHASE_MAX, SCALE_ONE, Tapered, Trace, all_terms, phase, trace};
use crate::board::Position;
use crate::params::{TERMS, Weights};

/// A line for each term that counts here, in centipawns from White's side.
pub(crate) fn explain(position: &Position, weights: &Weights) -> String {
    let (mut counts, mut sum) = (Trace::default(), Sum::new(weights, None));
    trace(position, &mut counts);
    all_terms(&mut sum, position);
    let mut table = format!("{:<32}{:>7}{:>7}\n", "Term, White minus Black", "mg", "eg");
    let mut row =
        |name: &str, value: Tapered| table += &format!("{name:<32}{:>7}{:>7}\n", value.mg(), value.eg());
    for term in TERMS {
        let mut value = Tapered::ZERO;
        for &(slot, count) in counts.linear.iter().filter(|(slot, _)| term.slots().contains(&(*slot).into()))
        {
            value += weights[usize::from(slot)] * count.into();
        }
        if value != Tapered::ZERO {
            row(term.name, value);
        }
    }
    let mut total = Tapered::new(sum.danger_balance() as i32, 0);
    row("king danger", total);
    total += sum.score;
    row("sum", total);
    let (phase, factor) = (phase(position), sum.endgame_factor());
    format!(
        "{table}Middlegame share {phase}/{PHASE_MAX}, endgame factor {factor}/{SCALE_ONE}\nEval: {} cp (White's side)",
        sum.total(phase)
    )
}
