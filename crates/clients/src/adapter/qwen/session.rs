//! Reads Qwen Code's session files. Each record is a message in the form of Gemini's API, or a note of Qwen Code's own.

use baton_api::trace::Ending;
use serde::{Deserialize, Serialize};

use super::files;
use crate::adapter::gemini;
use crate::session::builder::{Builder, Call, Status};
use crate::session::json::Object;
use crate::session::log::{self, Format};
use crate::session::{Key, Reader, text};

pub const READER: Reader = Reader { find: files::find, read: log::read::<Records> };

const SHELL: &str = "run_shell_command";

#[derive(Default, Serialize, Deserialize)]
struct Records;

impl Format for Records {
    fn record(&mut self, record: &Object, conversation: &str, builder: &mut Builder) {
        // A fork begins with a copy of its parent's records, each marked so.
        if record.has("forkedFrom") {
            return builder.forked_from(&record.object("forkedFrom").text("sessionId"));
        }
        if record.is_true("isSidechain") {
            builder.mark_subagent_file();
        }
        builder.at(record.time("timestamp"));
        builder.works_in(&record.text("cwd"));
        builder.on_branch(&record.text("gitBranch"));
        match (&*record.text("type"), &*record.text("subtype")) {
            ("user", "" | "mid_turn_user_message") => request(record, builder),
            ("assistant", _) => reply(&record.object("message"), builder),
            ("tool_result", _) => result(record, builder),
            // The record of a rewind takes the place of the first prompt that was undone, so the two have one parent.
            ("system", "rewind") => builder.rewind(builder.turns_since(parent_of(record))),
            ("system", "ui_telemetry") => {
                failure(&record.object("systemPayload").object("uiEvent"), conversation, builder)
            }
            _ => {}
        }
    }
}

fn parent_of(record: &Object) -> Key {
    Key::of(record.text("parentUuid"))
}

fn request(record: &Object, builder: &mut Builder) {
    let shown = record.object("systemPayload").text("displayText");
    let parts =
        if shown.is_empty() { record.object("message").texts("parts") } else { vec![shown] };
    let prompt = gemini::session::typed(parts);
    if !prompt.is_empty() && matches!(&*record.text("provenance"), "" | "real_user") {
        builder.request(&prompt, &[parent_of(record)]);
    }
}

fn reply(message: &Object, builder: &mut Builder) {
    builder.message(&message.texts("parts").concat());
    builder.turn_is(Ending::Finished);
    for part in message.list("parts").iter().filter(|part| part.has("functionCall")) {
        let call = part.object("functionCall");
        let (id, arguments) = (call.text("id"), call.object("args"));
        match &*call.text("name") {
            SHELL => {
                let (script, folder) = (&arguments.text("command"), &arguments.text("directory"));
                builder.call(&id, Call::Shell { script, folder });
            }
            "edit" | "write_file" | "notebook_edit" => {
                let paths = &["file_path", "notebook_path"].map(|key| arguments.text(key));
                builder.call(&id, Call::Edit { paths, folder: "" });
            }
            _ => builder.call(&id, Call::Other),
        }
    }
}

fn result(record: &Object, builder: &mut Builder) {
    let outcome = record.object("toolCallResult");
    let state = outcome.text("status");
    builder.turn_is(if state == "cancelled" { Ending::Interrupted } else { Ending::Unknown });
    // What Qwen Code showed the person holds the to-dos and the answers in a structured form.
    let shown = outcome.object("resultDisplay");
    match &*shown.text("type") {
        "todo_list" => builder.plan_from(&shown.list("todos"), "content"),
        "ask_user_question_answers" => {
            for answer in shown.list("answers") {
                builder.answer(Some(&answer.text("question")), &answer.text("answer"));
            }
        }
        _ => {}
    }
    let parts = record.object("message").list("parts");
    for part in parts.iter().filter(|part| part.has("functionResponse")) {
        let call = part.object("functionResponse");
        let (id, response) = (call.text("id"), call.object("response"));
        if call.text("name") == SHELL && outcome.text("executionStatus") != "not_started" {
            let report = response.text("output") + &response.text("error");
            let (status, output) = command_ended(&report);
            builder.result(&id, status, || output.to_owned());
        } else {
            builder.result(&id, Status::of_success(state == "success"), String::new);
        }
    }
}

/// Takes a command's status and output from the shell tool's report, which has the lines `Command`, `Directory`,
/// `Output`, `Error`, `Exit Code` and `Signal`.
fn command_ended(report: &str) -> (Status, &str) {
    if report.starts_with("Command timed out") || report.starts_with("Command was cancelled") {
        return (Status::Stopped, "");
    }
    let Some((start, end)) = report.rsplit_once("\nExit Code: ") else {
        return (Status::Unknown, "");
    };
    let code = end.lines().next().and_then(|code| code.parse().ok());
    let output = start.split_once("\nOutput: ").and_then(|(_, rest)| rest.rsplit_once("\nError: "));
    let output = output.map_or("", |(output, _)| output.trim_start_matches("(empty)"));
    (code.map_or(Status::Stopped, |code| Status::of_exit(Some(code))), output)
}

/// Notes a failed request to the model. A side request, such as for a title, and a subagent's do not end the turn.
fn failure(event: &Object, conversation: &str, builder: &mut Builder) {
    let is_main = event.text("prompt_id").starts_with(&format!("{conversation}##"));
    if is_main && event.text("event.name") == "qwen-code.api_error" {
        let error = format!("{} {}", event.raw("status_code"), event.text("error_message"));
        builder.turn_is(text::ending_of_error(&error));
    }
}
