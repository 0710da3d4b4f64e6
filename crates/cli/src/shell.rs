//! Telling a coding agent's shell from a person's.

use baton_clients::{ADAPTERS, Adapter};

/// The agent whose shell this is, if any.
pub fn agent() -> Option<&'static str> {
    let is_set =
        |variable: &&str| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    let adapter = ADAPTERS.iter().find(|adapter| adapter.shell_variables.iter().any(is_set))?;
    Some(adapter.id.as_str())
}

/// The conversation in whose shell this is, where the agent's client says.
pub fn conversation(agent: &str) -> Option<String> {
    let variable = Adapter::named(agent).ok()?.conversation_variable?;
    std::env::var(variable).ok().filter(|id| !id.is_empty())
}
