//! The description of one program, and finding the rows of that description that match a command line.
//!
//! The fields are the keys of the TOML files, which `data/programs/README.md` explains.

use std::collections::BTreeMap;
use std::ops::Deref;

use fast_glob::glob_match;
use serde::Deserialize;

use super::Arguments;
use crate::language::{Concepts, VOCABULARY};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Program {
    pub also: Words,
    pub called: Words,
    pub rivals: Words,
    pub valued: Words,
    pub prose: Words,
    pub dry: Words,
    pub about: Meaning,
    pub does: Option<Meaning>,
    pub speaks: Option<Language>,
    pub synonyms: Vec<Pattern>,
    pub targets: bool,
    pub runs: BTreeMap<Pattern, usize>,
    when: BTreeMap<Pattern, Meaning>,
    /// Rows of this program's description from files that were loaded later, such as the person's. They win over
    /// `when`.
    #[serde(skip)]
    overrides: Vec<(Pattern, Meaning)>,
}

/// What a program's arguments and standard input are written in.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Language {
    Shell,
    Script,
    Sql,
    Redis,
    Mongo,
}

#[derive(Clone, Default, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Words(Vec<String>);

impl From<String> for Words {
    fn from(text: String) -> Self {
        Self(text.split_whitespace().map(str::to_owned).collect())
    }
}

impl Deref for Words {
    type Target = [String];
    fn deref(&self) -> &[String] {
        &self.0
    }
}

/// The key of a row in a program's description, such as `push -f|--force`: subcommands in order, and flags in any
/// order. Each subcommand or flag is a list of alternative spellings.
#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(from = "String")]
pub(crate) struct Pattern {
    pub subcommands: Vec<Vec<String>>,
    pub flags: Vec<Vec<String>>,
}

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        let tokens = text
            .split_whitespace()
            .map(|token| token.split('|').map(str::to_owned).collect::<Vec<_>>());
        let (flags, subcommands) = tokens.partition(|spellings| spellings[0].starts_with('-'));
        Self { subcommands, flags }
    }
}

impl Pattern {
    pub fn fits(&self, arguments: &Arguments) -> bool {
        let spelled = |spellings: &[String], operand: &str| {
            spellings.iter().any(|it| it == "*" || glob_match(it, operand))
        };
        self.subcommands.len() <= arguments.operands.len()
            && self
                .subcommands
                .iter()
                .zip(&arguments.operands)
                .all(|(spellings, (_, operand))| spelled(spellings, operand))
            && self.flags.iter().all(|spellings| spellings.iter().any(|flag| arguments.has(flag)))
    }

    /// The number of subcommands before the first wildcard, which stands for an operand.
    fn literal_length(&self) -> usize {
        self.subcommands.iter().take_while(|spellings| !spellings[0].contains('*')).count()
    }

    fn specificity(&self) -> (usize, usize) {
        (self.subcommands.len() + self.flags.len() + self.literal_length(), self.flags.len())
    }
}

/// Which of a command's arguments name the files that it affects.
#[derive(Clone, PartialEq)]
pub(crate) enum Operands {
    None,
    All,
    First,
    Last,
    AfterFirst,
    BeforeLast,
    ValueOf(Vec<String>),
}

/// The value of a row in a program's description, such as `read @first; create @last`: what a matching command does.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Meaning {
    /// Whether the row starts with `+`, and so adds to the best matching row instead of replacing it.
    adds: bool,
    pub effects: Vec<(Concepts, Operands)>,
}

impl TryFrom<String> for Meaning {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let effect = |text: &str| {
            let (names, operands) = text.split_once('@').unwrap_or((text, ""));
            let concepts = VOCABULARY.named(names).map_err(|name| {
                let verbs: Vec<_> = VOCABULARY.verbs.names().collect();
                format!(
                    "`{name}` is not a known effect or target; the effects are {}",
                    verbs.join(", ")
                )
            })?;
            let operands = match operands.trim() {
                "" => Operands::None,
                "all" => Operands::All,
                "first" => Operands::First,
                "last" => Operands::Last,
                "rest" => Operands::AfterFirst,
                "most" => Operands::BeforeLast,
                flags if flags.starts_with('-') => {
                    Operands::ValueOf(flags.split('|').map(str::to_owned).collect())
                }
                other => {
                    return Err(format!(
                        "`@{other}` should be @all, @first, @last, @rest, @most or a flag"
                    ));
                }
            };
            Ok((concepts, operands))
        };
        let effects =
            text.trim_start_matches('+').split(';').map(effect).collect::<Result<_, _>>()?;
        Ok(Self { adds: text.starts_with('+'), effects })
    }
}

