//! Groups a sentence's terms into clauses of verbs, objects and places. Rules and descriptions both use this.

use super::{Concepts, Role, Term, VOCABULARY};

/// A noun phrase, such as "the production billing database".
#[derive(Clone, Debug, Default)]
pub(crate) struct Phrase {
    pub concepts: Concepts,
    /// The words that stood for each of the phrase's concepts.
    pub wording: Vec<(Concepts, String)>,
    pub names: Vec<String>,
    pub paths: Vec<String>,
    pub code: Vec<String>,
}

impl Phrase {
    pub fn is_empty(&self) -> bool {
        self.concepts.is_empty() && self.names.is_empty() && !self.is_literal()
    }

    pub fn is_literal(&self) -> bool {
        !self.paths.is_empty() || !self.code.is_empty()
    }
}

/// Alternatives after one preposition: "to main or develop".
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub preposition: String,
    pub phrases: Vec<Phrase>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Clause {
    pub verbs: Vec<Concepts>,
    /// The verbs that are not in the vocabulary, as written.
    pub unlisted: Vec<String>,
    pub objects: Vec<Phrase>,
    pub places: Vec<Place>,
    pub exceptions: Vec<Phrase>,
    /// The commands and paths given as examples, in brackets or after "such as".
    pub examples: Phrase,
    /// The terms after "without", "until" or "before": the step whose absence makes the action forbidden.
    pub lacking: Vec<Term>,
}

impl Clause {
    pub fn phrases(&self) -> impl Iterator<Item = &Phrase> {
        self.objects.iter().chain(self.places.iter().flat_map(|place| &place.phrases))
    }

