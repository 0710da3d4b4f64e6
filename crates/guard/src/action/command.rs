//! The effects of one simple command, from what is known about its program.

use super::call::Call;
use super::invocation::Invocation;
use super::shell::Input;
use super::{Command, Effect, Reader, names, paths};
use crate::knowledge::{Arguments, Operands, Program, program_name};
use crate::language::{self, Concepts, VOCABULARY};

pub(super) fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    })
}

impl Reader<'_> {
    /// Reads a command line, and returns its output if that is plain text.
    pub(super) fn command(&mut self, argv: &[String], input: &Input) -> Option<String> {
        let assignments = argv.iter().take_while(|word| is_assignment(word)).count();
        let (first, words) = argv[assignments..].split_first()?;
        if !argv.iter().all(|word| self.charge_bytes(word)) {
            return None;
        }
        let mut output = None;
        if assignments > 0 {
            self.scoped(|this| {
                for assignment in &argv[..assignments] {
                    this.note_assignment(assignment);
                    this.enter_repository_of(assignment);
                }
                output = this.command(&argv[assignments..], input);
            });
            return output;
        }
        let name = program_name(first);
        let command = Command { program: name.to_owned(), arguments: words.to_vec() };
        let unknown = Program::default();
        let known = self.knowledge.program(name);
        let program = known.unwrap_or(&unknown);
        let wrapped = self.find_wrapped(name, words);
        // Where the words can be read in two ways, both readings count.
        let doubtful = wrapped.filter(|it| it.is_doubtful).map(|it| &words[it.at..]);
        let start = wrapped.filter(|it| !it.is_doubtful).map_or(words.len(), |it| it.at);
        let (words, inner) = words.split_at(start);

        let arguments = Arguments::parse(words, program);
        let outer_directory = self.enter_folder_of(name, words, &arguments);
        let directory = self.shared_directory();
        self.action.commands.push(command);
        self.action.directories.push(directory);
        let selection = program.select(&arguments);
        let message = arguments.values(&program.prose).join("\n").to_lowercase();
        let base = Effect {
            invocation: Some(Invocation::new(first, known, words, inner).into()),
            message: (!message.is_empty()).then(|| message.into()),
            words: [&language::words(name)[..], &program.called].concat(),
            verb_words: [name]
                .into_iter()
                .chain(arguments.operands_from(0).into_iter().take(selection.consumed))
                .flat_map(language::words)
                .collect(),
            ..Effect::default()
        };
        let call = Call {
            name,
            words,
            program,
            arguments,
            input,
            base: base.and(program.about.concepts() | selection.added),
        };

        let start = self.action.effects.len();
        if call.is_dry_run() {
            let effect = call.targeted();
            self.emit(Effect {
                concepts: (effect.concepts - selection.added) | Concepts::of("read rehearsal"),
                ..effect
            });
        } else if !inner.is_empty() {
            self.scoped(|this| output = this.wrapper(&call, inner));
        } else if known.is_none() {
            self.run_file(&call, first, &call.arguments.operands_from(0));
        } else if !self.special(&call, &mut output) {
            match (selection.meaning, program.speaks) {
                (Some(meaning), _) => meaning.effects.iter().for_each(|(concepts, on)| {
                    self.apply(&call, *concepts, on, selection.consumed)
                }),
                (None, Some(language)) => self.interpret(&call, language),
                (None, None) => {
                    let said = names::meaning(&call.arguments.operands_from(0));
                    self.action.has_unknown_part |= !said.intersects(VOCABULARY.verbs);
                    self.emit_for(&call, call.targeted().and(said));
                }
            }
        }
        if self.action.effects.len() == start {
            self.emit(call.base.clone());
        }
        if !self.concepts_since(start).has("read") {
            for feature in call.switched_off().take(8) {
                let what = names::things(&[feature]) | Concepts::of("disable");
                self.emit(
                    Effect { invocation: call.base.invocation.clone(), ..Effect::default() }
                        .named(feature)
                        .and(what),
                );
            }
        }
        if inner.is_empty() && !call.is_dry_run() {
            self.action.is_interactive |= self.is_interactive(&call);
            self.task(&call);
        }
        if let Some(inner) = doubtful {
            self.scoped(|this| {
                this.scope.launchers.extend(call.base.invocation.clone());
                this.command(inner, input);
            });
        }
        self.mark_data_sent(start, input.since.unwrap_or(start));
        if let Some(directory) = outer_directory {
            self.scope.directory = directory;
        }
        output
    }

    /// Marks the effects from `start` on that send something with the kinds of data read since `since`, so
    /// that `cat .env | curl -d @- …` counts as sending a secret.
    fn mark_data_sent(&mut self, start: usize, since: usize) {
        if !self.concepts_since(start).has("send") {
            return;
        }
        let carried = self.concepts_since(since)
            & Concepts::of("secret personal data database source log production backup file");
        for effect in
            self.action.effects[start..].iter_mut().filter(|effect| effect.concepts.has("send"))
        {
            effect.concepts |= carried;
        }
    }

    pub(super) fn apply(
        &mut self,
        call: &Call,
        concepts: Concepts,
        on: &Operands,
        consumed: usize,
    ) {
        let operands = call.arguments.operands_from(consumed);
        let last = operands.len().saturating_sub(1);
        let files = match on {
            Operands::None => {
                let effect = call.targeted().and(concepts);
                let said = match effect.concepts {
                    it if it.has("internet") && it.has_any("change delete") => {
                        names::endpoint(&operands)
                    }
                    it if it.has("run ci") => names::meaning(&operands) - Concepts::of("read"),
                    // The operands of a build tool are packages and tasks, which may be called anything.
                    it if it.has_any("tooling repository internet container")
                        || it.has("read") && consumed == 0 =>
                    {
                        Concepts::NONE
                    }
                    _ => names::things(
                        &call.arguments.operands_from(0)
                            [..call.arguments.operands.len().min(consumed + 1)],
                    ),
                };
                return self.emit_for(call, effect.and(said));
            }
            Operands::All => operands,
            Operands::First => operands.into_iter().take(1).collect(),
            Operands::Last => operands[last..].to_vec(),
            // The empty word in macOS's `sed -i '' SCRIPT FILE` belongs to the flag.
            Operands::AfterFirst => {
                operands.into_iter().skip_while(|word| word.is_empty()).skip(1).collect()
            }
            Operands::BeforeLast => operands[..last].to_vec(),
            Operands::ValueOf(flags) => call.arguments.values(flags),
        };
        let mut effect = call.base.clone().and(concepts);
        if matches!(call.name, "sed" | "perl" | "sd" | "tee") && concepts.has_any("edit write") {
            // Only the replacement half of `s/old/new/` ends up in the file.
            let replacement = |word: &String| {
                word.strip_prefix("s/")
                    .and_then(|rest| rest.split_once('/'))
                    .map(|(_, new)| new.replace('\\', ""))
            };
            effect = effect.writing(
                &call
                    .input
                    .text
                    .clone()
                    .or_else(|| call.words.iter().find_map(replacement))
                    .unwrap_or_default(),
            );
        }
        if files.is_empty() && !matches!(on, Operands::ValueOf(_)) {
            self.emit_for(call, effect.clone());
        }
        for file in files {
            let uploads = concepts.has_any("write create") && paths::is_remote(file);
            let downloads = concepts.has("copy") && paths::is_remote(file);
            let transfer = if uploads {
                "send internet"
            } else if downloads {
                "download"
            } else {
                ""
            };
            let effect = effect.clone().and(Concepts::of(transfer));
            // `curl -F name=@file` and `dd of=file` wrap the path.
            let wrapped =
                matches!(on, Operands::ValueOf(_)).then(|| file.rsplit_once('@')).flatten();
            if !file.contains(['{', '"']) || !matches!(on, Operands::ValueOf(_)) {
                self.emit_on_path(effect, wrapped.map_or(file, |(_, path)| path));
            }
        }
    }

    fn emit_for(&mut self, call: &Call, mut effect: Effect) {
        let host = |word: &String| {
            word.contains("localhost") || word.contains("127.0.0.1") || word.contains("[::1]")
        };
        if effect.concepts.has("internet") && call.words.iter().any(host) {
            effect.concepts =
                (effect.concepts - Concepts::of("internet send download")) | Concepts::of("local");
        }
        if effect.concepts.has("change") && call.words.iter().any(|word| names::means_off(word)) {
            effect.concepts |= Concepts::of("disable");
        }
        if effect.concepts.has_any("install build") && !effect.concepts.has("cluster") {
            // `--production` and `--dev` choose a profile here, and do not name an environment that is acted on.
            effect.concepts = effect.concepts - Concepts::of("production");
        }
        if call.words.iter().any(|word| names::is_secret_variable(word))
            && effect.concepts.has("read")
        {
            effect.concepts |= Concepts::of("secret");
        }
        self.emit(effect);
    }
}
