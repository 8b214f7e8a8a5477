//! Rounding that keeps the fit. A weight that counts many times in each position, such as one for every attacked
//! square, may be worth only 2 or 3, so rounding it alone moves the whole eval. Here the weights are rounded one
//! by one, and those still to come make up for each error: Babai's nearest plane, in the metric of the loss.

use ndarray::Array1;

use super::curvature::Curvature;
use crate::stats::cholesky::Cholesky;
use crate::texel::model::Model;

/// As a share of the median weight's curvature. It keeps a weight that few positions show from moving far.
const DAMPING: f64 = 0.1;

#[derive(Default)]
pub struct Rounding {
    /// The weights that make up for each other, in rising order of curvature, and the factor of theirs.
    joint: Option<(Vec<usize>, Cholesky)>,
}

impl Rounding {
    /// With only the curvature's diagonal, each weight is rounded on its own.
    pub fn new(model: &Model, curvature: &Curvature, free: &[usize]) -> Self {
        let Curvature::Dense(matrix) = curvature else { return Self::default() };
        let mut order = free.to_vec();
        order.retain(|&weight| model.moves(weight) && curvature.diagonal(weight) > 0.0);
        order.sort_by(|&a, &b| curvature.diagonal(a).total_cmp(&curvature.diagonal(b)));
        let Some(&median) = order.get(order.len() / 2) else { return Self::default() };
        let mut part = matrix.part(&order);
        part.diag_mut().mapv_inplace(|own| own + DAMPING * curvature.diagonal(median));
        Self { joint: Some((order, Cholesky::new(part))) }
    }

    pub fn apply(&self, model: &Model, values: &[f64]) -> Vec<f64> {
        let (mut values, round) = (values.to_vec(), model.rounder());
        if let Some((order, factor)) = &self.joint {
            let mut owed = Array1::<f64>::zeros(order.len());
            for (place, &weight) in order.iter().enumerate().rev() {
                let (row, exact) = (factor.row(place), values[weight]);
                values[weight] = round(weight, model.weights[weight].clamp(exact - owed[place] / row[place]));
                owed.slice_mut(ndarray::s![..=place]).scaled_add(values[weight] - exact, &row);
            }
        }
        model.round(&values)
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use temper_params::Role;

    use super::*;
    use crate::texel::optimize::gram::Gram;

    /// A weight for each move, and a table by the number of moves, which can say the same.
    #[test]
    fn a_table_makes_up_for_a_weight_that_counts_many_times() {
        let mut model = Model::default();
        model.add_term("by_moves", Some(10), false, Role::Linear);
        model.add_term("per_move", None, false, Role::Linear);
        let counts = Array2::from_shape_fn((10, 11), |(moves, weight)| match weight {
            10 => moves as f64,
            _ => f64::from(weight == moves),
        });
        let mut exact = vec![3.0; 11];
        exact[10] = 2.4;
        let worst_error = |rounded: Vec<f64>| {
            let errors = counts.dot(&(Array1::from(rounded) - Array1::from(exact.clone())));
            errors.fold(0.0, |worst: f64, error| worst.max(error.abs()))
        };
        let free: Vec<usize> = (0..11).collect();
        let curvature = Curvature::Dense(Gram::of_selected(&model, counts.t().dot(&counts)));
        let rounding = Rounding::new(&model, &curvature, &free);
        assert!(worst_error(model.round(&exact)) > 3.5);
        assert!(worst_error(rounding.apply(&model, &exact)) < 1.0);

        model.weights[9].max = 4.0;
        assert_eq!(rounding.apply(&model, &exact)[9], 4.0);
    }
}
