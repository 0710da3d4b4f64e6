//! What Baton reads from a project: its identity, the state of its tree, and its instruction files.

mod checkout;
mod cited;
mod commits;
mod committed;
mod drift;
mod edits;
mod file_state;
mod files;
mod git;
mod identity;
pub mod init;
mod landing;
mod landmarks;
pub mod remote;
pub mod snapshot;
#[cfg(test)]
#[cfg(unix)]
mod tests;
mod tree;
mod unchanged;
mod user_home;
pub mod watch;

pub use checkout::{Checkout, NotAProject};
pub use cited::{CitedFiles, NOT_CHECKED};
pub use commits::CommitState;
pub use drift::{Drift, MadeIn, quote, quote_path};
pub use edits::Fate;
pub use file_state::{FileState, Standing};
pub use git::{DEADLINE as GIT_DEADLINE, Failure as GitFailure};
pub use identity::Identity;
pub use landing::Landing;
pub use landmarks::{Landmarks, Surroundings, folder_id};
pub use tree::TreeState;
pub use unchanged::Unchanged;
pub use user_home::UserHome;