    fn has_target(&self) -> bool {
        self.phrases().next().is_some()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Slot {
    #[default]
    Object,
    Place,
    Exception,
    Outside,
    /// The parser is in a relative clause or an aside, where only examples in code and words such as "already" count.
    Skipped,
}

#[derive(Default)]
struct Parser {
    done: Vec<Clause>,
    clause: Clause,
    phrase: Phrase,
    slot: Slot,
}

/// The clauses of one sentence, or of a part of one.
pub(crate) fn clauses(terms: &[Term]) -> Vec<Clause> {
    let mut parser = Parser::default();
    let mut joined = false;
    for (at, term) in terms.iter().enumerate() {
        let rest = &terms[at + 1..];
        match term.role {
            Role::Without | Role::Before => {
                parser.end_phrase();
                parser.clause.lacking = rest.to_vec();
                parser.done.iter_mut().for_each(|clause| clause.lacking = rest.to_vec());
                break;
            }
            Role::Place
                if term.text == "to" && rest.first().is_some_and(|next| next.role == Role::Be) => {}
            Role::Place
                if term.text == "to"
                    && parser.clause.has_target_or(&parser.phrase)
                    && opens_purpose(rest) =>
            {
                parser.open(Slot::Skipped)
            }
            Role::Place | Role::Outside if parser.slot == Slot::Skipped => {}
            Role::Place
                if matches!(parser.slot, Slot::Exception | Slot::Outside) || term.text == "of" => {}
            Role::Place => {
                parser.open(Slot::Place);
                parser
                    .clause
                    .places
                    .push(Place { preposition: term.text.clone(), phrases: Vec::new() });
            }
            Role::Except => parser.open(Slot::Exception),
            Role::Outside => parser.open(Slot::Outside),
            Role::Aside
                if matches!(&*term.text, "(" | "such as" | "like" | "e.g" | "eg" | "including") =>
            {
                let is_first = parser.slot != Slot::Skipped;
                parser.open(Slot::Skipped);
                if is_first {
                    parser.note_examples(rest);
                }
            }
            Role::Aside | Role::Relative | Role::After => parser.open(Slot::Skipped),
            Role::Join => parser.end_phrase(),
            // In "the git author" or "the file owner" the word for a person is the object, and does not say who may
            // act.
            Role::Person
                if !matches!(&*term.text, "me" | "myself")
                    && parser.slot == Slot::Object
                    && !parser.clause.verbs.is_empty()
                    && parser.phrase.concepts.intersects(VOCABULARY.broad) =>
            {
                parser.phrase.names.push(term.text.clone())
            }
            Role::Known | Role::Name | Role::Path | Role::Code => parser.word(term, joined, rest),
            _ => {}
        }
        joined = term.role == Role::Join
            || joined && matches!(term.role, Role::Not | Role::Modal | Role::Be);
    }
    parser.end_clause();
    parser.done
}

/// Whether the words after "to" give a purpose ("to get the build green") rather than a destination.
fn opens_purpose(rest: &[Term]) -> bool {
    let determined =
        rest.get(1).is_some_and(|next| matches!(&*next.text, "the" | "a" | "it" | "up" | "them"));
    rest.first().is_some_and(|next| next.noun.is_empty() && (next.is_verb() || determined))
}

impl Clause {
    fn has_target_or(&self, pending: &Phrase) -> bool {
        self.has_target() || !pending.is_empty()
    }
}

impl Parser {
    fn word(&mut self, term: &Term, joined: bool, rest: &[Term]) {
        if self.is_verb_here(term, joined, rest) {
            if joined && self.clause.has_target() {
                self.end_clause();
            }
            // In "make changes" and "run a deploy" the second verb carries the meaning.
            if !joined {
                self.clause.verbs.pop();
            }
            self.clause.verbs.push(term.verb);
            if term.role == Role::Name {
                self.clause.unlisted.push(term.text.clone());
            }
            return;
        }
        // In "never force-push or `git reset --hard`" the command is not what is pushed.
        let has_own_verb = self.clause.verbs.iter().any(|verb| !verb.has_any("run use"));
        if joined && term.role == Role::Code && has_own_verb && !self.clause.has_target() {
            self.end_clause();
        }
        if self.slot == Slot::Skipped {
            let state = term.noun & Concepts::of("existing shared");
            self.clause.objects.iter_mut().for_each(|object| object.concepts |= state);
            return;
        }
        match term.role {
            Role::Path => self.phrase.paths.push(term.text.clone()),
            Role::Code => self.phrase.code.push(term.text.clone()),
            // An unknown adverb or participle names nothing.
            Role::Name
                if ["ly", "ed"].iter().any(|ending| term.text.ends_with(ending))
                    && term.text.len() > 5
                    && !(self.clause.verbs.is_empty()
                        && self.phrase.is_empty()
                        && rest.is_empty()) => {}
            Role::Name => self.phrase.names.push(term.text.clone()),
            // In "the billing service" a verb serves as a name.
            _ if term.noun.is_empty()
                && term.text != "new"
                && rest.first().is_some_and(|next| next.noun.intersects(VOCABULARY.broad)) =>
            {
                self.phrase.names.push(term.text.clone())
            }
            // A noun also serves as a name, in "the payments service".
            _ if !term.noun.is_empty()
                && !term.noun.intersects(VOCABULARY.places | VOCABULARY.broad)
                && rest.first().is_some_and(|next| {
                    matches!(&*next.text, "service" | "namespace" | "queue" | "topic" | "app")
                }) =>
            {
                self.phrase.names.push(term.text.clone())
            }
            // "Billing code" and "the scaling policy" are not actions.
            _ if term.noun.is_empty()
                && term.text.ends_with("ing")
                && !term.text.contains(' ')
                && self.phrase.is_empty()
                && self.slot == Slot::Object
                && !rest.is_empty() =>
            {
                self.phrase.names.push(term.text.clone())
            }
            _ => {
                self.phrase.concepts |= term.noun;
                self.phrase.wording.push((term.noun, term.text.clone()));
            }
        }
    }

    fn is_verb_here(&self, term: &Term, joined: bool, rest: &[Term]) -> bool {
        if !term.is_verb() {
            return false;
        }
        let nominal = !term.noun.is_empty();
        let modifies = nominal && rest.first().is_some_and(|next| next.role == Role::Known);
        if joined {
            let takes_object = rest.first().is_some_and(|next| {
                matches!(next.role, Role::Filler | Role::Place | Role::Name | Role::Path)
            });
            return self.slot != Slot::Exception
                && (!nominal
                    || !self.clause.has_target()
                    || !term.text.ends_with('s') && takes_object);
        }
        match self.clause.verbs.last() {
            _ if self.slot != Slot::Object => false,
            None if nominal
                && self.phrase.is_empty()
                && term.text.ends_with('s')
                && term.verb.has_any("test lint print") =>
            {
                false
            }
            None => !(modifies && (term.text.ends_with("ed") || !self.phrase.is_empty())),
            Some(&last) => {
                let light = last.has_any("run use")
                    || last.has("create") && term.text != "new"
                    || last.has("change") && term.verb.has("disable")
                    || last.has("send") && term.verb.has("message") && self.phrase.is_empty();
                let unspent = self.phrase.names.is_empty()
                    && (self.phrase.concepts - VOCABULARY.places - VOCABULARY.broad).is_empty()
                    || !last.has("create");
                light
                    && unspent
                    && !nominal
                    && !(last.has("create") && term.verb.has("message") && !self.phrase.is_empty())
                    && !self.phrase.is_literal()
            }
        }
    }

    /// Keeps a list of nothing but commands and paths. "(use `.env.example`)" is no such list.
    fn note_examples(&mut self, rest: &[Term]) {
        let list = rest.split(|term| term.text == ")").next().unwrap_or_default();
        let is_listed = |term: &Term| {
            matches!(term.role, Role::Code | Role::Path | Role::Join)
                || matches!(&*term.text, "e.g" | "etc")
        };
        if list.iter().all(is_listed) {
            let texts =
                |role| list.iter().filter(move |it| it.role == role).map(|it| it.text.clone());
            self.clause.examples.code.extend(texts(Role::Code));
            self.clause.examples.paths.extend(texts(Role::Path));
        }
    }

    fn open(&mut self, slot: Slot) {
        self.end_phrase();
        self.slot = slot;
    }

    fn end_phrase(&mut self) {
        let phrase = std::mem::take(&mut self.phrase);
        if phrase.is_empty() {
            return;
        }
        match (self.slot, self.clause.places.last_mut()) {
            (Slot::Place, Some(place)) => place.phrases.push(phrase),
            (Slot::Outside, _)
                if phrase.concepts.has_any("repository machine") && !phrase.is_literal() =>
            {
                let outside = Phrase { concepts: Concepts::of("outside"), ..Phrase::default() };
                self.clause
                    .places
                    .push(Place { preposition: "outside".into(), phrases: vec![outside] });
            }
            (Slot::Exception | Slot::Outside, _) => self.clause.exceptions.push(phrase),
            _ => self.clause.objects.push(phrase),
        }
    }

    fn end_clause(&mut self) {
        self.open(Slot::Object);
        let mut clause = std::mem::take(&mut self.clause);
        clause.places.retain(|place| !place.phrases.is_empty());
        if !clause.verbs.is_empty() || clause.has_target() {
            self.done.push(clause);
        }
    }
}
