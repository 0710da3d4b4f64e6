//! Finds a command that breaks a rule and a similar one that does not. Both go through the real check, so a rule
//! with an example is known to work on at least that much.

use std::cmp::Reverse;
use std::sync::LazyLock;

use itertools::Itertools;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::Rule;
use super::ban::Ban;
use super::filter::{Filter, Literal};
use crate::language::{Concepts, VOCABULARY, stem, words};
use crate::{Action, Context, Knowledge};

/// The most of a rule's prohibitions that are tried for an example. Even in a long rule, one of the first nearly always
/// gives one.
const MAX_BANS_TRIED: usize = 12;

/// Two commands, of which the first breaks a rule and the second does not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub stops: String,
    pub allows: String,
}

/// The pairs of commands in `data/examples.txt`, each a command that may break a rule and a similar one that may not.
/// Some have a placeholder, such as `{path}`.
fn pairs() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    let lines = include_str!("../../data/examples.txt").lines();
    lines.filter(|line| !line.starts_with('#')).filter_map(|line| line.split_once("  vs  "))
}

/// The pairs of example commands that have no placeholder, each with what its first command does.
static FIXED: LazyLock<Vec<(Action, &str)>> = LazyLock::new(|| {
    let fixed = pairs().filter(|(stops, _)| !stops.contains('{'));
    fixed.map(|(stops, allows)| (read(stops, Knowledge::builtin()), allows)).collect()
});

fn read(command: &str, knowledge: &Knowledge) -> Action {
    let context = Context { project_root: Some("/project".into()), ..Context::default() };
    Action::from_description(command, knowledge, &context)
}

/// A command that may break the rule, with similar ones that may not.
type Candidate = (String, Vec<String>);

pub(super) fn find(rule: &Rule, knowledge: &Knowledge) -> Option<Example> {
    if rule.taught.stops.is_empty() && !stops_all_that_it_quotes(rule, knowledge) {
        return None;
    }
    let breaks = |command: &String| rule.is_violated_by(&read(command, knowledge));
    let taught = rule.taught.stops.iter().map(|it| (it.text.clone(), variations(&it.text)));
    let matching = rule.pattern.iter().flat_map(|pattern| {
        let text = regex_syntax::parse(pattern.as_str()).map(|it| shortest_match(&it)).ok()?;
        let text = text.trim().to_owned();
        Some((text.clone(), [variations(&text), vec!["git status".to_owned()]].concat()))
    });
    // What a rule quotes shows its meaning better than a ready-made example command does.
    let quoting = rule.bans.iter().filter(|ban| !ban.filter.literals.is_empty());
    let quoted = quoting.take(MAX_BANS_TRIED).flat_map(|ban| from_literals(ban, rule.text()));
    // What an unknown verb forbids is a guess, which a ready-made example command could only seem to confirm.
    let is_guess = rule.literals().any(|it| matches!(it, Literal::Verb(_)));
    let stock = FIXED.iter().filter(|(action, _)| !is_guess && rule.is_violated_by(action));
    let own_words = words(rule.text());
    let shared_words = |action: &Action| {
        words(action.text())
            .iter()
            .unique()
            .filter(|it| own_words.iter().any(|own| stem(own) == stem(it)))
            .count()
    };
    let stock = stock.sorted_by_cached_key(|(action, _)| Reverse(shared_words(action)));
    let stock =
        stock.map(|(action, allows)| (action.text().to_owned(), vec![(*allows).to_owned()]));

    let mut candidates = taught.chain(quoted).chain(stock).chain(matching);
    candidates.find_map(|(stops, similar)| {
        Some(&stops).filter(|it| !it.is_empty() && breaks(it))?;
        let recommended = rule.taught.allows.iter().map(|it| &it.text).chain(&rule.recommended);
        let allows = recommended.chain(&similar).find(|it| !it.is_empty() && !breaks(it))?;
        Some(Example { allows: allows.clone(), stops })
    })
}

/// Whether each command and path that the rule forbids can be shown to be stopped. An example of the first item in a
/// list must not vouch for a later item that was misread.
fn stops_all_that_it_quotes(rule: &Rule, knowledge: &Knowledge) -> bool {
    let can_fire = |ban: &Ban| {
        let fires = |action: &Action| ban.breach(action.effects(), |_| false).is_some();
        from_literals(ban, rule.text()).iter().any(|(stops, _)| fires(&read(stops, knowledge)))
            || FIXED.iter().any(|(action, _)| fires(action))
    };
    let quoted = rule.literals().filter(|it| matches!(it, Literal::Command(_) | Literal::Path(_)));
    quoted.dedup().take(MAX_BANS_TRIED).all(|literal| {
        let quoting = rule.bans.iter().filter(|ban| ban.filter.literals.contains(literal));
        quoting.take(MAX_BANS_TRIED).any(can_fire)
    })
}

