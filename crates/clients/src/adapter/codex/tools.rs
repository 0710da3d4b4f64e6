//! Reads the tool calls and their results in Codex's session files.
//!
//! Current versions write an "item" record when a command ends. In older versions the result must be parsed from the
//! text given to the model, and a slow command's result arrives in the answer to a later call that polls it.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::session::Key;
use crate::session::builder::{Builder, Call, Status, is_open};
use crate::session::json::Object;
use crate::session::text::{number_after, regex};

#[derive(Default, Serialize, Deserialize)]
pub struct Tools {
    /// Whether this session file has "item" records for finished commands, as current versions of Codex write.
    pub has_items: bool,
    /// Whether a command's item record has appeared since the model's latest JavaScript tool call began.
    pub has_command_ended: bool,
    /// The id of the latest tool call that asked the person a question.
    question: Option<Key>,
}

impl Tools {
    pub fn response_item(&mut self, item: &Object, builder: &mut Builder) {
        let id = item.text("call_id");
        match &*item.text("type") {
            "function_call" => {
                let arguments = item.text("arguments");
                let arguments = Object::parse(&arguments).unwrap_or_default();
                self.function(&id, &item.text("name"), &arguments, builder);
            }
            "local_shell_call" => self.function(&id, "shell", &item.object("action"), builder),
            "custom_tool_call" => match &*item.text("name") {
                "apply_patch" => {
                    builder.call(&id, Call::Patch { patch: &item.text("input"), folder: "" })
                }
                "exec" => {
                    self.has_command_ended = false;
                    javascript(&id, &item.text("input"), builder);
                }
                _ => builder.call(&id, Call::Other),
            },
            "function_call_output" | "custom_tool_call_output" => {
                self.output(&id, &item.texts("output").concat(), builder);
            }
            _ => {}
        }
    }

    fn function(&mut self, id: &str, name: &str, arguments: &Object, builder: &mut Builder) {
        match name {
            "exec_command" | "shell_command" | "shell" => {
                let script = arguments.text("cmd") + &script_of(arguments);
                return builder
                    .call(id, Call::Shell { script: &script, folder: &arguments.text("workdir") });
            }
            "apply_patch" => {
                return builder
                    .call(id, Call::Patch { patch: &arguments.text("input"), folder: "" });
            }
            "update_plan" => builder.plan_from(&arguments.list("plan"), "step"),
            "request_user_input" => self.question = Some(Key::of(id)),
            _ => {}
        }
        builder.call(id, Call::Other);
        match name {
            "write_stdin" => builder.continues_as(&process_id(arguments.raw("session_id")), id, ""),
            "wait" => builder.continues_as(&cell_id(arguments.text("cell_id")), id, ""),
            _ => {}
        }
    }

    fn output(&mut self, id: &str, output: &str, builder: &mut Builder) {
        if self.question.take_if(|question| *question == Key::of(id)).is_some() {
            let answers = Object::parse(output).unwrap_or_default().object("answers");
            for topic in answers.keys() {
                let chosen: Vec<String> = answers.object(topic).get("answers").unwrap_or_default();
                builder.answer(Some(topic), &chosen.join(", "));
            }
        }
        let (head, body) = output.split_once("\nOutput:\n").unwrap_or((output, ""));
        let is_script = head.starts_with("Script ");
        if self.has_items && is_script && !head.starts_with("Script failed") {
            // In this format a command's result comes in an item record. Until one has appeared, treat the call as a
            // command that is still running.
            if self.has_command_ended
                && head.starts_with("Script completed")
                && !body.contains("session_id")
            {
                builder.forget(id);
            }
            return;
        }
        // The output may be a JSON object: a script can print a command's whole result, and the oldest versions of
        // Codex wrote JSON too.
        let fields = Object::parse(if is_script { body } else { output }).unwrap_or_default();
        let text = if fields.has("output") { fields.text("output") } else { body.to_owned() };
        let process = (fields.get("session_id")).or_else(|| number_after(head, "with session ID "));
        let code = (fields.get("exit_code").or_else(|| fields.object("metadata").get("exit_code")))
            .or_else(|| number_after(head, "Process exited with code "))
            .or_else(|| number_after(head, "Exit code: "));
        let status = match (code, process, number_after(head, "Script running with cell ID ")) {
            (Some(_), ..) => Status::of_exit(code),
            (_, Some(process), _) => return builder.continues_as(id, &process_id(process), &text),
            (.., Some(cell)) => return builder.continues_as(id, &cell_id(cell), &text),
            _ if head.starts_with("Success.") => Status::Exited(0),
            _ if head.starts_with("Script completed") => Status::Unknown,
            _ if head.contains("aborted by user") || head.starts_with("write_stdin") => {
                Status::Stopped
            }
            _ => Status::NotRun,
        };
        builder.result(id, status, || text);
    }
}

