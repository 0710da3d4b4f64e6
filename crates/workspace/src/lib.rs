//! What Baton reads from a project: its identity, the state of its tree, and its instruction files.

mod checkout;
mod commits;
mod drift;
mod edits;
mod files;
mod git;
mod identity;
pub mod init;
mod landmarks;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod tree;
pub mod watch;

pub use checkout::{Checkout, NotAProject};
pub use commits::CommitState;
pub use drift::{Drift, quote, quote_path};
pub use edits::Fate;
pub use identity::Identity;
pub use landmarks::{Landmarks, Surroundings, folder_id};
pub use tree::{FileState, Standing, TreeState};
