//! Corrects the role of words whose meaning in a rule depends on the words around them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::parts::has;
use crate::Knowledge;
use crate::language::{Concepts, Role, Term, terms};

pub(super) fn rule_terms(text: &str, knowledge: &Knowledge) -> Vec<Term> {
    let mut terms =
        with_commands(terms(&with_piped_download_quoted(&without_markup(text))), knowledge);
    for sentence in terms.split_mut(|term| term.role == Role::Stop) {
        for at in 0..sentence.len() {
            let (before, rest) = sentence.split_at(at);
            // Each word looks only at its near neighbours, which keeps a long sentence cheap.
            let before = &before[at.saturating_sub(16)..];
            if let Some(term) = reread(before, &rest[0], &rest[1..], knowledge) {
                sentence[at] = term;
            }
        }
    }
    // "Never do X and always use Y" is two sentences.
    for at in 1..terms.len() {
        if terms[at].text == "always"
            && terms[at - 1].role == Role::Join
            && has(&terms[at.saturating_sub(32)..at], Role::Not)
        {
            terms[at - 1].role = Role::Stop;
        }
    }
    terms
}

/// Removes Markdown's emphasis and links, outside code and paths.
fn without_markup(text: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(`[^`]*`)|\[([^\]]+)\]\([^)]*\)|([^\s`]*/[^\s`]*)|\*\*|\b_([A-Za-z][^_]*)_\b|\B\*([A-Za-z][A-Za-z ']*)\*\B")
            .expect("the pattern is valid")
    });
    MARKUP.replace_all(text, "$1$2$3$4$5").into_owned()
}

/// Rewrites "pipe curl into a shell" and an unquoted "curl | bash" as the command that they describe. Word by word,
/// they would read as a ban on every download.
fn with_piped_download_quoted(text: &str) -> String {
    static PIPED: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"(?i)(?<code>`[^`]*`)|\b(curl|wget) ?\| ?(ba|z)?sh\b",
            r"|\b(?<verb>pipe|piping) [^.;]{0,40}?\b(curl|wget|download|remote|internet)[^.;]{0,40}? ",
            r"(in)?to (an? |the |your )?`?(sudo )?(shell|(ba|z)?sh)\b`?( or `?(ba|z)?sh\b`?)?",
        );
        Regex::new(pattern).expect("the pattern is valid")
    });
    let quoted = PIPED.replace_all(text, |found: &Captures| match found.name("code") {
        Some(code) => code.as_str().to_owned(),
        None if found.name("verb").is_some() => "run `curl URL | sh`".to_owned(),
        None => "`curl URL | sh`".to_owned(),
    });
    quoted.into_owned()
}

