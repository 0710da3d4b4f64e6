//! Commands that run code: interpreters, and scripts known only by name.

use super::call::Call;
use super::{Effect, Reader, names, paths};
use crate::knowledge::{Language, program_name};
use crate::language::{Concepts, VOCABULARY};

impl Reader<'_> {
    /// Records the effects of a program that runs code given to it.
    pub(super) fn interpret(&mut self, call: &Call, language: Language) {
        if !matches!(language, Language::Shell | Language::Script) {
            return self.client(call, language);
        }
        let inline = call
            .arguments
            .values(&["-c", "-e", "--eval", "-Command"])
            .first()
            .map(|code| (*code).to_owned());
        let operands = call.arguments.operands_from(0);
        let file = operands
            .first()
            .filter(|file| !matches!(**file, "-" | "$_") && !call.arguments.has("-s"));
        let inline = if call.name == "eval" { Some(call.words.join(" ")) } else { inline };
        let fetched =
            call.input.since.is_some_and(|since| self.concepts_since(since).has("download"));
        let runs_input = inline.as_ref().map_or(file.is_none(), |code| code == "$_");
        match (inline.or_else(|| call.input.text.clone().filter(|_| file.is_none())), file) {
            _ if fetched && runs_input => {
                self.emit(call.base.clone().and(Concepts::of("run script internet")))
            }
            (Some(code), _) if language == Language::Shell => self.scoped(|this| {
                this.scope.inherited |= call.base.concepts & VOCABULARY.places;
                this.script(&code)
            }),
            (Some(code), _) => self.scoped(|this| this.inline_code(call, &code)),
            (None, Some(_))
                if call.name != "source"
                    && self.knowledge.program(program_name(operands[0])).is_some() =>
            {
                self.nested(|this| {
                    drop(this.command(&call.words[call.arguments.operands[0].0..], call.input))
                });
            }
            (None, Some(file)) => {
                if matches!(call.name, "source" | ".") {
                    self.emit_on_path(call.base.clone().and(Concepts::of("read")), file);
                }
                self.run_file(call, file, &operands[1..])
            }
            (None, None) => self.action.has_unknown_part = true,
        }
    }

    /// Records the likely effects of a script or program about which nothing is known but its name.
    pub(super) fn run_file(&mut self, call: &Call, file: &str, operands: &[&str]) {
        let name = program_name(file);
        let fetched = name.split_once('.').is_some_and(|(stem, extension)| {
            let mut downloads = self.downloads.iter().map(|at| &self.action.effects[*at]);
            downloads.any(|it| it.words.windows(2).any(|pair| pair == [stem, extension]))
        });
        let effect = call.targeted().named(name).and(Concepts::of(if fetched {
            "run script internet"
        } else {
            "run script"
        }));
        let effect =
            Effect { path: file.contains(['/', '.']).then(|| paths::resolve("", file)), ..effect };
        let names: Vec<_> = [name].into_iter().chain(operands.iter().copied()).collect();
        let mut said = names::meaning(&names);
        if !said.intersects(VOCABULARY.verbs - Concepts::of("run use")) {
            said |= names::meaning(&call.long_flags().collect::<Vec<_>>());
        }
        self.action.has_unknown_part |= !said.intersects(VOCABULARY.verbs);
        // Drop the path, since it names the script that runs and not a file that changes.
        self.emit(Effect { path: None, ..effect.clone().and(said) });
        if effect.path.is_some() {
            self.emit(effect.and(said & Concepts::of("read")));
        }
    }
}
