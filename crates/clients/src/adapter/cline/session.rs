//! Reads Cline's session files. The messages are one JSON document, in the form of Anthropic's API.

use std::io;

use baton_api::trace::Ending;
use jiff::Timestamp;

use super::{files, tools};
use crate::session::builder::{Builder, Call, Status};
use crate::session::document::{self, Part};
use crate::session::json::Object;
use crate::session::text::{self, number_after};
use crate::session::{Effort, Reader, Reading, SessionFile};

pub const READER: Reader = Reader { find: files::find, read };

fn read(file: &SessionFile, _: Option<Reading>, effort: Effort) -> io::Result<Reading> {
    let mut builder = Builder::default();
    let details = files::details_of(&file.path);
    let fork = &details["metadata"]["fork"];
    builder.works_in(details["cwd"].as_str().unwrap_or_default());
    builder.on_branch(details["metadata"]["git"]["branch"].as_str().unwrap_or_default());
    builder.mark_headless(details["interactive"] == false);
    builder.forked_from(fork["forkedFromSessionId"].as_str().unwrap_or_default());
    let forked_at = fork["forkedAt"].as_str().and_then(|time| time.parse().ok());

    let mut messages = Messages { forked_at, question: String::new() };
    let mut take = |part: Part, builder: &mut Builder| {
        if let Part::Message(message) = part {
            messages.take(message, builder);
        }
    };
    document::read(&file.path, effort, &mut builder, &mut take)?;
    for path in &file.subagents {
        // Cline may have deleted the file since it was listed.
        let _ = builder.as_subagent(|builder| document::read(path, effort, builder, &mut take));
    }
    if details["status"] == "cancelled" && builder.ending() == Ending::Unknown {
        builder.turn_is(Ending::Interrupted);
    }
    Ok(builder.into_reading())
}

struct Messages {
    /// When the conversation was forked from another. Messages from before then are copies of the other's.
    forked_at: Option<Timestamp>,
    /// The latest question that the model put to the person.
    question: String,
}

impl Messages {
    fn take(&mut self, message: &Object, builder: &mut Builder) {
        let time = message.get("ts").and_then(|time| Timestamp::from_millisecond(time).ok());
        if time < self.forked_at {
            return;
        }
        builder.at(time);
        let (words, parts) = (message.texts("content").concat(), message.list("content"));
        let of_type = |kind| parts.iter().filter(move |part| part.text("type") == kind);
        match (&*message.text("role"), &*message.object("metadata").text("displayRole")) {
            (_, "error") => builder.turn_is(text::ending_of_error(&words)),
            ("assistant", "") => {
                builder.message(&words);
                builder.turn_is(Ending::Finished);
                of_type("tool_use").for_each(|call| self.call(call, builder));
            }
            ("user", "") => {
                of_type("tool_result").for_each(|result| self.result(result, builder));
                if let Some(prompt) = typed(&words) {
                    builder.request(&prompt, &[]);
                }
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &Object, builder: &mut Builder) {
        let (id, input) = (call.text("id"), call.object("input"));
        match &*call.text("name") {
            "run_commands" => {
                let commands = tools::commands(&call.get("input").unwrap_or_default());
                for (index, script) in commands.iter().enumerate() {
                    builder.call(&format!("{id} {index}"), Call::Shell { script, folder: "" });
                }
            }
            "editor" => builder.call(&id, Call::Edit { paths: &[input.text("path")], folder: "" }),
            "apply_patch" => {
                // The patch is either the whole input or its one field.
                let patch = &(call.text("input") + &input.text("input"));
                builder.call(&id, Call::Patch { patch, folder: "" });
            }
            // Unattended, the model gives its answer through this tool.
            "submit_and_exit" => {
                builder.message(&input.text("summary"));
                builder.turn_is(Ending::Finished);
            }
            name => {
                if name == "ask_question" {
                    self.question = input.text("question");
                }
                builder.turn_is(Ending::Unknown);
            }
        }
    }

    fn result(&self, result: &Object, builder: &mut Builder) {
        let (id, was_refused) = (result.text("tool_use_id"), result.is_true("is_error"));
        match &*result.text("name") {
            "run_commands" if was_refused => {
                (0..MOST_COMMANDS).for_each(|index| builder.forget(&format!("{id} {index}")));
            }
            "run_commands" => {
                for (index, run) in result.list("content").iter().enumerate() {
                    builder.result(&format!("{id} {index}"), status(run), || run.text("result"));
                }
            }
            "editor" | "apply_patch" => {
                let report = result.text("content");
                let has_worked = Object::parse(&report).is_some_and(|it| it.is_true("success"));
                builder.result(&id, Status::of_success(has_worked), String::new);
            }
            "ask_question" if !was_refused => {
                builder.answer(Some(&self.question), &result.texts("content").concat());
            }
            _ => {}
        }
    }
}

/// A refusal does not say how many commands the call had, so this many are taken to be refused.
const MOST_COMMANDS: usize = 48;

/// What the person typed, which Cline wraps in an element. Its own messages to the model have none, or say that the
/// system delivered them.
fn typed(message: &str) -> Option<String> {
    let (_, rest) = message.split_once("<user_input")?;
    let (prompt, _) = rest.split_once('>')?.1.rsplit_once("</user_input>")?;
    let prompt = prompt.rsplit_once("</mode_notice>").map_or(prompt, |(_, after)| after);
    (!prompt.starts_with("System-delivered ")).then(|| text::without_injected(prompt))
}

fn status(run: &Object) -> Status {
    let error = run.text("error");
    match number_after(&error, "Command exited with code ") {
        _ if run.is_true("success") => Status::Exited(0),
        code @ Some(_) => Status::of_exit(code),
        None if error.contains("timed out") || error.contains("aborted") => Status::Stopped,
        None => Status::NotRun,
    }
}
