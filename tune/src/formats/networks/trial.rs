//! Whether a network from a file evaluates like a chess player, and so was read as it was meant.

use temper_engine::internal::nnue::Accumulators;
use temper_params::network::Network;

use crate::formats::plain_positions;

/// A network that knows no more than the piece values is near 1, and one of random weights near 0.
const LEAST_AGREEMENT: f64 = 0.7;
/// Trainers scale their evals differently, but not beyond these multiples of the usual piece values.
const LIKELY_SCALES: std::ops::RangeInclusive<f64> = 0.1..=10.0;

/// A network's evals of the plain positions, against the material in them.
pub struct NetworkTrial {
    /// The cosine between the two, from -1 to 1.
    pub agreement: f64,
    /// The eval of one centipawn of material.
    scale: f64,
}

impl NetworkTrial {
    pub fn of(network: &Network) -> Self {
        let mut accumulators = Accumulators::new(network.clone().into());
        let (mut products, mut evals, mut leads) = (0.0, 0.0, 0.0);
        for plain in plain_positions::all() {
            let (eval, lead) = (f64::from(accumulators.evaluate(&plain.position, 0)), f64::from(plain.lead));
            products += eval * lead;
            evals += eval * eval;
            leads += lead * lead;
        }
        Self { agreement: products / (evals * leads).sqrt().max(1.0), scale: products / leads }
    }

    pub fn objection(&self) -> Option<String> {
        let pawn = 100.0 * self.scale;
        (self.agreement < LEAST_AGREEMENT || !LIKELY_SCALES.contains(&self.scale)).then(|| {
            format!("the network's evals do not follow the material in plain positions, where a pawn comes to {pawn:.0} cp")
        })
    }
}