/// Records a finished command, from an `exec_command_end` event or a `CommandExecution` item.
pub fn command_ended(id: &str, command: &Object, builder: &mut Builder) {
    let status = match &*command.text("status") {
        "declined" => Status::NotRun,
        _ => Status::of_exit(command.get("exit_code")),
    };
    let call =
        Call::Shell { script: &script_of(command), folder: &folder_of(&command.text("cwd")) };
    // If the model has been polling the command, the pending call is stored under its process id, so move it back to
    // `id`.
    builder.continues_as(&process_id(command.text("process_id")), id, "");
    builder.completed(id, call, status, &command.text("aggregated_output"));
}

/// Records edited files, from a `patch_apply_end` event or a `FileChange` item.
pub fn files_changed(id: &str, patch: &Object, has_succeeded: bool, builder: &mut Builder) {
    let changes = patch.object("changes");
    let with_new_name = |path: &str| [path.to_owned(), changes.object(path).text("move_path")];
    let paths: Vec<_> = changes.keys().flat_map(with_new_name).collect();
    builder.completed(
        id,
        Call::Edit { paths: &paths, folder: "" },
        Status::of_success(has_succeeded),
        "",
    );
}

/// Finds the tool calls in JavaScript that the model wrote, which is how most Codex models call tools. Only literal
/// arguments can be read, but models nearly always use those.
fn javascript(id: &str, source: &str, builder: &mut Builder) {
    static POLL: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"write_stdin\(\{ *"?session_id"?: *([0-9]+)"#));
    let values =
        |name| literals(source).filter(move |(key, _)| *key == name).map(|(_, value)| value);
    if source.contains("tools.update_plan(") {
        let steps = values("step").zip(values("status"));
        builder.plan(steps.filter(|(_, status)| is_open(status)).map(|(step, _)| step));
    }
    let commands: Vec<_> = match source.contains("tools.exec_command(") {
        true => values("cmd").collect(),
        false => values("command").filter(|_| source.contains("tools.shell_command(")).collect(),
    };
    let folder = values("workdir").next().unwrap_or_default();
    builder.call(id, Call::Shell { script: &commands.join("\n"), folder: &folder });
    if let Some(poll) = POLL.captures(source).filter(|_| commands.is_empty()) {
        builder.continues_as(&process_id(&poll[1]), id, "");
    }
}

/// Finds the `name: "string"` properties in JavaScript source.
fn literals(source: &str) -> impl Iterator<Item = (&str, String)> {
    // The pattern also matches strings that are not a property's value, so that text inside them is never mistaken for
    // a property.
    static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#"(?s)(?:"?([a-z_]+)"? *: *)?("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`)"#,
        )
    });
    LITERAL.captures_iter(source).filter_map(|found| {
        let (key, literal) = (found.get(1)?.as_str(), &found[2]);
        let unquoted = || literal[1..literal.len() - 1].replace("\\n", "\n").replace("\\'", "'");
        Some((key, serde_json::from_str(literal).unwrap_or_else(|_| unquoted())))
    })
}

/// The shell script in a call's `command` field, which may be a string or a list of a program and its arguments.
fn script_of(call: &Object) -> String {
    let Some(words) = call.get::<Vec<String>>("command") else { return call.text("command") };
    match &words[..] {
        [_, .., flag, script] if matches!(&**flag, "-lc" | "-Command") => script.clone(),
        [shell, flag, script] if shell.ends_with("sh") && flag == "-c" => script.clone(),
        _ => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
    }
}

/// Converts a command's `cwd` to a path. Current versions of Codex give it as a `file:` URL.
fn folder_of(cwd: &str) -> String {
    let Some(path) = cwd.strip_prefix("file://") else { return cwd.to_owned() };
    let path = if cfg!(windows) { path.trim_start_matches('/') } else { path };
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}

fn process_id(process: impl std::fmt::Display) -> String {
    format!("process {process}")
}

fn cell_id(cell: impl std::fmt::Display) -> String {
    format!("cell {cell}")
}
