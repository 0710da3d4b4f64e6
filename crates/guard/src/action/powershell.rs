//! Walks a PowerShell script's syntax tree down to simple commands, which are then read like any others.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;
use tree_sitter::Node;

use super::shell::{Input, children, parse_with, text};
use super::{Effect, Reader, cmdlets, paths};
use crate::Script;

/// Whether a script that names no shell is PowerShell: one of its commands is a `Verb-Noun` cmdlet, or sets `$env:`.
pub(crate) fn is_powershell(script: &str) -> bool {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        let verbs = "add|clear|copy|foreach|get|invoke|join|move|new|out|pop|push|remove|rename|restart|select|set|start|stop|test|where|write";
        Regex::new(&format!(r"(?i-u)(?:^|[\s;|({{=])(?:(?:{verbs})-[a-z]+(?:[\s;)]|$)|\$env:)"))
            .expect("the pattern is valid")
    });
    let is_cmdlet = |word: &String| {
        cmdlets::is_described(word) && word.contains('-')
            || word.starts_with(char::is_uppercase) && SIGN.is_match(word)
    };
    let uses_environment =
        |text: &str| text.split(' ').any(|word| word.trim_start_matches('"').starts_with("$env:"));
    // The same words in a here-document or a quoted argument say nothing about the shell.
    script.starts_with("& ")
        || SIGN.is_match(script)
            && (script.starts_with('$')
                || script.starts_with("if (")
                || script.starts_with("foreach")
                || Script::parse(script).commands.iter().any(|command| {
                    command.words.iter().take(1).any(is_cmdlet)
                        || command.program() != "pwsh"
                            && command.program() != "powershell"
                            && uses_environment(&command.text)
                }))
}

/// A copy of the script, of the same length, that the grammar can parse. The grammar rejects several unquoted words
/// that PowerShell accepts, such as `$HOME\x`, `./x.ps1` and `stash@{0}`, so each is replaced by plain letters. The
/// words are then taken from the original.
fn with_plain_words(script: &str) -> String {
    static AWKWARD: LazyLock<Regex> = LazyLock::new(|| {
        let part = r"(?:\$\{[^}\s]*\}|[\w.~$:*@-])";
        Regex::new(&format!(
            r"(, *)?({part}*[\\/](?:{part}|[\\/])*|\w+@\{{\w+\}})|(, *)([A-Za-z.][\w.-]*)"
        ))
        .expect("the pattern is valid")
    });
    let plain = |found: &Captures| {
        let word = found.get(2).or(found.get(4)).map_or(0, |it| it.len());
        match found.get(1).or(found.get(3)) {
            // After a comma the grammar wants an expression, and a variable is one.
            Some(comma) if word > 1 => format!("{}${}", comma.as_str(), "x".repeat(word - 1)),
            Some(comma) => format!("{}1", comma.as_str()),
            None => "x".repeat(word),
        }
    };
    AWKWARD.replace_all(script, plain).into_owned()
}

/// Skips the nodes that only wrap one other. Every expression has a dozen of them.
fn innermost(mut node: Node) -> Node {
    while node.named_child_count() == 1
        && node.kind() != "command"
        && let Some(child) = node.named_child(0).filter(|it| it.byte_range() == node.byte_range())
    {
        node = child;
    }
    node
}

