//! How far Baton's interpretation of a rule can be trusted. A person who types a rule sees that interpretation and can
//! correct it, but a sentence that Baton picks from a file by itself must have been read without guessing.

use super::Rule;
use super::ban::Ban;
use super::filter::Literal;
use crate::language::{Concepts, VOCABULARY};

#[derive(PartialEq)]
enum Firmness {
    /// The interpretation forbids what the sentence forbids.
    Firm,
    /// The interpretation rests on an unknown word, so it may be wrong, but will hardly ever match.
    Harmless,
    /// The interpretation may stop ordinary work that the sentence is not about.
    Loose,
}

impl Rule {
    /// Whether at least one of the rule's prohibitions was interpreted with confidence, and none so loosely that it may
    /// stop ordinary work.
    pub(crate) fn is_firm(&self) -> bool {
        let guesses_verb = self.literals().any(|it| matches!(it, Literal::Verb(_)));
        let all: Vec<_> = self.bans.iter().map(|ban| firmness(ban, self.text())).collect();
        all.contains(&Firmness::Firm)
            && !all.contains(&Firmness::Loose)
            && (!guesses_verb || self.quotes_a_command())
    }

    pub(crate) fn quotes_a_command(&self) -> bool {
        self.literals().any(|it| matches!(it, Literal::Command(_)))
    }

    /// Whether the rule quotes a command, a path or text, as opposed to describing what it forbids.
    pub(crate) fn quotes_its_target(&self) -> bool {
        self.literals().any(|it| !matches!(it, Literal::Name(_) | Literal::Verb(_)))
    }
}

fn firmness(ban: &Ban, wording: &str) -> Firmness {
    let concepts = ban.filter.all;
    let firm_if = |is_firm| if is_firm { Firmness::Firm } else { Firmness::Loose };
    let is_quoted =
        |text: &str| wording.to_lowercase().contains(&format!("`{}", text.to_lowercase()));
    let mut literals = ban.filter.literals.iter();
    match literals.find(|it| !matches!(it, Literal::Path(_))).or(ban.filter.literals.first()) {
        Some(Literal::Name(_) | Literal::Verb(_)) => Firmness::Harmless,
        // A plain word such as `self` also occurs in comments and strings.
        Some(Literal::Text(text)) => {
            let is_camel_case = !wording.contains(text.as_str()) && text.len() > 7;
            firm_if(is_quoted(text) && (is_camel_case || !text.chars().all(char::is_alphabetic)))
        }
        // "Read/write" is no path.
        Some(Literal::Path(path)) => firm_if(
            (is_quoted(path) || path.contains(['.', '*']) || wording.contains(&format!("{path}/")))
                && concepts.has_any("change edit write create delete move read print track commit push force-push run")
                && !path.contains(['"', '@', '$'])
                && !wording.contains("import"),
        ),
        Some(_) => Firmness::Firm,
        None => {
            let things = concepts - VOCABULARY.verbs - VOCABULARY.places;
            let vague = VOCABULARY.broad | Concepts::of("source docs permission checks");
            let is_specific = !(things - vague).is_empty()
                || concepts.has_any("production root global outside")
                || !things.is_empty() && concepts.has_any("delete drop install upgrade track")
                || concepts.has("create dependency");
            let needs_no_object = "push force-push commit amend rebase merge publish deploy migrate install";
            let has_verb = concepts.intersects(VOCABULARY.verbs)
                || concepts.has_any("root production release-build e2e force");
            firm_if(!ban.ignores_words && (concepts.has_any(needs_no_object) || is_specific && has_verb))
        }
    }
}
