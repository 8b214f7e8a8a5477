//! The one rounding of tuned values.

/// The nearest number with so many decimals that lies in `range`.
pub fn nearest(value: f64, decimals: usize, [min, max]: [f64; 2]) -> f64 {
    let parts = 10f64.powi(decimals as i32);
    // Adding zero turns -0 into 0.
    ((value * parts).round() / parts).clamp(min, max) + 0.0
}
