//! Temper's parameter folder: finding it, writing to it, and filling it from other tools' files.

mod checkout;
pub mod exchange;
mod home;
mod network_file;

pub(super) use checkout::ensure_same_source;
pub use home::{ParamsHome, load_set};
