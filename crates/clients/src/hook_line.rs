//! Finds Baton's hook in a shell command line, however the person has adapted the line: with variables or a wrapper
//! before the hook, `|| true` or a redirection after it, other quoting, or inside `sh -c`.

use std::ops::Range;
use std::path::PathBuf;

use baton_guard::{Layout, PlacedCommand, Word};

use crate::commands::{Commands, is_computed, is_named_baton, quoted};

/// How many levels of `sh -c '…'` are looked into.
const MOST_NESTING: usize = 3;
/// The options of `baton hook` that take a value.
const OPTIONS: [&str; 3] = ["--home", "--timeout", "--workspace"];
/// Programs that at most print their arguments, so that a hook which is named there does not run.
const PRINTERS: [&str; 5] = ["echo", "printf", "logger", "true", ":"];
/// Commands that prepare for the next one, or test whether it should run, and so are no hook of the person's own.
const PREPARATIONS: [&str; 16] = [
    "true", "false", ":", "exit", "test", "[", "cd", "source", ".", "set", "command", "which",
    "type", "hash", "sleep", "mkdir",
];
/// Words of the shell itself that can come before a program.
const SHELL_WRAPPERS: [&str; 6] = ["exec", "command", "time", "eval", "source", "."];
/// A command that does nothing, in every shell that a client may use on this system.
const NO_COMMAND: &str = if cfg!(windows) { "cd ." } else { "true" };

/// What there is to know about a command line that runs `baton hook` for one client.
pub struct HookLine {
    /// The last argument of `baton hook`, such as `start`.
    pub moment: String,
    /// The line with the program and the data folder brought up to date, and all else as it was written.
    pub renewed: String,
    /// The line without Baton's hook, if it also runs a command of the person's own.
    pub remainder: Option<String>,
    /// Why the hook will not run, or will not be heeded, worded to follow "the hook" in a sentence.
    pub flaw: Option<String>,
    /// What is wrong with the program or the data folder, worded like `flaw`. Both are right in `renewed`.
    pub misdirection: Option<String>,
    /// The person's script that has the hook, if the line only starts that script.
    pub script: Option<PathBuf>,
}

impl HookLine {
    pub fn find(line: &str, commands: &Commands) -> Option<Self> {
        Self::find_within(MOST_NESTING, line, commands)
    }

    fn find_within(levels: usize, line: &str, commands: &Commands) -> Option<Self> {
        // Most lines are other programs' hooks, and need not be parsed.
        if !line.contains("hook") {
            return None;
        }
        let layout = Layout::parse(line);
        let mut candidates = layout.commands.iter().filter(|it| !PRINTERS.contains(&name(it)));
        let (command, mut hook) = candidates.find_map(|command| {
            let direct = Call::find(command, commands).map(|call| call.examine(line, commands));
            Some((command, direct.or_else(|| Self::nested(levels, line, command, commands))?))
        })?;
        if layout.commands.iter().any(|other| is_persons_own(line, other, command)) {
            hook.remainder.get_or_insert_with(|| replaced(line, [(&command.span, NO_COMMAND)]));
        }
        hook.flaw = hook.flaw.or_else(|| flaw_around(line, command, &layout, commands));
        Some(hook)
    }

    /// Finds the hook in a word that is itself a command line, as after `sh -c`.
    fn nested(
        levels: usize,
        line: &str,
        command: &PlacedCommand,
        commands: &Commands,
    ) -> Option<Self> {
        let levels = levels.checked_sub(1)?;
        command.words.iter().skip_while(|word| is_assignment(word)).find_map(|word| {
            let inner = Self::find_within(levels, &word.text, commands)?;
            let with = |script: String| match script == word.text {
                true => line.to_owned(),
                false => {
                    replaced(line, [(&word.span, &*requoted(&script, &line[word.span.clone()]))])
                }
            };
            Some(Self {
                renewed: with(inner.renewed),
                remainder: inner.remainder.map(with),
                ..inner
            })
        })
    }
}

/// The words `baton hook CLIENT MOMENT` within a command, and the options among them.
struct Call<'a> {
    /// Variable assignments and wrappers.
    before: &'a [Word],
    program: &'a Word,
    moment: &'a str,
    options: Vec<CallOption<'a>>,
    /// A word that `baton hook` does not accept.
    stray: Option<&'a str>,
}

