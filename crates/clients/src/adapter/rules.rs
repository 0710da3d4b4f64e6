//! Helpers for reading the permission rules and other settings of any client.

use std::fmt::Display;
use std::path::Path;

use serde_json::Value;

use crate::Machine;

/// The names of Baton's tools with `prefix` added, as a client shows them in its permission rules.
pub fn tool_names(prefix: &str) -> impl Iterator<Item = String> {
    let tools = baton_api::operations().filter(|spec| spec.is_tool()).map(|spec| spec.name);
    tools.chain(["more_tools"]).map(move |name| format!("{prefix}{name}"))
}

/// Whether a name fits a pattern in which only `*` and `?` are special.
pub fn matches(pattern: &str, name: &str) -> bool {
    pattern.chars().all(|c| c.is_ascii_alphanumeric() || "_*?".contains(c))
        && fast_glob::glob_match(pattern, name)
}

pub fn matches_a_tool(pattern: &str, prefix: &str) -> bool {
    tool_names(prefix).any(|name| matches(pattern, &name))
}

/// Reads a setting that may be either a list of strings or a single string.
pub fn texts(setting: &Value) -> Vec<&str> {
    let items = setting.as_array().map_or(std::slice::from_ref(setting), Vec::as_slice);
    items.iter().filter_map(Value::as_str).collect()
}

/// The advice for a person whose own setting overrides the permission that set-up gave to Baton's tools.
pub fn overridden_by(setting: impl Display, file: &Path) -> String {
    format!(
        "{setting} in {} keeps some or all of Baton's tools from running unasked. Take it out, unless you mean that.",
        file.display()
    )
}

/// The advice for a person whose setting keeps a client from running any of Baton's hooks.
pub fn hooks_off(setting: impl Display, file: &Path) -> String {
    format!(
        "{setting} in {} keeps Baton's hooks from running. Take it out, unless you mean that.",
        file.display()
    )
}

pub fn hooks_off_by_variable(name: &str) -> String {
    format!(
        "The variable `{name}` keeps Baton's hooks from running. Unset it, unless you mean that."
    )
}

/// The advice on each of these variables that is turned on.
pub fn hooks_off_by_variables(machine: &Machine, names: &[&str]) -> Vec<String> {
    let is_set =
        |name: &&&str| machine.variable(name).and_then(|it| it.to_str()).is_some_and(is_on);
    names.iter().filter(is_set).map(|name| hooks_off_by_variable(name)).collect()
}

/// Whether an environment variable with this value counts as turned on.
pub fn is_on(value: &str) -> bool {
    ["1", "true", "yes", "on"].iter().any(|word| value.trim().eq_ignore_ascii_case(word))
}
