//! The loss of one position: squared error of the predicted score, and a Huber term on centipawns.

use super::options::LossOptions;
use super::sample::Sample;

#[derive(Clone, Copy, Debug, Default)]
pub struct Label {
    /// The mover's expected share of the point.
    pub target: f32,
    pub score: Option<f32>,
}

impl LossOptions {
    #[inline(always)]
    pub(super) fn predicted(&self, centipawns: f32) -> f32 {
        1.0 / (1.0 + libm::expf(-centipawns / self.scale))
    }

    /// A sample with only a score or only a result takes all of its label from that.
    #[inline(always)]
    pub(super) fn label(&self, sample: &Sample) -> Label {
        let score = sample.score();
        let target = match (score.map(|score| self.predicted(score)), sample.result()) {
            (Some(searched), Some(result)) => searched + self.result_weight * (result - searched),
            (searched, result) => searched.or(result).unwrap_or(0.5),
        };
        Label { target, score }
    }

    /// The loss, and its derivative by `centipawns`. The Huber term turns linear at an error of `scale`.
    #[inline(always)]
    pub(super) fn with_slope(&self, centipawns: f32, label: Label) -> (f32, f32) {
        let predicted = self.predicted(centipawns);
        let error = predicted - label.target;
        let gap = label.score.map_or(0.0, |score| (centipawns - score) / self.scale);
        let pull = gap.clamp(-1.0, 1.0);
        (
            error * error + self.huber_weight * pull * (gap - pull / 2.0),
            (2.0 * error * predicted * (1.0 - predicted) + self.huber_weight * pull) / self.scale,
        )
    }
}
