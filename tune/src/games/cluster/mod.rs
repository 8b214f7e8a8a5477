//! Games on a Dask cluster. Dask schedules them and reruns what is lost; statistics and checkpoints stay here.

mod bridge;
mod executor;
mod speed;
mod wire;
pub mod worker;

pub use bridge::Bridge;
pub use executor::ClusterExecutor;
