//! One adapter per coding agent: its configuration files, hook formats and session files.

pub mod hook;
pub mod process;
pub mod session;

mod adapter;
mod commands;
mod format;
mod hook_line;
mod hook_script;
mod launch;
mod machine;
mod read_rules;
mod setup;

pub use adapter::{ADAPTERS, Adapter, installed_session_folders};
pub use launch::{BriefFolder, Launcher, terminal_line};
pub use machine::Machine;
pub use read_rules::ReadRules;
pub use setup::{
    Evidence, NewestSession, connect, consent_warning, disconnect, list, note_firing,
    session_folders,
};
