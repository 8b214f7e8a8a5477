//! Finds the minimum of the loss, and the scale and shrinkage that define it.

pub mod adam;
pub mod compare;
pub mod curvature;
pub mod descent;
pub mod gram;
pub mod objective;
pub mod pass;
pub mod rounding;
pub mod scale;
pub mod shrinkage;
pub mod solver;
pub mod warm_start;