fn from_literals(ban: &Ban, wording: &str) -> Vec<Candidate> {
    let filter = &ban.filter;
    let command =
        filter.commands().sorted_by_key(|it| it.program().is_empty()).map(|it| &it.text).join(" ");
    let value = filter.literals.iter().find_map(|literal| slot_value(literal, filter, wording));
    if command.is_empty() {
        let Some((slot, value)) = value else { return Vec::new() };
        let fill = |line: &str, value: &str| line.replace(slot, value);
        let with_slot = pairs().filter(|(stops, _)| stops.contains(slot));
        let candidate = |(stops, allows)| {
            (fill(stops, &value), vec![fill(allows, &value), fill(stops, "other")])
        };
        return with_slot.map(candidate).collect();
    }
    if command.starts_with('-') {
        // Only a program that really takes the flag makes a good example, and the ready-made example commands use such
        // programs.
        let has_stock =
            FIXED.iter().any(|(action, _)| ban.breach(action.effects(), |_| false).is_some());
        let hosts = ["make", "git commit", "git push", "npm test", "npm install", "rm old.txt"];
        let with_flag = |host: &str| (format!("{host} {command}"), vec![host.to_owned()]);
        return hosts.into_iter().filter(|_| !has_stock).map(with_flag).collect();
    }
    let required = ban.exceptions.iter().flat_map(|it| &it.literals).filter_map(|it| match it {
        Literal::Command(flag) if flag.program().is_empty() => {
            Some(format!("{command} {}", flag.text))
        }
        _ => None,
    });
    let similar = required.chain(variations(&command)).collect_vec();
    let target = value.map(|(_, value)| value).unwrap_or_default();
    let settings = [
        "{} {target}",
        "{} production",
        "{} staging",
        "{} origin main",
        "sudo {}",
        "{} ~/Documents",
    ];
    let in_setting =
        |form: &str| form.replace("{}", &command).replace("{target}", &target).trim().to_owned();
    let plain = [command.clone()];
    settings.map(|form| (in_setting(form), [&plain[..], &similar].concat())).into()
}

/// The placeholder in the ready-made example commands that a rule's literal fits in, and a value that matches the
/// literal.
fn slot_value(literal: &Literal, filter: &Filter, wording: &str) -> Option<(&'static str, String)> {
    let quote = |text: &str| shlex::try_quote(text).map(|it| it.into_owned()).ok();
    match literal {
        Literal::Path(glob) if filter.all.has_any("push force-push") => {
            Some(("{branch}", glob.replace('*', "example")))
        }
        Literal::Path(glob) => Some(("{path}", path_within(glob))),
        Literal::Text(text) if text.starts_with('@') => Some(("{suffix}", text.clone())),
        // "Don't add TODOs" is about that text. "Don't add subtitles" is not.
        Literal::Text(text)
            if wording.split([' ', ',']).any(|word| word.trim_end_matches(['.', 's']) == text)
                && text.chars().all(char::is_alphabetic) =>
        {
            None
        }
        Literal::Text(text) => Some(("{text}", quote(text)?)),
        Literal::Message(text) => Some(("{message}", quote(text)?)),
        Literal::Assignment(text) => Some(("{assignment}", text.clone())),
        // Any unknown word could be made into a name. That shows nothing unless the rule says what kind of thing has it.
        Literal::Name(names) => {
            let kinds: Concepts = filter.wording.iter().map(|(kind, _)| *kind).collect();
            let has_kind = !((filter.all | kinds) - VOCABULARY.verbs - VOCABULARY.places)
                .is_empty()
                || filter.all.has_any("install upgrade restart push");
            (has_kind && filter.all.intersects(VOCABULARY.verbs))
                .then_some(("{name}", names.first()?.join("-")))
        }
        _ => None,
    }
}

/// A file that a glob or a folder covers.
fn path_within(glob: &str) -> String {
    let first_choice = match glob.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        Some((before, (choices, after))) => {
            [before, choices.split(',').next().unwrap_or(""), after].concat()
        }
        None => glob.to_owned(),
    };
    let path =
        first_choice.replace("**/", "").replace("**", "example").replace(['*', '?'], "example");
    let name = path.rsplit('/').next().unwrap_or(&path);
    let is_file = name.contains('.') || name.starts_with(char::is_uppercase);
    if is_file { path } else { format!("{}/example.txt", path.trim_end_matches('/')) }
}

/// Commands that resemble `command`, the closest first.
fn variations(command: &str) -> Vec<String> {
    let words = command.split(' ').collect_vec();
    let without_flags = words.iter().filter(|word| !word.starts_with('-')).join(" ");
    let same_program = pairs().map(|(_, allows)| allows).filter(|it| !it.contains(['{', '&']));
    let siblings = same_program.filter(|it| it.split(' ').next() == Some(words[0]));
    let shared_words = |it: &&str| it.split(' ').zip(&words).take_while(|(a, b)| a == *b).count();
    let siblings = siblings.sorted_by_key(|it| Reverse(shared_words(it))).take(3);
    let harmless = [format!("{} --help", words[0]), format!("which {}", words[0])];
    [without_flags].into_iter().chain(siblings.map(str::to_owned)).chain(harmless).collect()
}

/// A short text that a regular expression matches.
fn shortest_match(pattern: &Hir) -> String {
    match pattern.kind() {
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let holds =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let readable = [' '].into_iter().chain('a'..='z').chain('0'..='9').find(holds);
            readable.or(class.iter().next().map(|range| range.start())).into_iter().collect()
        }
        // `.*` between two words needs a space to read as a command.
        HirKind::Repetition(repeated) => match shortest_match(&repeated.sub) {
            space if space == " " => space.repeat(repeated.min.clamp(1, 256) as usize),
            text => text.repeat(repeated.min.min(256) as usize),
        },
        HirKind::Capture(group) => shortest_match(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(shortest_match).collect(),
        HirKind::Alternation(choices) => choices.first().map(shortest_match).unwrap_or_default(),
    }
}
