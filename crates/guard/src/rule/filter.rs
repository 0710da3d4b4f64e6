//! Filters: the conditions that an effect must match to fall under a ban.

use std::fmt;

use itertools::Itertools;

use crate::Effect;
use crate::language::{Concepts, VOCABULARY, covers, stem};

/// A path, name or command that a rule gives literally, and that is matched as text instead of by concept.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Literal {
    /// A glob for a file, a directory or a branch.
    Path(String),
    /// Any of these names, each as its words.
    Name(Vec<Vec<String>>),
    /// Any of these verbs from outside the vocabulary, each as its words.
    Verb(Vec<Vec<String>>),
    /// A program, or any if empty, with subcommands and flags.
    Command(String, Vec<String>),
    /// Lower-case text in what is written, or a target of that name.
    Text(String),
}

fn any_among(names: &[Vec<String>], words: &[String]) -> bool {
    let alike = |word: &String, own: &String| {
        word.as_bytes().first_chunk::<2>() == own.as_bytes().first_chunk()
            && (word == own
                || stem(own) == stem(word)
                || own.len() > 3 && word.len() <= own.len() + 3 && word.starts_with(own))
    };
    names.iter().any(|name| name.iter().all(|word| words.iter().any(|own| alike(word, own))))
}

/// `.env` stands also for `.env.local` and the like, but not for `.env.example`.
fn covers_file(glob: &str, effect: &Effect) -> bool {
    effect.path().is_some_and(|path| {
        covers(glob, path)
            || glob == ".env" && effect.concepts.has("secret") && covers(".env.*", path)
    })
}

impl Literal {
    fn fits(&self, effect: &Effect) -> bool {
        match self {
            Self::Path(glob) => {
                // Removing a directory removes what the rule protects inside it.
                let holds = |path: &str| {
                    effect.concepts.has("delete recursive")
                        && glob
                            .strip_prefix(path.trim_end_matches("/*"))
                            .is_some_and(|rest| rest.starts_with('/'))
                };
                covers_file(glob, effect)
                    || effect.path().is_some_and(holds)
                    || effect.branch().is_some_and(|branch| {
                        fast_glob::glob_match(glob, branch)
                            || branch
                                .strip_prefix(glob.as_str())
                                .is_some_and(|rest| rest.starts_with('/'))
                    })
                    || effect.path.is_none()
                        && effect.invocation.iter().flat_map(|words| words.iter()).any(|word| {
                            glob.contains('.') && word.contains(glob.trim_start_matches('*'))
                        })
            }
            Self::Name(names) => any_among(names, &effect.words),
            Self::Verb(verbs) => any_among(verbs, &effect.verb_words),
            Self::Command(program, arguments) => effect.invocation.as_ref().is_some_and(|words| {
                (program.is_empty() || words[0] == *program)
                    && arguments.iter().all(|argument| {
                        // `git pull --rebase` is a `git rebase` too.
                        words[1..].iter().any(|word| {
                            word == argument || word.trim_start_matches('-') == argument
                        })
                    })
            }),
            Self::Text(text) => {
                let whole = |content: &str, at: usize| {
                    let joined = |edge: Option<char>, own: Option<char>| {
                        edge.zip(own)
                            .is_some_and(|(a, b)| a.is_alphanumeric() && b.is_alphanumeric())
                    };
                    !joined(content[..at].chars().next_back(), text.chars().next())
                        && !joined(
                            content[at + text.len()..].chars().next(),
                            text.chars().next_back(),
                        )
                };
                effect.content.as_ref().is_some_and(|content| {
                    content.match_indices(text).any(|(at, _)| whole(content, at))
                }) || covers_file(text, effect)
                    || effect.program() == Some(text)
            }
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |names: &[Vec<String>]| {
            names.iter().map(|name| format!("\"{}\"", name.join("-"))).join(" or ")
        };
        match self {
            Self::Path(glob) => write!(f, "at `{glob}`"),
            Self::Name(names) => write!(f, "named {}", quoted(names)),
            Self::Verb(verbs) => write!(f, "in a step called {}", quoted(verbs)),
            Self::Command(program, arguments) => {
                write!(f, "with `{}`", [program].into_iter().chain(arguments).join(" ").trim())
            }
            Self::Text(text) => write!(f, "with the text `{text}`"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Filter {
    /// The effect must have all of these concepts.
    pub all: Concepts,
    /// The effect must have none of these concepts.
    pub none: Concepts,
    pub literals: Vec<Literal>,
    /// The words that the rule used for some of `all`. A command that contains those words has that concept,
    /// even if its program is not described.
    pub wording: Vec<(Concepts, Vec<String>)>,
}

impl Filter {
    pub fn of(concepts: &str) -> Self {
        Self { all: Concepts::of(concepts), ..Self::default() }
    }

    pub fn and(&self, other: &Self) -> Self {
        Self {
            all: self.all | other.all,
            none: self.none | other.none,
            literals: [&self.literals[..], &other.literals].concat(),
            wording: [&self.wording[..], &other.wording].concat(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty() && self.literals.is_empty()
    }

    pub fn fits(&self, effect: &Effect) -> bool {
        !effect.concepts.intersects(self.none)
            && self.is_worded_in(self.all - effect.concepts, effect)
            && self.literals.iter().all(|literal| literal.fits(effect))
    }

    /// Whether the command contains the rule's own words for each of the `missing` concepts.
    fn is_worded_in(&self, missing: Concepts, effect: &Effect) -> bool {
        if missing.is_empty() || self.wording.is_empty() || missing.intersects(VOCABULARY.verbs) {
            return missing.is_empty();
        }
        let needed = || self.wording.iter().filter(|(concept, _)| missing.intersects(*concept));
        // `--namespace shop` says where a command acts, not what on.
        let is_flag = |word: &String| {
            effect
                .invocation
                .iter()
                .flat_map(|it| it.iter())
                .filter_map(|it| it.strip_prefix("--"))
                .any(|flag| flag.starts_with(stem(word)))
        };
        effect.path.is_none()
            && effect.invocation.is_some()
            && needed().map(|(concept, _)| *concept).collect::<Concepts>() == missing
            && needed().all(|(_, words)| {
                any_among(std::slice::from_ref(words), &effect.words) && !words.iter().all(is_flag)
            })
    }

    /// Whether everything that `narrower` describes fits this too.
    pub fn includes(&self, narrower: &Self) -> bool {
        VOCABULARY.closure(narrower.all | Concepts::of("use")).contains(self.all)
            && self.literals.iter().all(|literal| narrower.literals.contains(literal))
    }

    /// The targets and literals, without the verb.
    pub fn describe_target(&self) -> String {
        let things = (self.all - VOCABULARY.verbs - VOCABULARY.places).names();
        (self.all & VOCABULARY.places)
            .names()
            .chain(things)
            .map(str::to_owned)
            .chain(self.literals.iter().map(Literal::to_string))
            .join(" ")
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let verbs = (self.all & VOCABULARY.verbs).names().join(" and ");
        let has_thing = !(self.all - VOCABULARY.verbs - VOCABULARY.places).is_empty();
        let verbs = if verbs.is_empty() { "involve" } else { &verbs };
        let text = format!(
            "{verbs} {}{}",
            if has_thing { "" } else { "anything " },
            self.describe_target()
        );
        f.write_str(text.trim_end())
    }
}
