//! The mean of a few measurements.

use super::Z_95;

/// With half the width of its 95% interval, by Student's t. It takes four samples or more.
pub fn mean_and_error(samples: &[f64]) -> (f64, f64) {
    let (count, freedom) = (samples.len() as f64, samples.len() as f64 - 1.0);
    let mean = samples.iter().sum::<f64>() / count;
    let variance = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / freedom;
    // Fisher's expansion of the quantile about the normal one.
    let square = Z_95 * Z_95;
    let terms = [
        (square + 1.0) / 4.0,
        ((5.0 * square + 16.0) * square + 3.0) / 96.0,
        (((3.0 * square + 19.0) * square + 17.0) * square - 15.0) / 384.0,
    ];
    let quantile = Z_95 * (1.0 + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / freedom));
    (mean, quantile * (variance / count).sqrt())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_is_within_a_hundredth_of_the_tables() {
        for (count, quantile) in [(4, 3.182), (12, 2.201)] {
            // Samples of 4 and 6 in turn have a standard error of 1 / √(count - 1).
            let (mean, error) = mean_and_error(&[4.0, 6.0].repeat(count / 2));
            assert_eq!(mean, 5.0);
            assert!((error * (count as f64 - 1.0).sqrt() / quantile - 1.0).abs() < 0.01, "{error}");
        }
    }
}
