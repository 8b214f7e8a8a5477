//! Finds the weights with the least loss on a data set. Read `pass` first, which gives the loss and its gradient, and
//! then `solver`, which steps with the help of the `curvature`. `scale` and `shrinkage` settle the loss beforehand, and
//! `rounding` makes integers of the result.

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
