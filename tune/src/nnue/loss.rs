//! The loss of one position: squared error of the predicted score, and a Huber term on centipawns.

use super::options::LossOptions;
use super::sample::Sample;

/// Where the buckets by size of score begin, in centipawns.
pub const BUCKET_STARTS: [u32; 6] = [0, 50, 100, 200, 400, 800];
/// With bucket weighting, what each further bucket adds to a position's weight of 1.
const WEIGHT_PER_BUCKET: f32 = 0.1;

#[derive(Clone, Copy, Debug, Default)]
pub struct Label {
    /// The mover's expected share of the point.
    pub target: f32,
    pub score: Option<f32>,
    pub weight: f32,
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
        Label { target, score, weight: if self.bucket_weighting { self.weight(target, score) } else { 1.0 } }
    }

    /// A result without a score counts as the score that predicts it.
    fn weight(&self, target: f32, score: Option<f32>) -> f32 {
        let size = score.unwrap_or_else(|| self.scale * libm::logf(target / (1.0 - target))).abs();
        1.0 + WEIGHT_PER_BUCKET
            * BUCKET_STARTS[1..].iter().filter(|&&start| size >= start as f32).count() as f32
    }

    /// The loss, and its derivative by `centipawns`. The Huber term turns linear at an error of `scale`.
    #[inline(always)]
    pub(super) fn with_slope(&self, centipawns: f32, label: Label) -> (f32, f32) {
        let predicted = self.predicted(centipawns);
        let error = predicted - label.target;
        let gap = label.score.map_or(0.0, |score| (centipawns - score) / self.scale);
        let pull = gap.clamp(-1.0, 1.0);
        (
            label.weight * (error * error + self.huber_weight * pull * (gap - pull / 2.0)),
            label.weight * (2.0 * error * predicted * (1.0 - predicted) + self.huber_weight * pull)
                / self.scale,
        )
    }
}
