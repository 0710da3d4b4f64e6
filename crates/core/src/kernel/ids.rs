//! Ids and names as callers write them.

use std::path::Path;

use baton_api::{Error, limits};
use baton_log::Id;

use super::Result;

/// What an id is the id of, which its prefix shows.
#[derive(Debug, Clone, Copy)]
pub struct Prefix {
    letters: &'static str,
    noun: &'static str,
    how_to_find: &'static str,
}

pub const WORK: Prefix = Prefix::new("wk_", "work item", "`list_work` gives the ids.");
pub const CHECKPOINT: Prefix =
    Prefix::new("cp_", "checkpoint", "`resume` gives the ids of the heads.");
pub const SESSION: Prefix = Prefix::new("ses_", "session", "`session_browse` gives the ids.");
pub const SESSION_VERSION: Prefix =
    Prefix::new("sv_", "version of this session", "`session_inspect` gives the ids.");
pub const CONVERSATION: Prefix =
    Prefix::new("cv_", "conversation", "`baton conversation list` gives the ids.");
pub const OBSERVATION: Prefix = Prefix::new("ob_", "observation", "`resume` gives its id.");
pub const FACT: Prefix = Prefix::new("f_", "fact", "`query_facts` gives the ids.");
pub const CONSOLIDATION: Prefix =
    Prefix::new("con_", "consolidation", "Use the id in the receipt of `memory_consolidate`.");
pub const DECISION: Prefix = Prefix::new("d_", "decision", "`query_facts` finds decisions.");
pub const CASE: Prefix = Prefix::new("c_", "case", "`retrieve_cases` gives the ids.");
pub const HANDOFF: Prefix =
    Prefix::new("ho_", "handoff", "Use the id that `create_handoff` gave the sender.");
pub const BOUNDARY: Prefix =
    Prefix::new("cb_", "context boundary", "`baton audit` shows the boundaries in use.");
pub const WORKSPACE: Prefix =
    Prefix::new("ws_", "workspace", "`baton workspace list` gives the ids.");
pub const REVIEW: Prefix =
    Prefix::new("rv_", "review item", "`baton review list` gives the open ones.");
pub const LEASE: Prefix = Prefix::new("pc_", "lease", "`baton lease list` gives the ids.");
pub const CONSTRAINT: Prefix = Prefix::new("c_", "constraint", "`get_constraints` gives the ids.");
pub const APPROVAL: Prefix =
    Prefix::new("ar_", "approval request", "Use the id that `approval_request` gave.");
pub const WITHHELD: Prefix =
    Prefix::new("q_", "quarantined file", "`baton review list` gives the open ones.");
pub const ACCEPTANCE: Prefix =
    Prefix::new("ha_", "acceptance", "`baton review show` gives the ids.");
pub const DEVICE: Prefix = Prefix::new("dv_", "device", "`baton sync devices` lists them.");
pub const KEY: Prefix = Prefix::new("key_", "key", "`baton agent key list` gives the ids.");

impl Prefix {
    const fn new(letters: &'static str, noun: &'static str, how_to_find: &'static str) -> Self {
        Self { letters, noun, how_to_find }
    }

    pub fn show(self, id: Id) -> String {
        format!("{}{id}", self.letters)
    }

    pub fn show_all(self, ids: &[Id]) -> Vec<String> {
        ids.iter().map(|id| self.show(*id)).collect()
    }

    pub fn starts(self, text: &str) -> bool {
        text.starts_with(self.letters)
    }

    /// A malformed id names nothing, so it is reported like any other that is unknown.
    pub fn parse(self, text: &str) -> Result<Id> {
        let lowered = format!("{:.64}", text.trim()).to_ascii_lowercase();
        let id = lowered.strip_prefix(self.letters).and_then(|digits| digits.parse().ok());
        id.ok_or_else(|| self.unknown_text(text).into())
    }

    pub fn unknown(self, id: Id) -> Error {
        self.unknown_text(&self.show(id))
    }

    pub fn unknown_text(self, text: &str) -> Error {
        Error::not_found(format!("There is no {} `{text:.64}`.", self.noun), self.how_to_find)
    }
}

/// An id with any prefix.
pub fn any(text: &str) -> Option<Id> {
    text.trim().split_once('_')?.1.parse().ok()
}

/// Refuses a blank or overlong name, such as a session's.
pub fn check_name(argument: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::invalid(format!("`{argument}` is empty."), "Give a name.").into());
    }
    Ok(limits::NAME.check(name.len())?)
}

/// Refuses a relative path, because the daemon's working directory is not the caller's.
pub fn check_absolute(path: &Path) -> Result<()> {
    if path.is_absolute() {
        return Ok(());
    }
    let cause = format!("The path `{:.200}` is relative.", path.to_string_lossy());
    Err(Error::invalid(cause, "Give an absolute path.").into())
}
