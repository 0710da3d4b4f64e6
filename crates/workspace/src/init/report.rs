//! What a run is given and what it returns. Paths are relative to the root and use `/`.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::Host;

#[derive(Debug, Clone, Serialize)]
pub struct Options {
    /// Whether to declare and snapshot. Only a workspace with INIT.md is ever written to.
    pub write: bool,
    pub now: Timestamp,
    pub host: Host,
    /// A disk fuller than this many percent blocks a workspace that has INIT.md.
    pub disk_limit: u8,
    /// The [`content_hash`] of each quarantined file that a person has released.
    pub released: BTreeSet<String>,
    /// The names of the tools that the agent's framework offers.
    pub tools: Vec<String>,
    /// Where the search for a parent ends.
    pub user_home: PathBuf,
}

impl Options {
    pub const DEFAULT_DISK_LIMIT: u8 = 90;

    /// A run that writes nothing.
    pub fn new(now: Timestamp, host: Host) -> Self {
        Self {
            write: false,
            now,
            host,
            disk_limit: Self::DEFAULT_DISK_LIMIT,
            released: BTreeSet::new(),
            tools: Vec::new(),
            user_home: PathBuf::new(),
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
    /// The warnings whose cause this run removed.
    pub mended: Vec<Problem>,
    /// All nine in order, or PREFLIGHT alone when it stopped the run.
    pub stages: Vec<Stage>,
    /// The goal in PLAN.md, else the objective in STATE.md.
    pub objective: Option<String>,
    /// The objective in STATE.md, where it differs.
    pub working_on: Option<String>,
    pub next_action: Option<String>,
    /// Every AGENTS.md, parents before their children.
    pub hierarchy: Vec<Node>,
    /// In load order.
    pub loaded: Vec<Loaded>,
    pub quarantined: Vec<Quarantined>,
    pub written: Vec<String>,
    /// The paths, present or not, whose change could change this report.
    pub watched: BTreeSet<String>,
}

/// A warning or a blocker.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{file}:{line}: {message} {fix}")]
pub struct Problem {
    /// `.` when the problem is with the folder or the host.
    pub file: String,
    /// Counted from 1, which also stands for the file as a whole.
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

/// Which files to show when there is no room for all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Importance {
    /// It says where the work stands.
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

/// The BLAKE3 hash, in hex, by which a file's bytes are quarantined and released.
pub fn content_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}
