//! The one life cycle of every long command. A command implements [`Method`], and [`Run`] gives it a folder
//! ([`RunDir`]), checkpoints, Ctrl-C, a live report and `--resume`. `older` opens the folders of earlier releases.

mod dir;
mod hash;
mod life_cycle;
mod listing;
mod live;
mod older;
mod relocation;
mod status;

pub use dir::{RunDir, is_run, prepare_runs_folder, read_versioned, was_opened_as_a_run};
pub use hash::{InputHash, crc32};
pub use life_cycle::{Method, Run, Steps, ensure_kept};
pub use listing::{Listing, list};
pub use relocation::normalised;
pub use status::{RunState, Status};
