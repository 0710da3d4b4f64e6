//! Telling a coding agent's shell from a person's.

use baton_clients::ADAPTERS;

/// The agent whose shell this is, if any.
pub fn agent() -> Option<&'static str> {
    let is_set =
        |variable: &&str| std::env::var_os(variable).is_some_and(|value| !value.is_empty());
    let adapter = ADAPTERS.iter().find(|adapter| adapter.shell_variables.iter().any(is_set))?;
    Some(adapter.id.as_str())
}
