//! The threat inputs of a `mirrored` network: what hangs, and what the next move could check, fork or pin. Such facts
//! take a great deal of data to learn from the squares alone. `inputs` finds them, for the trainer too, in a `survey`
//! of the attacks.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod inputs;
mod sets;
mod survey;
mod sweep;

use temper_params::network::{LANES, Lanes, Network, TACTIC_UNITS};

use self::inputs::Inputs;
use super::layers;
use crate::board::Position;

/// The vectors of one side that the inputs reach.
const REACHED: usize = TACTIC_UNITS / LANES;

/// The weights of an input: those into the mover's units, and those into the other side's.
type Row = [Lanes; 2 * REACHED];

#[inline(always)]
pub fn tactic_inputs(position: &Position) -> Inputs {
    let mut inputs = Inputs::EMPTY;
    #[cfg(target_arch = "x86_64")]
    if avx2::try_find(position, &mut inputs) {
        return inputs;
    }
    find_plainly(position, &mut inputs);
    inputs
}

#[inline(never)]
fn find_plainly(position: &Position, inputs: &mut Inputs) {
    inputs::find::<sets::Plain>(position, inputs);
}

/// In centipawns. `sums` are those of the pieces, the mover's first.
#[inline(always)]
pub(super) fn output(network: &Network, position: &Position, sums: [&[Lanes]; 2], bucket: usize) -> i32 {
    let (rows, mut added): (&[Row], _) = (network.threat_weights.as_chunks().0, Row::default());
    for &input in tactic_inputs(position).as_slice() {
        layers::combine(&mut added, &rows[usize::from(input)], i16::wrapping_add);
    }
    let first: Row = std::array::from_fn(|at| {
        layers::lane_by_lane(added[at], sums[at / REACHED][at % REACHED], i16::wrapping_add)
    });
    layers::output(
        network,
        [&first[..REACHED], &sums[0][REACHED..], &first[REACHED..], &sums[1][REACHED..]],
        bucket,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_processor_finds_the_same_inputs() {
        for fen in include_str!("../../uci/bench.fen").lines() {
            let start = Position::from_fen(fen).unwrap();
            for position in start.legal_moves().into_iter().map(|mv| start.play(mv)) {
                let mut plain = Inputs::EMPTY;
                find_plainly(&position, &mut plain);
                assert_eq!(tactic_inputs(&position).as_slice(), plain.as_slice(), "{position:?}");
            }
        }
    }
}
