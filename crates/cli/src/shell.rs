//! Detects, from environment variables, whether this command runs in a coding agent's shell or in the person's own.

use baton_clients::Adapter;

/// The variable in which agents of many makes name themselves, such as `github_copilot_vscode_agent` or `amp@1.2`.
const COMMON_VARIABLE: &str = "AI_AGENT";
/// The name for an agent whose value of [`COMMON_VARIABLE`] gives none, such as `1`.
const UNNAMED: &str = "agent";

/// The name of the coding agent whose shell this command runs in, if any.
pub fn agent() -> Option<String> {
    let value = |variable: &str| std::env::var_os(variable).filter(|value| !value.is_empty());
    let client = |is_its_shell: &dyn Fn(&Adapter) -> bool| {
        Adapter::ids(is_its_shell).first().map(|id| (*id).to_owned())
    };
    client(&|adapter| adapter.shell_variables.iter().any(|variable| value(variable).is_some()))
        .or_else(|| Some(named_by(&value(COMMON_VARIABLE)?.to_string_lossy().to_lowercase())))
        .or_else(|| client(&|adapter| (adapter.is_likely_shell)()))
}

/// The agent's name for a value of [`COMMON_VARIABLE`]: the last client that it mentions, or else its first word.
fn named_by(value: &str) -> String {
    let mut words = value.split(|c: char| !c.is_ascii_alphanumeric());
    let client = words.clone().rfind(|word| Adapter::named(word).is_ok());
    let is_name = |word: &&str| {
        word.starts_with(char::is_alphabetic) && !["true", "yes", "person", "baton"].contains(word)
    };
    format!("{:.64}", client.or_else(|| words.next().filter(is_name)).unwrap_or(UNNAMED))
}

/// The id of the conversation whose shell this command runs in, if the agent's client puts it in a variable.
pub fn conversation(agent: &str) -> Option<String> {
    let variable = Adapter::named(agent).ok()?.conversation_variable?;
    std::env::var(variable).ok().filter(|id| !id.is_empty())
}
