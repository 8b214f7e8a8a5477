//! Games on a Dask cluster. `bridge` hands jobs to a Python process that talks to the scheduler, and `serve` is what
//! `tune worker` runs on the other side. Dask reruns what is lost; statistics and checkpoints stay here.

mod bridge;
mod serve;
mod speed;
mod wire;
mod workers;

pub use bridge::Bridge;
pub use serve::serve;
pub(super) use workers::ClusterWorkers;
