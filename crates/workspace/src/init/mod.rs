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
mod fields;
mod files;
mod grants;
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
mod templates;
#[cfg(test)]
mod tests;
mod validate;
mod walk;
mod write;

pub use boot::{Wake, boot};
pub use host::{Host, Usage};
pub use load::STATE_FILES;
pub use releases::releases_in;
pub use report::{
    Finding, Importance, Loaded, Node, Options, Problem, Quarantined, Report, Stage, Status,
    content_hash,
};
pub use rule_files::{RuleFile, rule_files};
pub use run::{is_relevant, run};

/// The files and folders that INIT and `boot` themselves write to.
pub(crate) const RECORDS: [&str; 6] =
    ["STATE.md", "SNAPSHOT.md", "CONTEXT.md", "snapshots", declare::EVENT_LOG, scan::QUARANTINE];
