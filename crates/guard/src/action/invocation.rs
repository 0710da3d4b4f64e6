//! A command line in a normal form, so that two spellings of one command compare equal: `npm i -g` and
//! `npm install --global`.

use super::tasks;
use crate::knowledge::{Arguments, Program, program_name};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Invocation {
    /// The program's usual name: `python` for `/usr/bin/python3`.
    pub program: String,
    /// The program as it was typed.
    pub typed_program: String,
    /// Subcommands and other operands, in order. For a wrapper, the words of the wrapped command follow.
    pub operands: Vec<Operand>,
    /// Each flag in each of its spellings, with its value.
    pub flags: Vec<(String, Option<String>)>,
    /// How many of the operands are subcommands, whose position matters.
    pub subcommands: usize,
    /// How many of the first operands might name a wrapped program that Baton does not know.
    pub possible_programs: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Operand {
    pub word: String,
    /// Whether this operand follows a flag that is not known to take no value, and so may be that flag's value.
    pub may_be_value: bool,
}

impl Operand {
    pub fn new(word: &str) -> Self {
        Self { word: word.to_owned(), may_be_value: false }
    }
}

impl Invocation {
    /// `words` are the program's own arguments, and `wrapped` is the command that it runs, if any.
    pub fn new(typed: &str, known: Option<&Program>, words: &[String], wrapped: &[String]) -> Self {
        let unknown = Program::default();
        let (name, program) = (program_name(typed), known.unwrap_or(&unknown));
        let arguments = Arguments::parse(words, program);
        let selection = program.select(&arguments);
        let operands = arguments.operands.iter().map(|&(at, word)| Operand {
            word: word.to_owned(),
            may_be_value: follows_bare_flag(words, at) && !program.knows_subcommand(word),
        });
        let flags =
            arguments.flags.iter().map(|(flag, value)| (flag.clone(), value.map(str::to_owned)));
        let mut this = Self {
            program: name.to_owned(),
            typed_program: typed.to_owned(),
            operands: operands.collect(),
            flags: flags.chain(selection.spellings.into_iter().map(|it| (it, None))).collect(),
            subcommands: match selection.meaning {
                _ if program.targets || program.speaks.is_some() => 0,
                Some(_) if !program.has_subcommands() => 0,
                Some(_) => selection.consumed.max(1),
                None => 2,
            },
            possible_programs: match known {
                None => arguments.operands.len(),
                Some(program) => usize::from(program.runs_files()),
            },
        };
        for synonyms in program.synonyms.iter().filter(|it| it.fits(&arguments)) {
            for (operand, spellings) in this.operands.iter_mut().zip(&synonyms.subcommands) {
                operand.word.clone_from(&spellings[0]);
            }
            this.flags.extend(synonyms.flags.iter().flatten().map(|it| (it.clone(), None)));
        }
        if let Some(at) = tasks::script_position(name, &arguments).filter(|_| wrapped.is_empty()) {
            this.operands.splice(..at, [Operand::new("run")]);
            (this.subcommands, this.possible_programs) = (2, 2);
        } else if name == "yarn" && this.operands.is_empty() && wrapped.is_empty() {
            this.operands.push(Operand { may_be_value: true, ..Operand::new("install") });
        }
        if !wrapped.is_empty() {
            this.subcommands = this.subcommands.min(this.operands.len());
            this.possible_programs = 0;
            this.operands.extend(wrapped.iter().map(|word| Operand::new(word)));
        }
        this
    }

    /// The other spelling of a Compose command: `docker-compose up` for `docker compose up`, and the reverse.
    pub fn other_compose_spelling(&self) -> Option<Self> {
        let (program, operands) = match (&*self.program, &self.operands[..]) {
            ("docker-compose", all) => ("docker", [&[Operand::new("compose")], all].concat()),
            ("docker", [first, rest @ ..]) if first.word == "compose" => {
                ("docker-compose", rest.to_vec())
            }
            _ => return None,
        };
        Some(Self { program: program.to_owned(), operands, ..self.clone() })
    }

    /// Whether a command that runs tests names no file, package or filter, and so runs them all.
    pub fn runs_every_test(&self) -> bool {
        const WHOLE: [&str; 10] = [
            "run", "test", "test:all", "nextest", "pytest", "tests", "tests/", "spec", ".", "./...",
        ];
        const NARROWING: [&str; 10] = [
            "-k",
            "-p",
            "-t",
            "--filter",
            "--package",
            "--lib",
            "--tests",
            "--lf",
            "--changed",
            "--onlyChanged",
        ];
        self.operands.iter().all(|it| WHOLE.contains(&&*it.word))
            && !self
                .flags
                .iter()
                .any(|(flag, _)| NARROWING.contains(&&**flag) || flag.starts_with("-Dtest"))
    }

    /// Every operand and flag value.
    pub fn arguments(&self) -> impl Iterator<Item = &str> {
        let values = self.flags.iter().filter_map(|(_, value)| value.as_deref());
        self.operands.iter().map(|it| it.word.as_str()).chain(values)
    }

    /// Whether both have the same program, operands and flags, however those are spelled and ordered.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let has_flags_of = |a: &Self, b: &Self| {
            let mut flags = b.flags.iter().filter(|(flag, _)| !is_cluster(flag));
            flags.all(|flag| a.flags.contains(flag))
        };
        self.program == other.program
            && self.operands.iter().map(|it| &it.word).eq(other.operands.iter().map(|it| &it.word))
            && has_flags_of(self, other)
            && has_flags_of(other, self)
    }
}

/// Whether a flag is several short ones, such as `-rf`. Each of them is listed too.
pub(crate) fn is_cluster(flag: &str) -> bool {
    !flag.starts_with("--") && (3..=5).contains(&flag.len())
}

/// Whether the word at `at` comes after a flag that has no `=value` of its own.
pub(super) fn follows_bare_flag(words: &[String], at: usize) -> bool {
    let previous = at.checked_sub(1).map(|at| words[at].as_str());
    previous.is_some_and(|word| word.starts_with('-') && word != "--" && !word.contains('='))
}
