//! What is believed of a change to the weights before any data is seen, as a quadratic penalty on that change.

use super::Model;

const SQUARES: usize = 64;
const FILES: usize = 8;
/// A shorter list is by kind of piece, so that its neighbours have nothing in common.
const MIN_ORDERED_LIST: usize = 6;
/// A piece value is shrunk this much less than other weights, so that it moves in place of its whole table.
const CARRIER_STIFFNESS: f64 = 0.02;
// The ridge sets the strength of the whole prior, so only the ratios of these matter. Squares differ less from
// each other than other weights do, and least from their mirror images.
const SQUARE_STIFFNESS: f64 = 0.1;
const OTHER_STIFFNESS: f64 = 0.04;
const NEIGHBOUR_TIE: f64 = 0.4;
const MIRROR_TIE: f64 = 2.0;
const LIST_TIE: f64 = 0.15;

pub struct Prior {
    /// How firmly each weight is held to its start.
    pub stiffness: Vec<f64>,
    /// For each weight, the others that should change as it does, and how firmly.
    pub ties: Vec<Vec<(usize, f64)>>,
}

impl Prior {
    /// Each weight stands alone.
    pub fn plain(model: &Model) -> Self {
        let stiffness =
            model.weights.iter().map(|weight| if weight.carrier { CARRIER_STIFFNESS } else { 1.0 });
        Self { stiffness: stiffness.collect(), ties: vec![Vec::new(); model.weights.len()] }
    }

    /// A square that few positions show learns from its neighbours and its mirror image, and an element of a
    /// list from those beside it. `free` is in order.
    pub fn by_table(model: &Model, free: &[usize]) -> Self {
        let mut prior = Self::plain(model);
        for (term, lane) in model.terms.iter().flat_map(|term| term.lanes().map(move |lane| (term, lane))) {
            let table = model.lane(term, lane);
            let mut tie = |a: usize, b: usize, strength: f64| {
                let [a, b] = [table[a], table[b]];
                if [a, b].iter().all(|weight| free.binary_search(weight).is_ok()) {
                    prior.ties[a].push((b, strength));
                    prior.ties[b].push((a, strength));
                }
            };
            let stiffness = if table.len() == SQUARES {
                (0..SQUARES - FILES).for_each(|square| tie(square, square + FILES, NEIGHBOUR_TIE));
                for square in (0..SQUARES).filter(|square| square % FILES > 0) {
                    tie(square - 1, square, NEIGHBOUR_TIE);
                }
                for square in (0..SQUARES).filter(|square| square % FILES < FILES / 2) {
                    tie(square, square ^ (FILES - 1), MIRROR_TIE);
                }
                SQUARE_STIFFNESS
            } else {
                if table.len() >= MIN_ORDERED_LIST {
                    (1..table.len()).for_each(|index| tie(index - 1, index, LIST_TIE));
                }
                OTHER_STIFFNESS
            };
            table.iter().for_each(|&weight| prior.stiffness[weight] *= stiffness);
        }
        prior
    }

    /// Half the derivative of the penalty by one weight, given the `change` of each.
    pub fn pull(&self, weight: usize, change: impl Fn(usize) -> f64) -> f64 {
        let own = change(weight);
        let by_ties: f64 =
            self.ties[weight].iter().map(|&(other, strength)| strength * (own - change(other))).sum();
        self.stiffness[weight] * own + by_ties
    }

    /// Half the second derivative by one weight.
    pub fn diagonal(&self, weight: usize) -> f64 {
        self.stiffness[weight] + self.ties[weight].iter().map(|tie| tie.1).sum::<f64>()
    }
}