fn reread(before: &[Term], term: &Term, after: &[Term], knowledge: &Knowledge) -> Option<Term> {
    let next_ends = |ending| after.first().is_some_and(|next| next.text.ends_with(ending));
    let next_is = |role| after.first().is_some_and(|next| next.role == role);
    let is_program = knowledge.program(&term.text).is_some();
    let next_names = |noun| after.first().is_some_and(|next| next.noun.has(noun));
    let as_noun =
        |noun| Some(Term { noun: Concepts::of(noun), ..Term::new(&term.text, Role::Known) });
    let role = match &*term.text {
        // In "`README.md` or anything under `docs/`" the folder is an item of the list.
        "anything" | "everything"
            if before.last().is_some_and(|last| last.role == Role::Join)
                && next_is(Role::Place)
                && after.get(1).is_some_and(|it| it.role == Role::Path) =>
        {
            return as_noun("file");
        }
        // Starting a database is not starting the dev server.
        "dev server" | "dev servers"
            if before.iter().rev().take(2).any(|it| it.verb.has("run")) =>
        {
            return as_noun("service development");
        }
        "switch" | "switching" if next_names("branch") => {
            return Some(Term { verb: Concepts::of("checkout"), ..term.clone() });
        }
        // The negation forbids something in "make sure you don't", but only describes in "processes
        // you didn't start".
        text if term.role == Role::Relative
            && text.starts_with("you ")
            && !has(before, Role::Not) =>
        {
            Role::Not
        }
        // "Avoid X: use Y" opens no list of things to avoid.
        ":" if after.first().is_some_and(|next| matches!(&*next.text, "use" | "prefer"))
            && before.last().is_some_and(|last| last.role == Role::Filler)
            && has(before, Role::Code) =>
        {
            Role::Stop
        }
        "stop" | "quit" if before.iter().all(|it| it.role == Role::Filler) && next_ends("ing") => {
            Role::Not
        }
        // In "must not be edited by agents", the words after "by" do not narrow the ban.
        "by" if has(before, Role::Be) && has(before, Role::Not) => Role::Aside,
        "as" if after.first().is_some_and(|next| next.is_verb() && next.noun.is_empty()) => {
            Role::Filler
        }
        "get" | "gets" if next_ends("ed") && !before.is_empty() => Role::Be,
        // What "`a`, `b` or any other such command" covers cannot be known.
        "other"
            if has(before, Role::Code)
                && before.iter().rev().take(2).any(|it| it.role == Role::Join) =>
        {
            Role::Aside
        }
        // `cd` and `curl` in backticks are the programs, whatever those words mean in English.
        text if is_program
            && term.is_quoted
            && !matches!(text, "sudo" | "test" | "file" | "source" | "service") =>
        {
            Role::Code
        }
        // "Use trash rather than rm" and "grep is banned" are about the programs.
        _ if is_program && term.is_verb() && term.noun.is_empty() => {
            let chosen = before.last().is_some_and(|last| {
                last.role == Role::Instead || matches!(&*last.text, "use" | "using")
            });
            (chosen && !next_is(Role::Known) || before.is_empty() && next_is(Role::Be))
                .then_some(Role::Code)?
        }
        _ if term.role == Role::Name && !is_program && stands_as_verb(before, term, after) => {
            return Some(Term { verb: Concepts::of("act"), ..term.clone() });
        }
        _ => return None,
    };
    Some(Term::new(&term.text, role))
}

/// Whether a word outside the vocabulary is where only a verb can be.
fn stands_as_verb(before: &[Term], term: &Term, after: &[Term]) -> bool {
    let is_adverb = |term: &Term| term.role == Role::Name && term.text.ends_with("ly");
    let mut earlier = before.iter().rev().filter(|it| !is_adverb(it) && it.text != "ever");
    let Some(last) = earlier.next() else { return false };
    let previous = earlier.next();
    if is_adverb(term) || after.first().is_some_and(|next| next.is_verb() && next.noun.is_empty()) {
        return false;
    }
    match (last.role, &*last.text) {
        (Role::Not, "no" | "nothing" | "neither") => false,
        (Role::Not, "avoid" | "refrain from") | (Role::Before, _) => term.text.ends_with("ing"),
        (Role::Not, "not") => previous.is_some_and(|it| matches!(it.role, Role::Modal | Role::May)),
        (Role::Not, _) => true,
        (Role::Be, _) => term.text.ends_with("ed"),
        (Role::Join, _) => previous.is_some_and(|it| it.is_verb() && it.noun.is_empty()),
        _ => false,
    }
}

/// Joins an unquoted command, such as git reset --hard, into one term.
fn with_commands(terms: Vec<Term>, knowledge: &Knowledge) -> Vec<Term> {
    let mut joined: Vec<Term> = Vec::new();
    for term in terms {
        let continues = |last: &&mut Term| {
            let program = last.text.split(' ').next().and_then(|name| knowledge.program(name));
            let plain =
                !last.is_verb() && matches!(last.role, Role::Name | Role::Code | Role::Known);
            let mode = last.text == "chmod" && term.text.starts_with(|c: char| c.is_ascii_digit());
            let subcommand = |word| program.is_some_and(|program| program.knows_subcommand(word));
            program.is_some()
                && last.text != "pass"
                && last.role != Role::Stop
                && term.role != Role::Stop
                && (term.text.starts_with('-')
                    || mode
                    || plain
                        && term.text.split(' ').all(subcommand)
                        && !term
                            .noun
                            .has_any("history tag branch config image volume container worktree"))
        };
        match joined.last_mut().filter(continues) {
            Some(last) => *last = Term::new(&format!("{} {}", last.text, term.text), Role::Code),
            None => joined.push(term),
        }
    }
    joined
}
