//! Rules, compiled from the words that people write them in.

mod allowance;
mod ban;
mod command;
mod compile;
mod describe;
mod example;
mod filter;
mod firmness;
mod readings;
mod sentence;
mod target;
mod taught;

use itertools::Itertools;
use regex::{Regex, RegexBuilder};

use crate::language::{Role, terms};
use crate::{Action, Effect, Knowledge};
use ban::Ban;
pub use example::Example;
use filter::Literal;
use taught::Taught;

/// The longest text of a rule that is read. A longer rule counts as not understood.
const MAX_ASSERTION_BYTES: usize = 8 * 1024;

#[derive(Clone, Debug, Default)]
pub struct Rule {
    text: String,
    bans: Vec<Ban>,
    pattern: Option<Regex>,
    /// The commands that the rule says to use instead.
    recommended: Vec<String>,
    taught: Taught,
    /// The sub-folder of the project to which the bans are limited.
    folder: Option<String>,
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
        let is_readable = assertion.len() <= MAX_ASSERTION_BYTES;
        let (bans, recommended) =
            sentence::read(if is_readable { assertion } else { "" }, knowledge);
        Self { text: assertion.to_owned(), bans, recommended, ..Self::default() }
    }

    /// A rule broken by any action whose text, or any one of whose commands, matches `regex`.
    pub fn pattern(regex: &str) -> Result<Self, PatternError> {
        let pattern = RegexBuilder::new(regex).size_limit(1 << 20).build()?;
        Ok(Self { text: regex.to_owned(), pattern: Some(pattern), ..Self::default() })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The same rule, taught that each of `stops` breaks it and none of `allows` does, whatever its words say.
    pub fn taught(self, stops: &[String], allows: &[String], knowledge: &Knowledge) -> Self {
        Self { taught: Taught::new(stops, allows, knowledge), ..self }
    }

    /// The same rule, for one sub-folder of the project only.
    pub fn within(self, folder: Option<String>) -> Self {
        Self { folder, ..self }
    }

    /// Whether anything was found that the rule forbids. That is cheap to know, but only an [example](Self::example)
    /// shows that a real command would be caught.
    pub fn can_be_broken(&self) -> bool {
        !self.bans.is_empty() || self.pattern.is_some() || !self.taught.stops.is_empty()
    }

    /// A command that breaks the rule and a similar one that does not. A rule is understood only if it has them.
    pub fn example(&self, knowledge: &Knowledge) -> Option<Example> {
        // The example is a command as it would be typed in the rule's own folder.
        self.can_be_broken().then(|| example::find(&self.clone().within(None), knowledge))?
    }

    /// How the rule was read, for its author to check.
    pub fn reading(&self) -> String {
        let worded = self.bans.iter().map(Ban::to_string);
        let taught = self.taught.stops.iter().map(|it| format!("run `{}`", it.text));
        let matching = self.pattern.iter().map(|pattern| format!("match /{pattern}/"));
        match matching.chain(worded).chain(taught).unique().join("; or ") {
            forbidden if forbidden.is_empty() => "No forbidden action was recognised.".to_owned(),
            forbidden => format!("Forbids actions that would {forbidden}."),
        }
    }

    fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.bans.iter().flat_map(|ban| &ban.filter.literals)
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

    /// If `action` breaks the rule, returns the effect that breaks it, and [`crate::Violation::certain`].
    pub(crate) fn breach<'a>(&self, action: &'a Action) -> Option<(Option<&'a Effect>, bool)> {
        if self.taught.allows_whole(action) {
            return None;
        }
        if let Some(effect) = self.taught.stopped(action) {
            return Some((effect, true));
        }
        if let Some(pattern) = &self.pattern {
            return action.lines().any(|line| pattern.is_match(line)).then_some((None, true));
        }
        let breaches = self.bans.iter().filter_map(|ban| {
            let is_exempt = |effect: &Effect| {
                self.taught.allows_effect(effect)
                    || self.folder.as_ref().is_some_and(|it| !action.is_in_folder(effect, it))
            };
            let effect = ban.breach(action.effects(), is_exempt)?;
            Some((Some(effect), ban.prerequisites.is_empty()))
        });
        breaches.min_by_key(|(_, certain)| !certain)
    }
}
