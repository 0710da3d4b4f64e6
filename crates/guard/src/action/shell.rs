//! Walks a shell script's syntax tree down to simple commands.

use std::ops::ControlFlow;

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser, Tree};

use super::{Effect, Reader};
use crate::language::{Concepts, VOCABULARY, words};

/// The parser reports progress every hundred steps.
const MAX_PROGRESS_REPORTS: usize = 15_000;
/// Recovering from errors can take the parser quadratic time, so those steps count for more.
const WEIGHT_OF_RECOVERY: usize = 5;
/// Limits on the assignments that are kept for rules such as "never set `CI=false`".
const MAX_ASSIGNMENTS: usize = 16;
const MAX_ASSIGNMENT_BYTES: usize = 256;

/// What flows into a command.
#[derive(Clone, Default)]
pub(super) struct Input {
    /// Standard input, when it is spelled out in a here-document or an `echo`.
    pub text: Option<String>,
    /// The index of the first effect of the commands that feed this one, through a pipe or a substitution.
    pub since: Option<usize>,
}

pub(crate) fn parse(script: &str) -> Option<Tree> {
    parse_with(&tree_sitter_bash::LANGUAGE.into(), script)
}

/// Parses a script. Returns `None` if parsing would take too long.
pub(super) fn parse_with(language: &Language, script: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    let mut reports = 0;
    let mut progress = |state: &ParseState| {
        reports += if state.has_error() { WEIGHT_OF_RECOVERY } else { 1 };
        if reports > MAX_PROGRESS_REPORTS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(
        &mut |at, _| script.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(options),
    )
}

pub(crate) fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).collect()
}

pub(crate) fn text<'s>(node: Node, source: &'s str) -> &'s str {
    source.get(node.byte_range()).unwrap_or_default()
}

