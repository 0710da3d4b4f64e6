//! Reads OpenCode's conversations from its SQLite database: rows of messages and their parts, each with JSON in `data`.
//!
//! Rows are updated in place, so a conversation is always read from the start.

use std::io;

use baton_api::trace::Ending;
use jiff::Timestamp;
use rusqlite::{Connection, Row};

use super::database::{self, FAMILY};
use crate::session::builder::{Builder, Call, Status};
use crate::session::json::Object;
use crate::session::{Effort, QUICK_BYTES, Reading, SessionFile, text};

/// How many messages a quick read takes from the start and from the end of a large conversation.
const HEAD_MESSAGES: usize = 4;
const TAIL_MESSAGES: usize = 100;

pub fn read(file: &SessionFile, _: Option<Reading>, effort: Effort) -> io::Result<Reading> {
    let database = database::open(&file.path).map_err(io::Error::other)?;
    read_conversation(&database, &file.conversation, effort).map_err(io::Error::other)
}

fn read_conversation(database: &Connection, id: &str, effort: Effort) -> rusqlite::Result<Reading> {
    let database = database.unchecked_transaction()?;
    let mut builder = Builder::default();
    let query =
        "SELECT directory, parent_id, permission, revert, time_created FROM session WHERE id = ?1";
    let session = database.query_row(query, [id], |row| Session::of(row, &mut builder))?;

    let query = format!(
        "{FAMILY} SELECT id, session_id FROM message WHERE session_id IN family ORDER BY time_created, id"
    );
    let messages: Vec<(String, String)> = (database.prepare(&query)?)
        .query_map([id], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    let size =
        format!("{FAMILY} SELECT total(octet_length(data)) FROM part WHERE session_id IN family");
    let is_large = effort == Effort::Quick
        && database.query_row(&size, [id], |row| row.get::<_, f64>(0))? > QUICK_BYTES as f64;
    let skipped =
        HEAD_MESSAGES..if is_large { messages.len().saturating_sub(TAIL_MESSAGES) } else { 0 };

    let mut message_data = database.prepare("SELECT data FROM message WHERE id = ?1")?;
    let mut part_data =
        database.prepare("SELECT data FROM part WHERE message_id = ?1 ORDER BY id")?;
    let mut is_undone = false;
    for (index, (message, owner)) in messages.iter().enumerate() {
        is_undone |= *message == session.undone_from;
        if skipped.contains(&index) {
            builder.skip_ahead();
            continue;
        }
        let data = message_data.query_row([message], json_in)?;
        let parts: Vec<_> = part_data.query_map([message], json_in)?.collect::<Result<_, _>>()?;
        let parts: Vec<_> = parts.iter().filter_map(|part| Object::parse(part)).collect();
        let take = |builder: &mut Builder| {
            session.message(&Object::parse(&data).unwrap_or_default(), &parts, builder);
        };
        // From a subagent, or a turn that the person undid, keep only the actions (edits and commands) and not the
        // messages.
        if owner != id || is_undone { builder.as_subagent(take) } else { take(&mut builder) }
    }
    Ok(builder.into_reading())
}

/// Reads a row's first column, a text or a blob, as text. A value of another type gives an empty string.
fn json_in(row: &Row) -> rusqlite::Result<String> {
    Ok(String::from_utf8_lossy(row.get_ref(0)?.as_bytes().unwrap_or_default()).into_owned())
}

struct Session {
    began: Option<Timestamp>,
    is_headless: bool,
    /// The id of the first message that the person undid. OpenCode keeps undone messages until the next prompt.
    undone_from: String,
}

impl Session {
    fn of(row: &Row, builder: &mut Builder) -> rusqlite::Result<Self> {
        let column = |index| row.get::<_, Option<String>>(index).map(Option::unwrap_or_default);
        builder.works_in(&column(0)?);
        if !column(1)?.is_empty() {
            builder.mark_subagent_file();
        }
        // A session started by `opencode run` can be recognised by its rule that forbids asking the person questions.
        let is_headless =
            column(2)?.contains(r#""permission":"question","pattern":"*","action":"deny""#);
        builder.mark_headless(is_headless);
        Ok(Self {
            began: Timestamp::from_millisecond(row.get(4)?).ok(),
            is_headless,
            undone_from: Object::parse(&column(3)?).unwrap_or_default().text("messageID"),
        })
    }

    fn message(&self, message: &Object, parts: &[Object], builder: &mut Builder) {
        let created = time_of(message, "created");
        // Skip messages that a fork copied from its parent, which predate the session, and the summaries that OpenCode
        // writes itself.
        if created.is_some() && created < self.began || message.is_true("summary") {
            return;
        }
        builder.at(created);
        if message.text("role") == "user" {
            let spoken = parts.iter().filter(|part| is_spoken(part));
            let prompt = text::typed(&spoken.map(|part| part.text("text")).collect::<Vec<_>>());
            if !prompt.is_empty() {
                builder.request(&self.unquoted(prompt), &[]);
            }
            return;
        }
        builder.turn_is(Ending::Unknown);
        for part in parts {
            if is_spoken(part) {
                builder.at(time_of(part, "start").or(created));
                builder.message(&part.text("text"));
            } else if part.text("type") == "tool" {
                builder.at(time_of(&part.object("state"), "start").or(created));
                tool(part, &message.object("path").text("cwd"), builder);
            }
        }
        builder.at(time_of(message, "completed"));
        builder.turn_is(ending(message));
    }

    /// Removes the quotation marks that `opencode run` puts around a prompt that contains spaces.
    fn unquoted(&self, prompt: String) -> String {
        let inside = prompt.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        inside.filter(|_| self.is_headless).map(|it| it.replace("\\\"", "\"")).unwrap_or(prompt)
    }
}

fn time_of(object: &Object, moment: &str) -> Option<Timestamp> {
    Timestamp::from_millisecond(object.object("time").get(moment)?).ok()
}

fn is_spoken(part: &Object) -> bool {
    part.text("type") == "text" && !part.is_true("synthetic") && !part.is_true("ignored")
}

fn ending(message: &Object) -> Ending {
    let error = message.object("error");
    match &*error.text("name") {
        "" if message.text("finish") == "stop" => Ending::Finished,
        "" => Ending::Unknown,
        "MessageAbortedError" => Ending::Interrupted,
        _ if error.object("data").get("statusCode") == Some(429) => Ending::RateLimit,
        _ => Ending::Error,
    }
}

fn tool(part: &Object, folder: &str, builder: &mut Builder) {
    let (id, name, state) = (part.text("callID"), part.text("tool"), part.object("state"));
    let (input, metadata, error) =
        (state.object("input"), state.object("metadata"), state.text("error"));
    let status = match &*state.text("status") {
        "completed" if name == "bash" => {
            Some(metadata.get("exit").map_or(Status::Stopped, |code| Status::of_exit(Some(code))))
        }
        "completed" => Some(Status::Exited(0)),
        "error" if error.contains("aborted") => Some(Status::Stopped),
        "error" => Some(Status::NotRun),
        _ => None,
    };
    let mut report = |call: Call, output: &str| match status {
        Some(status) => builder.completed(&id, call, status, output),
        None => builder.call(&id, call),
    };
    match &*name {
        "bash" => {
            let workdir = std::path::Path::new(folder).join(input.text("workdir"));
            let call =
                Call::Shell { script: &input.text("command"), folder: &workdir.to_string_lossy() };
            report(call, state.text("output").trim_start_matches("(no output)"));
        }
        "edit" | "multiedit" | "write" => {
            report(Call::Edit { paths: &[input.text("filePath")], folder }, "")
        }
        "apply_patch" | "patch" => {
            report(Call::Patch { patch: &input.text("patchText"), folder }, "")
        }
        "todowrite" if status == Some(Status::Exited(0)) => {
            builder.plan_from(&input.list("todos"), "content")
        }
        "question" => {
            let answers: Vec<Vec<String>> = metadata.get("answers").unwrap_or_default();
            for (question, chosen) in input.list("questions").iter().zip(answers) {
                builder.answer(Some(&question.text("question")), &chosen.join(", "));
            }
        }
        _ => {}
    }
    if error.contains("The user rejected permission")
        && let Some((_, reason)) = error.split_once("with the following feedback:")
    {
        builder.answer(None, reason);
    }
}
