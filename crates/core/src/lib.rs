//! Baton's rules, a folder per subject.

mod secrets;

pub use baton_log::write_private;
pub use secrets::Secrets;