impl Reader<'_> {
    pub(super) fn script(&mut self, script: &str) {
        if !self.charge_bytes(script) {
            return;
        }
        let script = script.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let Some(tree) = parse(&script) else {
            self.action.exceeds_limits = true;
            return;
        };
        self.action.has_unknown_part |= tree.root_node().has_error();
        self.statement(tree.root_node(), &script, &Input::default(), &[]);
    }

    /// Reads a statement to which `redirects` apply, and returns its output if that is plain text.
    fn statement(
        &mut self,
        node: Node,
        source: &str,
        input: &Input,
        redirects: &[Node],
    ) -> Option<String> {
        let mut output = None;
        self.nested(|this| match node.kind() {
            "command" => output = this.simple(node, source, input, redirects),
            "redirected_statement" => {
                let (own, body): (Vec<_>, Vec<_>) = children(node)
                    .into_iter()
                    .partition(|child| child.kind().ends_with("_redirect"));
                let redirects = [&own, redirects].concat();
                match body.first() {
                    Some(&body) => output = this.statement(body, source, input, &redirects),
                    None => {
                        this.redirect_output(&redirects, source, None, this.action.effects.len())
                    }
                }
            }
            "pipeline" | "list" => output = this.chain(node, source, input, redirects),
            "variable_assignment" => this.assign(node, source),
            "for_statement" => {
                let values: Vec<_> =
                    node.children_by_field_name("value", &mut node.walk()).collect();
                let name =
                    node.child_by_field_name("variable").map_or("", |name| text(name, source));
                for value in values {
                    let value = this.word(value, source);
                    this.variables.insert(name.to_owned(), value);
                    if let Some(body) = node
                        .child_by_field_name("body")
                        .filter(|body| this.charge_bytes(text(*body, source)))
                    {
                        this.statement(body, source, input, redirects);
                    }
                }
            }
            "subshell" | "command_substitution" | "process_substitution" => {
                this.scoped(|this| output = this.each(node, source, input, redirects))
            }
            _ => output = this.each(node, source, input, redirects),
        });
        output
    }

    fn each(
        &mut self,
        node: Node,
        source: &str,
        input: &Input,
        redirects: &[Node],
    ) -> Option<String> {
        let start = self.action.effects.len();
        let output = children(node)
            .into_iter()
            .fold(None, |_, child| self.statement(child, source, input, &[]));
        self.redirect_output(redirects, source, output.as_deref(), start);
        output
    }

    /// `a && b && c` nests to the left, so it is flattened here rather than recursed into.
    fn chain(
        &mut self,
        node: Node,
        source: &str,
        input: &Input,
        redirects: &[Node],
    ) -> Option<String> {
        let mut links = children(node);
        links.reverse();
        while let Some(first) = links.pop_if(|first| first.kind() == node.kind()) {
            links.extend(children(first).into_iter().rev());
        }
        let since = input.since.or(Some(self.action.effects.len()));
        let mut input = self.inherit(input);
        let mut output = None;
        while let Some(link) = links.pop() {
            output = self.statement(
                link,
                source,
                &input,
                if links.is_empty() { redirects } else { &[] },
            );
            if node.kind() == "pipeline" {
                input = Input { text: output.clone(), since };
            }
        }
        output
    }

    /// Copies `input` for one command. A long input may feed many commands, so each copy counts against
    /// the byte limit.
    pub(super) fn inherit(&mut self, input: &Input) -> Input {
        let text = input.text.as_ref().filter(|text| self.charge_bytes(text)).cloned();
        Input { text, since: input.since }
    }

    fn simple(
        &mut self,
        node: Node,
        source: &str,
        input: &Input,
        redirects: &[Node],
    ) -> Option<String> {
        let start = self.action.effects.len();
        let mut input = self.inherit(input);
        let mut redirects = redirects.to_vec();
        let mut argv = Vec::new();
        for child in children(node) {
            match child.kind() {
                kind if kind.ends_with("_redirect") => redirects.push(child),
                _ => argv.push(self.word(child, source)),
            }
        }
        // The grammar makes the rest of the line after `<<EOF` a child of the here-document.
        let mut following = Vec::new();
        for redirect in redirects.clone() {
            for (at, part) in children(redirect).into_iter().enumerate() {
                match (redirect.kind(), part.kind()) {
                    (_, "file_descriptor" | "heredoc_start" | "heredoc_end") => {}
                    (_, "heredoc_body") => {
                        children(part).into_iter().for_each(|inner| drop(self.word(inner, source)));
                        input.text = Some(text(part, source).to_owned());
                    }
                    (_, "file_redirect") => redirects.push(part),
                    (
                        "heredoc_redirect",
                        "pipeline" | "command" | "list" | "redirected_statement",
                    ) => following.push(part),
                    ("herestring_redirect", _) => input.text = Some(self.word(part, source)),
                    _ if Some(part) != redirect.child_by_field_name("destination") && at > 0 => {
                        argv.push(self.word(part, source))
                    }
                    _ if text(redirect, source).starts_with('<') => {
                        let path = self.word(part, source);
                        self.emit_on_path(Effect::of("read"), &path);
                    }
                    _ => {}
                }
            }
        }
        if self.action.effects.len() > start {
            input.since = input.since.or(Some(start));
        }
        let output = self.command(&argv, &input);
        self.redirect_output(&redirects, source, output.as_deref(), start);
        for next in following {
            self.statement(next, source, &Input { text: output.clone(), since: Some(start) }, &[]);
        }
        output
    }

    fn redirect_output(
        &mut self,
        redirects: &[Node],
        source: &str,
        output: Option<&str>,
        start: usize,
    ) {
        for &redirect in redirects {
            let Some(destination) = redirect.child_by_field_name("destination") else { continue };
            let operator = source
                .get(redirect.start_byte()..destination.start_byte())
                .unwrap_or_default()
                .trim();
            if !operator.contains('>') || operator.ends_with('&') {
                continue;
            }
            let path = self.word(destination, source);
            let emptied = output == Some("") || self.action.effects.len() == start;
            let effect = Effect::of(if operator.contains(">>") {
                "write edit"
            } else if emptied {
                "write delete"
            } else {
                "create edit"
            });
            let effect = effect
                .and(self.concepts_since(start) & Concepts::of("download"))
                .writing(output.unwrap_or_default());
            self.emit_on_path(effect, &path);
        }
    }

    fn assign(&mut self, node: Node, source: &str) {
        let assignment = self.word(node, source);
        self.note_assignment(&assignment);
        if let Some((name, value)) = assignment.split_once('=') {
            self.variables.insert(name.to_owned(), value.to_owned());
        }
    }

    /// Notes what `NAME=value` in the environment says about the commands that follow.
    pub(super) fn note_assignment(&mut self, assignment: &str) {
        let Some((name, value)) = assignment.split_once('=') else { return };
        if assignment.len() <= MAX_ASSIGNMENT_BYTES {
            let excess = self.scope.assignments.len().saturating_sub(MAX_ASSIGNMENTS - 1);
            self.scope.assignments.drain(..excess);
            self.scope.assignments.push(assignment.into());
        }
        self.scope.inherited |= match (name, value) {
            ("HUSKY" | "LEFTHOOK", "0") | ("SKIP" | "HUSKY_SKIP_HOOKS", _) => {
                Concepts::of("disable hook")
            }
            ("NODE_TLS_REJECT_UNAUTHORIZED" | "PYTHONHTTPSVERIFY", "0")
            | ("GIT_SSL_NO_VERIFY", _) => Concepts::of("disable tls"),
            _ if name.contains(char::is_lowercase) => Concepts::NONE,
            _ => VOCABULARY.in_name(&words(value)) & VOCABULARY.places,
        };
    }

    /// The text that a word expands to, after reading any commands substituted into it.
    fn word(&mut self, node: Node, source: &str) -> String {
        let raw = text(node, source);
        let mut word = String::new();
        self.nested(|this| match node.kind() {
            "raw_string" | "ansi_c_string" => {
                word = raw.trim_start_matches('$').trim_matches('\'').to_owned()
            }
            "word" => {
                word = shlex::split(raw).map_or_else(|| raw.to_owned(), |parts| parts.join(" "))
            }
            "simple_expansion" | "expansion" => {
                children(node).into_iter().for_each(|inner| drop(this.word(inner, source)));
                let value = this.variables.get(raw.trim_matches(['$', '{', '}'])).cloned();
                word = value
                    .filter(|value| this.charge_bytes(value))
                    .unwrap_or_else(|| raw.to_owned());
            }
            "command_substitution" | "process_substitution" => {
                word = this
                    .statement(node, source, &Input::default(), &[])
                    .unwrap_or_else(|| "$_".to_owned());
            }
            kind => {
                let mut at = node.start_byte();
                for child in children(node) {
                    word += source.get(at..child.start_byte()).unwrap_or_default();
                    word += &this.word(child, source);
                    at = child.end_byte();
                }
                word += source.get(at..node.end_byte()).unwrap_or_default();
                if kind == "string" {
                    let inner = word
                        .strip_prefix('"')
                        .and_then(|rest| rest.strip_suffix('"'))
                        .unwrap_or(&word);
                    word = inner.replace("\\\"", "\"").replace("\\$", "$");
                }
            }
        });
        word
    }
}
