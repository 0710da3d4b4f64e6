//! A test of one effect.

use std::fmt;

use itertools::Itertools;

use crate::Effect;
use crate::language::{Concepts, VOCABULARY, covers, singular};

/// Something that a rule spells out, rather than describes.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Mark {
    /// A glob for a file, a directory or a branch.
    Path(String),
    /// Any of these names, each as its words.
    Name(Vec<Vec<String>>),
    /// A program, or any if empty, with subcommands and flags.
    Command(String, Vec<String>),
    /// Lower-case text in what is written, or a target of that name.
    Text(String),
}

impl Mark {
    fn fits(&self, effect: &Effect) -> bool {
        let named = |word: &String| {
            effect.words.iter().any(|own| {
                singular(own) == singular(word)
                    || own.len() > 3 && word.len() <= own.len() + 3 && word.starts_with(own)
            })
        };
        match self {
            Self::Path(glob) => {
                let is_variant = |path: &str| {
                    glob == ".env" && effect.concepts.has("secret") && covers(".env.*", path)
                };
                // Removing a directory removes what the rule protects inside it.
                let holds = |path: &str| {
                    effect.concepts.has("delete recursive")
                        && glob
                            .strip_prefix(path.trim_end_matches("/*"))
                            .is_some_and(|rest| rest.starts_with('/'))
                };
                effect
                    .path()
                    .is_some_and(|path| covers(glob, path) || holds(path) || is_variant(path))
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
            Self::Name(names) => names.iter().any(|name| name.iter().all(named)),
            Self::Command(program, arguments) => effect.invocation.as_ref().is_some_and(|words| {
                (program.is_empty() || words[0] == *program)
                    && arguments.iter().all(|argument| words[1..].contains(argument))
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
                }) || effect.path().is_some_and(|path| covers(text, path))
                    || effect.program() == Some(text)
            }
        }
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Path(glob) => write!(f, "at `{glob}`"),
            Self::Name(names) => write!(
                f,
                "named {}",
                names.iter().map(|name| format!("\"{}\"", name.join("-"))).join(" or ")
            ),
            Self::Command(program, arguments) => {
                write!(f, "with `{}`", [program].into_iter().chain(arguments).join(" ").trim())
            }
            Self::Text(text) => write!(f, "with the text `{text}`"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Filter {
    pub all: Concepts,
    pub none: Concepts,
    pub marks: Vec<Mark>,
}

impl Filter {
    pub fn of(concepts: &str) -> Self {
        Self { all: Concepts::of(concepts), ..Self::default() }
    }

    pub fn and(&self, other: &Self) -> Self {
        Self {
            all: self.all | other.all,
            none: self.none | other.none,
            marks: [&self.marks[..], &other.marks].concat(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty() && self.marks.is_empty()
    }

    pub fn fits(&self, effect: &Effect) -> bool {
        effect.concepts.contains(self.all)
            && !effect.concepts.meets(self.none)
            && self.marks.iter().all(|mark| mark.fits(effect))
    }

    /// Whether everything that `narrower` describes fits this too.
    pub fn includes(&self, narrower: &Self) -> bool {
        VOCABULARY.closure(narrower.all | Concepts::of("use")).contains(self.all)
            && self.marks.iter().all(|mark| narrower.marks.contains(mark))
    }

    /// The targets and marks, without the verb.
    pub fn describe_target(&self) -> String {
        let things = (self.all - VOCABULARY.verbs - VOCABULARY.places).names();
        (self.all & VOCABULARY.places)
            .names()
            .chain(things)
            .map(str::to_owned)
            .chain(self.marks.iter().map(Mark::to_string))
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
