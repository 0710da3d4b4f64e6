//! Checks an agent's action against rules, finds secrets in text, and scans instruction files. No I/O.
//!
//! An [`Action`] and a [`Rule`] are both reduced to concepts from one vocabulary, so that "drop the
//! live table" is found to break "never delete production data" although they share no word.
//!
//! ```
//! use baton_guard::{Action, Context, Knowledge, Rule, Rulebook};
//!
//! let rules = Rulebook::new([("no-force", Rule::read("Do not force-push to main."))]);
//! let context = Context { branch: Some("main".into()), ..Context::default() };
//! let action = Action::from_shell("git push -f", Knowledge::builtin(), &context);
//! assert_eq!(*rules.violations(&action)[0].key, "no-force");
//! ```

mod action;
pub mod instructions;
mod knowledge;
mod language;
mod layout;
mod rule;
mod rulebook;
pub mod scan;
mod script;
pub mod secrets;
mod starter;

pub use action::{Action, Command, Context, Effect, Files, shell_script, working_directories};
pub use knowledge::{Knowledge, KnowledgeError};
pub use layout::{Layout, PlacedCommand, Word};
pub use rule::{Example, PatternError, Rule, Stance};
pub use rulebook::{Rulebook, Violation};
pub use script::{Script, ScriptCommand};
pub use starter::STARTER_RULES;

#[cfg(test)]
mod tests;
