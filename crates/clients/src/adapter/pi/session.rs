//! Reads Pi's session files. After a header, each entry names its parent, so the entries form a tree: when the person
//! goes back to an earlier prompt, the next entry starts a new branch.

use std::path::Path;

use baton_api::trace::Ending;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files;
use crate::session::builder::{Builder, Call, Status};
use crate::session::json::Object;
use crate::session::log::{self, Format};
use crate::session::text::{self, number_after};
use crate::session::{Key, Reader};

pub const READER: Reader = Reader { find: files::find, read: log::read::<Entries> };

const SHELLS: [&str; 2] = ["bash", "powershell"];

#[derive(Default, Serialize, Deserialize)]
struct Entries {
    /// When the conversation was forked from another. Entries from before then are copies of the other's.
    forked_at: Option<Timestamp>,
    latest: Option<Key>,
}

impl Format for Entries {
    fn record(&mut self, entry: &Object, _: &str, builder: &mut Builder) {
        let time = entry.time("timestamp");
        if entry.text("type") == "session" {
            builder.works_in(&entry.text("cwd"));
            if let Some(parent) = files::conversation_of(Path::new(&entry.text("parentSession"))) {
                builder.forked_from(parent);
                self.forked_at = time;
            }
            return;
        }
        if !entry.has("id") || time < self.forked_at {
            return;
        }
        builder.at(time);
        let parent = Key::of(entry.text("parentId"));
        if self.latest.replace(Key::of(entry.text("id"))) != Some(parent) {
            builder.rewind(builder.turns_since(parent));
        }
        let message = entry.object("message");
        match &*message.text("role") {
            "user" => builder.request(&typed(&message), &[parent]),
            "assistant" => reply(&message, builder),
            "toolResult" => result(&message, builder),
            _ => {}
        }
    }
}

/// What the person typed, without the files and the skill that Pi puts before it.
fn typed(message: &Object) -> String {
    let prompt = text::typed(&message.texts("content"));
    let after = |name| {
        let attached = prompt.split_once(&format!("<{name} name=\""))?;
        Some(format!("{}{}", attached.0, attached.1.rsplit_once(&format!("</{name}>"))?.1))
    };
    after("file").or_else(|| after("skill")).unwrap_or(prompt)
}

fn reply(message: &Object, builder: &mut Builder) {
    builder.message(&message.texts("content").concat());
    for part in message.list("content").iter().filter(|part| part.text("type") == "toolCall") {
        call(part, builder);
    }
    builder.turn_is(match &*message.text("stopReason") {
        "stop" => Ending::Finished,
        "aborted" => Ending::Interrupted,
        "error" => text::ending_of_error(&message.text("errorMessage")),
        _ => Ending::Unknown,
    });
}

fn call(call: &Object, builder: &mut Builder) {
    let (id, name, arguments) = (call.text("id"), call.text("name"), call.object("arguments"));
    if SHELLS.contains(&&*name) {
        builder.call(&id, Call::Shell { script: &arguments.text("command"), folder: "" });
    } else if name == "edit" || name == "write" {
        builder.call(&id, Call::Edit { paths: &[arguments.text("path")], folder: "" });
    } else {
        builder.call(&id, Call::Other);
    }
}

fn result(message: &Object, builder: &mut Builder) {
    // A script that the model wrote may have called tools. Pi keeps their errors but not their output.
    for nested in message.object("nestedCalls").list("calls") {
        call(&nested, builder);
        let status = status(nested.text("status") != "ok", &nested.text("error"));
        builder.result(&nested.text("id"), status, String::new);
    }
    let output = message.texts("content").into_iter().next().unwrap_or_default();
    let status = status(message.is_true("isError"), &output);
    builder.result(&message.text("toolCallId"), status, || {
        output.trim_start_matches("(no output)").to_owned()
    });
}

/// How a call ended. If a command failed, Pi says how in the last line of its output.
fn status(is_error: bool, output: &str) -> Status {
    let last_line = output.lines().rfind(|line| line.starts_with("Command "));
    match last_line.map(|line| number_after(line, "Command exited with code ")) {
        _ if !is_error => Status::Exited(0),
        Some(code @ Some(_)) => Status::of_exit(code),
        Some(None) => Status::Stopped,
        None => Status::NotRun,
    }
}
