//! The commands of a shell script, and which of them must have succeeded if the script did.
//!
//! `make && make test` exits with 0 only if both commands did. `make test | tail` says nothing of `make test`.

use tree_sitter::Node;

use crate::action::MAX_DEPTH;
use crate::action::shell::{children, parse, text};
use crate::knowledge::program_name;

const MAX_COMMANDS: usize = 200;
/// The longest script that is read.
const MAX_BYTES: usize = 256 * 1024;

/// A script's commands, in order. The lists of numbers below are indexes into `commands`.
#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<ScriptCommand>,
    /// The commands that succeeded if the script did.
    pub proven_by_success: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct ScriptCommand {
    /// The command as written, without the redirections that follow it.
    pub text: String,
    /// The program and its arguments, without quotes. Variables are not filled in.
    pub words: Vec<String>,
    /// The commands that succeeded if this one ran.
    pub runs_after: Vec<usize>,
    /// Whether the command's output goes to the next command.
    pub is_piped: bool,
    /// Whether the command's output is redirected to a file.
    pub writes_file: bool,
    /// Whether the command has `2>&1`.
    pub merges_errors: bool,
}

impl Script {
    /// A script that is too long to read has no commands.
    pub fn parse(source: &str) -> Self {
        let mut walker = Walker::default();
        let proven_by_success = walker.script(source, &[]);
        let is_whole = walker.commands.len() < MAX_COMMANDS;
        Self {
            commands: walker.commands,
            proven_by_success: if is_whole { proven_by_success } else { Vec::new() },
        }
    }
}

impl ScriptCommand {
    /// The program's name, without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| program_name(word))
    }
}

#[derive(Default)]
struct Walker {
    commands: Vec<ScriptCommand>,
    /// Whether `set -e` is in force.
    exits_on_error: bool,
    /// Whether `set -o pipefail` is in force.
    pipes_fail: bool,
    depth: usize,
}

/// Each method walks one part of the script. It takes the commands known to have succeeded before that part, and
/// returns the commands known to have succeeded if that part succeeds.
impl Walker {
    fn script(&mut self, source: &str, before: &[usize]) -> Vec<usize> {
        let source = source.replace("\r\n", "\n");
        let tree = (source.len() <= MAX_BYTES).then(|| parse(&source)).flatten();
        tree.map(|tree| self.sequence(tree.root_node(), &source, before)).unwrap_or_default()
    }

    fn sequence(&mut self, node: Node, source: &str, before: &[usize]) -> Vec<usize> {
        if self.depth == MAX_DEPTH {
            return Vec::new();
        }
        self.depth += 1;
        let mut certain = before.to_vec();
        let mut proven = certain.clone();
        for statement in node.children(&mut node.walk()) {
            if statement.kind() == "&" {
                certain = before.to_vec();
                proven = certain.clone();
            } else if statement.is_named() && statement.kind() != "comment" {
                let parts = flatten(statement);
                proven = self.statement(&parts, source, &certain);
                // `set -e` does not stop for a failure in the middle of `a && b`.
                if self.exits_on_error && !parts.iter().any(|part| part.kind() == "&&") {
                    certain.clone_from(&proven);
                }
            }
        }
        self.depth -= 1;
        proven
    }

    fn statement(&mut self, parts: &[Node], source: &str, before: &[usize]) -> Vec<usize> {
        let mut required = before.to_vec();
        let mut proven = required.clone();
        let mut is_alternative = false;
        for &part in parts {
            match part.kind() {
                "&&" => (required, is_alternative) = (proven.clone(), false),
                "||" => (required, proven, is_alternative) = (before.into(), before.into(), true),
                "|" | "|&" => {
                    if let Some(last) = self.commands.last_mut() {
                        last.is_piped = true;
                    }
                    if !self.pipes_fail {
                        proven.clone_from(&required);
                    }
                }
                "file_redirect" => self.redirect(text(part, source)),
                _ if self.commands.len() >= MAX_COMMANDS => break,
                _ => {
                    let by_part = self.part(part, source, &required);
                    if !is_alternative {
                        proven.extend(by_part);
                        proven.sort_unstable();
                        proven.dedup();
                    }
                }
            }
        }
        proven
    }

