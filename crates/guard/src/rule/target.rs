//! Turns a rule's noun phrase or quoted code into filters on effects.

use super::compile::Compiler;
use super::filter::{Filter, Literal};
use crate::knowledge::{Arguments, program_name};
use crate::language::{Concepts, Phrase, VOCABULARY, words};
use crate::{Action, Context};

impl Compiler<'_> {
    /// The filters for a phrase, of which an effect must match any one. Each path or command gives its own.
    pub(super) fn phrase(&self, phrase: &Phrase, verb: Concepts) -> Vec<Filter> {
        let is_program = |name: &&String| self.knowledge.program(name).is_some();
        let invokes = verb.is_empty() || verb.has_any("use run install");
        let programs = phrase.names.iter().filter(is_program).filter(|_| {
            invokes
                && (phrase.concepts - VOCABULARY.places).is_empty()
                && phrase.names.iter().all(|name| is_program(&name))
        });
        let path = |path: &String| {
            let glob = path
                .trim_start_matches("./")
                .trim_end_matches("/**")
                .trim_end_matches("/*")
                .trim_end_matches('/');
            let glob = if glob.is_empty() { "/" } else { glob };
            let may_be_code =
                (verb.is_empty() || verb.has_any("use create")) && !path.contains(['/', '*']);
            Filter {
                literals: vec![if may_be_code {
                    Literal::Text(glob.to_lowercase())
                } else {
                    Literal::Path(glob.to_owned())
                }],
                ..Filter::default()
            }
        };
        let literal: Vec<_> = phrase
            .code
            .iter()
            .chain(programs)
            .map(|code| self.code(code, verb))
            .chain(phrase.paths.iter().map(path))
            .collect();
        if !literal.is_empty() {
            let setting = Filter {
                all: phrase.concepts
                    & Concepts::of("production staging root global existing manual"),
                ..Filter::default()
            };
            return literal.iter().map(|filter| filter.and(&setting)).collect();
        }

        // An unknown word is required when it picks out one of a broad kind ("the orders table"), and
        // ignored when the kind is narrow already ("nightly backups").
        let narrow = phrase.concepts - VOCABULARY.broad - VOCABULARY.places;
        let is_telling = |(concept, _): &&(Concepts, String)| {
            !concept.has_any("production staging development local main public repository file")
        };
        let wording =
            phrase.wording.iter().filter(is_telling).map(|(concept, text)| (*concept, words(text)));
        let mut filter =
            Filter { all: phrase.concepts, wording: wording.collect(), ..Filter::default() };
        if !narrow.is_empty() {
            filter.all =
                filter.all - Concepts::of("file config data rows repository script account");
        }
        // "Npm packages" are packages, whichever program fetches them.
        let self_evident = verb.has("pay")
            || phrase.concepts.has_any("internet public")
            || (phrase.concepts.has("dependency") || verb.has("publish"))
                && phrase.names.iter().all(|name| is_program(&name));
        if narrow.is_empty() && !self_evident && !phrase.names.is_empty() {
            // In "the Docker socket" the program is only context.
            let telling = |name: &&String| {
                !is_program(name) || phrase.names.iter().all(|name| is_program(&name))
            };
            // In "the us-east-1 region" the identifier is what counts.
            let is_identifier =
                |name: &String| name.contains(|c: char| c.is_ascii_digit() || c == '_');
            let identified = phrase.names.iter().any(is_identifier);
            let names = phrase
                .names
                .iter()
                .filter(telling)
                .filter(|name| !identified || is_identifier(name));
            filter.literals.push(Literal::Name(names.map(|name| words(name)).collect()));
            filter.all =
                filter.all - Concepts::of("service machine namespace file resource dependency");
        }

        // A command shows whether a branch is shared, but not whether a job or a package is someone else's.
        if !verb.has_any("push force-push rewrite amend rebase commit")
            && !filter.all.has_any("branch history")
            && (filter.all != Concepts::of("shared") || !phrase.names.is_empty())
        {
            filter.all = filter.all - Concepts::of("shared");
        }
        // Nothing in a command says that an endpoint is a public one.
        if phrase.concepts == Concepts::of("public")
            && !phrase.names.is_empty()
            && verb.has_any("change edit move delete")
        {
            let names = Literal::Name(phrase.names.iter().map(|name| words(name)).collect());
            return vec![filter, Filter { literals: vec![names], ..Filter::default() }];
        }
        if filter.all.has_any("production staging internet root") {
            filter.all = filter.all - Concepts::of("system service resource account machine");
        }
        vec![filter]
    }

    /// Quoted code: a flag, a command line, the name of something, or source text.
    pub(super) fn code(&self, code: &str, verb: Concepts) -> Filter {
        let marked = |literal| Filter { literals: vec![literal], ..Filter::default() };
        let argv = shlex::split(code).unwrap_or_default();
        let Some((first, rest)) = argv.split_first() else {
            return marked(Literal::Text(code.to_lowercase()));
        };
        if first.starts_with('-') {
            return marked(Literal::Command(String::new(), argv));
        }
        if code.contains('|')
            && Action::from_shell(&code.replace("...", "url"), self.knowledge, &Context::default())
                .effects()
                .iter()
                .any(|effect| effect.concepts.has("run internet"))
        {
            return Filter::of("run internet");
        }
        if first == "sudo" && rest.first().is_some_and(|next| next != "sudo") {
            return Filter::of("root").and(&self.code(&rest.join(" "), verb));
        }
        let name = program_name(first);
        match self.knowledge.program(name) {
            Some(program) => {
                let arguments = Arguments::parse(rest, program);
                // A cluster such as `-rf` is matched by its letters, in any order.
                let is_cluster =
                    |flag: &str| !flag.starts_with("--") && (3..=5).contains(&flag.len());
                let flags = arguments
                    .flags
                    .iter()
                    .map(|(flag, _)| flag.as_str())
                    .filter(|flag| !is_cluster(flag));
                let operands = arguments
                    .operands_from(0)
                    .into_iter()
                    .filter(|word| !word.starts_with(['<', '[']) && *word != "...");
                let filter = marked(Literal::Command(
                    name.to_owned(),
                    operands.chain(flags).map(str::to_owned).collect(),
                ));
                // A ban on `git stash` spares `git stash list`.
                let changes =
                    program.select(&arguments).meaning.is_some_and(|it| !it.concepts().has("read"));
                let spared = if rest.is_empty() {
                    ""
                } else if changes {
                    "rehearsal read"
                } else {
                    "rehearsal"
                };
                Filter { none: Concepts::of(spared), ..filter }
            }
            None if verb.has("run") => marked(Literal::Command(name.to_owned(), rest.to_vec())),
            None if verb.is_empty()
                || verb.has_any("use create write")
                || !rest.is_empty()
                || code.contains('(') =>
            {
                marked(Literal::Text(code.trim_end_matches(')').to_lowercase()))
            }
            None => marked(Literal::Name(vec![words(code)])),
        }
    }
}
