//! Shows, before any game, that the built engine evaluates with its network as we do.

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use temper_engine::internal::board::{Color, Position};

use super::mismatch::{Comparison, TOLERANCE};
use crate::formats::networks::Board;
use crate::io::progress::count;
use crate::subject::source::eval::{Fens, unit_of};
use crate::subject::source::numbers::{Files, Source};
use crate::subject::source::positions;
use crate::subject::source::scratch::Builder;

const POSITIONS: usize = 10_000;

#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Proof {
    pub positions: usize,
    /// In the engine's own unit.
    pub largest_difference: f64,
}

impl std::fmt::Display for Proof {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (positions, difference) = (count(self.positions as u64), self.largest_difference);
        write!(f, "the engine's evals are within {difference:.0} of ours in {positions} positions")
    }
}

/// Against a lone king, the code that we write leaves the eval to the engine.
pub fn is_left_to_the_engine(position: &Position) -> bool {
    Color::ALL.into_iter().any(|color| !position.by_color(color).several())
}

impl Builder {
    /// From White's side, and in hundredths if the engine prints pawns.
    pub fn evals_with(&self, files: &Files, positions: &[Position]) -> Result<Vec<f32>> {
        let evals =
            self.with(|scratch| scratch.build(files).and_then(|()| scratch.evals(&Fens::of(positions))))?;
        let unit = unit_of(&evals);
        Ok(evals.into_iter().map(|eval| eval * unit).collect())
    }
}

impl Source {
    /// A version without a network is tried with one of random weights.
    pub fn prove_network(&self, builder: &Builder) -> Result<Proof> {
        self.prove_network_with(builder, Files::new())
    }

    /// `others` are files that the project does not have yet.
    pub(in crate::subject::source) fn prove_network_with(
        &self,
        builder: &Builder,
        others: Files,
    ) -> Result<Proof> {
        let (config, own) = (self.network_config()?, self.read_network()?);
        let (layout, is_ours) = (&own.layout, config.code.is_some());
        let network = own.weights.clone().unwrap_or_else(|| layout.random_network());
        let mut files = self.with_network(layout, &network)?.files_to_build();
        files.extend(others);
        let positions: Vec<_> =
            positions::of_endless_games().filter(|it| !is_left_to_the_engine(it)).take(POSITIONS).collect();
        let evals =
            builder.evals_with(&files, &positions).context("cannot compare the engine's evals with ours")?;
        let for_mover =
            |(position, eval): (&Position, f32)| f64::from(eval) * f64::from(position.side_to_move().sign());
        let theirs: Vec<_> = positions.iter().zip(evals).map(for_mover).collect();
        let boards: Vec<_> = positions.iter().map(Board::of).collect();
        let ours: Vec<_> = boards.par_iter().map(|board| layout.evaluate(&network, board).round()).collect();
        let differences: Vec<_> =
            ours.iter().zip(&theirs).map(|(ours, theirs)| (ours - theirs).abs()).collect();
        let Some(first) = differences.iter().position(|&it| it > TOLERANCE) else {
            return Ok(Proof {
                positions: positions.len(),
                largest_difference: differences.into_iter().fold(0.0, f64::max),
            });
        };
        let cause = Comparison { layout, network: &network, boards: &boards, ours: &ours, theirs: &theirs }
            .cause(is_ours);
        bail!(
            "the built engine does not evaluate as the trainer does, in {} of {} positions\n  \
             it gives the mover {}, and the trainer {}, in {}\n  {cause}",
            count(differences.iter().filter(|&&it| it > TOLERANCE).count() as u64),
            count(positions.len() as u64),
            theirs[first].round(),
            ours[first],
            positions[first].fen()
        )
    }
}
