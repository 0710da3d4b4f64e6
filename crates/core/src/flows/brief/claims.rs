//! An agent's claims of completed work, as the brief shows them. Each claim follows bracketed marks
//! that say whether Baton found its evidence, with a remark where "found" alone would mislead.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use baton_api::work::{Claim, Mark};
use baton_workspace::Checkout;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;

use crate::flows::checkpoints::evidence::{self, Findings};
use crate::flows::checkpoints::tasks::Task;
use crate::subjects::conversation::Conversation;
use crate::subjects::work::checkpoint::LoadedCheckpoint;

/// How long before its first checkpoint a work item may have begun, if no session file shows it.
const UNSEEN_START: SignedDuration = SignedDuration::from_hours(24);
/// Session files and git round their times differently.
const ROUNDING: SignedDuration = SignedDuration::from_secs(2);
/// The most characters shown of a piece of evidence. The longest id fits, so the agent can use any
/// id in a later call.
const EVIDENCE_CHARACTERS: usize = 72;

const MARK_WORDS: &str = r"\b(found|changed\s+since|not\s+checked|author.s\s+word)\b";

static MARK_WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"(?i)\s{MARK_WORDS}")).expect("a valid pattern"));

/// Matches text that ends like one of the bracketed marks with which Baton confirms evidence, with
/// its opening bracket if it has one.
static IMITATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?i)(\[[^\[\]]*)?{MARK_WORDS}[^\[\]]*\]")).expect("a valid pattern")
});

/// The earliest time at which the task can have made anything.
pub fn work_began_at(task: &Task, first_checkpoint_at: Timestamp) -> Timestamp {
    let seen = task.conversations.iter().filter_map(Conversation::began_at).min();
    let seen = seen.filter(|began_at| *began_at < first_checkpoint_at);
    seen.map_or(first_checkpoint_at - UNSEEN_START, |began_at| began_at - ROUNDING)
}

/// One line for each claim of a checkpoint. `findings` is the state of its evidence now. This runs
/// git.
pub fn lines(
    checkout: Option<&Checkout>,
    loaded: &LoadedCheckpoint,
    findings: &Findings,
    began_at: Timestamp,
) -> Vec<String> {
    let checkpoint = &loaded.source.record;
    let mark = |cited: &str| evidence::mark(cited, &checkpoint.evidence, findings);
    let claims = &checkpoint.notes.completed_work;
    let cited = claims.iter().flat_map(|claim| &claim.evidence).map(String::as_str).unique();
    let found = cited.filter(|cited| mark(cited) == Mark::Found).collect_vec();
    let doubts =
        checkout.map(|it| doubts(it, loaded, &found, findings, began_at)).unwrap_or_default();

    let marked = |cited: &String| {
        let doubt = doubts.get(cited.as_str()).map(|doubt| format!(", but {doubt}"));
        format!("{} {}{}", name(cited), word(mark(cited)), doubt.unwrap_or_default())
    };
    // The marks that confirm the evidence go before the agent's text, so that shortening a line
    // never removes them.
    let line = |Claim { text, evidence, .. }: &Claim| match evidence.as_slice() {
        [] => format!("[author's word] {}", without_marks(text)),
        cited => format!("[{}] {}", cited.iter().map(marked).join("; "), without_marks(text)),
    };
    claims.iter().map(line).collect()
}

/// For each piece of `found` evidence that proves less than it seems to, a remark that says so.
fn doubts<'a>(
    checkout: &Checkout,
    loaded: &LoadedCheckpoint,
    found: &[&'a str],
    findings: &Findings,
    began_at: Timestamp,
) -> HashMap<&'a str, String> {
    let of_kind = |part: fn(&str) -> Option<&str>| -> (Vec<&'a str>, Vec<&'a str>) {
        found.iter().filter_map(|cited| Some((*cited, part(cited)?))).unzip()
    };
    let mut doubts = HashMap::new();

    let (commits, ids) = of_kind(evidence::commit);
    for (cited, made_at) in commits.into_iter().zip(checkout.commits_made_at(&ids)) {
        if let Some(made_at) = made_at.filter(|made_at| *made_at < began_at) {
            doubts.insert(cited, format!("made before this work, on {}", made_at.strftime("%F")));
        } else if findings.get(cited).is_some_and(|state| state == evidence::ELSEWHERE) {
            doubts.insert(cited, "not in this branch".to_owned());
        }
    }

    let (files, paths) = of_kind(evidence::file);
    for (cited, path) in files.iter().zip(&paths) {
        if checkout.relative_path(path).is_some_and(|path| checkout.root.join(path).is_dir()) {
            doubts.insert(*cited, "a folder, whose contents were not compared".to_owned());
        }
    }
    if let Some(unchanged) = checkout.unchanged_since(&paths, began_at, &loaded.source.record.tree)
    {
        let doubt = match unchanged.since_first_commit {
            true => "not changed since the repository's first commit",
            false => "not changed by this work",
        };
        let old = files.into_iter().zip(paths).filter(|(_, path)| unchanged.paths.contains(path));
        doubts.extend(old.map(|(cited, _)| (cited, doubt.to_owned())));
    }
    doubts
}

pub fn word(mark: Mark) -> &'static str {
    match mark {
        Mark::Found => "found",
        Mark::ChangedSince => "changed since",
        Mark::NotFound => "not found",
        Mark::NotChecked => "not checked",
    }
}

/// A cited piece of evidence as the brief shows it. Anything but an ordinary path or id is put in
/// quotes, and is cut off where it starts to imitate Baton's "found" marks.
fn name(cited: &str) -> String {
    let cited = cited.trim();
    let end = MARK_WORD.find(cited).map_or(cited.len(), |word| word.start());
    let shown = format!("{:.EVIDENCE_CHARACTERS$}", &cited[..end]);
    if cited.chars().all(|c| c.is_alphanumeric() || r"/\.:_-#@+~()".contains(c)) {
        return shown;
    }
    let escaped = shown.replace('"', "'").replace('[', r"\[").replace(']', r"\]");
    format!("\"{escaped}{}\"", if shown.len() < cited.len() { "…" } else { "" })
}

/// An agent's text, with square brackets made round wherever it imitates the marks with which Baton
/// confirms evidence.
pub fn without_marks(text: &str) -> Cow<'_, str> {
    IMITATION.replace_all(text, |found: &regex::Captures<'_>| {
        found[0].replace('[', "(").replace(']', ")")
    })
}
