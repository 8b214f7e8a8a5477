//! Standard errors by the sandwich H⁻¹ G H⁻¹, where G sums the gradient by game.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::centre::Centring;
use crate::stats::cholesky::add_product;
use crate::texel::data::dataset::Chunk;
use crate::texel::data::sparse::add;
use crate::texel::data::split::Split;
use crate::texel::model::prior::Prior;
use crate::texel::optimize::curvature::{Curvature, Factor, diagonal, jacobian};
use crate::texel::optimize::gram::{Entry, Gram};
use crate::texel::optimize::pass::Problem;

/// In the units of the ridge: far below what one position gives.
const MIN_RIDGE: f64 = 1e-5;
/// A weight is undetermined if this share of it lies in directions that change no eval. Any share would do but for
/// rounding: one whose counts are n times another's has 1 / (1 + n²), and each of a group of n about 1 / n.
const UNDETERMINED_SHARE: f64 = 1e-3;
/// Residuals are too small by the share of the data that the fit has used up; no more than this is made up for.
const MAX_USED_SHARE: f64 = 0.5;
const ROWS_IN_A_BATCH: usize = 1024;

pub struct Sandwich<'a> {
    pub problem: Problem<'a>,
    pub split: &'a Split,
    pub values: &'a [f64],
    pub free: &'a [usize],
    pub prior: &'a Prior,
    pub ridge: f64,
    pub centrings: &'a [Centring],
}

pub struct Uncertainty {
    /// For each weight; `None` if it was not fitted, or if neither the data nor a ridge determines it.
    pub errors: Vec<Option<f64>>,
    /// The weights that the data determines only together with others, in order.
    pub undetermined: Vec<usize>,
}

type Game<'a> = Vec<(&'a Chunk, usize)>;

