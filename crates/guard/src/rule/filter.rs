//! Filters: the conditions that an effect must match to fall under a ban.

use super::command::CommandPattern;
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
    Command(CommandPattern),
    /// The quoted command, or whatever that command runs in turn, as `sudo` or `make` does.
    Through(CommandPattern),
    /// `NAME=value` in the command's environment.
    Assignment(String),
    /// Lower-case text in a commit message, or in the title or body of a pull request.
    Message(String),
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
    effect.paths().any(|path| {
        covers(glob, path)
            || glob == ".env" && effect.concepts.has("secret") && covers(".env.*", path)
    })
}

/// The arguments of the effect's command, other than free text.
fn arguments(effect: &Effect) -> impl Iterator<Item = &str> {
    effect.invocation.iter().flat_map(|it| it.arguments()).filter(|word| !word.contains(' '))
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
                        && glob.contains('.')
                        && arguments(effect).any(|word| word.contains(glob.trim_start_matches('*')))
            }
            Self::Name(names) => any_among(names, &effect.words),
            Self::Verb(verbs) => any_among(verbs, &effect.verb_words),
            Self::Command(command) => command.fits(effect),
            Self::Through(command) => effect.commands().any(|it| command.matches_as_typed(it)),
            Self::Assignment(wanted) => effect.assignments.iter().any(|it| **it == **wanted),
            Self::Message(text) => effect.message.as_ref().is_some_and(|it| it.contains(text)),
            // `@latest` ends a package's name.
            Self::Text(text)
                if text.starts_with('@')
                    && arguments(effect).any(|it| it.ends_with(text) && it != text) =>
            {
                true
            }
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
                }) || !text.starts_with('!')
                    && (covers_file(text, effect)
                        || effect.paths().any(|it| covers(text, &it.to_lowercase())))
                    || effect.program() == Some(text)
            }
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
    /// The other commands of a quoted `a && b`, which the action must have too.
    pub along_with: Vec<CommandPattern>,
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
            along_with: [&self.along_with[..], &other.along_with].concat(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty() && self.literals.is_empty()
    }

    pub fn fits(&self, effect: &Effect) -> bool {
        !effect.concepts.intersects(self.none)
            && self.is_worded_in(self.all - effect.concepts, effect)
            && self.literals.iter().all(|it| it.fits(effect) || self.runs_at(it, effect))
    }

    pub fn commands(&self) -> impl Iterator<Item = &CommandPattern> {
        self.literals.iter().filter_map(|literal| match literal {
            Literal::Command(command) => Some(command),
            _ => None,
        })
    }

    /// Beside a command, a path may also be where the command runs, or one of its arguments.
    fn runs_at(&self, literal: &Literal, effect: &Effect) -> bool {
        let Literal::Path(glob) = literal else { return false };
        self.commands().next().is_some()
            && effect.path.is_none()
            && (covers(glob, &effect.directory) || arguments(effect).any(|it| covers(glob, it)))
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
                .flat_map(|it| &it.flags)
                .filter_map(|(flag, _)| flag.strip_prefix("--"))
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
}
