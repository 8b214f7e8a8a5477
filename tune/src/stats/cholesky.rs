//! Cholesky factorisation, by halving until nearly all the work is matrix multiplication.
//! Where it splits depends on the sizes alone, so the result does not depend on the thread count.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, s};

/// Plain loops do matrices up to this side.
const SMALL: usize = 16;
/// One thread does products of up to this many rows.
const TASK_ROWS: usize = 192;

/// The lower triangular L with L Lᵀ = A. What lies above the diagonal is never read.
pub struct Cholesky(Array2<f64>);

impl Cholesky {
    /// `matrix` must be positive definite, and in row order.
    pub fn new(mut matrix: Array2<f64>) -> Self {
        factor(matrix.view_mut());
        Self(matrix)
    }

    /// A row of L, up to the diagonal.
    pub fn row(&self, index: usize) -> ArrayView1<'_, f64> {
        self.0.slice(s![index, ..=index])
    }

    /// L⁻¹ v
    pub fn solve_lower(&self, mut vector: Array1<f64>) -> Array1<f64> {
        for (index, row) in self.0.rows().into_iter().enumerate() {
            let known = row.slice(s![..index]).dot(&vector.slice(s![..index]));
            vector[index] = (vector[index] - known) / row[index];
        }
        vector
    }

    /// L⁻ᵀ v
    pub fn solve_upper(&self, mut vector: Array1<f64>) -> Array1<f64> {
        for (index, row) in self.0.rows().into_iter().enumerate().rev() {
            let solved = vector[index] / row[index];
            vector[index] = solved;
            vector.slice_mut(s![..index]).scaled_add(-solved, &row.slice(s![..index]));
        }
        vector
    }

    /// A⁻¹, in the memory of the factor.
    pub fn into_inverse(mut self) -> Array2<f64> {
        let mut root = Array2::eye(self.0.nrows());
        divide_by_transpose(root.view_mut(), self.0.view());
        self.0.fill(0.0);
        add_product(self.0.view_mut(), 1.0, root.view(), root.t());
        self.0
    }
}

/// sum += factor * left * right
pub fn add_product(mut sum: ArrayViewMut2<f64>, factor: f64, left: ArrayView2<f64>, right: ArrayView2<f64>) {
    if sum.nrows() <= TASK_ROWS {
        return general_mat_mul(factor, &left, &right, 1.0, &mut sum);
    }
    let half = sum.nrows() / 2;
    let ((top, bottom), (left_top, left_bottom)) =
        (sum.split_at(Axis(0), half), left.split_at(Axis(0), half));
    rayon::join(
        || add_product(top, factor, left_top, right),
        || add_product(bottom, factor, left_bottom, right),
    );
}

/// The top left, bottom left and bottom right quarters.
fn quarters(matrix: ArrayViewMut2<f64>) -> [ArrayViewMut2<f64>; 3] {
    let half = matrix.nrows() / 2;
    let (top, bottom) = matrix.split_at(Axis(0), half);
    let (bottom_left, bottom_right) = bottom.split_at(Axis(1), half);
    [top.split_at(Axis(1), half).0, bottom_left, bottom_right]
}

fn factor(mut matrix: ArrayViewMut2<f64>) {
    if matrix.nrows() > SMALL {
        let [mut first, mut below, mut rest] = quarters(matrix);
        factor(first.view_mut());
        divide_by_transpose(below.view_mut(), first.view());
        subtract_square(rest.view_mut(), below.view());
        return factor(rest);
    }
    for row in 0..matrix.nrows() {
        for column in 0..=row {
            let known: f64 = (0..column).map(|k| matrix[[row, k]] * matrix[[column, k]]).sum();
            let rest = matrix[[row, column]] - known;
            matrix[[row, column]] = if row == column {
                rest.max(f64::MIN_POSITIVE).sqrt()
            } else {
                rest / matrix[[column, column]]
            };
        }
    }
}

/// rows = rows * L⁻ᵀ
fn divide_by_transpose(mut rows: ArrayViewMut2<f64>, lower: ArrayView2<f64>) {
    let size = lower.nrows();
    if rows.nrows() > TASK_ROWS {
        let half = rows.nrows() / 2;
        let (top, bottom) = rows.split_at(Axis(0), half);
        rayon::join(|| divide_by_transpose(top, lower), || divide_by_transpose(bottom, lower));
    } else if size > SMALL {
        let half = size / 2;
        let (mut left, mut right) = rows.split_at(Axis(1), half);
        divide_by_transpose(left.view_mut(), lower.slice(s![..half, ..half]));
        add_product(right.view_mut(), -1.0, left.view(), lower.slice(s![half.., ..half]).t());
        divide_by_transpose(right, lower.slice(s![half.., half..]));
    } else {
        for mut row in rows.rows_mut() {
            for column in 0..size {
                let known: f64 = (0..column).map(|k| row[k] * lower[[column, k]]).sum();
                row[column] = (row[column] - known) / lower[[column, column]];
            }
        }
    }
}

/// The lower triangle of matrix -= rows * rowsᵀ
fn subtract_square(matrix: ArrayViewMut2<f64>, rows: ArrayView2<f64>) {
    if matrix.nrows() <= TASK_ROWS {
        return add_product(matrix, -1.0, rows, rows.t());
    }
    let [first, below, rest] = quarters(matrix);
    let (top, bottom) = rows.split_at(Axis(0), first.nrows());
    rayon::join(
        || rayon::join(|| subtract_square(first, top), || subtract_square(rest, bottom)),
        || add_product(below, -1.0, bottom, top.t()),
    );
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::io::seeds;

    #[test]
    fn solves_and_inverts_at_every_level_of_splitting() {
        let mut random = seeds::stream(1, 0);
        for size in [0, 1, 17, 2 * TASK_ROWS + 15] {
            let root = Array2::from_shape_simple_fn((size, size), || random.random_range(-1.0..1.0));
            let matrix = Array2::<f64>::eye(size) + root.dot(&root.t());
            let vector = Array1::from_shape_simple_fn(size, || random.random_range(-1.0..1.0));
            let factor = Cholesky::new(matrix.clone());
            let solved = factor.solve_upper(factor.solve_lower(matrix.dot(&vector)));
            assert!((solved - vector).iter().all(|error| error.abs() < 1e-9));
            let identity = factor.into_inverse().dot(&matrix);
            assert!((identity - Array2::<f64>::eye(size)).iter().all(|error| error.abs() < 1e-9));
        }
    }
}