impl Reader<'_> {
    /// Whether a shell tool hands its script to PowerShell. On Windows all do, except those named after bash.
    pub(super) fn runs_powershell(&self, tool: &str, parameters: &Value, script: &str) -> bool {
        let shell = parameters["shell"].as_str().unwrap_or(tool).to_lowercase().replace('_', "");
        let is_on_windows = self.root.as_deref().is_some_and(paths::has_drive);
        shell.contains("powershell")
            || shell.contains("pwsh")
            || is_on_windows && !shell.contains("bash")
            || is_powershell(script)
    }

    pub(super) fn powershell(&mut self, script: &str) {
        if !self.charge_bytes(script) {
            return;
        }
        let script = script.trim_start_matches('\u{feff}').replace("\r\n", "\n") + "\n";
        let language = tree_sitter_powershell::LANGUAGE.into();
        let Some(tree) = parse_with(&language, &with_plain_words(&script)) else {
            self.action.exceeds_limits = true;
            return;
        };
        self.action.has_unknown_part |= tree.root_node().has_error();
        self.evaluate(tree.root_node(), &script, &Input::default());
    }

    /// Reads any statement or expression, and returns its values as far as they are plain text.
    fn evaluate(&mut self, node: Node, source: &str, input: &Input) -> Vec<String> {
        let node = innermost(node);
        let raw = text(node, source);
        let mut values = Vec::new();
        self.nested(|this| match node.kind() {
            "comment" => {}
            "command" => values.extend(this.cmdlet_or_program(node, source, input)),
            "pipeline_chain" => values = this.pipeline(node, source, input),
            "assignment_expression" => this.assign_variable(node, source),
            "verbatim_string_characters" => values.push(unwrap(raw, 1).replace("''", "'")),
            "verbatim_here_string_characters" => values.push(unwrap(raw, 2).trim().to_owned()),
            kind @ ("expandable_string_literal" | "expandable_here_string_literal") => {
                for part in children(node).into_iter().filter(|it| it.kind() == "sub_expression") {
                    this.evaluate(part, source, &Input::default());
                }
                let quote_length = if kind.contains("here") { 2 } else { 1 };
                values.push(this.expand(&unwrap(raw, quote_length).replace("\"\"", "\"")));
            }
            // `$_.FullName` is the path that `$_` stands for.
            "member_access" => {
                let object = node.named_child(0);
                values = object.map(|it| this.evaluate(it, source, input)).unwrap_or_default();
            }
            "command_name" | "command_name_expr" | "path_command_name" => {
                values.push(this.expand(raw))
            }
            _ if node.named_child_count() == 0 => values.push(this.expand(raw)),
            _ => {
                let parts =
                    children(node).into_iter().filter(|it| it.kind() != "command_argument_sep");
                values = parts.flat_map(|part| this.evaluate(part, source, input)).collect();
            }
        });
        values
    }

    fn pipeline(&mut self, node: Node, source: &str, input: &Input) -> Vec<String> {
        let since = Some(self.action.effects.len());
        let (mut input, mut values) = (self.inherit(input), Vec::new());
        for link in children(node) {
            if innermost(link).kind().starts_with("redirection") {
                self.redirect(innermost(link), source, input.text.as_deref());
                continue;
            }
            values = self.evaluate(link, source, &input);
            input = Input { text: (!values.is_empty()).then(|| values.join("\n")), since };
            // `$_` in the next command stands for each item, of which the first will do.
            let item = self.piped_paths(&input).next().or(values.first().cloned());
            self.variables.extend(item.map(|item| ("_".to_owned(), item)));
        }
        values
    }

    fn cmdlet_or_program(&mut self, node: Node, source: &str, input: &Input) -> Option<String> {
        let start = self.action.effects.len();
        let name = node.child_by_field_name("command_name")?;
        let mut argv = self.evaluate(name, source, &Input::default());
        argv.truncate(1);
        let (mut redirects, mut follows_colon) = (Vec::new(), false);
        let elements = node.child_by_field_name("command_elements").map(children);
        for element in elements.into_iter().flatten() {
            let raw = text(element, source).trim();
            match element.kind() {
                "command_argument_sep" => follows_colon = raw == ":",
                "redirection" => redirects.push(element),
                // A script block's commands run, but give the command no argument.
                _ if innermost(element).kind() == "script_block_expression" => {
                    self.evaluate(element, source, &Input::default());
                }
                "command_parameter" => argv.push(self.expand(&raw.replace(['"', '\''], ""))),
                _ => {
                    let values = self.evaluate(element, source, &Input::default());
                    match argv.last_mut().filter(|_| std::mem::take(&mut follows_colon)) {
                        Some(last) => *last = format!("{last}:{}", values.join(",")),
                        None if values.is_empty() => argv.push("$_".to_owned()),
                        None => argv.extend(values),
                    }
                }
            }
        }
        let mut input = self.inherit(input);
        if self.action.effects.len() > start {
            input.since = input.since.or(Some(start));
        }
        let output = self.windows_command(argv, &input);
        redirects.into_iter().for_each(|it| self.redirect(it, source, output.as_deref()));
        output
    }

    fn redirect(&mut self, node: Node, source: &str, output: Option<&str>) {
        let [operator, file] = children(node)[..] else { return };
        let concepts =
            if text(operator, source).contains(">>") { "write edit" } else { "create edit" };
        for path in self.evaluate(file, source, &Input::default()) {
            if !["$null", "nul"].iter().any(|nowhere| path.eq_ignore_ascii_case(nowhere)) {
                self.emit_on_path(Effect::of(concepts).writing(output.unwrap_or_default()), &path);
            }
        }
    }

    fn assign_variable(&mut self, node: Node, source: &str) {
        let [target, .., value] = children(node)[..] else { return };
        let value = self.evaluate(value, source, &Input::default()).into_iter().next();
        let name = text(target, source).trim().trim_start_matches('$');
        if let (Some((_, name)), Some(value)) = (name.split_once(':'), &value) {
            self.note_assignment(&format!("{name}={value}"));
        }
        match value {
            Some(value) => self.variables.insert(name.to_lowercase(), value),
            None => self.variables.remove(&name.to_lowercase()),
        };
    }

    /// Fills in the variables that are known, and removes the backticks that escape a character.
    fn expand(&mut self, text: &str) -> String {
        static PART: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"`(.)|\$\{([^}]+)\}|\$((?i:env:)?\w+)").expect("the pattern is valid")
        });
        let value = |found: &Captures| {
            let Some(name) = found.get(2).or(found.get(3)).map(|it| it.as_str().to_lowercase())
            else {
                return if &found[1] == "n" { "\n" } else { &found[1] }.to_owned();
            };
            let assigned = self.variables.get(&name).cloned().filter(|it| self.charge_bytes(it));
            let usual = cmdlets::usual_folder(name.trim_start_matches("env:")).map(str::to_owned);
            assigned.or(usual).unwrap_or_else(|| found[0].to_owned())
        };
        PART.replace_all(text.trim_matches('\n'), value).into_owned()
    }
}

/// A string without the quotes at its ends.
fn unwrap(quoted: &str, quote_length: usize) -> &str {
    quoted.get(quote_length..quoted.len().saturating_sub(quote_length)).unwrap_or_default()
}
