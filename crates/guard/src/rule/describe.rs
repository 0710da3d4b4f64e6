//! Puts bans into words, to complete the sentence "Forbids actions that would …".

use std::fmt;

use itertools::Itertools;

use super::ban::Ban;
use super::filter::{Filter, Literal};
use crate::language::{Concepts, VOCABULARY};

/// The concepts that read as adverbs, in those words. Any other place reads as an adjective.
const ADVERBS: [(&str, &str); 10] = [
    ("force", "by force"),
    ("recursive", "recursively"),
    ("global", "globally"),
    ("root", "as root"),
    ("manual", "by hand"),
    ("everything", "in bulk"),
    ("outside", "outside the project"),
    ("internet", "over the internet"),
    ("watching", "in watch mode"),
    ("approval", "with approval"),
];

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |names: &[Vec<String>]| {
            names.iter().map(|name| format!("\"{}\"", name.join("-"))).join(" or ")
        };
        match self {
            Self::Path(glob) => write!(f, "at `{glob}`"),
            Self::Name(names) => write!(f, "named {}", quoted(names)),
            Self::Verb(verbs) => write!(f, "in a step called {}", quoted(verbs)),
            Self::Command(command) | Self::Through(command) => write!(f, "with `{}`", command.text),
            Self::Assignment(assignment) => write!(f, "with `{assignment}` set"),
            Self::Message(text) => write!(f, "with `{text}` in the message"),
            Self::Text(text) => write!(f, "with the text `{text}`"),
        }
    }
}

impl Filter {
    fn noun_for(&self, concept: &str) -> String {
        match concept {
            "uncommitted" => "uncommitted changes".to_owned(),
            "ci" => "CI setting".to_owned(),
            "personal" => "personal data".to_owned(),
            "generated" | "vendored" if !self.all.has("file") => format!("{concept} file"),
            "database" if self.none.has("table") => "whole database".to_owned(),
            _ => concept.replace('-', " "),
        }
    }

    /// What the verb applies to: "production data by hand", or "anything at `dist`".
    fn describe_target(&self) -> String {
        let adverbs = ADVERBS.iter().filter(|(name, _)| self.all.has(name));
        let adverbial: Concepts = adverbs.clone().map(|(name, _)| Concepts::of(name)).collect();
        let adjectives = ((self.all & VOCABULARY.places) - adverbial).names().join(" ");
        let things = self.all - VOCABULARY.verbs - VOCABULARY.places;
        let noun = match things.names().map(|name| self.noun_for(name)).join(" ") {
            noun if noun == "main" || noun == "branch main" => "the main branch".to_owned(),
            noun if !noun.is_empty() => format!("any {adjectives} {noun}"),
            _ if self.all.has_any("production staging development") => {
                format!("anything in {adjectives}")
            }
            _ => format!("anything {adjectives}"),
        };
        let words = noun.split_whitespace().chain(adverbs.map(|(_, adverb)| *adverb));
        words.map(str::to_owned).chain(self.literals.iter().map(Literal::to_string)).join(" ")
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (verbs, target) = (
            (self.all & VOCABULARY.verbs)
                .names()
                .join(" and ")
                .replace("track", "stage")
                .replace("checkout", "check out"),
            self.describe_target(),
        );
        match target.strip_prefix("anything with `") {
            Some(rest) if verbs.is_empty() && self.commands().next().is_some() => {
                write!(f, "use `{rest}")
            }
            _ if verbs.is_empty() && self.literals.is_empty() && target.starts_with("anything") => {
                write!(f, "do {target}")
            }
            _ if verbs == "test" && target == "anything in bulk" => write!(f, "run all the tests"),
            _ if verbs.is_empty() => write!(f, "involve {target}"),
            _ if self.all.has("main") && self.all.has_any("push force-push commit merge") => {
                write!(f, "{verbs} to {target}")
            }
            _ if self.literals.is_empty()
                && self.all.has_any(
                    "push force-push commit merge rebase amend deploy publish migrate test lint",
                ) =>
            {
                write!(
                    f,
                    "{verbs}{}",
                    target.strip_prefix("anything").map_or(format!(" {target}"), str::to_owned)
                )
            }
            _ => write!(f, "{verbs} {target}"),
        }
    }
}

impl fmt::Display for Ban {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.filter)?;
        if !self.exceptions.is_empty() {
            let describe = |it: &Filter| match it.all.intersects(VOCABULARY.verbs) {
                true => format!("to {it}"),
                false => it.describe_target().replace("anything with ", "with "),
            };
            write!(f, " (except {})", self.exceptions.iter().map(describe).unique().join(" or "))?;
        }
        if !self.prerequisites.is_empty() {
            write!(f, ", unless they first {}", self.prerequisites.iter().join(" or "))?;
        }
        Ok(())
    }
}
