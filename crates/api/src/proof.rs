//! Proof: the lineage of a work item, and exports that anyone can verify.

use std::collections::BTreeMap;
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Person};
use crate::Capability::Work;
use crate::Method::Get;
use crate::Route;

operations! {
    /// Check that a work item's checkpoints form one history, and name any at fault.
    check_lineage(CheckLineage) -> Lineage, Agent(Work),
        routes(&[Route::new(Get, "/v1/work/{work_id}/lineage")]);
    /// Write everything, one workspace or one work item to a signed file.
    export(Export) -> Exported, Person;
    /// Add what is new in an export, in another tool's memory, or in Markdown notes.
    import(Import) -> Imported, Person, writes(), in_workspace(), registers_late();
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckLineage {
    pub work_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lineage {
    pub work_id: String,
    /// Whether all five checks passed.
    pub ok: bool,
    pub checkpoints: usize,
    /// More than one is an open fork: not tampering, and settled by a checkpoint that supersedes them all.
    pub heads: usize,
    pub merged_forks: usize,
    pub checks: Vec<LineageCheck>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LineageCheck {
    pub name: String,
    pub ok: bool,
    pub problem: Option<String>,
    /// At most 20 checkpoint ids.
    pub at_fault: Option<Vec<String>>,
    /// How many more are at fault.
    pub left_out: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Export {
    /// Absolute.
    pub path: PathBuf,
    /// Only this workspace: its absolute path, its id, or `global`.
    pub project: Option<String>,
    /// Only this work item.
    pub work_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Exported {
    pub path: PathBuf,
    /// Where the export that was at `path` is now, if it holds something that this one lacks.
    pub kept: Option<PathBuf>,
    /// `everything`, a workspace's id or a work item's.
    pub scope: String,
    pub entries: u64,
    /// How many of the entries have no body in the file.
    pub withheld: u64,
    /// The fingerprint of the key that signed the file.
    pub exported_by: String,
}

/// What `baton verify FILE` finds. After a fault, it describes only what was read up to there.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ExportReport {
    pub ok: bool,
    /// It is as its signers made it, whether or not they are those expected.
    pub intact: bool,
    pub fault: Option<BadLine>,
    pub scope: Option<String>,
    pub entries: u64,
    pub withheld: u64,
    pub exported_by: Option<String>,
    /// The fingerprint of each writer of entries.
    pub signers: Vec<String>,
    pub work_items: usize,
    /// The work items that have an open fork, or more than one start.
    pub forked: Vec<Lineage>,
    /// Each agent's keys, in the order they were added.
    pub keys: Vec<KeyHistory>,
    /// What copying did to the file without changing what it says.
    pub notices: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BadLine {
    /// From 1.
    pub line: u64,
    pub id: Option<String>,
    pub cause: String,
}

impl std::fmt::Display for BadLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let entry = self.id.as_ref().map(|id| format!(", entry {id}")).unwrap_or_default();
        write!(f, "Line {}{entry}: {}.", self.line, self.cause)
    }
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct KeyHistory {
    pub agent: String,
    pub key_id: String,
    pub added_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
    /// How many entries were written with it.
    pub entries: usize,
    /// Those dated after the revocation by another writer, who may not have heard of it.
    pub late_elsewhere: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Import {
    /// Absolute.
    pub path: PathBuf,
    /// Report what would be taken, and change nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Refuse a file that anyone but these fingerprints signed or wrote in.
    #[serde(default)]
    pub signers: Vec<String>,
    /// Take plain Markdown even from a folder that holds another tool's store.
    #[serde(default)]
    pub notes: bool,
    /// The export is the person's own: apply its keys, grants, rules and erasures too.
    #[serde(default)]
    pub trust: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub dry_run: bool,
    /// Entries that are new here.
    pub added: u64,
    /// Those of the added that came without a body.
    pub withheld: u64,
    /// Those of the added whose kind this version keeps but cannot read.
    pub unknown_kinds: u64,
    /// Entries that were here without a body, and now have it.
    pub filled: u64,
    /// Entries that were here already.
    pub skipped: u64,
    /// Records here that a withheld entry replaces. They are hidden until a fuller export brings its body.
    pub outdated: u64,
    /// The fingerprints of the file's signer and of every writer in it.
    pub signers: Vec<String>,
    /// Present unless it was a Baton export. `added` and `skipped` then count facts.
    pub moved_in: Option<MovedIn>,
    /// Present if it was someone else's export. `added` and `skipped` then count the records that can be copied.
    pub copied: Option<Copied>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Copied {
    /// How many facts, cases and checkpoints are new here.
    pub records: BTreeMap<String, u64>,
    /// The names that their projects have in the export.
    pub projects: Vec<String>,
    /// The export's active rules, none of which is applied.
    pub rules: Vec<String>,
    /// How many other records were not taken, by kind.
    pub set_aside: BTreeMap<String, u64>,
    /// Facts from an earlier import that stand here, and that their source has since withdrawn.
    pub withdrawn: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MovedIn {
    /// How many facts were found, by format.
    pub found: BTreeMap<String, usize>,
    /// The folder of the project that they go to.
    pub project: Option<PathBuf>,
    /// Where a text was too long for one fact, and became several.
    pub split: Vec<String>,
    /// At most 1,000.
    pub left_out: Vec<LeftOut>,
    pub more_left_out: usize,
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    /// A file, with the line or the record if it is not all of it.
    pub place: String,
    pub reason: String,
}
