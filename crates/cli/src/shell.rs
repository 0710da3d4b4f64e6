//! Detects, from environment variables, whether this command runs in a coding agent's shell or in the person's own.

use baton_clients::{ADAPTERS, Adapter};

/// The name of the coding agent whose shell this command runs in, if any.
pub fn agent() -> Option<&'static str> {
    let is_set =
        |variable: &&str| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    let adapter = ADAPTERS.iter().find(|adapter| adapter.shell_variables.iter().any(is_set))?;
    Some(adapter.id.as_str())
}

/// The id of the conversation whose shell this command runs in, if the agent's client puts it in a variable.
pub fn conversation(agent: &str) -> Option<String> {
    let variable = Adapter::named(agent).ok()?.conversation_variable?;
    std::env::var(variable).ok().filter(|id| !id.is_empty())
}
