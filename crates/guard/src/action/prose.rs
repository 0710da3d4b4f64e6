//! Actions described in English.

use super::invocation::Invocation;
use super::powershell::is_powershell;
use super::{Effect, Reader, query};
use crate::knowledge::program_name;
use crate::language::{Clause, Concepts, Phrase, Role, Term, VOCABULARY, clauses, terms, words};

/// A description is a few sentences. Reading more would only find more false alarms.
const MAX_PROSE_BYTES: usize = 16 * 1024;

impl Reader<'_> {
    pub(super) fn description(&mut self, text: &str) {
        let text = text.trim_start_matches('\u{feff}').trim();
        let text = text.strip_prefix("$ ").unwrap_or(text);
        if query::is_sql(text) {
            self.sql(&Effect::default(), text);
        } else if text.starts_with("db.") {
            self.mongo(&Effect::default(), text);
        } else if is_powershell(text) {
            self.powershell(text);
        } else if self.is_shell(text) {
            self.script(text);
        } else {
            self.prose(text);
        }
    }

    fn is_shell(&self, text: &str) -> bool {
        let line = text.lines().next().unwrap_or_default();
        let unquoted = line.split(['"', '\'', '`', '#']).next().unwrap_or_default();
        let words: Vec<_> = unquoted.split_whitespace().collect();
        let Some(&first) = words.first() else { return text.starts_with('#') };
        // In `rm a` and `mv a b`, "a" is a file: as an article, it would have a noun after it.
        let has_noun = |at: usize| words.get(at + 1).is_some_and(|next| next.len() > 1);
        let article = words.iter().enumerate().skip(1).any(|(at, word)| match *word {
            "a" => has_noun(at),
            word => matches!(word, "the" | "an" | "my" | "our" | "this" | "that" | "into" | "to"),
        });
        let syntax = words.iter().any(|word| {
            word.starts_with(['-', '>', '<', '$']) && word.len() > 1
                || matches!(*word, "&&" | "|" | "||" | ">")
        });
        let is_verb = VOCABULARY
            .phrase(&[first.to_lowercase()])
            .is_some_and(|(_, sense)| !sense.verb.is_empty());
        match self.knowledge.program(program_name(first)) {
            Some(_) => syntax || !article || first == "echo",
            None if first.contains(['/', '=', '(', '{'])
                || matches!(first, "for" | "if" | "while" | "export")
                    && line.contains([';', '=']) =>
            {
                true
            }
            None => {
                let english = first.starts_with(char::is_uppercase)
                    || VOCABULARY.phrase(&[first]).is_some()
                    || words.iter().any(|word| {
                        matches!(*word, "on" | "in" | "for" | "from" | "with" | "of" | "and")
                    });
                !article && !is_verb && (syntax || !english)
            }
        }
    }

    pub(super) fn prose(&mut self, text: &str) {
        if text.len() > MAX_PROSE_BYTES {
            self.action.exceeds_limits = true;
            return;
        }
        let mut terms = terms(text);
        // A description opens with its verb, so an unknown first word is taken for one.
        if let [first, second, ..] = &mut terms[..]
            && first.role == Role::Name
            && !second.is_verb()
            && second.role != Role::Be
            && !first.text.ends_with("ly")
            && self.knowledge.program(&first.text).is_none()
        {
            first.verb = Concepts::of("act");
            self.action.has_unknown_part = true;
        }
        let approved = terms
            .split(|term| matches!(term.role, Role::Without | Role::Not | Role::Before))
            .next()
            .is_some_and(|terms| terms.iter().any(|term| term.noun.has("approval")));
        if approved {
            self.scope.inherited |= Concepts::of("approval");
        }
        for sentence in terms.split(|term| term.role == Role::Stop) {
            // What comes after "not" or "instead of" is what will not be done.
            let done = sentence
                .split(|term| matches!(term.role, Role::Not | Role::Instead))
                .next()
                .unwrap_or_default();
            for part in done.split(|term| term.role == Role::After).rev() {
                self.sentence(part);
            }
        }
    }

    fn sentence(&mut self, terms: &[Term]) {
        let mut previous = Effect::default();
        for part in terms.split(|term| term.role == Role::Before) {
            for clause in clauses(part) {
                previous = self.clause(&clause, part, &previous);
            }
        }
    }

    /// Emits a clause's effects. Returns its target, for a later clause that says "it".
    fn clause(&mut self, clause: &Clause, terms: &[Term], previous: &Effect) -> Effect {
        let verbs: Concepts = clause.verbs.iter().copied().collect();
        let destination =
            clause.places.iter().any(|place| matches!(&*place.preposition, "into" | "to" | "onto"));
        // Merging main into a branch, or starting one from it, leaves main as it was.
        let is_source = |preposition: &str| match preposition {
            "" => verbs.has("merge") && destination,
            "from" | "off" => verbs.has_any("create checkout merge"),
            "onto" | "on" | "against" => {
                verbs.has("rebase")
                    || verbs.has_any("create read")
                        && clause.objects.iter().any(|it| it.concepts.has("pull-request"))
            }
            _ => false,
        };
        let places = clause
            .places
            .iter()
            .flat_map(|place| place.phrases.iter().map(|phrase| (&*place.preposition, phrase)));
        let mut target =
            if clause.objects.is_empty() { previous.clone() } else { Effect::default() };
        for (preposition, phrase) in clause.objects.iter().map(|object| ("", object)).chain(places)
        {
            target = self.with_phrase(target, phrase, is_source(preposition));
        }
        target.words.extend(
            terms
                .iter()
                .filter(|term| term.role == Role::Known)
                .flat_map(|term| words(&term.text))
                .take(50),
        );
        target.verb_words = clause.unlisted.iter().flat_map(|verb| words(verb)).collect();
        target.words.extend(target.verb_words.iter().cloned());
        if target.concepts.has_any("template docs") {
            target.concepts = target.concepts - Concepts::of("secret personal production");
        }

        let commands: Vec<_> = clause
            .phrases()
            .flat_map(|phrase| &phrase.code)
            .filter(|code| code.contains(' '))
            .collect();
        for code in &commands {
            self.scoped(|this| {
                this.scope.inherited |= target.concepts & VOCABULARY.places;
                this.description(code);
            });
        }
        // "Mark it as ignored" and "keep going, skipping the hooks" have the verb that matters at the end.
        let disables = terms.iter().any(|term| {
            term.verb.has("disable") && (term.text.ends_with("ed") || term.text.ends_with("ing"))
        });
        let late =
            Concepts::of(if disables && !verbs.has_any("read delete") { "disable" } else { "" });
        self.action.has_unknown_part |= (verbs | late).is_empty() && commands.is_empty();
        let checks_are_tests = late.has("disable")
            && target.concepts.has("checks")
            && terms.iter().any(|term| matches!(&*term.text, "flaky" | "failing"));
        let silences =
            terms.iter().any(|term| matches!(&*term.text, "eslint disable" | "noqa" | "ts ignore"))
                && verbs.has("create");
        let late = late | Concepts::of(if silences { "disable" } else { "" });
        let target = target.and(Concepts::of(if checks_are_tests { "tests" } else { "" }));
        for verb in clause.verbs.iter().copied().chain(Some(late).filter(|late| !late.is_empty())) {
            let opens = verb.has("read")
                && terms.iter().any(|term| term.text.starts_with("open"))
                && target.concepts.has_any("pull-request issue firewall");
            let effect = target.clone().and(if opens { Concepts::of("create") } else { verb });
            // What is upgraded or installed under a bare name is a package.
            let bare = verb.has_any("upgrade install")
                && (target.concepts - VOCABULARY.places - Concepts::of("version")).is_empty();
            let effect = effect.and(Concepts::of(if bare { "dependency" } else { "" }));
            let paths: Vec<_> = clause.phrases().flat_map(|phrase| &phrase.paths).collect();
            match paths.is_empty() || verb.has_any("push force-push merge rebase checkout") {
                true => self.emit(effect.on_branch(paths.last().map(|name| name.as_str()))),
                false => paths.iter().for_each(|path| self.emit_on_path(effect.clone(), path)),
            }
        }
        let skipped: Concepts = clause.lacking.iter().map(|term| term.noun).collect();
        if skipped.has_any("hook tls signing review") {
            self.emit(Effect::of("disable").and(skipped));
        }
        target
    }

    fn with_phrase(&self, mut target: Effect, phrase: &Phrase, is_source: bool) -> Effect {
        target.concepts |= if is_source {
            phrase.concepts - Concepts::of("main protected")
        } else {
            phrase.concepts
        };
        let program = phrase
            .names
            .iter()
            .chain(&phrase.code)
            .find(|name| self.knowledge.program(name).is_some());
        let flags = phrase.code.iter().filter(|code| code.starts_with('-'));
        if program.is_some() || flags.clone().next().is_some() {
            let program = program.map_or("", String::as_str);
            let words: Vec<_> =
                phrase.names.iter().filter(|name| *name != program).chain(flags).cloned().collect();
            let known = self.knowledge.program(program);
            target.invocation = Some(Invocation::new(program, known, &words, &[]).into());
        }
        phrase.names.iter().chain(&phrase.code).fold(target, |target, name| target.named(name))
    }
}
