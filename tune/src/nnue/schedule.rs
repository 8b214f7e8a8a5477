//! The stages of training, and the rate at each point of them.
//!
//! Nothing before the finish depends on the number of epochs. So a run whose budget is raised goes on from
//! where its finish began, and ends with the weights of a run that had that budget from the start.

use serde::{Deserialize, Serialize};

use super::options::{Layer, Training};
use super::tile::Step;
use crate::run::seeds;

const WARM_UP_STEPS: f32 = 100.0;
/// The last part of the finish, in which the passes see rounded weights.
const QUANTISED_SHARE: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Teach,
    /// Both count from 0.
    Epoch(u32),
    Finish(u32),
}

impl Stage {
    pub fn name(self) -> String {
        match self {
            Self::Teach => "teaching".to_owned(),
            Self::Epoch(number) => format!("epoch {}", number + 1),
            Self::Finish(number) => format!("finish {}", number + 1),
        }
    }
}

impl Training {
    pub(super) fn stages(&self) -> Vec<Stage> {
        let teach = (self.teach > 0).then_some(Stage::Teach);
        let epochs = (0..self.epochs).map(Stage::Epoch);
        teach.into_iter().chain(epochs).chain((0..self.finish_epochs).map(Stage::Finish)).collect()
    }

    pub(super) fn seed_of(&self, stage_index: usize) -> u64 {
        seeds::derive(self.seed, 1 + stage_index as u64)
    }

    /// For the `steps`th step, which ends with the share `done` of its stage.
    pub(super) fn step(&self, stage: Stage, done: f32, steps: u64) -> Step {
        let (epoch, finished) = match stage {
            Stage::Teach => (0, 0.0),
            Stage::Epoch(number) => (number, 0.0),
            Stage::Finish(number) => {
                (self.epochs + number, (number as f32 + done) / self.finish_epochs as f32)
            }
        };
        let rate = self.rate
            * libm::powf(self.rate_decay, epoch.min(self.epochs) as f32)
            * (1.0 - finished)
            * (steps as f32 / WARM_UP_STEPS).min(1.0)
            * Step::start_correction(steps);
        let rate_of = |layer| {
            let is_frozen = self.freeze.iter().any(|freeze| freeze.layer == layer && epoch < freeze.epochs);
            if is_frozen && stage != Stage::Teach { 0.0 } else { rate }
        };
        Step {
            hidden_rate: rate_of(Layer::Hidden),
            output_rate: rate_of(Layer::Output),
            weight_decay: self.weight_decay,
            quantised: finished > 1.0 - QUANTISED_SHARE,
        }
    }
}
