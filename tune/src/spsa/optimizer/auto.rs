//! The schedule that sets its own knobs. Distances are in ranges, from the start; results are in Elo.

use libm::{cbrt, pow};
use serde::{Deserialize, Serialize};

use super::Estimate;
use super::evidence::{self, Reading, Slopes};
use super::plan::{BAND_DEVIATIONS, ELO_PER_POINT, Plan, Probe, USUAL_GAME_NOISE};
use crate::spsa::Parameter;
use crate::spsa::parameter::MIN_INTEGER_PROBE;

/// Calibration: over this share of the budget, the widest probe allowed grows from `FIRST_PROBE` to `WIDEST_PROBE`.
/// A parameter that is sharp, or whose range is far too wide, shows itself before it is thrown off.
const CALIBRATION: f64 = 0.1;
const FIRST_PROBE: f64 = 0.03;
/// Both of these have one value for starts near their best, and one for guesses. Far from the best, the way there
/// matters more than a lopsided curve does.
const WIDEST_PROBE: [f64; 2] = [0.2, 0.3];
/// Noise costs Elo in proportion to 1 / (h c^2), and a lopsided curve in proportion to h c^4. The sum is least
/// where h^2 c^6 is a fixed multiple of the budget's variance: this one, found by simulation.
const PROBE_BALANCE: [f64; 2] = [0.005, 0.05];
/// No probe may cost more Elo than this, which keeps it clear of cliffs.
const MOST_PROBE_LOSS: f64 = 10.0;
/// Each probe's centre lies this share of its half-width to one side of the iterate. Slopes at two places
/// give the curvature, at no cost in games.
const SIDESTEP: f64 = 0.25;
/// How often in a run the probes are resized.
const RESIZES: u64 = 64;
/// The gain, in ranges, per deviation of the whole budget's result; it falls as the run goes.
const GAIN: f64 = 0.4;
const GAIN_STABILITY: f64 = 0.05;
/// A sharp parameter steps at most this many times as far as a running mean of its readings would.
const MOST_NEWTON_STEPS: f64 = 3.0;
/// In their average, iterates count with about this power of their number, so the way from the start is soon forgotten.
const AVERAGE_POWER: f64 = 4.0;
/// The usual game noise counts for as much as this many iterations' results.
const NOISE_PRIOR_WEIGHT: f64 = 20.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Auto {
    axes: Vec<Axis>,
    /// Sums over the iterations, for the variance of one game.
    squared_results: f64,
    results: f64,
    /// The probability that the starts are guesses.
    #[serde(default)]
    guessed: f64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Axis {
    iterate: f64,
    average: f64,
    half_width: f64,
    curvature: f64,
    /// The variance of a random walk with the gains that were used.
    walk: f64,
    slopes: Slopes,
}

impl Auto {
    pub fn new(parameters: &[Parameter], plan: &Plan) -> Self {
        let mut auto = Self {
            axes: vec![Axis::default(); parameters.len()],
            squared_results: NOISE_PRIOR_WEIGHT * USUAL_GAME_NOISE * USUAL_GAME_NOISE,
            results: NOISE_PRIOR_WEIGHT,
            guessed: 0.0,
        };
        auto.resize_probes(parameters, plan, 0.0);
        auto
    }

    /// The centre and half-width of a probe.
    pub fn aim(&self, index: usize, parameter: &Parameter, above: bool) -> (f64, f64) {
        let axis = &self.axes[index];
        let sidestep = axis.half_width * if above { SIDESTEP } else { -SIDESTEP };
        (parameter.value_at(axis.iterate + sidestep), axis.half_width * parameter.range())
    }

    pub fn learn(&mut self, parameters: &[Parameter], plan: &Plan, probe: &Probe, wins_minus_losses: f64) {
        let (games, iteration) = (plan.games_per_iteration() as f64, probe.iteration as f64);
        let progress = iteration / plan.iterations as f64;
        self.squared_results += wins_minus_losses * wins_minus_losses / games;
        self.results += 1.0;
        let (elo, variance) = (wins_minus_losses / games * ELO_PER_POINT, self.game_variance() / games);
        let budget_gain =
            GAIN * (variance / plan.iterations as f64).sqrt() / pow(progress + GAIN_STABILITY, 0.25);
        // Probes in flight count as readings twice over, so that stale results cannot make it swing.
        let readings = iteration + 2.0 * f64::from(plan.in_flight);
        let share_of_average = (AVERAGE_POWER + 1.0) / (AVERAGE_POWER + iteration);

        for (index, (axis, parameter)) in self.axes.iter_mut().zip(parameters).enumerate() {
            let [first, second] = probe.sides.each_ref().map(|side| parameter.offset_of(side[index]));
            let (gap, at) = (first - second, (first + second) / 2.0);
            let precision = gap * gap / variance;
            let reading = Reading { at, slope: elo / gap, precision, half_width: gap.abs() / 2.0 };
            axis.slopes.add(&reading);

            let usual_precision = 4.0 * axis.half_width * axis.half_width / variance;
            let gain =
                budget_gain.min(MOST_NEWTON_STEPS / (2.0 * axis.curvature * usual_precision * readings));
            let [min, max] = [parameter.min, parameter.max].map(|bound| parameter.offset_of(bound));
            axis.iterate = (axis.iterate + gain * precision * reading.slope).clamp(min, max);
            axis.average += share_of_average * (axis.iterate - axis.average);
            axis.walk += gain * gain * precision;
        }
        if probe.iteration.is_multiple_of(plan.iterations.div_ceil(RESIZES)) {
            self.resize_probes(parameters, plan, progress);
        }
    }

    pub fn estimates(&self, parameters: &[Parameter]) -> Vec<Estimate> {
        let beliefs = evidence::beliefs(self.axes.iter().map(|axis| &axis.slopes));
        (self.axes.iter().zip(parameters).zip(beliefs))
            .map(|((axis, parameter), belief)| Estimate {
                iterate: parameter.value_at(axis.iterate),
                found: parameter.value_at(axis.average),
                noise: BAND_DEVIATIONS * axis.slopes.noise(&belief, axis.walk) * parameter.range(),
                value: parameter.value_at(if belief.has_own_evidence {
                    axis.average * belief.off
                } else {
                    0.0
                }),
                probe: axis.half_width * parameter.range(),
            })
            .collect()
    }

    /// In Elo squared. It includes what the other parameters' probes add to each reading.
    fn game_variance(&self) -> f64 {
        self.squared_results / self.results * ELO_PER_POINT * ELO_PER_POINT
    }

    fn resize_probes(&mut self, parameters: &[Parameter], plan: &Plan, progress: f64) {
        let budget_variance = self.game_variance() / plan.games() as f64;
        let beliefs = evidence::beliefs(self.axes.iter().map(|axis| &axis.slopes));
        self.guessed = beliefs.first().map_or(0.0, |belief| belief.guessed);
        let [last, balance] = [WIDEST_PROBE, PROBE_BALANCE].map(|ends| between(ends, self.guessed));
        let widest = between([FIRST_PROBE, last], (progress / CALIBRATION).min(1.0));
        for ((axis, parameter), belief) in self.axes.iter_mut().zip(parameters).zip(beliefs) {
            axis.curvature = belief.curvature();
            let balanced = cbrt((balance * budget_variance).sqrt() / axis.curvature);
            let affordable = (MOST_PROBE_LOSS / axis.curvature).sqrt();
            let narrowest = if parameter.integer { MIN_INTEGER_PROBE / parameter.range() } else { 0.0 };
            axis.half_width = balanced.min(affordable).min(widest).max(narrowest);
        }
    }
}

/// On a logarithmic scale.
fn between([from, to]: [f64; 2], share: f64) -> f64 {
    from * pow(to / from, share)
}
