//! The options and the report of a run of INIT. Paths are relative to the workspace root and use `/`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::Host;
use super::guard::{GoodVersions, Keeping};
use crate::UserHome;

#[derive(Debug, Clone, Serialize)]
pub struct Options {
    /// Whether the run may write its status to STATE.md and update SNAPSHOT.md. Even then, only a workspace with an
    /// INIT.md is written to.
    pub write: bool,
    /// Whether a hook runs INIT because a session starts. In a repository, such a run changes a tracked file only to
    /// declare that the workspace has become blocked, or is so no longer.
    pub is_session_start: bool,
    /// The last good versions of the agent's own files, such as IDENTITY.md. If absent, changes to those files are not
    /// checked.
    #[serde(skip)]
    pub good_versions: Option<Arc<GoodVersions>>,
    pub now: Timestamp,
    pub host: Host,
    /// If the disk is more than this percentage full, a workspace that has an INIT.md is reported as BLOCKED.
    pub disk_limit: u8,
    /// The [`content_hash`] of each quarantined file that a person has released.
    pub released: BTreeSet<String>,
    /// The names of the tools that the agent's framework offers.
    pub tools: Vec<String>,
    /// The person's home folder. The upward search for parent instruction files stops there.
    pub user_home: UserHome,
    /// The files and folders in which clients keep a project's instructions. Adoption carries them into AGENTS.md.
    pub client_instructions: Vec<&'static str>,
}

impl Options {
    pub const DEFAULT_DISK_LIMIT: u8 = 90;

    /// Default options, for a run that writes nothing.
    pub fn new(now: Timestamp, host: Host) -> Self {
        Self {
            write: false,
            is_session_start: false,
            good_versions: None,
            now,
            host,
            disk_limit: Self::DEFAULT_DISK_LIMIT,
            released: BTreeSet::new(),
            tools: Vec::new(),
            user_home: UserHome::default(),
            client_instructions: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    #[default]
    Ready,
    ReadyWithWarnings,
    Blocked,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ready => "READY",
            Self::ReadyWithWarnings => "READY_WITH_WARNINGS",
            Self::Blocked => "BLOCKED",
        })
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    pub status: Status,
    pub warnings: Vec<Problem>,
    pub blockers: Vec<Problem>,
    /// Warnings that no longer apply because this run fixed their cause.
    pub mended: Vec<Problem>,
    /// The results of all nine stages in order, or of the first (PREFLIGHT) alone if it stopped the run.
    pub stages: Vec<Stage>,
    /// The goal in PLAN.md, else the objective in STATE.md.
    pub objective: Option<String>,
    /// The objective in STATE.md, if it differs from `objective`.
    pub working_on: Option<String>,
    pub next_action: Option<String>,
    /// Every AGENTS.md, parents before their children.
    pub hierarchy: Vec<Node>,
    /// The files that were loaded, in load order.
    pub loaded: Vec<Loaded>,
    pub quarantined: Vec<Quarantined>,
    pub written: Vec<String>,
    /// For each of the agent's own files that differs from its version in [`Options::good_versions`], what should
    /// become of that version.
    #[serde(skip)]
    pub keeping: BTreeMap<String, Keeping>,
    /// The paths to watch: creating, editing or deleting any of them could change this report.
    pub watched: BTreeSet<String>,
}

/// A problem found by `baton init`: a warning, or an error that blocks the workspace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{file}:{line}: {message} {fix}")]
pub struct Problem {
    /// The file that has the problem, or `.` if the problem is with the folder or the machine.
    pub file: String,
    /// The line number, from 1. A problem with the file as a whole is given line 1.
    pub line: usize,
    pub message: String,
    pub fix: String,
}

impl Problem {
    pub(super) fn new(
        file: &str,
        line: usize,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { file: file.into(), line, message: message.into(), fix: fix.into() }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Stage {
    pub name: &'static str,
    pub findings: Vec<String>,
    pub micros: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Node {
    pub path: String,
    /// The instruction file of the nearest folder above that has one.
    pub parent: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Loaded {
    pub path: String,
    pub text: String,
    pub importance: Importance,
}

/// A loaded file's priority, which decides what to show when the token budget has no room for every file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Importance {
    /// The file records the current state of the work, as STATE.md does.
    Current,
    Required,
    Background,
}

#[derive(Debug, Clone, Serialize)]
pub struct Quarantined {
    pub path: String,
    pub hash: String,
    pub findings: Vec<Finding>,
    /// The file's text with its hidden parts made visible.
    pub revealed: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub line: usize,
    pub kind: String,
    pub message: String,
}

/// The hex BLAKE3 hash that identifies a file's exact contents when it is quarantined or released from quarantine.
pub fn content_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