impl Meaning {
    pub fn concepts(&self) -> Concepts {
        self.effects.iter().map(|(concepts, _)| *concepts).collect()
    }
}

/// What the matching rows of a program's description say about one command line.
#[derive(Default)]
pub(crate) struct Selection<'a> {
    pub meaning: Option<&'a Meaning>,
    pub added: Concepts,
    /// How many operands were subcommands.
    pub consumed: usize,
    /// Every other way to spell the subcommands and flags that matched.
    pub spellings: Vec<String>,
}

impl Program {
    fn rows(&self) -> impl Iterator<Item = (&Pattern, &Meaning)> {
        self.when.iter().chain(self.overrides.iter().map(|(pattern, meaning)| (pattern, meaning)))
    }

    pub fn select(&self, arguments: &Arguments) -> Selection<'_> {
        let (adding, competing): (Vec<_>, Vec<_>) = self
            .rows()
            .filter(|(pattern, _)| pattern.fits(arguments))
            .partition(|(_, meaning)| meaning.adds);
        let best = competing.into_iter().max_by_key(|(pattern, _)| pattern.specificity());
        let flags = adding.iter().flat_map(|(pattern, _)| &pattern.flags);
        Selection {
            meaning: best.map(|(_, meaning)| meaning).or(self.does.as_ref()),
            added: adding.iter().map(|(_, meaning)| meaning.concepts()).collect(),
            consumed: best.map_or(0, |(pattern, _)| pattern.literal_length()),
            spellings: flags.flatten().filter(|flag| !flag.contains('=')).cloned().collect(),
        }
    }

    pub fn knows_subcommand(&self, word: &str) -> bool {
        let patterns = self.rows().map(|(pattern, _)| pattern).chain(self.runs.keys());
        patterns.flat_map(|pattern| &pattern.subcommands).flatten().any(|spelling| spelling == word)
    }

    /// Whether this is an interpreter, whose first operand is a script.
    pub fn runs_files(&self) -> bool {
        matches!(self.speaks, Some(Language::Shell | Language::Script))
    }

    pub fn has_subcommands(&self) -> bool {
        self.does.is_none() || self.rows().any(|(pattern, _)| pattern.literal_length() > 0)
    }

    /// Whether no command line of this program changes or runs anything, as with `echo` and `grep`.
    pub fn only_reads(&self) -> bool {
        let reads = |meaning: &Meaning| meaning.concepts().has("read");
        self.does.as_ref().is_some_and(reads)
            && self.runs.is_empty()
            && self.rows().all(|(_, it)| reads(it))
    }

    pub(super) fn extended(&self, more: &Self) -> Self {
        let both = |known: &Words, more: &Words| Words([&known[..], more].concat());
        Self {
            also: Words::default(),
            called: both(&self.called, &more.called),
            rivals: both(&self.rivals, &more.rivals),
            valued: both(&self.valued, &more.valued),
            prose: both(&self.prose, &more.prose),
            dry: both(&self.dry, &more.dry),
            about: Meaning {
                adds: false,
                effects: [&self.about.effects[..], &more.about.effects].concat(),
            },
            does: more.does.clone().or_else(|| self.does.clone()),
            speaks: more.speaks.or(self.speaks),
            synonyms: [&self.synonyms[..], &more.synonyms].concat(),
            targets: self.targets || more.targets,
            runs: self.runs.clone().into_iter().chain(more.runs.clone()).collect(),
            when: self.when.clone(),
            overrides: self.overrides.iter().cloned().chain(more.when.clone()).collect(),
        }
    }
}
