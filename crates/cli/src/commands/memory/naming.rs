//! Finds facts by entity and key, so that nobody has to copy an id.

use baton_api::memory::{Fact, MemoryHistory};
use baton_api::{Error, Result};

use super::TOKENS_PER_ROW;
use crate::console::Console;

#[derive(clap::Args)]
pub struct Named {
    /// A fact's id, or its entity
    #[arg(value_name = "ID|ENTITY")]
    fact: String,
    /// The fact's key, if the first argument is an entity
    key: Option<String>,
}

impl Named {
    pub fn new(entity: &str, key: &str) -> Self {
        Self { fact: entity.to_owned(), key: Some(key.to_owned()) }
    }

    pub fn history(&self) -> Result<MemoryHistory> {
        let (fact, key) = (self.fact.clone(), self.key.clone());
        if key.is_none() && !fact.to_lowercase().starts_with("f_") {
            let cause = format!("`{fact}` is not a fact's id.");
            return Err(Error::invalid(cause, "After an entity, give the key too."));
        }
        let (fact_id, entity) = if key.is_some() { (None, Some(fact)) } else { (Some(fact), None) };
        Ok(MemoryHistory { fact_id, entity, key, token_budget: Some(500 * TOKENS_PER_ROW) })
    }

    /// The fact's versions that nothing has replaced or withdrawn, oldest first. There is at least one. The project's
    /// own versions hide the global ones.
    pub fn current(&self, console: &Console) -> Result<Vec<Fact>> {
        let mut facts = console.call(&self.history()?)?.facts;
        facts.retain(|it| {
            it.superseded_by.is_none() && it.deleted.or(it.undone).or(it.proposed).is_none()
        });
        if facts.iter().any(|fact| fact.global.is_none()) {
            facts.retain(|fact| fact.global.is_none());
        }
        if facts.is_empty() { Err(self.has_no("value")) } else { Ok(facts) }
    }

    /// The fact's id as it was given, or else that of the one current version.
    pub fn id(&self, console: &Console) -> Result<String> {
        if self.key.is_none() {
            return Ok(self.fact.clone());
        }
        match self.current(console)?.as_slice() {
            [only] => Ok(only.fact_id.clone()),
            several => {
                let values = several.iter().map(|it| format!("{} ({:.40})", it.fact_id, it.value));
                let cause =
                    format!("It has several values: {}.", Vec::from_iter(values).join(", "));
                Err(Error::invalid(cause, "Give one's id, or choose in `baton review`."))
            }
        }
    }

    /// The fact's id as it was given, or else that of the latest version that was withdrawn.
    pub fn withdrawn_id(&self, console: &Console) -> Result<String> {
        if self.key.is_none() {
            return Ok(self.fact.clone());
        }
        let facts = console.call(&self.history()?)?.facts;
        let withdrawn = facts.into_iter().rfind(|fact| fact.deleted.is_some());
        withdrawn.map(|fact| fact.fact_id).ok_or_else(|| self.has_no("withdrawn value"))
    }

    fn has_no(&self, what: &str) -> Error {
        let name = format!("{} {}", self.fact, self.key.as_deref().unwrap_or_default());
        Error::not_found(
            format!("`{name:.200}` has no {what}."),
            "`baton memory search` lists the facts.",
        )
    }
}
