//! Temper's parameter folder. [`ParamsHome`] finds it, reads it and writes to it. `checkout` refuses a folder whose
//! engine source is not the one in this `tune`, and `exchange` takes values and networks from other tools' files.

mod checkout;
pub mod exchange;
mod home;
mod network_file;

pub(super) use checkout::ensure_same_source;
pub use home::{ParamsHome, load_set};