struct CallOption<'a> {
    name: &'a str,
    value: &'a str,
    /// The bytes of the option, and of the space before it.
    span: Range<usize>,
}

impl<'a> Call<'a> {
    fn find(command: &'a PlacedCommand, commands: &Commands) -> Option<Self> {
        let words = &command.words;
        let mut programs = (0..words.len()).filter(|&at| !is_assignment(&words[at]));
        programs.find_map(|at| Self::at(at, words, commands))
    }

    fn at(index: usize, words: &'a [Word], commands: &Commands) -> Option<Self> {
        let (before, [program, arguments @ ..]) = words.split_at(index) else { return None };
        let file_name = program.text.rsplit('/').next()?.to_lowercase();
        if !file_name.contains("baton") && program.text != commands.program() {
            return None;
        }
        let (mut operands, mut options) = (Vec::new(), Vec::new());
        let (mut arguments, mut start) = (arguments.iter(), program.span.end);
        while let Some(word) = arguments.next() {
            let mut end = word.span.end;
            match word.text.split_once('=') {
                Some((name, value)) if OPTIONS.contains(&name) => {
                    options.push(CallOption { name, value, span: start..end });
                }
                _ if OPTIONS.contains(&&*word.text) && arguments.len() > 0 => {
                    let value = arguments.next()?;
                    end = value.span.end;
                    options.push(CallOption {
                        name: &word.text,
                        value: &value.text,
                        span: start..end,
                    });
                }
                _ if word.text == "--json" => {}
                _ => operands.push(word.text.as_str()),
            }
            start = end;
        }
        let ["hook", client, moment, rest @ ..] = &operands[..] else { return None };
        let stray = rest.iter().copied().find(|word| !is_computed(word));
        (client.eq_ignore_ascii_case(commands.client())).then_some(Self {
            before,
            program,
            moment,
            options,
            stray,
        })
    }

    fn examine(&self, line: &str, commands: &Commands) -> HookLine {
        let (renewed, flaw) = (self.renewed(line, commands), self.flaw());
        let (moment, misdirection) = (self.moment.to_owned(), self.misdirection(commands));
        HookLine { moment, renewed, remainder: None, flaw, misdirection, script: None }
    }

    fn misdirection(&self, commands: &Commands) -> Option<String> {
        if commands.is_absent(&self.program.text) {
            return Some(format!("starts {}, which does not exist", self.program.text));
        }
        let is_elsewhere = !commands.is_data_folder(self.setting("--home", "BATON_HOME"));
        is_elsewhere.then(|| format!("does not use the data folder {}", commands.data_folder()))
    }

    /// The value of an option or, failing that, of the variable that stands for it.
    fn setting(&self, option: &str, variable: &str) -> Option<&str> {
        let given = self.options.iter().find(|it| it.name == option).map(|it| it.value);
        let value = |word: &'a Word| word.text.strip_prefix(variable)?.strip_prefix('=');
        given.or_else(|| self.before.iter().rev().find_map(value))
    }

    fn renewed(&self, line: &str, commands: &Commands) -> String {
        let written = &line[self.program.span.clone()];
        // A program of another name, such as `baton-with-logging`, is the person's wrapper.
        let is_stale =
            is_named_baton(&self.program.text) && !commands.is_program(&self.program.text);
        let program = if is_stale { quoted(commands.program()) } else { written.to_owned() };
        let mut start = program.clone();
        let mut edits = Vec::new();
        let named = self.setting("--home", "BATON_HOME");
        if !commands.is_data_folder(named) {
            let options = self.options.iter().filter(|option| option.name == "--home");
            edits.extend(options.map(|option| (&option.span, "")));
            let has_variable = self.before.iter().any(|it| it.text.starts_with("BATON_HOME="));
            if has_variable || !commands.is_data_folder(None) {
                start += &format!(" --home {}", quoted(&commands.data_folder()));
            }
        }
        edits.insert(0, (&self.program.span, &start));
        // A test such as `[ -x /old/baton ] &&` would otherwise skip the hook for good.
        let tests = words_like(written, &line[..self.program.span.start]);
        replaced(line, tests.iter().map(|span| (span, program.as_str())).chain(edits))
    }

