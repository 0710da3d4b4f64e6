//! `data/vocabulary.toml`, loaded and indexed.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use fast_glob::glob_match;
use serde::Deserialize;

use super::{Concepts, Role, forms, singular};

pub(crate) static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let file = toml::from_str(include_str!("../../data/vocabulary.toml"));
    Vocabulary::new(file.expect("the built-in vocabulary parses"))
});

#[derive(Deserialize)]
struct File {
    verbs: BTreeMap<String, Entry>,
    things: BTreeMap<String, Entry>,
    places: BTreeMap<String, Entry>,
    idioms: BTreeMap<String, String>,
    inferences: BTreeMap<String, String>,
    jargon: HashMap<String, String>,
    grammar: BTreeMap<Role, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    is: String,
    says: String,
    names: String,
    paths: String,
    marks: String,
    broad: bool,
}

pub(super) struct Concept {
    pub name: String,
    pub bit: Concepts,
    entry: Entry,
}

/// What a phrase can mean. "Commit" is both a verb and a noun; its position decides.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sense {
    pub verb: Concepts,
    pub noun: Concepts,
    pub role: Option<Role>,
}

/// Concepts that mean something else together in a rule: to "run" a "migration" is to "migrate".
struct Idiom {
    given: Concepts,
    /// Alternative meanings, each as the concepts that an effect must have and those that it must not.
    meanings: Vec<(Concepts, Concepts)>,
}

#[derive(Default)]
pub(crate) struct Vocabulary {
    pub verbs: Concepts,
    pub places: Concepts,
    pub broad: Concepts,
    pub(super) concepts: Vec<Concept>,
    by_name: HashMap<String, Concepts>,
    /// Phrases by their first word, each with the words that follow.
    phrases: HashMap<String, BTreeMap<Vec<String>, Sense>>,
    name_parts: HashMap<String, Concepts>,
    inferences: Vec<(Concepts, Concepts)>,
    idioms: Vec<Idiom>,
    jargon: HashMap<String, String>,
}

