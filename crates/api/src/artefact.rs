//! Artefacts: large outputs that an agent stores outside its context window, and reads back a part at a time.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::Access::{Agent, Local, Person};
use crate::Capability::Artefacts;
use crate::NoEffect;

/// The advice given to the person when an artefact's bytes are damaged.
pub const HOW_TO_MEND: &str =
    "Run `baton sync` if a remote has a copy, or park the original again.";

operations! {
    /// Park a large output and keep only its id. Give a path in the project, text or base64.
    artefact_put(PutArtefact) -> Artefact, Agent(Artefacts), writes(), in_workspace();
    /// Read an artefact: from its start, by lines, its last `tail` lines, or the lines that hold `search`.
    artefact_get(GetArtefact) -> Excerpt, Agent(Artefacts);
    /// List your artefacts, newest first.
    artefact_list(ListArtefacts) -> ArtefactList, Agent(Artefacts);
    /// Keep an artefact for longer, or bring back an expired artefact that has not been deleted yet.
    artefact_extend(ExtendArtefact) -> ArtefactList, Person, writes(), commands(&["artefact extend"]);
    /// Store as an artefact the file that `baton artefact put` has copied into the data folder. Needs the same
    /// permission as artefact_put.
    artefact_upload(UploadArtefact) -> Artefact, Local, writes(), in_workspace();
    /// Copy a whole artefact to a temporary file in the data folder, for `baton artefact get`. Needs the same
    /// permission as artefact_get.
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
    pub token_budget: Option<NoEffect<usize>>,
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
    /// The artefact's new lifetime, counted from now.
    pub ttl_seconds: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct UploadArtefact {
    /// The name of the temporary folder, in the data folder, that holds the file to store.
    pub transit: String,
    /// The agent that is to own the artefact. Only the person may give this.
    pub for_agent: Option<String>,
    /// The name of the file that was copied, without its folder.
    pub file_name: Option<String>,
    /// Default: what the file's name and contents suggest.
    pub mime_type: Option<String>,
    pub tool_origin: Option<String>,
    pub ttl_seconds: Option<u64>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DownloadArtefact {
    pub artefact_id: String,
    /// The name of the temporary folder, in the data folder, to copy the artefact into.
    pub transit: String,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Artefact {
    pub artefact_id: String,
    /// The name of the file that the contents came from, if they came from one.
    pub file_name: Option<String>,
    pub mime_type: String,
    pub tool_origin: Option<String>,
    pub size_bytes: u64,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// True if the artefact's expiry time has passed, but it is kept because unfinished work cites it.
    pub kept_for_open_work: Option<bool>,
    /// The agent that owns the artefact. Absent if that is the caller.
    pub owner: Option<String>,
}

#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Excerpt {
    #[serde(flatten)]
    pub artefact: Artefact,
    /// The requested text. For a search, the matching lines, each prefixed with its line number.
    pub text: Option<String>,
    pub content_base64: Option<String>,
    /// The byte offset in the artefact at which this excerpt starts. Absent if it is 0.
    pub offset: Option<u64>,
    /// How many of the requested bytes did not fit in the reply.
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
    /// The number of expired artefacts that can still be brought back with `artefact_extend`. Absent if there are none.
    pub expired: Option<usize>,
}
