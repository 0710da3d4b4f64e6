//! Helpers for reading the permission rules of any client.

use std::fmt::Display;
use std::path::Path;

use serde_json::Value;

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
