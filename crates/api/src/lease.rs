//! Leases ("punchcards"): how agents in one checkout hear that they are about to change the same files.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Person};
use crate::Capability::Leases;
use crate::Method::{Get, Post};
use crate::Route;

operations! {
    /// Lease a file, a folder or service://NAME, or renew it. The reply names others who hold it.
    punch_in(PunchIn) -> PunchedIn, Agent(Leases), writes(), in_workspace(),
        aliases(&[("ttl_secs", "ttl_seconds")]), routes(&[Route::new(Post, "/v1/punchcards/acquire")]);
    /// Release your lease.
    punch_out(PunchOut) -> Lease, Agent(Leases), writes(), destructive(), idempotent(), in_workspace(),
        routes(&[Route::new(Post, "/v1/punchcards/release")]);
    /// Ask whether another agent has leased a path.
    check_punchcard(CheckLease) -> LeaseCheck, Agent(Leases), in_workspace(),
        routes(&[Route::new(Post, "/v1/punchcards/check")]);
    /// List this project's leases.
    list_punchcards(ListLeases) -> LeaseList, Agent(Leases), in_workspace(),
        routes(&[Route::new(Get, "/v1/punchcards")]);
    /// End anyone's lease.
    force_release(ForceRelease) -> Lease, Person, writes(),
        routes(&[Route::new(Post, "/v1/punchcards/{punchcard_id}/force-release")]);
}

/// `[leases]` in `config.toml`.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LeasePolicy {
    /// Refuse a lease that overlaps another agent's.
    pub enforce: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LeaseMode {
    #[default]
    Modify,
    Deploy,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LeaseStatus {
    #[default]
    Held,
    Released,
    Expired,
    ForceReleased,
}

// Passports and tenants are taken throughout for the sake of programs that send them. The caller is who acts.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PunchIn {
    pub resource: String,
    pub mode: Option<LeaseMode>,
    pub reason: Option<String>,
    pub ttl_seconds: Option<u64>,
    #[schemars(extend("x-unlisted" = true))]
    pub expires_at_unix_ms: Option<i64>,
    #[schemars(extend("x-unlisted" = true))]
    pub holder_passport: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub tenant_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PunchOut {
    pub resource: String,
    pub release_commit_sha: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub holder_passport: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub tenant_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckLease {
    pub resource: String,
    #[schemars(extend("x-unlisted" = true))]
    pub mode: Option<LeaseMode>,
    #[schemars(extend("x-unlisted" = true))]
    pub passport: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListLeases {
    pub resource: Option<String>,
    pub status: Option<LeaseStatus>,
    pub cursor: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub limit: Option<usize>,
    /// Only this agent's.
    #[schemars(extend("x-unlisted" = true))]
    pub holder_passport: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub tenant_id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ForceRelease {
    pub punchcard_id: String,
    /// Must be true.
    pub confirm: bool,
    pub reason: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub by_passport: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub id: String,
    /// `file://` or `tree://` and a path from the checkout's root, or `service://` and a name.
    pub resource: String,
    /// Given when the path is in another checkout than the caller's.
    pub checkout: Option<PathBuf>,
    pub mode: LeaseMode,
    /// The agent's name.
    pub holder_passport: String,
    pub status: LeaseStatus,
    /// The holder's words, with secrets masked.
    pub reason: Option<String>,
    pub acquired_at_unix_ms: i64,
    pub expires_at_unix_ms: i64,
    pub release_commit_sha: Option<String>,
    pub force_released_by: Option<String>,
    pub force_release_reason: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct PunchedIn {
    pub punchcard: Lease,
    /// The caller held it already.
    pub reentrant: bool,
    /// The first few of other agents' leases that it overlaps.
    pub overlaps: Vec<Lease>,
    pub notice: Option<String>,
}

/// The optional fields describe the other agent's lease that ends last.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LeaseCheck {
    pub held_by_other: bool,
    pub enforce: bool,
    pub resource: String,
    pub punchcard_id: Option<String>,
    pub holder_passport: Option<String>,
    pub mode: Option<LeaseMode>,
    pub reason: Option<String>,
    pub expires_at_unix_ms: Option<i64>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LeaseList {
    pub count: usize,
    pub punchcards: Vec<Lease>,
    pub left_out: usize,
    /// Pass as `cursor` to get what was left out.
    pub next_cursor: Option<String>,
}
