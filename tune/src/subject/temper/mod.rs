//! Temper's parameter sets at rest: finding them, and moving values between them.

pub mod checkout;
pub(super) mod earlier;
pub mod exchange;
mod home;
mod network_file;
mod sets;

pub use home::{ParamsHome, load_set};
pub(super) use sets::{apply, write};
pub use sets::{load, sets_of_run, switch};
