//! Reads Gemini CLI's session files.
//!
//! The current format is a log of changes: a message is written again, under the same id, each time that it grows.
//! Records that remove messages are ignored, because compaction and failed requests also remove the person's prompts.

use std::io;

use baton_api::trace::Ending;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files;
use crate::session::builder::{Builder, Call, Status};
use crate::session::document::{self, Part};
use crate::session::json::Object;
use crate::session::log::{self, Format};
use crate::session::text::{self, number_after};
use crate::session::{Effort, Key, Reader, Reading, SessionFile, push_bounded};

pub const READER: Reader = Reader { find: files::find, read };

const MOST_REMEMBERED: usize = 64;

/// The openings of messages that Gemini CLI generates but records as the person's.
const NOT_TYPED: [&str; 9] = [
    "- **Workspace Directories:**",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:",
    "This is the Gemini CLI.",
    "Plan approved.",
    "User has manually exited Plan Mode",
    "System: ",
    "Binary content ",
];

fn read(file: &SessionFile, earlier: Option<Reading>, effort: Effort) -> io::Result<Reading> {
    if file.path.extension().is_some_and(|extension| extension == "json") {
        read_document(file, effort)
    } else {
        log::read::<Messages>(file, earlier, effort)
    }
}

/// Reads a file of the older format, which is one JSON document.
fn read_document(file: &SessionFile, effort: Effort) -> io::Result<Reading> {
    let (mut messages, mut builder) = (Messages::default(), Builder::default());
    Messages::begin(file, &mut builder);
    document::read(&file.path, effort, &mut builder, |part, builder| match part {
        Part::Message(message) => messages.message(message, builder),
        Part::Field { name: "kind", json: r#""subagent""# } => builder.mark_subagent_file(),
        Part::Field { .. } => {}
    })?;
    Ok(builder.into_reading())
}

#[derive(Default, Serialize, Deserialize)]
struct Messages {
    /// The ids of the latest messages, calls and results already processed, so that a repeated record is not counted
    /// twice.
    taken: Vec<Key>,
    newest: Option<Timestamp>,
    /// True while reading the messages that a compaction kept. They follow the summary under new ids, and must not be
    /// counted again.
    is_in_copy: bool,
}

impl Format for Messages {
    fn begin(session: &SessionFile, builder: &mut Builder) {
        builder.works_in(&files::folder_of(&session.path).unwrap_or_default());
    }

    fn record(&mut self, record: &Object, _: &str, builder: &mut Builder) {
        if record.text("kind") == "subagent" {
            builder.mark_subagent_file();
        }
        if record.has("$rewindTo") {
            let turns = builder.turns_since(Key::of(record.text("$rewindTo")));
            // Gemini CLI also rewinds a single failed turn by itself. That is not the person withdrawing the request,
            // so ignore it.
            if turns > 1 || builder.ending() == Ending::Finished {
                builder.rewind(turns);
            }
        }
        if record.has("id") {
            self.message(record, builder);
        }
        let changes = record.object("$set");
        // These lists repeat the whole conversation, so skip messages older than the newest already read.
        for message in record.list("messages").iter().chain(&changes.list("messages")) {
            if message.time("timestamp") >= self.newest {
                self.message(message, builder);
            }
        }
        self.is_in_copy &= !record.has("$patch") && !changes.has("messages");
    }
}

impl Messages {
    fn message(&mut self, message: &Object, builder: &mut Builder) {
        let time = message.time("timestamp");
        // The messages that a compaction copied end at the first new reply, which can be recognised because only new
        // replies have a `model` field.
        self.is_in_copy &= !message.has("model");
        if self.is_in_copy {
            return;
        }
        self.newest = self.newest.max(time);
        builder.at(time);
        let (id, parts) = (message.text("id"), message.texts("content"));
        let words = parts.concat();
        let is_new = !words.is_empty() && self.is_first_sight(&id);
        match &*message.text("type") {
            "user" if words.contains("</state_snapshot>") => self.is_in_copy = is_new,
            "user" if is_new => request(&id, message, builder),
            "gemini" if words.starts_with("[The previous response was interrupted") => {}
            "gemini" => {
                if is_new {
                    builder.message(&words);
                    builder.turn_is(Ending::Finished);
                }
                message.list("toolCalls").iter().for_each(|call| self.tool(call, builder));
            }
            "error" => builder.turn_is(text::ending_of_error(&words)),
            "info" if words.starts_with("Request cancelled") => {
                builder.turn_is(Ending::Interrupted)
            }
            _ => {}
        }
    }

    fn tool(&mut self, call: &Object, builder: &mut Builder) {
        let (id, name, arguments) = (call.text("id"), call.text("name"), call.object("args"));
        if self.is_first_sight(&id) {
            match &*name {
                "run_shell_command" => {
                    let (script, folder) =
                        (&arguments.text("command"), &arguments.text("dir_path"));
                    builder.call(&id, Call::Shell { script, folder });
                }
                "replace" | "write_file" => {
                    builder.call(
                        &id,
                        Call::Edit { paths: &[arguments.text("file_path")], folder: "" },
                    );
                }
                _ => builder.call(&id, Call::Other),
            }
        }
        let state = call.text("status");
        let has_ended = matches!(&*state, "success" | "error" | "cancelled");
        if !has_ended || !self.is_first_sight(&format!("{id} ended")) {
            return;
        }
        builder.at(call.time("timestamp"));
        builder.turn_is(if state == "cancelled" { Ending::Interrupted } else { Ending::Unknown });
        let response =
            call.list("result").first().map(|it| it.object("functionResponse").object("response"));
        let output = || response.as_ref().map(|it| it.text("output")).unwrap_or_default();
        match (&*name, &*state) {
            ("run_shell_command", "success") => return command_ended(&id, &output(), builder),
            ("write_todos", "success") => {
                builder.plan_from(&arguments.list("todos"), "description")
            }
            ("ask_user", "success") => {
                let output = output();
                let answers = Object::parse(&output).unwrap_or_default().object("answers");
                for (index, question) in arguments.list("questions").iter().enumerate() {
                    builder.answer(
                        Some(&question.text("question")),
                        &answers.text(&index.to_string()),
                    );
                }
            }
            _ => {}
        }
        builder.result(&id, Status::of_success(state == "success"), String::new);
    }

    fn is_first_sight(&mut self, id: &str) -> bool {
        let key = Key::of(id);
        let is_first = !self.taken.contains(&key);
        if is_first {
            push_bounded(&mut self.taken, key, MOST_REMEMBERED);
        }
        is_first
    }
}

fn request(id: &str, message: &Object, builder: &mut Builder) {
    let key = if message.has("displayContent") { "displayContent" } else { "content" };
    let prompt = typed(message.texts(key));
    let is_result = message.list("content").iter().any(|part| part.has("functionResponse"));
    if !prompt.is_empty() && !is_result {
        builder.request(&prompt, &[Key::of(id)]);
    }
}

/// What the person typed, among the parts of a message that is recorded as theirs. Empty if they typed none of it.
pub fn typed(mut parts: Vec<String>) -> String {
    // Drop the contents of files that the person mentioned with `@`, which Gemini CLI appends after this line.
    let files =
        parts.iter().position(|it| it.trim_start().starts_with("--- Content from referenced"));
    parts.truncate(files.unwrap_or(parts.len()));
    let prompt = text::typed(&parts);
    let is_generated =
        prompt == "Please continue." || NOT_TYPED.iter().any(|known| prompt.starts_with(known));
    if is_generated { String::new() } else { prompt }
}

/// Records a shell command's result. Gemini CLI reports its shell tool as successful regardless, and mentions a
/// non-zero exit status only in the output.
fn command_ended(id: &str, report: &str, builder: &mut Builder) {
    let report = text::element(report, "untrusted_context").unwrap_or(report);
    if report.starts_with("Command is running in background")
        || report.starts_with("Command moved to")
    {
        return builder.result(id, Status::Unknown, String::new);
    }
    let output = report.strip_prefix("Output: ").unwrap_or(report);
    let output = output.rsplit_once("\nProcess Group PGID:").map_or(output, |(output, _)| output);
    let last_lines = || report.lines().rev().take(6);
    let status = match last_lines().find_map(|line| number_after(line, "Exit Code: ")) {
        _ if report.starts_with("Command was ") => Status::Stopped,
        Some(code) => Status::of_exit(Some(code)),
        None if last_lines().any(|it| it.starts_with("Signal: ")) => Status::Stopped,
        None if report.starts_with("Output: ") => Status::Exited(0),
        None => Status::Unknown,
    };
    builder.result(
        id,
        status,
        || if output == "(empty)" { String::new() } else { output.to_owned() },
    );
}
