//! What the clients' permission rules have in common.

use std::fmt::Display;
use std::path::Path;

use serde_json::Value;

/// The names that a client gives Baton's tools, which it puts a prefix before.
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

/// The texts in a list, or the one text that stands for a list.
pub fn texts(setting: &Value) -> Vec<&str> {
    let items = setting.as_array().map_or(std::slice::from_ref(setting), Vec::as_slice);
    items.iter().filter_map(Value::as_str).collect()
}

/// What to tell the person of a setting of theirs that wins over set-up's permission.
pub fn overridden_by(setting: impl Display, file: &Path) -> String {
    format!(
        "{setting} in {} keeps some or all of Baton's tools from running unasked. Take it out, unless you mean that.",
        file.display()
    )
}