    fn flaw(&self) -> Option<String> {
        let timeout = self.setting("--timeout", "BATON_HOOK_TIMEOUT");
        let is_wrong = |value: &&str| value.parse::<u32>().is_err() && !is_computed(value);
        let wrong = self.stray.or(timeout.filter(is_wrong))?;
        Some(format!("is given `{wrong}`, which `baton hook` does not accept"))
    }
}

/// Finds what, in the rest of the line, keeps the hook from getting the client's event or the client from getting the
/// hook's answer.
pub fn flaw_around(
    line: &str,
    hook: &PlacedCommand,
    layout: &Layout,
    commands: &Commands,
) -> Option<String> {
    let pipeline = layout.commands.iter().filter(|it| it.pipeline == hook.pipeline);
    let mut readers = pipeline.filter(|it| it.span.start > hook.span.start);
    let is_swallowed = readers.any(|it| it.output_is_taken || !matches!(name(it), "tee" | "cat"));
    let program = name(hook);
    let is_absent = !SHELL_WRAPPERS.contains(&program)
        && !is_named_baton(program)
        && commands.is_absent(program);
    let flaw = match () {
        // On Windows the line may be for cmd or PowerShell, whose syntax differs.
        () if layout.has_syntax_error && !cfg!(windows) => "has a shell syntax error",
        () if is_absent => return Some(format!("starts {program}, which does not exist")),
        () if is_skipped(line, hook, layout) => "is skipped by the command before it",
        () if hook.is_in_background => "runs in the background, where it does not get the event",
        () if hook.input_is_replaced => "has its input redirected, so it does not get the event",
        () if hook.output_is_taken || is_swallowed => {
            "has its output redirected, so the client does not get its answer"
        }
        () => return None,
    };
    Some(flaw.to_owned())
}

/// Whether the line opens in one of the usual ways to turn a command off: `exit`, `false &&` or `true ||`.
fn is_skipped(line: &str, hook: &PlacedCommand, layout: &Layout) -> bool {
    let Some(first) = layout.commands.first() else { return false };
    let Some(between) = line.get(first.span.end..hook.span.start) else { return false };
    let mut before = line[..first.span.start].lines().map(str::trim);
    before.all(|it| it.is_empty() || it.starts_with('#'))
        && matches!((name(first), between.trim()), ("exit", _) | ("false", "&&") | ("true", "||"))
}

/// The places in `text` where `word` stands by itself.
fn words_like(word: &str, text: &str) -> Vec<Range<usize>> {
    let spans = text.match_indices(word).map(|(start, _)| start..start + word.len());
    let is_alone = |span: &Range<usize>| {
        text[..span.start].ends_with(' ') && text[span.end..].starts_with([' ', ';'])
    };
    spans.filter(is_alone).collect()
}

/// Whether `other` does something of its own, rather than prepare for `hook`, feed it or handle its failure.
fn is_persons_own(line: &str, other: &PlacedCommand, hook: &PlacedCommand) -> bool {
    // A command in `$(…)` only gives a value to another.
    let is_substituted = line[..other.span.start].trim_end().ends_with("$(");
    let serves_hook = is_substituted
        || hook.pipeline.contains(&other.span.start)
        || other.is_fallback && other.span.start > hook.span.start;
    !serves_hook && !PREPARATIONS.contains(&name(other))
}

/// The program that a command starts, as it is written.
fn name(command: &PlacedCommand) -> &str {
    command.words.iter().find(|word| !is_assignment(word)).map_or("", |word| &word.text)
}

pub fn is_assignment(word: &Word) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.text.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// Quotes a changed script with the same kind of quotes that it was `written` in, if they still can hold it.
fn requoted(script: &str, written: &str) -> String {
    match written.chars().next() {
        Some(quote @ ('\'' | '"')) if !script.contains(quote) && !written.contains('\\') => {
            format!("{quote}{script}{quote}")
        }
        _ => quoted(script),
    }
}

/// `line` with each span replaced. The spans must be in order.
fn replaced<'a>(
    line: &str,
    edits: impl IntoIterator<Item = (&'a Range<usize>, &'a str)>,
) -> String {
    let (mut result, mut copied) = (String::new(), 0);
    for (span, text) in edits {
        result.extend([&line[copied..span.start], text]);
        copied = span.end;
    }
    result + &line[copied..]
}
