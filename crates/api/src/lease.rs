//! Leases: an agent announces that it is about to change a file, so that other agents in the same checkout are warned.
//! The names of the tools, routes and their arguments call a lease a "punchcard" and an agent a "passport".

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Person};
use crate::Capability::Leases;
use crate::Method::{Get, Post};
use crate::NoEffect;
use crate::Route;

operations! {
    /// Lease a file, a folder or service://NAME, or renew it. The reply names others who hold it.
    punch_in(AcquireLease) -> LeaseAcquired, Agent(Leases), writes(), in_workspace(),
        aliases(&[("ttl_secs", "ttl_seconds")]), routes(&[Route::new(Post, "/v1/punchcards/acquire")]);
    /// Release your lease.
    punch_out(ReleaseLease) -> Lease, Agent(Leases), writes(), destructive(), idempotent(), in_workspace(),
        routes(&[Route::new(Post, "/v1/punchcards/release")]);
    /// Ask whether another agent has leased a path.
    check_punchcard(CheckLease) -> LeaseCheck, Agent(Leases), in_workspace(),
        routes(&[Route::new(Post, "/v1/punchcards/check")]);
    /// List this project's leases.
    list_punchcards(ListLeases) -> LeaseList, Agent(Leases), in_workspace(),
        routes(&[Route::new(Get, "/v1/punchcards")]);
    /// End a lease, whichever agent holds it.
    force_release(ForceRelease) -> Lease, Person, writes(),
        routes(&[Route::new(Post, "/v1/punchcards/{punchcard_id}/force-release")]), commands(&["lease release"]);
}

/// The `[leases]` settings in `config.toml`.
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

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct AcquireLease {
    pub resource: String,
    pub mode: Option<LeaseMode>,
    pub reason: Option<String>,
    pub ttl_seconds: Option<u64>,
    #[schemars(extend("x-unlisted" = true))]
    pub expires_at_unix_ms: Option<i64>,
    #[serde(rename = "holder_passport")]
    pub holder: Option<NoEffect<String>>,
    pub tenant_id: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ReleaseLease {
    pub resource: String,
    pub release_commit_sha: Option<String>,
    #[serde(rename = "holder_passport")]
    pub holder: Option<NoEffect<String>>,
    pub tenant_id: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CheckLease {
    pub resource: String,
    pub mode: Option<NoEffect<LeaseMode>>,
    #[serde(rename = "passport")]
    pub agent: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListLeases {
    pub resource: Option<String>,
    pub status: Option<LeaseStatus>,
    pub cursor: Option<String>,
    #[schemars(extend("x-unlisted" = true))]
    pub limit: Option<usize>,
    /// List only the leases held by this agent.
    #[schemars(extend("x-unlisted" = true))]
    #[serde(rename = "holder_passport")]
    pub holder: Option<String>,
    pub tenant_id: Option<NoEffect<String>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ForceRelease {
    #[serde(rename = "punchcard_id")]
    pub lease_id: String,
    /// Must be true, to confirm ending another agent's lease.
    pub confirm: bool,
    pub reason: Option<String>,
    #[serde(rename = "by_passport")]
    pub by_agent: Option<NoEffect<String>>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Lease {
    pub id: String,
    /// What is leased: `file://` or `tree://` followed by a path from the checkout's root, or `service://` followed by
    /// a name.
    pub resource: String,
    /// The checkout that the path is in, if it is not the caller's.
    pub checkout: Option<PathBuf>,
    pub mode: LeaseMode,
    /// The name of the agent that holds the lease.
    #[serde(rename = "holder_passport")]
    pub holder: String,
    pub status: LeaseStatus,
    /// The holder's reason for the lease, with secrets masked.
    pub reason: Option<String>,
    pub acquired_at_unix_ms: i64,
    pub expires_at_unix_ms: i64,
    pub release_commit_sha: Option<String>,
    pub force_released_by: Option<String>,
    pub force_release_reason: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LeaseAcquired {
    #[serde(rename = "punchcard")]
    pub lease: Lease,
    /// True if the caller already held this lease, so that the call only renewed it.
    pub reentrant: bool,
    /// Other agents' leases that overlap this lease. Only the first few are listed.
    pub overlaps: Vec<Lease>,
    pub notice: Option<String>,
}

/// Whether another agent has leased a resource. If several have, the optional fields describe the lease that ends last.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LeaseCheck {
    pub held_by_other: bool,
    pub enforce: bool,
    pub resource: String,
    #[serde(rename = "punchcard_id")]
    pub lease_id: Option<String>,
    #[serde(rename = "holder_passport")]
    pub holder: Option<String>,
    pub mode: Option<LeaseMode>,
    pub reason: Option<String>,
    pub expires_at_unix_ms: Option<i64>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct LeaseList {
    pub count: usize,
    #[serde(rename = "punchcards")]
    pub leases: Vec<Lease>,
    pub left_out: usize,
    /// Pass as `cursor` to get what was left out.
    pub next_cursor: Option<String>,
}
