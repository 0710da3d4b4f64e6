//! A command that a rule quotes, matched by its parsed words: `git push` is not `git stash push`, and `npm install`
//! is `npm i`.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;

use crate::action::invocation::{Invocation, Operand, is_cluster};
use crate::knowledge::program_name;
use crate::language::VOCABULARY;
use crate::{Action, Context, Effect, Knowledge};

/// Stands for a placeholder such as `<package>`, and matches any one argument.
const ANY: &str = "NAME";

/// These open source code, not a command: `import os`, `as any`.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "as", "assert", "async", "await", "catch", "class", "const", "def", "delete", "else", "enum", "except", "export",
    "extern", "fn", "for", "from", "function", "if", "impl", "import", "interface", "let", "new", "pub", "raise",
    "require", "return", "select", "static", "throw", "try", "type", "unsafe", "use", "using", "var", "while",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct CommandPattern {
    /// The command as the rule gives it, with placeholders filled in.
    pub text: String,
    /// The parsed command to match. If it names no program, the flags are matched in any command.
    wanted: Arc<Invocation>,
    is_known: bool,
}

/// Whether quoted text is a command line with arguments, or a known program.
pub(super) fn is_command(code: &str, knowledge: &Knowledge) -> bool {
    static UNKNOWN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^[a-z./~][a-zA-Z0-9_./-]*( +[a-zA-Z0-9_./<\["'-][^ (){};]*)+$"#)
            .expect("the pattern is valid")
    });
    let first = code.split(' ').next().unwrap_or(code);
    !KEYWORDS.contains(&first)
        && first != "test"
        && (knowledge.program(program_name(first)).is_some() && !first.contains('(')
            || UNKNOWN.is_match(code)
            || crate::action::is_powershell(code))
}

/// Whether quoted text sets an environment variable, as `CI=false` does.
pub(super) fn is_assignment(code: &str) -> bool {
    code.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty()
            && name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    })
}

impl CommandPattern {
    pub fn flags(code: &str) -> Self {
        let text = with_placeholders_filled(code);
        let words = shlex::split(&text).unwrap_or_default();
        Self { wanted: Invocation::new("", None, &words, &[]).into(), text, is_known: true }
    }

    /// A pattern for each command in `code`. A wrapper is left out where the wrapped command says enough, so
    /// `npx prisma db push` also matches `pnpm prisma db push`.
    pub fn forbidding(code: &str, knowledge: &Knowledge) -> Vec<Self> {
        Self::each_in(code, knowledge, |effect, own| {
            let has_arguments = !own.operands.is_empty() || !own.flags.is_empty();
            let is_elsewhere = effect.concepts.has_any("machine container cluster");
            let outermost = effect.launchers.first().filter(|_| !has_arguments || is_elsewhere);
            outermost.cloned().unwrap_or_else(|| script_of(own, knowledge))
        })
    }

    /// A pattern for each command in `code`, with its wrappers.
    pub fn as_written(code: &str, knowledge: &Knowledge) -> Vec<Self> {
        Self::each_in(code, knowledge, |effect, own| {
            effect.launchers.first().unwrap_or(own).clone()
        })
    }

    fn each_in(
        code: &str,
        knowledge: &Knowledge,
        choose: impl Fn(&Effect, &Arc<Invocation>) -> Arc<Invocation>,
    ) -> Vec<Self> {
        let text = with_placeholders_filled(code);
        let action = Action::from_command(&text, knowledge, &Context::default());
        let launchers = action.effects().iter().flat_map(|it| &it.launchers).collect_vec();
        let innermost = action.effects().iter().filter_map(|effect| {
            let own = effect.invocation.as_ref()?;
            (!launchers.iter().any(|it| Arc::ptr_eq(it, own))).then(|| choose(effect, own))
        });
        let pattern = |mut wanted: Arc<Invocation>| {
            // A program alone stands for all its uses, although `yarn` alone installs.
            if !text.contains(' ') {
                Arc::make_mut(&mut wanted).operands.clear();
            }
            let is_known = knowledge.program(&wanted.program).is_some();
            Self { text: text.clone(), wanted, is_known }
        };
        innermost.dedup().take(16).map(pattern).collect()
    }

    /// The quoted program's name. It is empty if the rule quotes only flags.
    pub fn program(&self) -> &str {
        &self.wanted.program
    }

    pub fn has_operands(&self) -> bool {
        !self.wanted.operands.is_empty()
    }

    pub fn has_flags(&self) -> bool {
        !self.wanted.flags.is_empty()
    }

    /// Whether the command that has this effect is the one quoted.
    pub fn fits(&self, effect: &Effect) -> bool {
        // `git pull --rebase` is a `git rebase` too.
        let as_flag = |actual: &Invocation| match &self.wanted.operands[..] {
            [only] if actual.program == self.wanted.program && !self.has_flags() => {
                let verb = VOCABULARY.phrase(&[&only.word]).map(|(_, sense)| sense.verb);
                actual.flags.iter().any(|(flag, _)| flag.trim_start_matches('-') == only.word)
                    && verb.is_some_and(|verb| effect.concepts.intersects(verb))
            }
            _ => false,
        };
        // A ban on `docker-compose` alone is about that spelling. One on `docker-compose down` is about what it does.
        let respelled = |actual: &Invocation| {
            self.has_operands()
                && actual.other_compose_spelling().is_some_and(|it| self.matches(&it))
        };
        effect
            .invocation
            .as_ref()
            .is_some_and(|it| self.matches(it) || as_flag(it) || respelled(it))
    }

