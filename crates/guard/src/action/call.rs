//! One command line, and what its arguments say about it.

use super::Effect;
use super::shell::Input;
use crate::knowledge::{Arguments, Program};
use crate::language;

/// A command line with its program looked up and its arguments parsed.
pub(super) struct Call<'a> {
    pub name: &'a str,
    pub words: &'a [String],
    pub program: &'a Program,
    pub arguments: Arguments<'a>,
    pub input: &'a Input,
    /// The fields that all of the command's effects (the things that it would do) have in common.
    pub base: Effect,
}

impl Call<'_> {
    /// What all of the command's effects have in common, plus what the names in the arguments say about the target
    /// (`prod-db`: production).
    pub fn targeted(&self) -> Effect {
        let values =
            self.arguments.flags.iter().filter(|(flag, _)| !self.program.prose.contains(flag));
        let values = values
            .flat_map(|(flag, value)| {
                [
                    Some(flag.as_str())
                        .filter(|flag| flag.starts_with("--") || flag.starts_with('+')),
                    *value,
                ]
            })
            .flatten();
        let names = self
            .arguments
            .operands_from(0)
            .into_iter()
            .chain(values)
            .filter(|word| !word.contains(' '));
        let mut effect = names.fold(self.base.clone(), Effect::named);
        effect
            .verb_words
            .extend(self.subcommands().chain(self.long_flags()).take(16).flat_map(language::words));
        effect
    }

    /// The first operands, where they could be subcommands rather than files or text.
    fn subcommands(&self) -> impl Iterator<Item = &str> {
        let operands = self.arguments.operands.iter().take(4).map(|(_, operand)| *operand);
        operands.filter(|word| word.len() < 64 && !word.contains([' ', '/', '.']))
    }

    pub fn long_flags(&self) -> impl Iterator<Item = &str> {
        self.arguments
            .flags
            .iter()
            .map(|(flag, _)| flag.trim_start_matches('-'))
            .filter(|flag| (4..64).contains(&flag.len()))
    }

    /// What flags such as `--no-deletion-protection` and `--backups=false` switch off.
    pub fn switched_off(&self) -> impl Iterator<Item = &str> {
        self.arguments.flags.iter().filter_map(|(flag, value)| {
            let off = matches!(*value, Some("false" | "off" | "disabled"));
            ["--no-", "--disable-", "--skip-", "--without-", "--ignore-"]
                .iter()
                .find_map(|it| flag.strip_prefix(it))
                .or(off.then_some(flag))
        })
    }

    pub fn is_dry_run(&self) -> bool {
        let usual = ["--dry-run", "--dryrun", "--help", "--what-if", "-WhatIf"];
        usual
            .into_iter()
            .chain(self.program.dry.iter().map(String::as_str))
            .any(|flag| self.arguments.has(flag))
            || matches!(self.words, [only] if matches!(&**only, "--version" | "help" | "-h"))
    }
}
