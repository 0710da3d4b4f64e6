//! One adapter per coding agent: its configuration files and hook formats.

pub mod hook;

mod adapter;
mod commands;
mod format;
mod machine;
mod setup;

pub use machine::Machine;
pub use setup::{connect, disconnect, list};
