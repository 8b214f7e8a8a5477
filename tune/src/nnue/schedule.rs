//! The stages of training, and the rate at each point of them.
//!
//! Nothing up to the last epoch depends on the number of epochs. So a run whose budget is raised goes on from
//! the end of that epoch, and ends with the weights of a run that had that budget from the start.

use super::model::Step;
use super::options::{Freeze, Layer, Training};
use crate::io::seeds;

const WARM_UP_STEPS: f32 = 100.0;
/// The last part of the finish, in which the passes see rounded weights.
const QUANTISED_SHARE: f32 = 0.25;

/// In their order. The numbers count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Only the piece-square outputs learn.
    PieceSquare(u32),
    /// Only the layer stacks learn.
    Stacks(u32),
    Teach,
    /// All but the threats learn.
    Epoch(u32),
    Threats(u32),
    Finish(u32),
}

impl Stage {
    pub fn name(self) -> String {
        let (name, number) = match self {
            Self::Teach => return "teaching".to_owned(),
            Self::PieceSquare(number) => ("piece-square", number),
            Self::Stacks(number) => ("stacks", number),
            Self::Epoch(number) => ("epoch", number),
            Self::Threats(number) => ("threats", number),
            Self::Finish(number) => ("finish", number),
        };
        format!("{name} {}", number + 1)
    }

    pub fn follows_the_epochs(self) -> bool {
        matches!(self, Self::Threats(_) | Self::Finish(_))
    }
}

impl Training {
    pub(super) fn stages(&self) -> Vec<Stage> {
        ((0..self.piece_square_epochs).map(Stage::PieceSquare))
            .chain((0..self.stack_epochs).map(Stage::Stacks))
            .chain((self.teach > 0).then_some(Stage::Teach))
            .chain((0..self.epochs).map(Stage::Epoch))
            .chain((0..self.threat_epochs).map(Stage::Threats))
            .chain((0..self.finish_epochs).map(Stage::Finish))
            .collect()
    }

    pub(super) fn seed_of(&self, stage_index: usize) -> u64 {
        seeds::derive(self.seed, 1 + stage_index as u64)
    }

    /// For the `steps`th step, which ends with the share `done` of its stage.
    pub(super) fn step(&self, stage: Stage, done: f32, steps: u64) -> Step {
        let (epoch, finished) = match stage {
            Stage::PieceSquare(_) | Stage::Stacks(_) | Stage::Teach => (None, 0.0),
            Stage::Epoch(number) => (Some(number), 0.0),
            Stage::Threats(number) => (Some(self.epochs + number), 0.0),
            Stage::Finish(number) => (
                Some(self.epochs + self.threat_epochs + number),
                (number as f32 + done) / self.finish_epochs as f32,
            ),
        };
        let rate = self.rate
            * libm::powf(self.rate_decay, epoch.unwrap_or(0).min(self.epochs) as f32)
            * (1.0 - finished)
            * (steps as f32 / WARM_UP_STEPS).min(1.0)
            * Step::start_correction(steps);
        let rate_of = |layer, learns: bool| {
            let holds =
                |freeze: &Freeze| freeze.layer == layer && epoch.is_some_and(|epoch| epoch < freeze.epochs);
            if learns && !self.freeze.iter().any(holds) { rate } else { 0.0 }
        };
        let (for_piece_squares, for_stacks) =
            (matches!(stage, Stage::PieceSquare(_)), matches!(stage, Stage::Stacks(_)));
        Step {
            hidden_rate: rate_of(Layer::Hidden, !for_piece_squares && !for_stacks),
            threat_rate: rate_of(Layer::Hidden, stage.follows_the_epochs()),
            piece_square_rate: rate_of(Layer::Hidden, !for_stacks),
            output_rate: rate_of(Layer::Output, !for_piece_squares),
            weight_decay: self.weight_decay,
            smoothing: self.smoothing,
            growth: self.growth,
            quantised: finished > 1.0 - QUANTISED_SHARE,
        }
    }
}
