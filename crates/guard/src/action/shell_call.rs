//! What counts as a call to a shell, and which of its parameters say what to run and where.

use heck::ToSnakeCase;
use itertools::Itertools;
use serde_json::Value;

use super::tool::strings;

/// The tools whose command is all that they do. An editor's `command`, by contrast, means nothing without its path.
const SHELL_TOOLS: [&str; 9] = [
    "bash",
    "powershell",
    "shell",
    "shell_command",
    "local_shell",
    "exec_command",
    "run_shell_command",
    "run_terminal_cmd",
    "run_in_terminal",
];
const COMMAND: [&str; 5] = ["command", "cmd", "script", "argv", "command_line"];
const ARGUMENTS: &str = "args";
const DIRECTORY: [&str; 5] = ["workdir", "cwd", "working_directory", "directory", "dir_path"];

/// The script, or the program and its arguments, that a call would run. Any tool with a command is taken to run it.
pub(super) fn words<'v>(tool: &str, parameters: &'v Value) -> Vec<&'v str> {
    let command = strings(parameters, &COMMAND);
    if command.is_empty() && !is_shell(tool) {
        return Vec::new();
    }
    let bare = parameters.as_str();
    bare.into_iter().chain(command).chain(strings(parameters, &[ARGUMENTS])).collect()
}

/// The script of a call to a shell tool, if the script and one folder say all that the call does.
pub fn shell_script<'v>(tool: &str, parameters: &'v Value) -> Option<&'v str> {
    let mut folders = working_directories(parameters).into_iter().filter(|it| !it.is_empty());
    // Given two folders or two commands, which of them the client would use is unknown.
    if !is_shell(tool) || !folders.all_equal() {
        return None;
    }
    let is_runnable = |name: &str| name == ARGUMENTS || COMMAND.contains(&name);
    let runnable =
        parameters.as_object()?.iter().filter(|(name, _)| is_runnable(&name.to_snake_case()));
    match runnable.exactly_one().ok()?.1 {
        Value::Array(words) => match words.iter().map(Value::as_str).collect_vec()[..] {
            [Some("bash" | "sh" | "zsh"), Some("-c" | "-lc"), script] => script,
            _ => None,
        },
        script => script.as_str(),
    }
}

/// The folders in which a shell tool's parameters tell it to run.
pub fn working_directories(parameters: &Value) -> Vec<&str> {
    strings(parameters, &DIRECTORY)
}

fn is_shell(tool: &str) -> bool {
    SHELL_TOOLS.iter().any(|name| name.eq_ignore_ascii_case(tool))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_script_stands_for_the_call_only_if_nothing_else_could_run() {
        for tool in SHELL_TOOLS {
            assert_eq!(words(tool, &json!("ls")), ["ls"]);
            for field in COMMAND.into_iter().chain([ARGUMENTS, "commandLine"]) {
                let alone = json!({ field: "ls" });
                assert_eq!(words(tool, &alone), ["ls"]);
                assert_eq!(shell_script(tool, &alone), Some("ls"));
                assert_eq!(shell_script(tool, &json!({ "Command": "rm x", field: "ls" })), None);
            }
        }
    }

    #[test]
    fn another_tools_command_is_read_but_does_not_stand_for_the_call() {
        let parameters = json!({ "command": "ls", "host": "db" });
        assert_eq!(words("ssh", &parameters), ["ls"]);
        assert_eq!(shell_script("ssh", &parameters), None);
        assert!(words("deploy", &json!({ "args": ["web"] })).is_empty());
    }
}