fn listed(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

impl Vocabulary {
    fn new(file: File) -> Self {
        let mut this = Self::default();
        this.verbs = this.define(file.verbs, |sense| &mut sense.verb);
        this.define(file.things, |sense| &mut sense.noun);
        this.places = this.define(file.places, |sense| &mut sense.noun);
        for (role, phrases) in &file.grammar {
            listed(phrases).for_each(|phrase| this.sense_mut(phrase).role = Some(*role));
        }

        let named =
            |names: &str| this.named(names).expect("the vocabulary uses only its own concepts");
        let implied = this.concepts.iter().map(|it| (it.bit, named(&it.entry.is)));
        let inferred = file.inferences.iter().map(|(given, then)| (named(given), named(then)));
        let inferences = implied.chain(inferred).filter(|(_, then)| !then.is_empty()).collect();
        let meaning = |text: &str| {
            let (excluded, required): (Vec<_>, Vec<_>) =
                text.split_whitespace().partition(|name| name.starts_with('-'));
            (named(&required.join(" ")), excluded.iter().map(|name| named(&name[1..])).collect())
        };
        let idiom = |(given, text): (&String, &String)| Idiom {
            given: named(given),
            meanings: text.split('|').map(meaning).collect(),
        };
        let mut idioms: Vec<_> = file.idioms.iter().map(idiom).collect();
        idioms.sort_by_key(|idiom| {
            std::cmp::Reverse(
                this.concepts.iter().filter(|it| idiom.given.intersects(it.bit)).count(),
            )
        });
        Self { inferences, idioms, jargon: file.jargon, ..this }
    }

    fn define(
        &mut self,
        entries: BTreeMap<String, Entry>,
        slot: fn(&mut Sense) -> &mut Concepts,
    ) -> Concepts {
        let mut all = Concepts::NONE;
        for (name, entry) in entries {
            let bit = Concepts::bit(self.concepts.len());
            listed(&entry.says).for_each(|phrase| *slot(self.sense_mut(phrase)) = bit);
            self.name_parts.extend(listed(&entry.names).map(|word| (word.to_owned(), bit)));
            if entry.broad {
                self.broad |= bit;
            }
            all |= bit;
            self.by_name.insert(name.clone(), bit);
            self.concepts.push(Concept { name, bit, entry });
        }
        all
    }

    fn sense_mut(&mut self, phrase: &str) -> &mut Sense {
        let mut words = phrase.split(' ').map(str::to_owned);
        self.phrases
            .entry(words.next().unwrap_or_default())
            .or_default()
            .entry(words.collect())
            .or_default()
    }

    /// The concepts with these names, or the first name that is not one.
    pub fn named<'a>(&self, names: &'a str) -> Result<Concepts, &'a str> {
        names.split_whitespace().map(|name| self.by_name.get(name).copied().ok_or(name)).collect()
    }

    /// The longest phrase that opens `words`: its length, and its senses.
    pub fn phrase(&self, words: &[impl AsRef<str>]) -> Option<(usize, Sense)> {
        let (first, following) = words.split_first()?;
        let mut best: Option<(usize, Sense)> = None;
        for (inflected, form) in forms(first.as_ref()).iter().enumerate() {
            for (rest, sense) in self.phrases.get(form).into_iter().flatten() {
                let follows = rest.len() <= following.len()
                    && rest
                        .iter()
                        .zip(following)
                        .all(|(want, word)| forms(word.as_ref()).contains(want));
                // Grammar words do not inflect: "notes" is not "not".
                let inflects = matches!(sense.role, None | Some(Role::Filler | Role::Person));
                let sense =
                    Sense { role: sense.role.filter(|_| inflected == 0 || inflects), ..*sense };
                if !follows || (sense.role.is_none() && (sense.verb | sense.noun).is_empty()) {
                    continue;
                }
                match &mut best {
                    Some((length, _)) if *length > rest.len() + 1 => {}
                    Some((length, found)) if *length == rest.len() + 1 => {
                        if found.verb.is_empty() && found.role.is_none() {
                            found.verb = sense.verb;
                        }
                    }
                    _ => best = Some((rest.len() + 1, sense)),
                }
            }
        }
        best
    }

    /// What the words of a host, variable or table name reveal, as "prod" in `db.prod.internal`.
    pub fn in_name(&self, words: &[String]) -> Concepts {
        let part = |word: &String| {
            forms(word).iter().take(2).find_map(|form| self.name_parts.get(form).copied())
        };
        let found: Concepts = words.iter().filter_map(part).collect();
        let negated = words
            .windows(2)
            .any(|pair| matches!(&*pair[0], "non" | "pre") && pair[1].starts_with("prod"));
        if negated { found - Concepts::of("production") } else { found }
    }

    /// The plain words for a term that commands use, as "load balancer" for `elb`.
    pub fn spelled_out(&self, word: &str) -> impl Iterator<Item = &str> {
        self.jargon
            .get(word)
            .or_else(|| self.jargon.get(singular(word)))
            .into_iter()
            .flat_map(|plain| plain.split(' '))
    }

    /// The kinds of file that `path` is, or lies within.
    pub fn in_path(&self, path: &str) -> Concepts {
        let fits = |glob: &str| match glob.contains('/') {
            true => covers(glob, path),
            false => path.split('/').any(|part| glob_match(glob, part)),
        };
        self.concepts
            .iter()
            .filter(|it| it.entry.paths.split_whitespace().any(fits))
            .map(|it| it.bit)
            .collect()
    }

    /// What writing this lower-case text into a file would put there.
    pub fn in_content(&self, text: &str) -> Concepts {
        let marked = |it: &&Concept| listed(&it.entry.marks).any(|mark| text.contains(mark));
        self.concepts.iter().filter(marked).map(|it| it.bit).collect()
    }

    /// `concepts` with everything that follows from them.
    pub fn closure(&self, mut concepts: Concepts) -> Concepts {
        loop {
            let holds = |(given, _): &&(Concepts, Concepts)| concepts.contains(*given);
            let wider =
                concepts | self.inferences.iter().filter(holds).map(|(_, then)| *then).collect();
            if wider == concepts {
                return concepts;
            }
            concepts = wider;
        }
    }

    /// The possible meanings of a rule that names `concepts`. Each is the concepts that an action must have to break
    /// the rule, and those that it must not have.
    pub fn idiomatic(&self, concepts: Concepts) -> Vec<(Concepts, Concepts)> {
        let mut readings = vec![(concepts, Concepts::NONE)];
        for idiom in &self.idioms {
            let apply = |(all, none): (Concepts, Concepts)| match all.contains(idiom.given) {
                true => idiom
                    .meanings
                    .iter()
                    .map(|&(more, out)| ((all - idiom.given) | more, none | out))
                    .collect(),
                false => vec![(all, none)],
            };
            readings = readings.into_iter().flat_map(apply).collect();
        }
        readings.into_iter().map(|(all, none)| (all, none - all)).collect()
    }
}

/// Whether `path` is, or lies under, something that `glob` names. A relative glob may start at any depth.
pub(crate) fn covers(glob: &str, path: &str) -> bool {
    let starts =
        path.match_indices('/').map(|(at, _)| at + 1).filter(|_| !glob.starts_with(['/', '~']));
    std::iter::once(0).chain(starts).any(|start| {
        let rest = &path[start..];
        let mut ends = rest.match_indices('/').map(|(at, _)| at).chain([rest.len()]);
        ends.any(|end| glob_match(glob, &rest[..end]))
    })
}
