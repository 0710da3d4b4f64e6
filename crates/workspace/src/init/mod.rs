//! INIT: nine stages that check and load a workspace's instruction and state files (AGENTS.md, STATE.md and so on), so
//! that an agent can pick up its work from them.
//!
//! Nothing named in the files is executed or contacted, and the text that is loaded is exactly the text that was
//! scanned.

pub mod adopt;
mod ancestors;
mod block;
mod boot;
mod carry;
mod dates;
mod declare;
mod discover;
mod events;
mod fields;
mod files;
mod grants;
pub mod guard;
mod hierarchy;
mod host;
mod inspect;
mod load;
mod markdown;
mod order;
mod reconcile;
mod releases;
mod report;
mod rule_files;
mod run;
mod scan;
mod snapshot;
mod state;
mod templates;
#[cfg(test)]
mod tests;
mod validate;
mod walk;
mod write;

pub use block::without as without_declaration;
pub use boot::{Wake, boot};
pub(crate) use files::MAX_FILE_BYTES;
pub use files::read_text;
pub use host::{Host, Usage};
pub use load::STATE_FILES;
pub use releases::releases_in;
pub use report::{
    Finding, Importance, Loaded, Node, Options, Problem, Quarantined, Report, Stage, Status,
    content_hash,
};
pub use rule_files::{RuleFile, rule_files};
pub use run::{is_relevant, run};
pub use state::{FileState, is_workspace, state_hash, state_modified_at};

/// The files and folders that `baton init` writes in an INIT workspace, and that git may see.
pub(crate) const RECORDS: [&str; 5] =
    ["STATE.md", "SNAPSHOT.md", "snapshots", "logs/events.jsonl", "logs/quarantine"];
