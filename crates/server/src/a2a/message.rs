//! A2A's `SendMessage`. The message has a data part that names an operation and gives its arguments.

use baton_api::work::{Brief, CheckpointList, CheckpointSaved};
use baton_api::{Error, limits};
use data_encoding::HEXLOWER;
use heck::ToSnakeCase;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::task::{self, data_part};
use super::{Answer, Fault, Kind, Peer, with};

/// The default token budget for a checkpoint: about 4 KB, beyond which a checkpoint is rarely more useful.
const DEFAULT_BUDGET: usize = 1500;
const SKILLS: &str = "Set `operation` to create_record, get_heads, resume, get_work or list_work.";

#[derive(Deserialize)]
pub struct Sending {
    message: Message,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    #[serde(alias = "message_id")]
    message_id: String,
    #[serde(alias = "context_id")]
    context_id: Option<String>,
    #[serde(alias = "task_id")]
    task_id: Option<String>,
    parts: Vec<Map<String, Value>>,
}

pub async fn send(peer: &Peer, Sending { message }: Sending) -> Answer {
    let Message { message_id, context_id, task_id, parts } = message;
    limits::NAME.check(message_id.len())?;
    if message_id.trim().is_empty() {
        return Err(Error::invalid("`messageId` is empty.", "Give each message its own.").into());
    }
    if let Some(id) = task_id.filter(|id| !id.is_empty()) {
        task::get(peer, id).await?;
        return Err(Kind::UnsupportedOperation.because(
            "That task is complete, and takes no more messages.",
            "Leave `taskId` out, and name it in `supersedesRecordId`.",
        ));
    }

    let mut arguments = Arguments::default();
    arguments.add_all(only_data(parts)?)?;
    let skill = arguments.0.shift_remove("operation");
    let skill = skill.as_ref().and_then(Value::as_str).unwrap_or_default();
    let skill = format!("{skill:.60}").to_snake_case();
    if let Some(context) = context_id.filter(|id| !id.is_empty() && skill != "list_work") {
        arguments.add("work_id", context.into())?;
    }
    let Arguments(mut arguments) = arguments;
    let work = arguments.get("work_id").cloned();
    let names_record = work.is_some() || arguments.contains_key("supersedes");
    let fault = if names_record { Fault::hiding_existence } else { Fault::from };

    let part = match skill.as_str() {
        "create_record" | "session_checkpoint" => {
            // Ignore `type`: every record created over A2A is a checkpoint.
            arguments.shift_remove("type");
            // A message that names no work item should open a new one, so give it a fresh session that is not tied to
            // existing work.
            let session = if names_record { "a2a" } else { &message_id };
            arguments.entry("session_id").or_insert(session.into());
            arguments.entry("token_budget").or_insert(DEFAULT_BUDGET.into());
            let saved = peer.send("session_checkpoint", Some(message_id), arguments.into()).await;
            return created(peer, saved.map_err(fault)?).await;
        }
        "get_heads" => {
            arguments.insert("superseded".to_owned(), false.into());
            arguments.entry("limit").or_insert(100.into());
            let CheckpointList { checkpoints, total, next_cursor } =
                peer.send("list_checkpoints", None, arguments.into()).await.map_err(fault)?;
            if names_record && total == 0 {
                return Err(Fault::unknown());
            }
            data_part(json!({ "heads": checkpoints, "total": total, "next_cursor": next_cursor }))
        }
        "resume" => {
            let brief: Brief = peer.send("resume", None, arguments.into()).await.map_err(fault)?;
            json!({ "text": brief.brief, "mediaType": "text/markdown" })
        }
        "get_work" => {
            data_part(peer.send("get_work", None, arguments.into()).await.map_err(fault)?)
        }
        "list_work" => data_part(peer.send("list_work", None, arguments.into()).await?),
        "" => return Err(Error::invalid("The data part names no operation.", SKILLS).into()),
        _ => return Err(Error::invalid(format!("There is no skill `{skill}`."), SKILLS).into()),
    };
    reply(work, part)
}

/// Returns a new checkpoint as an A2A task, with any warnings for its author in the metadata.
async fn created(peer: &Peer, saved: CheckpointSaved) -> Answer {
    let mut task = task::get(peer, saved.checkpoint_id).await?;
    task["metadata"]["otherHeads"] = json!(saved.other_heads);
    task["metadata"]["evidence"] = json!(saved.evidence);
    task["metadata"]["notices"] = json!(saved.notices);
    Ok(with(json!({}), "task", task))
}

fn reply(work: Option<Value>, part: Value) -> Answer {
    let mut id = [0; 16];
    getrandom::fill(&mut id).map_err(Error::internal)?;
    let message = json!({ "messageId": HEXLOWER.encode(&id), "role": "ROLE_AGENT" });
    let mut message = with(message, "parts", [part]);
    if let Some(work) = work {
        message["contextId"] = work;
    }
    Ok(with(json!({}), "message", message))
}

fn only_data(parts: Vec<Map<String, Value>>) -> Answer<Map<String, Value>> {
    let next_step = r#"Send one part such as {"data": {"operation": "list_work"}}."#;
    let mut data = parts.into_iter().filter_map(|mut part| part.shift_remove("data"));
    match (data.next(), data.next()) {
        (Some(Value::Object(fields)), None) => Ok(fields),
        (None, _) => {
            Err(Kind::ContentTypeNotSupported.because("The message has no data part.", next_step))
        }
        _ => Err(Error::invalid("The message's data is not one object.", next_step).into()),
    }
}

/// A message's arguments, renamed and flattened to match the operation's own.
#[derive(Default)]
struct Arguments(Map<String, Value>);

impl Arguments {
    fn add_all(&mut self, fields: Map<String, Value>) -> Result<(), Error> {
        for (spelling, value) in fields {
            match (format!("{spelling:.80}").to_snake_case().as_str(), value) {
                (_, Value::Null) => {}
                ("criteria", Value::Object(nested)) => self.add_all(nested)?,
                ("action" | "skill", value) => self.add("operation", value)?,
                ("parent_record_id" | "context_id", value) => self.add("work_id", value)?,
                ("supersedes_record_id", value) => self.add("supersedes", value)?,
                (name, value) => self.add(name, value)?,
            }
        }
        Ok(())
    }

    /// Adds an argument. It may be given twice, such as at the top level and in `criteria`, only if the values are
    /// equal.
    fn add(&mut self, name: &str, value: Value) -> Result<(), Error> {
        match self.0.insert(name.to_owned(), value) {
            Some(earlier) if earlier != self.0[name] => Err(Error::invalid(
                format!("`{name}` is given twice, with different values."),
                "Keep one.",
            )),
            _ => Ok(()),
        }
    }
}
