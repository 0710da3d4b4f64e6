//! Where each command and word stands in a shell script, for callers that change one of them and keep the rest of the
//! text as it was written.

use std::ops::Range;

use tree_sitter::Node;

use crate::action::shell::{children, parse, text};

/// The longest script that is read.
const MAX_BYTES: usize = 16 * 1024;

/// The commands of a script, in the order in which they begin.
#[derive(Debug, Default)]
pub struct Layout {
    pub commands: Vec<PlacedCommand>,
    pub has_syntax_error: bool,
}

#[derive(Debug)]
pub struct PlacedCommand {
    /// The bytes of the command, from its first variable assignment to its last word.
    pub span: Range<usize>,
    /// The bytes of the pipeline that the command is part of, or `span` if there is none.
    pub pipeline: Range<usize>,
    /// The variable assignments before the program, then the program and its arguments.
    pub words: Vec<Word>,
    /// Whether the command runs only if the one before it failed, as after `||`.
    pub is_fallback: bool,
    pub is_in_background: bool,
    /// Whether a redirection replaces the command's standard input.
    pub input_is_replaced: bool,
    /// Whether a redirection or a command substitution takes the command's standard output.
    pub output_is_taken: bool,
}

#[derive(Debug)]
pub struct Word {
    /// The word without its quotes. Variables are not filled in.
    pub text: String,
    /// The bytes of the word as written.
    pub span: Range<usize>,
}

impl Layout {
    /// A script that is too long to read has no commands.
    pub fn parse(source: &str) -> Self {
        let Some(tree) = (source.len() <= MAX_BYTES).then(|| parse(source)).flatten() else {
            return Self::default();
        };
        let (mut commands, mut waiting) = (Vec::new(), vec![tree.root_node()]);
        while let Some(node) = waiting.pop() {
            if node.kind() == "command" {
                commands.push(PlacedCommand::of(node, source));
            }
            waiting.extend(children(node).into_iter().rev());
        }
        Self { commands, has_syntax_error: tree.root_node().has_error() }
    }
}

impl PlacedCommand {
    fn of(node: Node, source: &str) -> Self {
        let word = |node: Node| {
            let written = text(node, source);
            let text = shlex::split(written).map_or_else(|| written.into(), |it| it.join(" "));
            Word { text, span: node.byte_range() }
        };
        let words = children(node).into_iter().filter(|child| !is_redirection(child));
        let mut command = Self {
            span: node.byte_range(),
            pipeline: node.byte_range(),
            words: words.map(word).collect(),
            is_fallback: false,
            is_in_background: false,
            input_is_replaced: false,
            output_is_taken: false,
        };
        // The grammar attaches the redirection in `a && b >file` to the whole list. A shell gives it to `b` alone.
        let mut is_last = true;
        for outer in std::iter::successors(Some(node), Node::parent) {
            command.is_fallback |= outer.prev_sibling().is_some_and(|it| it.kind() == "||");
            command.is_in_background |= outer.next_sibling().is_some_and(|it| it.kind() == "&");
            match outer.kind() {
                "pipeline" => command.pipeline = outer.byte_range(),
                "command_substitution" => command.output_is_taken = true,
                "compound_statement" | "subshell" | "if_statement" => is_last = true,
                "command" | "redirected_statement" if is_last => {
                    let redirections = children(outer).into_iter().filter(is_redirection);
                    redirections.for_each(|it| command.redirect(text(it, source)));
                }
                _ => {}
            }
            is_last &=
                outer.next_sibling().is_none_or(|it| !matches!(it.kind(), "&&" | "||" | "|"));
        }
        command
    }

    fn redirect(&mut self, redirection: &str) {
        let starts_with = |signs: &[&str]| signs.iter().any(|it| redirection.starts_with(it));
        self.input_is_replaced |= starts_with(&["<", "0<"]);
        // In `> >(tee log)` the output goes on to another command, which may well print it.
        self.output_is_taken |= starts_with(&[">", "1>", "&>"]) && !redirection.contains(">(");
    }
}

fn is_redirection(node: &Node) -> bool {
    node.kind().ends_with("_redirect")
}
