//! A2A's `GetTask` and `ListTasks`, which present checkpoints as tasks.

use baton_api::work::{Checkpoint, CheckpointList, GetCheckpoint, ListCheckpoints};
use baton_api::{Code, Error};
use heck::ToLowerCamelCase;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Fault, Peer, with};

const COMPLETED: &str = "TASK_STATE_COMPLETED";
const DEFAULT_PAGE: usize = 50;
const LARGEST_PAGE: usize = 100;

pub async fn get(peer: &Peer, checkpoint_id: String) -> Answer {
    let checkpoint =
        peer.call(&GetCheckpoint { checkpoint_id }).await.map_err(Fault::hiding_existence)?;
    Ok(task(&checkpoint, true))
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Listing {
    #[serde(alias = "context_id", alias = "parentRecordId")]
    context_id: Option<String>,
    status: Option<String>,
    #[serde(alias = "status_timestamp_after")]
    status_timestamp_after: Option<Timestamp>,
    #[serde(alias = "page_size")]
    page_size: Option<usize>,
    #[serde(alias = "page_token")]
    page_token: Option<String>,
    #[serde(alias = "include_artifacts")]
    include_artifacts: Option<bool>,
    /// Filters by whether a checkpoint is superseded. This is Baton's extension to A2A, and can also be given in
    /// `filter`.
    superseded: Option<bool>,
    filter: Option<String>,
}

impl Listing {
    fn superseded(&self) -> Result<Option<bool>, Error> {
        match self.filter.as_deref().unwrap_or_default().replace(' ', "").as_str() {
            "" => Ok(self.superseded),
            "superseded=true" => Ok(Some(true)),
            "superseded=false" => Ok(Some(false)),
            _ => Err(Error::invalid(
                "`filter` is neither `superseded = true` nor `superseded = false`.",
                "Name the work in `contextId`; the skill list_work has the other filters.",
            )),
        }
    }

    fn wants_completed(&self) -> Result<bool, Error> {
        let Some(status) = &self.status else { return Ok(true) };
        match status.strip_prefix("TASK_STATE_") {
            Some("COMPLETED" | "UNSPECIFIED") => Ok(true),
            Some(
                "SUBMITTED" | "WORKING" | "INPUT_REQUIRED" | "AUTH_REQUIRED" | "FAILED"
                | "CANCELED" | "REJECTED",
            ) => Ok(false),
            _ => Err(Error::invalid(
                format!("`{status:.40}` is not a task state."),
                format!("Every checkpoint is {COMPLETED}."),
            )),
        }
    }
}

pub async fn list(peer: &Peer, listing: Listing) -> Answer {
    let page_size = listing.page_size.unwrap_or(DEFAULT_PAGE);
    if !(1..=LARGEST_PAGE).contains(&page_size) {
        let cause = format!("`pageSize` is {page_size}.");
        return Err(Error::invalid(cause, format!("Give 1 to {LARGEST_PAGE}.")).into());
    }
    let wants_completed = listing.wants_completed()?;
    let input = ListCheckpoints {
        superseded: listing.superseded()?,
        work_id: listing.context_id.filter(|id| !id.is_empty()),
        since: listing.status_timestamp_after,
        limit: Some(page_size),
        cursor: listing.page_token.filter(|token| !token.is_empty()),
    };
    let found =
        if wants_completed { peer.call(&input).await } else { Ok(CheckpointList::default()) };
    let found = match found {
        // A malformed context id gives an empty list, just as an unknown one does.
        Err(error) if error.code == Code::NotFound => CheckpointList::default(),
        found => found?,
    };
    let with_artifact = listing.include_artifacts.unwrap_or(false);
    let tasks: Value = found.checkpoints.iter().map(|found| task(found, with_artifact)).collect();
    let page = json!({
        "nextPageToken": found.next_cursor.unwrap_or_default(),
        "pageSize": page_size,
        "totalSize": found.total,
    });
    Ok(with(page, "tasks", tasks))
}

fn task(checkpoint: &Checkpoint, with_artifact: bool) -> Value {
    let mut task = json!({
        "id": checkpoint.checkpoint_id,
        "contextId": checkpoint.work_id,
        "status": { "state": COMPLETED, "timestamp": checkpoint.created_at },
        "metadata": {
            "parentRecordId": checkpoint.work_id,
            "supersedesRecordId": checkpoint.supersedes.first(),
            "supersedes": checkpoint.supersedes,
            "superseded": !checkpoint.head,
            "supersededBy": checkpoint.superseded_by,
            "workStatus": checkpoint.notes.status,
            "agent": checkpoint.agent,
            "keyId": checkpoint.key_id,
        },
    });
    if with_artifact {
        let artifact = json!({ "artifactId": checkpoint.checkpoint_id, "name": "checkpoint" });
        task["artifacts"] = [with(artifact, "parts", [data_part(json!(checkpoint))])].into();
    }
    task
}

pub fn data_part(output: Value) -> Value {
    with(json!({ "mediaType": "application/json" }), "data", camel_case(output))
}

/// Converts Baton's field names to camel case, leaving the keys inside free-form fields as their author wrote them.
fn camel_case(value: Value) -> Value {
    const FREE_FORM: [&str; 5] =
        ["metadata", "details", "references", "open_questions", "test_status"];
    match value {
        Value::Array(items) => items.into_iter().map(camel_case).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(name, value)| {
                let value = if FREE_FORM.contains(&&*name) { value } else { camel_case(value) };
                (name.to_lower_camel_case(), value)
            })
            .collect(),
        other => other,
    }
}
