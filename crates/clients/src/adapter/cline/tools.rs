//! Translates calls to Cline's tools into the forms that rules are checked against. Several of its tools take a list,
//! and accept it in any of the shapes that models write.

use serde_json::{Map, Value};

use crate::hook::{Fields, Payload, Tool, plugin};

pub fn read_payload(mut fields: Fields) -> Payload {
    let translate = match fields.text("tool_name") {
        Some("run_commands") => run_commands,
        Some("read_files") => read_files,
        Some("editor") => editor,
        _ => return plugin::read(fields),
    };
    let tool = Some(translate(fields.take("tool_input")));
    Payload { tool, ..plugin::read(fields) }
}

/// The commands in the input of `run_commands`, each as a script.
pub fn commands(input: &Value) -> Vec<String> {
    match input {
        Value::String(script) => vec![script.clone()],
        Value::Array(items) => items.iter().flat_map(commands).collect(),
        Value::Object(_) if input["args"].is_array() => {
            let words = texts(&input["command"]).into_iter().chain(texts(&input["args"]));
            vec![words.map(quoted).collect::<Vec<_>>().join(" ")]
        }
        Value::Object(_) => {
            ["commands", "command", "cmd"].iter().flat_map(|key| commands(&input[key])).collect()
        }
        _ => Vec::new(),
    }
}

fn run_commands(input: Value) -> Tool {
    // Cline runs each command in a shell of its own, so a `cd` or an open quotation mark in one must not affect the next.
    let shell = if cfg!(windows) { "powershell -Command" } else { "bash -c" };
    let apart = |script: &String| format!("{shell} {}", quoted(script));
    let script = match &commands(&input)[..] {
        [only] => only.clone(),
        several => several.iter().map(apart).collect::<Vec<_>>().join("\n"),
    };
    Tool {
        name: "shell".to_owned(),
        parameters: Map::from_iter([("command".into(), script.into())]),
    }
}

fn read_files(input: Value) -> Tool {
    let parameters = Map::from_iter([("paths".into(), texts(&input).into())]);
    Tool { name: "read".to_owned(), parameters }
}

/// `editor` creates a file unless it is told which text to replace or where to insert.
fn editor(input: Value) -> Tool {
    let creates = input["old_text"].is_null() && input["insert_line"].is_null();
    let parameters = serde_json::from_value(input).unwrap_or_default();
    Tool { name: if creates { "write" } else { "edit" }.to_owned(), parameters }
}

/// Every string in a value, at any depth.
fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(fields) => fields.values().flat_map(texts).collect(),
        _ => value.as_str().into_iter().collect(),
    }
}

fn quoted(word: &str) -> String {
    // Quoting fails only on a NUL byte, and Cline cannot run a command that holds one.
    shlex::try_quote(word).unwrap_or_default().into_owned()
}
