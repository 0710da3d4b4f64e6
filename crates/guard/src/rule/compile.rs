//! Turns a clause that a rule forbids into prohibitions ("bans"): one for each verb, object and place that it lists.

use itertools::Itertools;

use super::ban::Ban;
use super::command::{is_assignment, is_command};
use super::filter::{Filter, Literal};
use super::readings::{idiomatic, variants, without_the_implied};

use crate::Knowledge;
use crate::language::{Clause, Concepts, Phrase, Place, Role, Term, VOCABULARY, clauses, words};

/// A clause gives one ban for each combination of its verbs, objects and places. No real rule comes near this.
const MAX_BANS_PER_CLAUSE: usize = 512;

pub(super) struct Compiler<'a> {
    pub knowledge: &'a Knowledge,
}

impl Compiler<'_> {
    pub fn bans(&self, clause: &Clause) -> Vec<Ban> {
        let excepted = clause.exceptions.iter().flat_map(|phrase| {
            // "Unless the user wants it" is about approval, not about user accounts.
            match phrase.wording.first().is_some_and(|(_, word)| word == "user") {
                true => vec![Filter::of("approval")],
                false => self.phrase(phrase, Concepts::of("use")),
            }
        });
        let mut template = Ban {
            exceptions: excepted.flat_map(idiomatic).filter(|filter| !filter.is_empty()).collect(),
            ignores_words: clause
                .objects
                .iter()
                .any(|it| !it.names.is_empty() && !it.concepts.is_empty()),
            ..Ban::default()
        };
        self.conditions(&clause.lacking, &mut template);
        let ban = |filter: Filter| Ban { filter: filter.and(&template.filter), ..template.clone() };
        let clauses =
            with_own_places(self.around_command(clause)).into_iter().chain(self.examples(clause));
        clauses
            .flat_map(|clause| self.filters(&clause))
            .map(without_the_implied)
            .flat_map(variants)
            .flat_map(idiomatic)
            .map(ban)
            .filter(|ban| is_meaningful(&ban.filter) && !ban.excepts_itself())
            .collect()
    }

    /// A quoted command says exactly what is forbidden. The words around it mostly explain ("from your machine"), and
    /// would keep the command from matching, so only those stay that a command can show.
    fn around_command(&self, clause: &Clause) -> Clause {
        let runs = clause.verbs.iter().all(|verb| verb.has_any("run use"));
        let quotes = |phrase: &Phrase, is_enough: &dyn Fn(&str) -> bool| {
            phrase.code.iter().any(|code| {
                is_assignment(code) || is_enough(code) && is_command(code, self.knowledge)
            })
        };
        let is_object = |it: &Phrase| {
            quotes(it, &|code| {
                runs || code.contains(' ') && it.concepts.is_empty() && it.paths.is_empty()
            })
        };
        let is_means = |place: &&Place| {
            matches!(&*place.preposition, "with" | "using" | "via")
                && place.phrases.iter().all(|it| {
                    quotes(it, &|code| {
                        code.contains(" -") || code.contains('|') || runs && code.contains(' ')
                    })
                })
        };
        let mut clause = clause.clone();
        if let Some(means) = clause
            .places
            .iter()
            .find(is_means)
            .filter(|_| !clause.objects.iter().any(Phrase::is_literal))
        {
            clause.objects = means.phrases.clone();
        } else if clause.objects.is_empty() || !clause.objects.iter().all(is_object) {
            return clause;
        }
        let shown = Concepts::of("production staging main protected outside home system global ci");
        let narrows = |it: &Phrase| {
            it.is_literal()
                || it.concepts.intersects(shown)
                || !it.names.is_empty() && it.concepts.intersects(VOCABULARY.broad)
        };
        let objects = clause.objects.iter().map(|it| &it.code).collect_vec();
        clause.places.retain(|place| {
            !place.phrases.iter().all(|it| objects.contains(&&it.code))
                && (place.preposition == "as" || place.phrases.iter().any(narrows))
        });
        // "The prod context" is production, however a command selects it.
        for place in clause.places.iter_mut().flat_map(|it| &mut it.phrases) {
            if place.concepts.has_any("production staging") {
                place.names.clear();
            }
        }
        Clause { verbs: vec![Concepts::of("use")], ..clause }
    }

    /// The clauses for the examples in "never install globally (`npm i -g`)" and "secrets, such as `.env`".
    fn examples(&self, clause: &Clause) -> Vec<Clause> {
        let Phrase { code, paths, .. } = clause.examples.clone();
        // A short flag such as `-f` means something else to each program. `-DskipTests` does not.
        let is_long_flag = |code: &str| {
            code.starts_with("--") || code.starts_with('-') && code.len() > 5 && !code.contains(' ')
        };
        let code = code
            .into_iter()
            .filter(|code| is_long_flag(code) || is_command(code, self.knowledge))
            .collect();
        let commands = (vec![Concepts::of("use")], Phrase { code, ..Phrase::default() });
        let files = (clause.verbs.clone(), Phrase { paths, ..Phrase::default() });
        let quoted = [commands, files].into_iter().filter(|(_, phrase)| phrase.is_literal());
        quoted
            .map(|(verbs, phrase)| Clause { verbs, objects: vec![phrase], ..Clause::default() })
            .collect()
    }

    fn filters(&self, clause: &Clause) -> Vec<Filter> {
        let verbs = if clause.verbs.is_empty() { &[Concepts::NONE][..] } else { &clause.verbs };
        let mut filters = Vec::new();
        for &verb in verbs.iter().unique() {
            if filters.len() == MAX_BANS_PER_CLAUSE {
                break;
            }
            let objects = share_head(&clause.objects);
            // Where something is sent matters less than that it leaves. A stated purpose does not narrow what a rule
            // forbids.
            let narrows = |preposition: &str| {
                preposition != "for"
                    && !(verb.has_any("send message")
                        && !objects.is_empty()
                        && preposition != "from")
            };
            // "In this project" goes without saying, except of secrets, where it means version control.
            let obvious = |phrase: &Phrase| {
                phrase.concepts == Concepts::of("repository")
                    && phrase.names.is_empty()
                    && !phrase.is_literal()
                    && !objects.iter().all(|it| it.concepts.has("secret"))
            };
            let places = clause
                .places
                .iter()
                .filter(|place| narrows(&place.preposition) && !place.phrases.iter().all(obvious))
                .map(|place| share_head(&place.phrases));
            let places: Vec<_> = places.collect();
            // A command seldom contains all of a rule's unknown words, so only the most specific are required:
            // the place in "transactions on mainnet", and the code in "`any` in TypeScript".
            let unknown = |group: &[Phrase]| {
                !group.is_empty()
                    && group.iter().all(|it| it.concepts.is_empty() && !it.is_literal())
            };
            let coded = objects.iter().any(|it| !it.code.is_empty());
            // A command does not name an obvious place either, such as the servers in "add SSH keys to servers".
            let settings =
                Concepts::of("machine cluster resource container service account system");
            let specific = verb.has_any("message publish pay")
                || objects.iter().any(|it| {
                    !it.names.is_empty() || !(it.concepts - VOCABULARY.places - settings).is_empty()
                });
            let is_setting = |group: &[Phrase]| {
                group.iter().all(|it| {
                    it.names.is_empty()
                        && !it.is_literal()
                        && (settings.contains(it.concepts)
                            || it.concepts == Concepts::of("firewall") && verb.has("stop"))
                })
            };
            let places: Vec<_> = places
                .into_iter()
                .filter(|it| !(coded && unknown(it) || specific && is_setting(it)))
                .collect();
            let place_is_enough = unknown(&objects) && places.iter().any(|it| unknown(it));
            let groups = [objects.clone()]
                .into_iter()
                .filter(|_| !place_is_enough)
                .chain(places)
                .filter(|phrases| !phrases.is_empty());
            // A path says where exactly, so the description beside it adds nothing.
            let spelled = clause.phrases().any(|phrase| !phrase.paths.is_empty())
                && verb.has_any("change edit read delete write");
            let groups = groups.filter(|group| {
                !spelled
                    || group.iter().any(|it| {
                        it.is_literal()
                            || it.concepts.intersects(VOCABULARY.places - Concepts::of("public"))
                    })
                    || group.iter().all(|it| {
                        it.names.is_empty() && (it.concepts - Concepts::of("file")).is_empty()
                    })
            });
            let action = verb
                .has("act")
                .then(|| Literal::Verb(clause.unlisted.iter().map(|it| words(it)).collect()));
            let mut partial = vec![Filter {
                all: verb,
                literals: action.into_iter().collect(),
                ..Filter::default()
            }];
            for group in groups {
                let options: Vec<_> =
                    group.iter().flat_map(|phrase| self.phrase(phrase, verb)).collect();
                partial = partial
                    .iter()
                    .cartesian_product(&options)
                    .map(|(so_far, option)| so_far.and(option))
                    .take(MAX_BANS_PER_CLAUSE)
                    .collect();
            }
            filters.extend(
                partial.into_iter().take(MAX_BANS_PER_CLAUSE.saturating_sub(filters.len())),
            );
        }
        filters
    }

    /// Reads what a rule's "without ..." asks for: approval, a flag, a filter, or an earlier step.
    fn conditions(&self, lacking: &[Term], ban: &mut Ban) {
        if lacking.is_empty() {
            return;
        }
        let nouns: Concepts = lacking.iter().map(|term| term.noun).collect();
        let flags: Vec<_> =
            lacking.iter().filter(|term| term.text.starts_with(['-', '+'])).collect();
        if lacking.iter().any(|term| term.text == "where") {
            ban.filter.all |= Concepts::of("everything");
        } else if nouns.has("rehearsal") || flags.iter().any(|flag| flag.text == "--dry-run") {
            ban.prerequisites.push(Filter::of("rehearsal"));
        } else if !flags.is_empty() {
            ban.exceptions
                .extend(flags.iter().flat_map(|flag| self.code(&flag.text, Concepts::NONE)));
        } else if nouns.has("backup") || lacking.iter().any(|term| term.verb.has("copy")) {
            ban.prerequisites.extend([Filter::of("copy"), Filter::of("create backup")]);
        } else if nouns.has_any("approval permission review")
            || lacking
                .iter()
                .any(|term| term.role == Role::Person || term.text.starts_with("review"))
        {
            ban.exceptions.push(Filter::of("approval"));
        } else {
            let steps = clauses(lacking).into_iter().flat_map(|step| self.filters(&step));
            let run = |step: Filter| {
                if step.all.intersects(VOCABULARY.verbs - Concepts::of("use"))
                    || !step.literals.is_empty()
                {
                    step
                } else {
                    Filter::of("run").and(&Filter { all: step.all - Concepts::of("use"), ..step })
                }
            };
            let steps = steps
                .map(run)
                .flat_map(idiomatic)
                .map(|step| Filter { none: Concepts::NONE, ..step });
            ban.prerequisites
                .extend(steps.filter(|step| !step.is_empty() && *step != Filter::of("run")));
        }
    }
}

