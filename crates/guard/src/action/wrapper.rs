//! Commands that run another command, such as `sudo git push` or `mise exec -- git push`.
//!
//! For a wrapper that Baton has a description of, the description says where the wrapped command starts. Any other
//! program is taken for a wrapper when a known program stands among its arguments, since no list of wrappers is ever
//! complete.

use super::call::Call;
use super::command::is_assignment;
use super::invocation::follows_bare_flag;
use super::{Reader, names};
use crate::knowledge::{Arguments, Program, program_name};
use crate::language::{Concepts, VOCABULARY};

/// The most words that are searched for a wrapped command. A wrapper such as `sudo` has few arguments of its own.
const MAX_WRAPPER_WORDS: usize = 32;
/// After these flags, one quoted argument is a whole command.
const COMMAND_FLAGS: [&str; 7] = ["--", "-c", "-x", "--run", "--exec", "--cmd", "--command"];

/// Where a wrapped command starts among a program's arguments.
#[derive(Clone, Copy)]
pub(super) struct Wrapped {
    pub at: usize,
    /// Whether the words may as well be the program's own subcommands, as in `acme host delete`.
    pub is_doubtful: bool,
}

impl Reader<'_> {
    pub(super) fn find_wrapped(&self, name: &str, words: &[String]) -> Option<Wrapped> {
        let Some(program) = self.knowledge.program(name) else {
            // `./deploy.sh docker production` deploys, whatever follows its name.
            return self.guess_wrapped(words, 0).filter(|_| !names_an_action(name));
        };
        let arguments = Arguments::parse(words, program);
        if let Some(at) = described_start(words, &arguments, program) {
            // In `uv run --project api git push`, a flag that the description lacks may have taken the word.
            let guess = follows_bare_flag(words, at).then(|| self.guess_wrapped(words, at));
            return Some(guess.flatten().unwrap_or(Wrapped { at, is_doubtful: false }));
        }
        if program.speaks.is_some() || program.select(&arguments).meaning.is_some() {
            return None;
        }
        let (at, _) = arguments.operands.iter().take(2).find(|(_, word)| means_run(word))?;
        // What follows `npm run` is a script's name.
        self.guess_wrapped(words, *at).filter(|_| !super::tasks::runs_scripts(name))
    }

    /// Looks for a known program in `words`, from the index `from` on.
    fn guess_wrapped(&self, words: &[String], from: usize) -> Option<Wrapped> {
        let program_at = |at: usize| self.knowledge.program(program_name(words.get(at)?));
        let end = words.len().min(from + MAX_WRAPPER_WORDS);
        let quoted = (from.max(1)..end).find(|&at| {
            let first = words[at].split_once(' ').map(|(first, _)| program_name(first));
            COMMAND_FLAGS.contains(&words[at - 1].as_str())
                && first.is_some_and(|first| self.knowledge.program(first).is_some())
        });
        let separated = (from..end).find(|&at| words[at] == "--" && program_at(at + 1).is_some());
        for at in from..end {
            let (word, next) = (words[at].as_str(), words.get(at + 1));
            if quoted == Some(at) {
                return Some(Wrapped { at, is_doubtful: false });
            }
            let may_be_value = follows_bare_flag(words, at);
            let Some(program) = program_at(at).filter(|_| !means_run(word) && !word.contains(' '))
            else {
                // `acme install git` and `acme explain git push` run nothing.
                let is_plain = !may_be_value && !word.starts_with('-') && !word.contains('/');
                if is_plain && separated.is_none() && names_an_action(word) {
                    return None;
                }
                continue;
            };
            let is_english = VOCABULARY.phrase(&[word]).is_some();
            // `.`, `test` and `node@20` are programs, but far more often a folder, a task or a tool's version.
            let is_argument = matches!(word, "." | "test") && program_at(at + 1).is_some()
                || separated.is_some_and(|separator| at < separator)
                    && !program.only_reads()
                    && !next.is_some_and(|next| program.knows_subcommand(next))
                || may_be_value
                    && program_at(at + 1).is_some()
                    && !program.only_reads()
                    && !next.is_some_and(|next| program.knows_subcommand(next))
                    && program.runs.is_empty()
                || next.is_none() && is_english;
            if !is_argument {
                let prints = program.only_reads() && is_verb_of(word, "read print");
                let is_doubtful = !prints
                    && (names_an_action(word)
                        || !program.has_subcommands()
                            && next.is_some_and(|it| names_an_action(it)));
                return Some(Wrapped { at, is_doubtful });
            }
        }
        None
    }

    /// Reads the command `inner` as run by the wrapper `call`, and returns its output if that is plain text.
    pub(super) fn wrapper(&mut self, call: &Call, inner: &[String]) -> Option<String> {
        let runs_in =
            call.program.select(&call.arguments).meaning.map_or(Concepts::NONE, |it| it.concepts())
                & Concepts::of("container enter");
        let outer = call.targeted().and(runs_in);
        self.scope.inherited |=
            outer.concepts & (VOCABULARY.places | Concepts::of("cluster machine container"));
        self.scope.words.extend(outer.words.iter().take(20).cloned());
        self.emit(outer);
        self.scope.launchers.extend(call.base.invocation.clone());
        if call.name == "xargs" {
            let paths = self.piped_paths(call.input);
            let argv: Vec<_> =
                inner.iter().filter(|word| *word != "{}").cloned().chain(paths).collect();
            self.scope.inherited |=
                call.input.since.map_or(Concepts::NONE, |since| self.concepts_since(since))
                    & Concepts::of("production staging");
            return self.command(&argv, call.input);
        }
        if inner[0].contains(' ') && !is_assignment(&inner[0])
            || matches!(call.name, "ssh" | "watch") && inner.len() == 1
        {
            self.script(&inner.join(" "));
            return None;
        }
        self.command(inner, call.input)
    }
}

/// Where the command starts, by the `runs` of the wrapper's description.
fn described_start(words: &[String], arguments: &Arguments, program: &Program) -> Option<usize> {
    let (pattern, skipped) = program
        .runs
        .iter()
        .filter(|(pattern, _)| pattern.fits(arguments))
        .max_by_key(|(pattern, _)| pattern.subcommands.len())?;
    let start = arguments.operands.get(pattern.subcommands.len() + skipped).map(|(at, _)| *at);
    let separator = words.iter().position(|word| word == "--").map(|at| at + 1);
    separator.filter(|_| *skipped > 0).or(start)
}

fn is_verb_of(word: &str, verbs: &str) -> bool {
    VOCABULARY.phrase(&[word]).is_some_and(|(_, sense)| sense.verb.has_any(verbs))
}

fn means_run(word: &str) -> bool {
    matches!(word, "run" | "exec" | "execute" | "x" | "shell" | "foreach")
}

/// Whether a name says that something other than running a command is done.
fn names_an_action(name: &str) -> bool {
    names::meaning(&[name]).intersects(VOCABULARY.verbs - Concepts::of("run use enter test"))
}
