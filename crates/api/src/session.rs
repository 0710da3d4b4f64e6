//! Sessions: one JSON document of working state each, private to an agent.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use crate::Access::Agent;
use crate::Capability::Sessions;
use crate::Method::{Delete, Get, Post, Put};
use crate::work::Checkpoint;
use crate::{Json, Route};

operations! {
    /// Save your private working state, replacing the last one. For notes to the next agent, use session_checkpoint.
    save_session(SaveSession) -> Session, Agent(Sessions), writes(), destructive(), in_workspace(),
        routes(&[Route::new(Put, "/v1/sessions/{session_id}/state").body("state")]);
    /// Read your saved state, with the session's latest checkpoint.
    get_session(GetSession) -> SessionContents, Agent(Sessions),
        routes(&[Route::new(Get, "/v1/sessions/{session_id}/state")]);
    /// List your sessions by id.
    list_sessions(ListSessions) -> SessionList, Agent(Sessions), routes(&[Route::new(Get, "/v1/sessions")]);
    /// Delete a session's state. Its checkpoints stay.
    delete_session(DeleteSession) -> SessionDeleted, Agent(Sessions), writes(), destructive(), idempotent(),
        routes(&[Route::new(Delete, "/v1/sessions/{session_id}")]);
    /// Hide a session from the list, reversibly.
    archive_session(ArchiveSession) -> Session, Agent(Sessions), writes(), idempotent(),
        routes(&[Route::new(Post, "/v1/sessions/{session_id}/archive")]);
    /// Bring an archived session back.
    unarchive_session(UnarchiveSession) -> Session, Agent(Sessions), writes(), idempotent(),
        routes(&[Route::new(Post, "/v1/sessions/{session_id}/unarchive")]);
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct SaveSession {
    pub session_id: String,
    #[schemars(with = "Map<String, Value>")]
    pub state: Json,
    pub ttl_seconds: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetSession {
    pub session_id: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ListSessions {
    pub include_archived: bool,
    pub limit: Option<usize>,
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DeleteSession {
    pub session_id: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ArchiveSession {
    pub session_id: String,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct UnarchiveSession {
    pub session_id: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Session {
    pub session_id: String,
    pub updated_at: Timestamp,
    /// The estimated size of the state, in tokens.
    pub total_tokens: usize,
    pub archived: bool,
    pub expires_at: Option<Timestamp>,
    pub archived_at: Option<Timestamp>,
    pub archive_reason: Option<String>,
    /// True if two devices each saved a version before they synced. The next save replaces all such versions.
    pub contested: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionContents {
    #[serde(flatten)]
    pub session: Session,
    /// The saved state, or null if the session has only checkpoints.
    pub state: Json,
    pub checkpoint: Option<Checkpoint>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionList {
    pub sessions: Vec<Session>,
    pub left_out: usize,
    /// Pass as `cursor` to get what was left out.
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct SessionDeleted {
    pub session_id: String,
    pub deleted: bool,
}