impl Sandwich<'_> {
    pub fn uncertainty(&self, curvature: &Curvature) -> Uncertainty {
        let (mut errors, mut undetermined) = (vec![None; self.values.len()], Vec::new());
        if self.split.training_groups() >= 2 && !self.free.is_empty() {
            let variances = match curvature {
                Curvature::Dense(_) => {
                    undetermined = self.undetermined(curvature);
                    self.full_variances(curvature)
                }
                Curvature::Diagonal(curvature) => self.lone_variances(curvature),
            };
            for (&weight, variance) in self.free.iter().zip(variances) {
                let is_known = self.ridge > MIN_RIDGE || undetermined.binary_search(&weight).is_err();
                errors[weight] = Some(variance.sqrt()).filter(|error| is_known && error.is_finite());
            }
        }
        Uncertainty { errors, undetermined }
    }

    fn strength(&self) -> f64 {
        self.problem.penalty_curvature(self.ridge.max(MIN_RIDGE))
    }

    fn inverse(&self, curvature: &Curvature, prior: &Prior, strength: f64) -> Array2<f64> {
        let Factor::Dense(factor) = curvature.factor(self.free, prior, strength) else {
            unreachable!("a dense matrix has a dense factor")
        };
        factor.into_inverse()
    }

    /// Only the data is asked: a ridge would pin down any weight.
    fn undetermined(&self, curvature: &Curvature) -> Vec<usize> {
        let (prior, strength) = (Prior::plain(self.problem.model), self.problem.penalty_curvature(MIN_RIDGE));
        let mut inverse = self.inverse(curvature, &prior, strength);
        self.centre(&mut inverse, Axis(0));
        let stiffness: Array1<f64> =
            self.free.iter().map(|&weight| strength * prior.stiffness[weight]).collect();
        let share = |row: usize| inverse.row(row).pow2().dot(&stiffness) * stiffness[row];
        (0..self.free.len())
            .filter(|&row| share(row) >= UNDETERMINED_SHARE)
            .map(|row| self.free[row])
            .collect()
    }

    /// The prior's curvature times a vector over the free weights.
    fn times_prior(&self, vector: ArrayView1<f64>) -> Array1<f64> {
        let mut change = vec![0.0; self.values.len()];
        self.free.iter().zip(vector).for_each(|(&weight, &value)| change[weight] = value);
        self.free
            .iter()
            .map(|&weight| self.strength() * self.prior.pull(weight, |other| change[other]))
            .collect()
    }

    fn full_variances(&self, curvature: &Curvature) -> Vec<f64> {
        let mut inverse = self.inverse(curvature, self.prior, self.strength());
        let games = self.games();
        let per_batch = (ROWS_IN_A_BATCH * games.len() / self.split.training()).max(1);
        let jobs: Vec<_> = games.chunks(per_batch).collect();
        let spread = Gram::sum(self.problem.model, &jobs, |games, vectors| {
            self.each_gradient(games, &mut |entries| vectors.push(entries));
        })
        .part(self.free);

        // With independent positions G would be noise * H; by game it is about dispersion * H.
        let held: f64 = (0..self.free.len()).map(|row| self.times_prior(inverse.row(row))[row]).sum();
        let fitted = (self.free.len() as f64 - held).max(f64::MIN_POSITIVE);
        let dispersion = inverse.iter().zip(&spread).map(|(a, b)| a * b).sum::<f64>() / fitted;
        let noise = self.noise();
        let used = fitted * (dispersion / noise).max(1.0) / self.split.training() as f64;
        let correction = 1.0 / (1.0 - used.min(MAX_USED_SHARE));

        self.centre(&mut inverse, Axis(0));
        let mut product = Array2::zeros(inverse.raw_dim());
        add_product(product.view_mut(), 1.0, inverse.view(), spread.view());
        let parts = |(product, inverse): (ArrayView1<f64>, ArrayView1<f64>)| {
            (product.dot(&inverse), self.times_prior(inverse).dot(&inverse))
        };
        let parts: Vec<_> = product.rows().into_iter().zip(inverse.rows()).map(parts).collect();
        self.centre(&mut inverse, Axis(1));
        let variance = |(index, &(sampling, unknown)): (usize, &(f64, f64))| {
            // A weight that few games show fits them too well, and their gradients say too little.
            let sampling = sampling.max(noise * (inverse[[index, index]] - unknown)) * correction;
            // What shrinkage holds in place is as uncertain as the shrinkage supposes.
            sampling + if self.ridge > MIN_RIDGE { dispersion.max(noise) * unknown } else { 0.0 }
        };
        parts.iter().enumerate().map(variance).collect()
    }

    /// Each weight's variance if all the others were known.
    fn lone_variances(&self, curvature: &[f64]) -> Vec<f64> {
        let games = self.games();
        let spread = diagonal(&self.problem, &games, |games, sink| self.each_gradient(games, sink));
        let noise = self.noise();
        let variance = |&weight: &usize| {
            let prior = self.strength() * self.prior.diagonal(weight);
            (spread[weight].max(noise * curvature[weight]) + noise * prior)
                / (curvature[weight] + prior).powi(2)
        };
        self.free.iter().map(variance).collect()
    }

    /// Does to the rows or the columns of `matrix` what centring did to the weights.
    fn centre(&self, matrix: &mut Array2<f64>, axis: Axis) {
        let index =
            |weight: usize| self.free.binary_search(&weight).expect("centring moves only free weights");
        for centring in self.centrings {
            let mut mean = Array1::zeros(matrix.nrows());
            for &member in &centring.members {
                mean.scaled_add(1.0 / centring.members.len() as f64, &matrix.index_axis(axis, index(member)));
            }
            for &member in &centring.members {
                matrix.index_axis_mut(axis, index(member)).scaled_add(-1.0, &mean);
            }
            matrix.index_axis_mut(axis, index(centring.carrier)).scaled_add(centring.rate, &mean);
        }
    }

    fn games(&self) -> Vec<Game<'_>> {
        let mut games = vec![Game::new(); self.split.folds.len()];
        for (chunk, row) in self.problem.data.rows().filter(|(chunk, row)| chunk.trains(*row)) {
            games[chunk.groups[row] as usize].push((chunk, row));
        }
        games.retain(|game| !game.is_empty());
        games
    }

    /// Gives `sink` the gradient of each game's loss.
    fn each_gradient(&self, games: &[Game], sink: &mut dyn FnMut(&[Entry])) {
        let slots = self.problem.model.by_slot(self.values);
        let mut place_of = vec![usize::MAX; slots.len()];
        let (mut entries, mut sum) = (Vec::new(), Vec::<Entry>::new());
        for game in games {
            for &(chunk, row) in game {
                let predicted = jacobian(&self.problem, &slots, chunk, row, &mut entries);
                let slope = self.problem.loss.slope(predicted, chunk.label(row));
                for &Entry { slot, lanes } in &entries {
                    let place = &mut place_of[slot as usize];
                    if *place == usize::MAX {
                        *place = sum.len();
                        sum.push(Entry { slot, lanes: [0.0; 2] });
                    }
                    sum[*place].lanes = add(sum[*place].lanes, [slope * lanes[0], slope * lanes[1]]);
                }
            }
            sum.sort_unstable_by_key(|entry| entry.slot);
            sink(&sum);
            sum.drain(..).for_each(|entry| place_of[entry.slot as usize] = usize::MAX);
        }
    }

    /// One position's squared gradient over its curvature, on average.
    fn noise(&self) -> f64 {
        let Problem { data, model, loss, .. } = self.problem;
        let evals = crate::texel::data::evals::evals(data, model, self.values);
        let (mut spread, mut curvature) = (0.0, 0.0);
        for (chunk, row, eval) in data.rows_with(&evals).filter(|(chunk, row, _)| chunk.trains(*row)) {
            let predicted = self.problem.predict(eval);
            spread += loss.slope(predicted, chunk.label(row)).powi(2);
            curvature += loss.curvature(predicted);
        }
        spread / curvature
    }
}