    /// Like [`Self::matches`], but `python3` or `.venv/bin/pytest` must be typed just so.
    pub fn matches_as_typed(&self, actual: &Invocation) -> bool {
        let (wanted, typed) = (&self.wanted, actual.typed_program.trim_start_matches("./"));
        let own = wanted.typed_program.trim_start_matches("./");
        (own == wanted.program || own == typed) && self.matches(actual)
    }

    /// Whether every command that `other` matches is matched by this too.
    pub fn includes(&self, other: &Self) -> bool {
        self.matches_as_typed(&other.wanted)
    }

    /// Whether `actual` has these words and no others.
    pub fn is_exactly(&self, actual: &Invocation) -> bool {
        self.wanted.is_same_as(actual)
    }

    pub fn matches(&self, actual: &Invocation) -> bool {
        let wanted = &*self.wanted;
        let Some(mut rest) = self.operands_of(actual) else { return false };
        let (subcommands, others) =
            wanted.operands.split_at(wanted.subcommands.min(wanted.operands.len()));
        for subcommand in subcommands {
            let is_it = |it: &Operand| is_same_word(&subcommand.word, &it.word);
            match rest.iter().position(|it| is_it(it) || !it.may_be_value) {
                Some(at) if is_it(&rest[at]) => rest = &rest[at + 1..],
                _ => return false,
            }
        }
        let values = actual.flags.iter().filter_map(|(_, value)| value.as_deref());
        let has_operand = |wanted: &Operand| {
            let values = values.clone().filter(|_| wanted.may_be_value);
            let mut given = rest.iter().map(|it| it.word.as_str()).chain(values);
            given.any(|word| is_same_word(&wanted.word, word))
        };
        let has_flag = |(flag, value): &(String, Option<String>)| {
            // `git checkout -- .` and `git checkout .` are the same.
            is_cluster(flag)
                || flag == "--" && others.iter().any(|it| it.word != ANY)
                || actual.flags.iter().any(|(given, given_value)| {
                    let mut given_values = given_value.iter().chain(rest.iter().map(|it| &it.word));
                    given == flag
                        && value
                            .as_ref()
                            .is_none_or(|it| given_values.any(|given| is_same_word(it, given)))
                })
        };
        others.iter().all(has_operand) && wanted.flags.iter().all(has_flag)
    }

    /// The operands that `actual` gives to the quoted program, if it runs that program.
    fn operands_of<'a>(&self, actual: &'a Invocation) -> Option<&'a [Operand]> {
        if self.program().is_empty() || actual.program == self.program() {
            return Some(&actual.operands);
        }
        // A known program behind a wrapper has its own effects. An unknown one shows only among the operands.
        let mut possible =
            actual.operands.iter().take(if self.is_known { 0 } else { actual.possible_programs });
        let at = possible.position(|it| program_name(&it.word) == self.program())?;
        Some(&actual.operands[at + 1..])
    }
}

/// `bash scripts/reset.sh` as the script alone, which may as well be run without naming its interpreter.
fn script_of(command: &Arc<Invocation>, knowledge: &Knowledge) -> Arc<Invocation> {
    match command.operands.split_first() {
        Some((script, rest))
            if knowledge.program(&command.program).is_some_and(|it| it.runs_files())
                && script.word.contains('.') =>
        {
            Arc::new(Invocation {
                program: program_name(&script.word).to_owned(),
                operands: rest.to_vec(),
                ..Invocation::clone(command)
            })
        }
        _ => command.clone(),
    }
}

fn with_placeholders_filled(code: &str) -> String {
    static REQUIRED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"<[\w ./-]+>|"\.\.\."|\{[\w-]+\}$"#).expect("the pattern is valid")
    });
    static OPTIONAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r" (\[[\w .-]+\]|\.\.\.|…)( |$)").expect("the pattern is valid")
    });
    OPTIONAL.replace_all(&REQUIRED.replace_all(code, ANY), " ").trim().to_owned()
}

/// Whether an argument is the one that a rule quotes, allowing for `./dist/`, `lodash@4` and `HEAD:main`.
fn is_same_word(wanted: &str, given: &str) -> bool {
    fn plain(word: &str) -> &str {
        let trimmed = word.trim_start_matches("./").trim_end_matches('/');
        if trimmed.is_empty() { word.get(..1).unwrap_or(word) } else { trimmed }
    }
    let (wanted, given) = (plain(wanted), plain(given));
    wanted == ANY
        || wanted == given
        || given
            .strip_prefix(wanted)
            .is_some_and(|rest| rest.starts_with('@') || rest.starts_with("=="))
        || given.strip_prefix("HEAD:") == Some(wanted)
        || wanted.len() > 2 && wanted.contains('*') && fast_glob::glob_match(wanted, given)
}