/// In "`release.yml` or the files in `scripts/`" the folder belongs to the last object only.
fn with_own_places(clause: Clause) -> Vec<Clause> {
    let has_folder = clause.places.iter().flat_map(|it| &it.phrases).any(|it| !it.paths.is_empty());
    if !has_folder || clause.objects.last().is_none_or(Phrase::is_literal) {
        return vec![clause];
    }
    let (named, described): (Vec<_>, Vec<_>) =
        clause.objects.iter().cloned().partition(Phrase::is_literal);
    let alone = (!named.is_empty()).then(|| Clause {
        objects: named,
        places: Vec::new(),
        ..clause.clone()
    });
    alone.into_iter().chain([Clause { objects: described, ..clause }]).collect()
}

/// Gives the last noun of a list to every item: "staging or production databases" includes staging databases.
fn share_head(phrases: &[Phrase]) -> Vec<Phrase> {
    let head = phrases.last().map_or(Concepts::NONE, |last| last.concepts & VOCABULARY.broad);
    let stage =
        phrases.first().map_or(Concepts::NONE, |first| first.concepts & Concepts::of("production"));
    let complete = |phrase: &Phrase| match (phrase.concepts - VOCABULARY.places).is_empty() {
        _ if phrase.is_literal() => phrase.concepts,
        true => phrase.concepts | head,
        false if phrase.concepts.intersects(VOCABULARY.places) => phrase.concepts,
        false => phrase.concepts | stage,
    };
    phrases.iter().map(|phrase| Phrase { concepts: complete(phrase), ..phrase.clone() }).collect()
}

/// "Never do that" must not become a ban on everything.
fn is_meaningful(filter: &Filter) -> bool {
    !(filter.all - Concepts::of("use run change edit write create read print disable")).is_empty()
        || !filter.literals.is_empty()
}
