//! Operations to check a work item's history of checkpoints, and to export and import signed files that anyone can
//! verify.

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
    export(Export) -> Exported, Person, commands(&["export"]);
    /// Import whatever is new from a Baton export, another tool's memory, or Markdown notes.
    import(Import) -> Imported, Person, writes(), in_workspace(), registers_late(), commands(&["import"]);
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CheckLineage {
    pub work_id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lineage {
    pub work_id: String,
    /// Whether the work item's history passed every check.
    pub ok: bool,
    pub checkpoints: usize,
    /// The number of checkpoints that nothing supersedes. More than one means that the work has forked, which is not
    /// tampering: a checkpoint that supersedes them all resolves it.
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
    /// The ids of the checkpoints that failed the check, at most 20.
    pub at_fault: Option<Vec<String>>,
    /// The number of failed checkpoints beyond those listed in `at_fault`.
    pub left_out: Option<usize>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Export {
    /// The absolute path of the file to write.
    pub path: PathBuf,
    /// Export only this workspace, given as an absolute path, an id or `global`.
    pub project: Option<String>,
    /// Export only this work item.
    pub work_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Exported {
    pub path: PathBuf,
    /// The new path of the earlier export at `path`, if it was kept because it holds something that this export lacks.
    pub kept: Option<PathBuf>,
    /// What was exported: `everything`, or the id of a workspace or a work item.
    pub scope: String,
    pub entries: u64,
    /// How many of the entries have no body in the file.
    pub withheld: u64,
    /// The fingerprint of the key that signed the file.
    pub exported_by: String,
}

/// The result of `baton verify FILE`. If there is a fault, the report covers only the lines before it.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ExportReport {
    pub ok: bool,
    /// Whether the file is unchanged since it was signed. This does not say whether the signers are the expected ones.
    pub intact: bool,
    pub fault: Option<BadLine>,
    pub scope: Option<String>,
    pub entries: u64,
    pub withheld: u64,
    pub exported_by: Option<String>,
    /// The fingerprint of each writer of entries.
    pub signers: Vec<String>,
    pub work_items: usize,
    /// The work items whose history has an unresolved fork, or more than one first checkpoint.
    pub forked: Vec<Lineage>,
    /// Each agent's bearer keys, in the order in which they were added.
    pub keys: Vec<KeyHistory>,
    /// Harmless changes that the file picked up in copying, such as different line endings.
    pub notices: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BadLine {
    /// The line number, counted from 1.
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
    /// How many entries were written with this key.
    pub entries: usize,
    /// How many entries another device wrote with this key after it was revoked. That device may not have synced the
    /// revocation yet.
    pub late_elsewhere: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Import {
    /// The absolute path of the file or folder to import.
    pub path: PathBuf,
    /// Report what would be imported, without changing anything.
    #[serde(default)]
    pub dry_run: bool,
    /// If not empty, refuse an export that was signed by, or has entries by, any key but those with these fingerprints.
    #[serde(default)]
    pub signers: Vec<String>,
    /// Import the folder's Markdown files as notes, even if it also holds another tool's memory store.
    #[serde(default)]
    pub notes: bool,
    /// Treat the export as the person's own, and so also apply its keys, grants, rules and erasures.
    #[serde(default)]
    pub trust: bool,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Imported {
    pub dry_run: bool,
    /// The number of entries that were new to this store.
    pub added: u64,
    /// How many of the added entries came without a body.
    pub withheld: u64,
    /// How many of the added entries are of a kind that this version of Baton stores but cannot read.
    pub unknown_kinds: u64,
    /// The number of entries that this store had without a body, and whose body the import supplied.
    pub filled: u64,
    /// The number of entries that this store already had.
    pub skipped: u64,
    /// The number of local records that were replaced by an entry that came without its body. They are hidden until
    /// another import supplies that body.
    pub outdated: u64,
    /// The fingerprints of the file's signer and of every writer in it.
    pub signers: Vec<String>,
    /// Details of an import from another tool or from notes; absent for a Baton export. When present, `added` and
    /// `skipped` count facts.
    pub moved_in: Option<MovedIn>,
    /// Details of an import of someone else's export, whose records are copied. When present, `added` and `skipped`
    /// count those records.
    pub copied: Option<Copied>,
    /// Details of an import of a handoff's envelope. Its records are counted in `copied`.
    pub handoff: Option<ImportedHandoff>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ImportedHandoff {
    pub handoff_id: String,
    /// The sender's name for itself. This and the message are the signer's word.
    pub source_agent: String,
    pub message: Option<String>,
    /// The ids that the handed-over tasks have on this machine.
    pub work_ids: Vec<String>,
    /// The ids of the work and artefacts that the envelope names and does not hold, as with one that is inline or old.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_included: Vec<String>,
    /// The uncommitted changes that came with the envelope, for `baton work restore`.
    pub snapshot_id: Option<String>,
    /// The artefact that holds the sender's session state and task record, if there were any.
    pub state_artefact_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Copied {
    /// The number of new facts, cases and checkpoints, by kind.
    pub records: BTreeMap<String, u64>,
    /// The names, in the export, of the projects that the copied records came from.
    pub projects: Vec<String>,
    /// The rules that are active in the export. They are only listed, never applied.
    pub rules: Vec<String>,
    /// The number of other records that were not copied, by kind.
    pub set_aside: BTreeMap<String, u64>,
    /// Facts from an earlier import that are still current here, although their source has since withdrawn them.
    pub withdrawn: Vec<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct MovedIn {
    /// How many facts were found, by format.
    pub found: BTreeMap<String, usize>,
    /// The folder of the project into which the facts are imported.
    pub project: Option<PathBuf>,
    /// The places in the source where a text was too long for one fact, and was split into several.
    pub split: Vec<String>,
    /// The items that were not imported, with the reasons. At most 1,000 are listed.
    pub left_out: Vec<LeftOut>,
    pub more_left_out: usize,
    pub notice: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    /// The file that the item is in, with its line or record unless the whole file was left out.
    pub place: String,
    pub reason: String,
}
