//! The shell lines behind a Makefile's targets and a justfile's recipes. Both are a header with a colon, then
//! indented lines. Includes, conditions and functions are not evaluated.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The most targets that one command's prerequisites lead to.
const MAX_TARGETS: usize = 64;

#[derive(Default)]
pub(super) struct Recipes {
    is_make: bool,
    recipes: Vec<Recipe>,
    variables: HashMap<String, String>,
}

struct Recipe {
    /// A Makefile's targets, or a recipe's name followed by its parameters.
    header: Vec<String>,
    prerequisites: Vec<String>,
    lines: Vec<String>,
}

impl Recipes {
    pub fn parse(text: &str, is_make: bool) -> Self {
        static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:export +)?([A-Za-z0-9_-]+) *[:?]*= *(.*)")
                .expect("the pattern is valid")
        });
        let mut this = Self { is_make, ..Self::default() };
        this.variables
            .extend([("MAKE", "make"), ("RM", "rm -f")].map(|(a, b)| (a.into(), b.into())));
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect();
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").lines() {
            if line.starts_with('\t') || !is_make && line.starts_with(' ') {
                let command = line.trim_start_matches([' ', '\t', '@', '-', '+']);
                this.recipes.last_mut().into_iter().for_each(|it| it.lines.push(command.into()));
            } else if let Some(found) = ASSIGNMENT.captures(line) {
                let value = if is_make { &found[2] } else { found[2].trim_matches(['"', '\'']) };
                this.variables.insert(found[1].to_owned(), value.to_owned());
            } else if let Some((header, rest)) =
                line.split('#').next().and_then(|it| it.split_once(':'))
            {
                let (prerequisites, inline) = rest.split_once(';').unwrap_or((rest, ""));
                this.recipes.push(Recipe {
                    header: words(header.trim_start_matches('@')),
                    prerequisites: words(prerequisites),
                    lines: vec![inline.to_owned()],
                });
            }
        }
        this
    }

    /// The lines that a command with these operands runs, prerequisites first.
    pub fn lines(mut self, operands: &[&str]) -> Vec<String> {
        let mut targets = Vec::new();
        for operand in operands {
            match operand.split_once('=') {
                Some((name, value)) => drop(self.variables.insert(name.into(), value.into())),
                None => targets.push(*operand),
            }
        }
        let arguments =
            targets.split_first().filter(|_| !self.is_make).and_then(|(name, values)| {
                let parameters = self.named(name).next()?.header[1..].iter();
                let names = parameters
                    .filter_map(|it| it.trim_start_matches(['*', '+', '$']).split('=').next());
                Some(
                    names
                        .zip(values)
                        .map(|(name, value)| (name.to_owned(), (*value).to_owned()))
                        .collect::<Vec<_>>(),
                )
            });
        self.variables.extend(arguments.into_iter().flatten());
        if targets.is_empty() {
            let mut names = self.recipes.iter().filter_map(|it| it.header.first());
            targets.extend(names.find(|name| !name.starts_with('.')).map(String::as_str));
        }
        let (mut visited, mut lines) = (Vec::new(), Vec::new());
        targets.iter().for_each(|target| self.collect(target, &mut visited, &mut lines));
        lines
    }

    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Recipe> {
        let names = if self.is_make { usize::MAX } else { 1 };
        self.recipes.iter().filter(move |it| it.header.iter().take(names).any(|it| it == name))
    }

    fn collect<'a>(&'a self, target: &'a str, visited: &mut Vec<&'a str>, lines: &mut Vec<String>) {
        if visited.len() == MAX_TARGETS || visited.contains(&target) {
            return;
        }
        visited.push(target);
        for recipe in self.named(target) {
            recipe.prerequisites.iter().for_each(|it| self.collect(it, visited, lines));
            lines.extend(recipe.lines.iter().filter(|it| !it.is_empty()).map(|it| self.expand(it)));
        }
    }

    /// Fills in the variables, once. An unknown one becomes an unknown shell variable.
    fn expand(&self, line: &str) -> String {
        static MAKE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$\$|\$[({]([A-Za-z0-9_-]+)[)}]").expect("the pattern is valid")
        });
        static JUST: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\{\{ *([A-Za-z0-9_-]+) *\}\}").expect("the pattern is valid")
        });
        let mut room = super::tasks::MAX_TASK_BYTES.min(16 * line.len() + 256);
        let value = |found: &Captures| {
            let Some(name) = found.get(1).map(|it| it.as_str()) else { return "$".to_owned() };
            let known =
                self.variables.get(name).filter(|it| it.len() <= room && !it.contains("$("));
            room -= known.map_or(0, String::len);
            known.cloned().unwrap_or_else(|| format!("${{{name}}}"))
        };
        if self.is_make { &MAKE } else { &JUST }.replace_all(line, value).into_owned()
    }
}
