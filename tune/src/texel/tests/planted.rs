//! A toy eval with every kind of term, planted weights, and labels made from them by a formula of its own.

use rand::Rng;
use temper_params::Role;

use crate::io::seeds::{self, Stream};
use crate::texel::data::dataset::{ChunkWriter, Dataset, Note, Row};
use crate::texel::data::sparse::Coefficient;
use crate::texel::model::{Model, Shape, Taper};
use crate::texel::options::Options;

pub const SCALE: f64 = 150.0;
const DANGER_DIVISOR: f64 = 64.0;
const SCALE_ONE: f64 = 128.0;
const SCALE_MAX: f64 = 192.0;
pub const SQUARES: usize = 12;

#[derive(Clone, Copy, PartialEq)]
pub enum Labels {
    /// The expected score itself.
    Exact,
    /// Games of this many like positions, with one drawn result.
    Games(usize),
}

pub struct Planted {
    /// All its values are zero.
    pub model: Model,
    pub truth: Vec<f64>,
}

pub fn options() -> Options {
    Options { from_zero: true, scale: Some(SCALE), ridge: Some(0.0), validation: 0.0, ..Options::default() }
}

impl Planted {
    pub fn new() -> Self {
        let shape = Shape { danger_divisor: DANGER_DIVISOR, scale_one: SCALE_ONE, scale_max: SCALE_MAX };
        let mut model = Model { shape, ..Model::default() };
        let centred: Vec<_> =
            (0..SQUARES).flat_map(|square| [4.0, -2.0].map(|step| step * (square as f64 - 5.5))).collect();
        let mut truth = Vec::new();
        for (name, len, tapered, role, values) in [
            ("material", None, true, Role::Linear, &[90.0, 130.0][..]),
            ("pst", Some(SQUARES), true, Role::Linear, &centred),
            ("mobility", Some(2), true, Role::Linear, &[9.0, 4.0, 5.0, 12.0]),
            ("useless", None, true, Role::Linear, &[0.0, 0.0]),
            ("tempo", None, false, Role::Linear, &[15.0]),
            ("danger", Some(3), false, Role::Danger, &[25.0, 40.0, -20.0]),
            ("drawish", Some(2), false, Role::Scale, &[-70.0, 30.0]),
        ] {
            model.add_term(name, len, tapered, role);
            truth.extend(values);
        }
        model.terms[1].mean_in = Some(0);
        for weight in &mut model.weights {
            weight.carrier = weight.slot == 0;
            weight.neutral = if model.terms[weight.term].role == Role::Danger { 10.0 } else { 0.0 };
        }
        Self { model, truth }
    }

    pub fn weight(&self, name: &str) -> usize {
        self.model.weights.iter().position(|weight| weight.name == name).unwrap()
    }

    pub fn data(&self, positions: usize, labels: Labels, seed: u64) -> Dataset {
        const KEPT_IN_A_GAME: f64 = 0.85;
        let mut random = seeds::stream(seed, 0);
        let mut writer = ChunkWriter::new("planted");
        let game_length = if let Labels::Games(length) = labels { length } else { 1 };
        for game in 0..positions / game_length {
            let (first, mg) = (self.counts(&mut random), random.random::<f32>());
            let eval = self.eval(&first, mg);
            let expected = 1.0 / (1.0 + (-eval / SCALE).exp());
            let result =
                if labels == Labels::Exact { expected } else { f64::from(random.random_bool(expected)) };
            for ply in 0..game_length {
                let counts = if ply == 0 || random.random_bool(KEPT_IN_A_GAME) {
                    first.clone()
                } else {
                    self.counts(&mut random)
                };
                // The offset keeps the game's result a fair draw for each of its positions.
                let taper = Taper { mg, eg: 1.0 - mg, offset: (eval - self.eval(&counts, mg)) as f32 };
                let parts = [Role::Linear, Role::Danger, Role::Scale].map(|role| self.part(&counts, role));
                let note = Note {
                    line: game as u64,
                    game: Some(game as u64),
                    result: Some(result as f32),
                    ..Note::default()
                };
                writer.push(Row { parts: [&parts[0], &parts[1], &parts[2]], taper, note, diagram: None });
            }
        }
        Dataset { chunks: writer.finish() }
    }

    /// For each slot: a linear count twice, or White's and Black's.
    fn counts(&self, random: &mut Stream) -> Vec<[f32; 2]> {
        let mut counts = vec![[0.0; 2]; self.model.slots.len()];
        for side in [1.0, -1.0] {
            for _ in 0..random.random_range(0..4) {
                for slot in [0, 1 + random.random_range(0..SQUARES)] {
                    counts[slot] = [counts[slot][0] + side; 2];
                }
            }
        }
        for term in self.model.terms.iter().skip(2) {
            for slot in term.slots.clone() {
                counts[slot] = match term.role {
                    Role::Linear => [random.random_range(-6..=6) as f32; 2],
                    Role::Danger => [(); 2].map(|()| random.random_range(0..3) as f32),
                    Role::Scale => [(); 2].map(|()| f32::from(random.random_bool(0.3))),
                };
            }
        }
        counts
    }

    fn part(&self, counts: &[[f32; 2]], role: Role) -> Vec<Coefficient> {
        let slots =
            self.model.terms.iter().filter(|term| term.role == role).flat_map(|term| term.slots.clone());
        slots
            .filter(|&slot| counts[slot] != [0.0; 2])
            .map(|slot| Coefficient { slot: slot as u32, counts: counts[slot] })
            .collect()
    }

    fn eval(&self, counts: &[[f32; 2]], phase: f32) -> f64 {
        let sum = |role, lane: usize| -> f64 {
            let product = |c: &Coefficient| {
                f64::from(c.counts[lane]) * self.truth[self.model.slots[c.slot as usize][lane]]
            };
            self.part(counts, role).iter().map(product).sum()
        };
        let danger = |side| sum(Role::Danger, side).max(0.0).powi(2) / DANGER_DIVISOR;
        let (mg, eg) = (sum(Role::Linear, 0) - danger(0) + danger(1), sum(Role::Linear, 1));
        let factor = (SCALE_ONE + sum(Role::Scale, usize::from(eg <= 0.0))).clamp(0.0, SCALE_MAX);
        mg * f64::from(phase) + eg * factor / SCALE_ONE * f64::from(1.0 - phase)
    }
}