    fn part(&mut self, node: Node, source: &str, before: &[usize]) -> Vec<usize> {
        match node.kind() {
            "command" => self.command(node, source, before),
            "subshell" | "compound_statement" => self.sequence(node, source, before),
            "function_definition" | "heredoc_body" => Vec::new(),
            // A loop, a condition, a negation or an assignment, whose status is not that of the commands in it.
            _ => {
                let exits_on_error = std::mem::take(&mut self.exits_on_error);
                self.sequence(node, source, before);
                self.exits_on_error = exits_on_error;
                Vec::new()
            }
        }
    }

    fn command(&mut self, node: Node, source: &str, before: &[usize]) -> Vec<usize> {
        let is_word = |child: &Node| {
            child.kind() != "variable_assignment" && !child.kind().ends_with("_redirect")
        };
        let words = children(node).into_iter().filter(is_word).map(|word| {
            let written = text(word, source);
            shlex::split(written).map_or_else(|| written.to_owned(), |parts| parts.join(" "))
        });
        let command = ScriptCommand {
            text: text(node, source).to_owned(),
            words: words.collect(),
            runs_after: before.to_vec(),
            ..ScriptCommand::default()
        };
        let has_flag = |word: &str, sign: char, letter: char| {
            word.starts_with(sign) && !word.starts_with("--") && word.contains(letter)
        };
        match (command.program(), &command.words[..]) {
            ("sh" | "bash" | "zsh", [_, .., flag, script]) if has_flag(flag, '-', 'c') => {
                let outer = (
                    std::mem::take(&mut self.exits_on_error),
                    std::mem::take(&mut self.pipes_fail),
                );
                let proven = self.script(script, before);
                (self.exits_on_error, self.pipes_fail) = outer;
                return proven;
            }
            ("set", words) => {
                let says = |sign, letter| words.iter().any(|word| has_flag(word, sign, letter));
                self.exits_on_error = (self.exits_on_error || says('-', 'e')) && !says('+', 'e');
                if words.iter().any(|word| word == "pipefail") {
                    self.pipes_fail = says('-', 'o');
                }
            }
            _ => {}
        }
        self.commands.push(command);
        vec![self.commands.len() - 1]
    }

    fn redirect(&mut self, redirect: &str) {
        let Some(command) = self.commands.last_mut() else { return };
        command.merges_errors |= redirect == "2>&1";
        command.writes_file |=
            redirect.contains('>') && !redirect.contains(">&") && !redirect.contains("/dev/");
    }
}

/// A statement's commands, operators and redirections, in the order written.
///
/// The grammar groups `a && b 2>&1 | c` as `(a && b) | c`, which a shell does not, so its nesting is dropped.
fn flatten(statement: Node) -> Vec<Node> {
    let (mut parts, mut waiting) = (Vec::new(), vec![statement]);
    while let Some(node) = waiting.pop() {
        if matches!(node.kind(), "list" | "pipeline" | "redirected_statement" | "heredoc_redirect")
        {
            let inner: Vec<_> = node.children(&mut node.walk()).collect();
            waiting.extend(inner.into_iter().rev());
        } else {
            parts.push(node);
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn success_proves_only_the_commands_that_decide_it() {
        for (source, expected) in [
            ("a && b", "a b"),
            ("a; b", "b"),
            ("a\nb # note", "b"),
            ("a | b", "b"),
            ("a && b 2>&1 | c", "a c"),
            ("a 2>&1 | b && c", "b c"),
            ("a || b", ""),
            ("a || b && c", "c"),
            ("a &", ""),
            ("! a", ""),
            ("(a && b) | c", "c"),
            ("(a && b) && c", "a b c"),
            ("if a; then b; fi", ""),
            ("x=$(a)", ""),
            ("set -o pipefail; a | b", "a b"),
            ("set -e\na\nb && c\nd", "set a d"),
            ("bash -lc 'a && b | c'", "a c"),
            ("a <<EOF && b\nc\nEOF", "a b"),
        ] {
            let script = Script::parse(source);
            let proven = script.proven_by_success.iter().map(|&at| script.commands[at].program());
            assert_eq!(proven.collect::<Vec<_>>().join(" "), expected, "{source}");
        }
    }
}
