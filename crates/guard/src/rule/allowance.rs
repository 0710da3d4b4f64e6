//! What a rule allows in the same breath: "Use `uv run pytest`, not `pytest`", or "Staging is fine".

use super::ban::Ban;
use super::command::CommandPattern;
use super::compile::Compiler;
use super::filter::{Filter, Literal};
use crate::language::{Concepts, Phrase};
use crate::{Action, Context};

impl Compiler<'_> {
    /// Keeps the bans from stopping a command that the rule itself recommends.
    pub fn exempt_command(&self, bans: &mut [Ban], code: &str) {
        let only = |literal| Filter { literals: vec![literal], ..Filter::default() };
        if code.starts_with('-') {
            let flag = CommandPattern::flags(code);
            // "Use `-u` for new branches" is no exception to "never push to main".
            let is_about_flags = |ban: &&mut Ban| {
                ban.filter.all.has_any("force force-push")
                    || ban.filter.commands().any(CommandPattern::has_flags)
            };
            for ban in bans.iter_mut().filter(is_about_flags) {
                if !ban.filter.commands().any(|it| flag.includes(it)) {
                    ban.exceptions.push(only(Literal::Command(flag.clone())));
                }
            }
            return;
        }
        let Some(command) = CommandPattern::as_written(code, self.knowledge).pop() else { return };
        let action = Action::from_command(&command.text, self.knowledge, &Context::default());
        for ban in bans {
            if ban.filter.commands().any(|it| command.includes(it)) {
                continue;
            }
            // A rule such as "Never call python directly. Use `uv run`."
            let replaces_program = command.has_operands()
                && ban.filter.commands().any(|it| {
                    !it.has_operands() && !it.has_flags() && it.program() != command.program()
                })
                && self.knowledge.program(command.program()).is_some_and(|it| !it.runs.is_empty());
            if replaces_program || ban.breach(action.effects(), |_| false).is_some() {
                ban.exceptions.push(only(Literal::Through(command.clone())));
            } else if command.has_operands() || ban.filter.commands().next().is_some() {
                // A rule may recommend `just test` over `go test`, although that recipe itself runs
                // `go test`.
                ban.allowed_tasks.push(command.clone());
            }
        }
    }

    /// Exempts a file, a stage or a kind of dependency that the rule calls acceptable.
    pub fn exempt_phrase(&self, bans: &mut [Ban], phrase: &Phrase) {
        let stages = Concepts::of("production staging development local");
        let kinds = phrase.concepts & (stages | Concepts::of("temporary dev-dependency"));
        let paths = Phrase { paths: phrase.paths.clone(), ..Phrase::default() };
        let mut exceptions = self.phrase(&paths, Concepts::of("change"));
        exceptions.push(Filter { all: kinds, ..Filter::default() });
        exceptions.retain(|it| !it.is_empty());
        for ban in bans.iter_mut().filter(|ban| !ban.filter.all.intersects(stages)) {
            ban.exceptions
                .extend(exceptions.iter().filter(|it| !it.includes(&ban.filter)).cloned());
        }
    }
}
