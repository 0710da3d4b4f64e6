//! Rules, compiled from the words that people write them in.

mod ban;
mod compile;
mod filter;
mod readings;
mod sentence;
mod target;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};

use crate::language::{Role, terms};
use crate::{Action, Effect, Knowledge};
use ban::Ban;

/// A longer assertion is not read, and so not understood.
const MAX_ASSERTION_BYTES: usize = 8 * 1024;

#[derive(Clone, Debug)]
pub struct Rule {
    text: String,
    bans: Vec<Ban>,
    pattern: Option<Regex>,
}

#[derive(Debug, thiserror::Error)]
#[error("not a usable regular expression: {0}")]
pub struct PatternError(#[from] regex::Error);

/// Whether a sentence forbids something or allows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Prohibition,
    Permission,
    Neither,
}

impl Stance {
    /// Decided by the first word that forbids or permits; "may not" forbids. A sentence too long to be
    /// read as a rule is `Neither`.
    pub fn of(sentence: &str) -> Self {
        if sentence.len() > MAX_ASSERTION_BYTES {
            return Self::Neither;
        }
        let terms = terms(sentence);
        let mut roles = terms
            .iter()
            .map(|term| term.role)
            .filter(|role| !matches!(role, Role::Filler | Role::Be))
            .peekable();
        while let Some(role) = roles.next() {
            match role {
                Role::May if !matches!(roles.peek(), Some(Role::Not | Role::Only)) => {
                    return Self::Permission;
                }
                Role::Not | Role::Banned | Role::Frozen | Role::Only | Role::Instead => {
                    return Self::Prohibition;
                }
                _ => {}
            }
        }
        Self::Neither
    }
}

impl Rule {
    pub fn read(assertion: &str) -> Self {
        Self::read_with(assertion, Knowledge::builtin())
    }

    /// Reads a rule that may name programs which only `knowledge` describes.
    pub fn read_with(assertion: &str, knowledge: &Knowledge) -> Self {
        let bans = if assertion.len() <= MAX_ASSERTION_BYTES {
            sentence::bans(assertion, knowledge)
        } else {
            Vec::new()
        };
        Self { text: assertion.to_owned(), bans, pattern: None }
    }

    /// A rule broken by any action whose text, or any one of whose commands, matches `regex`.
    pub fn pattern(regex: &str) -> Result<Self, PatternError> {
        let pattern = RegexBuilder::new(regex).size_limit(1 << 20).build()?;
        Ok(Self { text: regex.to_owned(), bans: Vec::new(), pattern: Some(pattern) })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// Whether any action could break this rule. One that is not understood is only ever advice.
    pub fn is_understood(&self) -> bool {
        !self.bans.is_empty() || self.pattern.is_some()
    }

    /// How the rule was read, for its author to check.
    pub fn reading(&self) -> String {
        match &self.pattern {
            Some(pattern) => format!("Forbids commands that match /{pattern}/."),
            None if self.bans.is_empty() => "No forbidden action was recognised, so this rule is shown as advice and blocks nothing.".into(),
            None => format!("Forbids actions that would {}.", self.bans.iter().map(Ban::to_string).unique().join("; or ")),
        }
    }

    pub fn is_violated_by(&self, action: &Action) -> bool {
        self.breach(action).is_some()
    }

    /// Whether `sentence` permits something that this rule forbids.
    pub fn conflicts_with_permission(&self, sentence: &str) -> bool {
        if Stance::of(sentence) != Stance::Permission {
            return false;
        }
        let permitted = sentence::permitted(sentence, Knowledge::builtin());
        self.bans.iter().any(|ban| permitted.iter().any(|permission| ban.overlaps(permission)))
            || self.is_violated_by(&Action::from_prose(
                sentence,
                Knowledge::builtin(),
                &Default::default(),
            ))
    }

    /// If `action` breaks the rule: the effect that does, and [`crate::Violation::certain`].
    pub(crate) fn breach<'a>(&self, action: &'a Action) -> Option<(Option<&'a Effect>, bool)> {
        if let Some(pattern) = &self.pattern {
            return action.lines().any(|line| pattern.is_match(line)).then_some((None, true));
        }
        let breaches = self.bans.iter().filter_map(|ban| {
            Some((Some(ban.breach(action.effects())?), ban.prerequisites.is_empty()))
        });
        breaches.min_by_key(|(_, certain)| !certain)
    }
}
