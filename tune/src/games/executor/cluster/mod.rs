//! Games on a Dask cluster. Dask schedules them and reruns what is lost; statistics and checkpoints stay here.

mod bridge;
mod serve;
mod speed;
mod wire;
mod workers;

pub use bridge::Bridge;
pub use serve::serve;
pub(super) use workers::ClusterWorkers;
