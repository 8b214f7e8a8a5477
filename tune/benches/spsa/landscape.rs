//! Simulated engines, whose loss in Elo is known at every setting.

use rand::Rng;
use rand_distr::StandardNormal;
use temper_tune::io::seeds::{self, Stream};
use temper_tune::spsa::Parameter;
use temper_tune::spsa::optimizer::{Optimizer, Plan, Schedule};

const START: f64 = 0.5;
const GAME_NOISE: f64 = 0.62;
const CLIFF_ELO_PER_UNIT: f64 = 300.0;
const COUPLING_DEGREES: f64 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Lopsided bowls; a quarter of the parameters hardly matter.
    Plain,
    /// A fifth of the parameters fall off a cliff a little past their best value.
    Cliffs,
    /// Parameters come in rotated twos.
    Coupled,
    /// The start is the best there is.
    AlreadyBest,
    /// Each parameter's loss levels off away from its best value, as when a heuristic is switched off.
    Plateaus,
    /// Plain, with ranges ten times too wide, beyond which the loss levels off.
    WideRanges,
    /// Plain, with integers of 5 to 200 steps.
    Integers,
}

struct Axis {
    best: f64,
    skew: f64,
    height: f64,
    /// How far past the best value the cliff begins.
    cliff: Option<f64>,
}

pub struct Landscape {
    shape: Shape,
    axes: Vec<Axis>,
}

pub struct Outcome {
    pub elo_lost: f64,
    /// How many parameters ended outside their noise bands.
    pub moved: usize,
}

impl Landscape {
    pub fn new(shape: Shape, parameters: usize, start_loss: f64, seed: u64) -> Self {
        let mut random = seeds::stream(seed, 0);
        let axes = (0..parameters).map(|index| Axis::draw(index, shape, &mut random)).collect();
        let mut landscape = Self { shape, axes };
        let scale = start_loss / landscape.elo_lost(&vec![START; parameters]);
        for axis in &mut landscape.axes {
            axis.height *= scale;
            if shape == Shape::AlreadyBest {
                axis.best = START;
            }
        }
        landscape
    }

    /// Tunes with the real optimiser, which is told game results and nothing else.
    pub fn tune(&self, schedule: Schedule, plan: Plan) -> Outcome {
        let parameters: Vec<_> = (0..self.axes.len()).map(|index| self.parameter(index)).collect();
        let mut optimizer = Optimizer::new(parameters.clone(), schedule, plan);
        let mut random = seeds::stream(seeds::derive(plan.seed, u64::MAX), 0);
        let games = plan.games_per_iteration() as f64;
        while optimizer.done() < plan.iterations {
            while optimizer.ask().is_some() {}
            let [first, second] =
                optimizer.pending().next().unwrap().sides.each_ref().map(|side| self.loss_of(side));
            let expected = 2.0 / (1.0 + 10_f64.powf((first - second) / 400.0)) - 1.0;
            let noise: f64 = random.sample(StandardNormal);
            optimizer.tell(games * expected + games.sqrt() * GAME_NOISE * noise);
        }
        let estimates = optimizer.estimates();
        let values: Vec<_> =
            parameters.iter().zip(&estimates).map(|(p, estimate)| p.round(estimate.value)).collect();
        let moved = parameters.iter().zip(&estimates).filter(|(p, estimate)| estimate.moved(p)).count();
        Outcome { elo_lost: self.loss_of(&values), moved }
    }

    /// How many of a parameter's units make one unit of the landscape.
    fn steps(&self, index: usize) -> f64 {
        const STEPS: [f64; 4] = [200.0, 6.0, 50.0, 12.0];
        if self.shape == Shape::Integers { STEPS[index % STEPS.len()] } else { 1.0 }
    }

    fn parameter(&self, index: usize) -> Parameter {
        let steps = self.steps(index);
        let (min, max) = if self.shape == Shape::WideRanges { (-4.5, 5.5) } else { (0.0, steps) };
        Parameter::new(&format!("p{index}"), self.shape == Shape::Integers, START * steps, min, max)
    }

    fn loss_of(&self, values: &[f64]) -> f64 {
        self.elo_lost(
            &values.iter().enumerate().map(|(index, value)| value / self.steps(index)).collect::<Vec<_>>(),
        )
    }

    fn elo_lost(&self, point: &[f64]) -> f64 {
        let mut errors: Vec<_> =
            point.iter().zip(&self.axes).map(|(value, axis)| value - axis.best).collect();
        if self.shape == Shape::Coupled {
            let (sin, cos) = COUPLING_DEGREES.to_radians().sin_cos();
            for pair in errors.chunks_exact_mut(2) {
                (pair[0], pair[1]) = (cos * pair[0] - sin * pair[1], sin * pair[0] + cos * pair[1]);
            }
        }
        self.axes.iter().zip(errors).map(|(axis, error)| axis.elo_lost(error, self.shape)).sum()
    }
}

impl Axis {
    fn draw(index: usize, shape: Shape, random: &mut Stream) -> Self {
        let best = (START + 0.15 * random.sample::<f64, _>(StandardNormal)).clamp(0.02, 0.98);
        let skew = random.random_range(2.0..10.0) * if random.random() { 1.0 } else { -1.0 };
        let height =
            (1.3 * random.sample::<f64, _>(StandardNormal)).exp() * if index % 4 == 3 { 0.01 } else { 1.0 };
        let cliff = random.random_range(0.1..0.3);
        Self {
            best,
            skew,
            height,
            cliff: (shape == Shape::Cliffs && index.is_multiple_of(5)).then_some(cliff),
        }
    }

    fn elo_lost(&self, error: f64, shape: Shape) -> f64 {
        const PLATEAU: f64 = 0.2 * 0.2;
        const WIDE_PLATEAU: f64 = 1.0;
        let bowl = 2.0 * ((self.skew * error).exp_m1() - self.skew * error) / (self.skew * self.skew);
        let bowl = match shape {
            Shape::Plateaus => bowl / (1.0 + bowl / PLATEAU),
            Shape::WideRanges => bowl / (1.0 + bowl / WIDE_PLATEAU),
            _ => bowl,
        };
        let past_best = error * (self.best - START).signum();
        self.height * bowl + self.cliff.map_or(0.0, |edge| CLIFF_ELO_PER_UNIT * (past_best - edge).max(0.0))
    }
}
