//! Artefacts: large outputs parked outside the conversation, and read back a part at a time.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Local, Person};
use crate::Capability::Artefacts;

/// The next step for an artefact whose bytes are damaged.
pub const HOW_TO_MEND: &str =
    "Run `baton sync` if a remote has a copy, or park the original again.";

operations! {
    /// Park a large output and keep only its id. Give a path in the project, text or base64.
    artefact_put(PutArtefact) -> Artefact, Agent(Artefacts), writes(), in_workspace(),
        aliases(&[("content_base64", "content_bytes_base64")]);
    /// Read an artefact: from its start, by lines, its last `tail` lines, or the lines that hold `search`.
    artefact_get(GetArtefact) -> Excerpt, Agent(Artefacts);
    /// List your artefacts, newest first.
    artefact_list(ListArtefacts) -> ArtefactList, Agent(Artefacts);
    /// Keep an artefact for longer, or bring back an expired one that is not yet reaped.
    artefact_extend(ExtendArtefact) -> ArtefactList, Person, writes();
    /// Park the bytes that `baton artefact put` has left in the data folder. Needs what artefact_put needs.
    artefact_upload(UploadArtefact) -> Artefact, Local, writes(), in_workspace();
    /// Leave a whole artefact in the data folder for `baton artefact get`. Needs what artefact_get needs.
    artefact_download(DownloadArtefact) -> Artefact, Local, in_workspace();
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct PutArtefact {
    pub path: Option<String>,
    pub text: Option<String>,
    pub content_bytes_base64: Option<String>,
    pub mime_type: Option<String>,
    pub tool_origin: Option<String>,
    pub ttl_seconds: Option<u64>,
    // Taken for the sake of programs that send it. The reply is always short.
    #[schemars(extend("x-unlisted" = true))]
    pub token_budget: Option<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct GetArtefact {
    pub artefact_id: String,
    pub token_budget: Option<usize>,
    pub start_line: Option<u64>,
    pub end_line: Option<u64>,
    pub tail: Option<usize>,
    pub search: Option<String>,
    pub offset: Option<u64>,
    pub base64: Option<bool>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ListArtefacts {
    /// Part of a MIME type, or a tool_origin.
    pub scope: Option<String>,
    /// List the expired ones instead.
    #[serde(default)]
    pub expired: bool,
    pub top_k: Option<usize>,
    pub token_budget: Option<usize>,
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ExtendArtefact {
    pub artefact_id: String,
    /// Counted from now.
    pub ttl_seconds: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct UploadArtefact {
    /// The name of the transfer's folder.
    pub transit: String,
    pub mime_type: Option<String>,
    pub tool_origin: Option<String>,
    pub ttl_seconds: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DownloadArtefact {
    pub artefact_id: String,
    /// The name of the transfer's folder.
    pub transit: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Artefact {
    pub artefact_id: String,
    pub mime_type: String,
    pub tool_origin: Option<String>,
    pub size_bytes: u64,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// Set when it is past that time, and lives on because open work cites it.
    pub kept_for_open_work: Option<bool>,
    /// Left out of the caller's own.
    pub owner: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    #[serde(flatten)]
    pub artefact: Artefact,
    /// For a search, each matching line after its number.
    pub text: Option<String>,
    pub content_base64: Option<String>,
    /// The byte that the content starts at, unless that is the first.
    pub offset: Option<u64>,
    /// How much of what was asked for did not fit.
    pub left_out_bytes: Option<u64>,
    pub next_offset: Option<u64>,
    pub matching_lines: Option<u64>,
    /// How to get what was left out.
    pub notice: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ArtefactList {
    pub artefacts: Vec<Artefact>,
    pub count: usize,
    pub left_out: usize,
    /// Pass as `cursor` to get what was left out.
    pub next_cursor: Option<String>,
    /// How many have expired and can still be extended, if any.
    pub expired: Option<usize>,
}
