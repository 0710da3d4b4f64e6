//! What is known of one conversation, and what follows from that.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use baton_api::event::Process;
use baton_api::trace::{Ending, Event, Outcome, Step, Trace};
use baton_log::Id;
use baton_recall::words;
use baton_workspace::{Checkout, TreeState};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::boundary::Holding;
use crate::{Call, agent, ids, workspace};

/// A client that shows nothing for this long may be waiting at a dialog, as some do at a rate limit.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_mins(10);
const LONGEST_CHECK: SignedDuration = SignedDuration::from_hours(2);
/// A request of fewer words, such as "yes, start", needs the message before it to be understood.
const WORDS_OF_A_REPLY: usize = 8;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub id: Id,
    pub agent: String,
    /// The repository's main worktree, which all of a project's conversations share.
    pub project: PathBuf,
    /// The top of the worktree that it works in.
    pub root: PathBuf,
    /// Where that worktree was before the project was moved. The session file names earlier edits by it.
    pub former_root: Option<PathBuf>,
    /// The work item that its checkpoints, or its successor's, belong to.
    pub work: Option<Id>,
    /// The work item or conversation that the person handed to it, with `baton continue`.
    pub took_over: Option<Id>,

    pub process: Option<Process>,
    pub is_headless: bool,
    pub was_compacted: bool,
    /// Whether its client started again with the earlier turns.
    pub was_reopened: bool,
    /// What its hooks last said of its turn.
    pub turn: Option<Turn>,
    /// The hook that last gave it a brief, and when.
    pub greeted: Option<(String, Timestamp)>,
    pub checkpointed_at: Option<Timestamp>,
    /// When it was last asked for a checkpoint.
    pub asked_at: Option<Timestamp>,
    pub baseline: Option<Baseline>,
    /// The commit that was checked out when it began.
    pub first_commit: Option<String>,
    /// The files that changed during its turns, from the top of the worktree.
    pub changed: BTreeSet<String>,
    /// The tree as its last turn left it, if no checkpoint held that.
    pub sighting: Option<Sighting>,

    /// Kept in a table of its own. Absent if no session file was read, or none may be.
    #[serde(skip)]
    pub trace: Option<Trace>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Turn {
    pub at: Timestamp,
    /// `None` if the turn began then, and has not ended.
    pub ending: Option<Ending>,
}

/// The tree that a conversation's present turn began with, as hashes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub at: Timestamp,
    whole: Id,
    files: BTreeSet<Id>,
}

impl Baseline {
    pub fn is_same(&self, tree: &TreeState) -> bool {
        self.whole == fingerprint(tree)
    }

    /// The uncommitted files of `tree` that were not so then.
    pub fn changed<'a>(&self, tree: &'a TreeState) -> impl Iterator<Item = &'a String> {
        tree.files
            .iter()
            .filter(|file| !self.files.contains(&fingerprint(file)))
            .map(|file| &file.path)
    }
}

fn fingerprint(state: &impl Serialize) -> Id {
    Id::derive("tree", &[&serde_json::to_vec(state).unwrap_or_default()])
}

/// What a hook saw of a worktree: names only, and no contents.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sighting {
    pub at: Timestamp,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The files that are not as committed.
    pub files: Vec<String>,
    pub omitted: usize,
    /// Some of the files that differ from the commit at which the conversation began.
    pub committed: Vec<String>,
}

impl Conversation {
    pub fn move_to(&mut self, checkout: &Checkout) {
        if self.was_moved() {
            self.former_root = Some(self.root.clone());
        }
        if self.root != checkout.root {
            // What was noted of another worktree says nothing of this one.
            (self.baseline, self.first_commit, self.changed) = (None, None, BTreeSet::new());
        }
        (self.project, self.root) = (checkout.main_root.clone(), checkout.root.clone());
    }

    /// Follows its client to `checkout`, unless that would take a traced conversation out of the project that it is about.
    pub fn visit(&mut self, checkout: &Checkout) {
        let follows_project = self.was_moved() && checkout.is_git();
        if self.trace.is_none() || self.project == checkout.main_root || follows_project {
            self.move_to(checkout);
        }
    }

    /// Notes the tree that its next turn begins with.
    pub fn begin_with(&mut self, tree: Option<TreeState>, now: Timestamp) {
        if self.first_commit.is_none() {
            self.first_commit = tree.as_ref().and_then(|tree| tree.commit.clone());
        }
        self.baseline = tree.map(|tree| Baseline {
            at: now,
            whole: fingerprint(&tree),
            files: tree.files.iter().map(fingerprint).collect(),
        });
    }

    /// Whether its project's folder is no longer where it was.
    fn was_moved(&self) -> bool {
        self.root == self.project && self.root.has_root() && !self.root.exists()
    }

    /// Whether it works in the call's worktree. A project that was moved took its main worktree along.
    pub fn is_in(&self, call: &Call) -> bool {
        call.place.checkout.as_ref().is_some_and(|checkout| {
            checkout.root == self.root || checkout.root == checkout.main_root && self.was_moved()
        })
    }

    /// The worktree that it works in, unless that is gone.
    pub fn checkout(&self, call: &Call) -> Option<Checkout> {
        match self.is_in(call) || self.was_moved() {
            true => call.place.checkout.clone(),
            false => workspace::checkout_at(call, &self.root).map(Checkout::with_one_status),
        }
    }

    /// The branch that it last switched to, else the one that its client recorded.
    pub fn branch(&self) -> Option<&str> {
        let switched = self.steps().iter().rev().find_map(|step| match &step.event {
            Event::Switch { branch } => Some(branch.as_str()),
            _ => None,
        });
        switched.or(self.trace.as_ref()?.branch.as_deref())
    }

    /// The conversation as the gate sees it, in `workspace`.
    pub fn holding(&self, workspace: Id) -> Holding {
        Holding { work: self.id, workspace, owner: agent::id(&self.agent) }
    }

    pub fn steps(&self) -> &[Step] {
        self.trace.as_ref().map_or(&[], |trace| &trace.steps)
    }

    pub fn steps_after(&self, time: Option<Timestamp>) -> impl Iterator<Item = &Step> {
        self.steps().iter().filter(move |step| Some(step.at) > time)
    }

    pub fn forked_from(&self) -> Option<Id> {
        let label = self.trace.as_ref()?.forked_from.as_deref()?;
        Some(super::id(agent::id(&self.agent), label))
    }

    /// The work item or conversation that `baton continue` handed to it, by a start hook's word or its prompt's.
    pub fn handed(&self) -> Option<Id> {
        let named = self.trace.as_ref().and_then(|trace| trace.took_over.as_deref());
        let parse = |id: &str| ids::WORK.parse(id).or_else(|_| ids::CONVERSATION.parse(id)).ok();
        named.and_then(parse).or(self.took_over)
    }

    pub fn todos(&self) -> &[String] {
        self.trace.as_ref().map_or(&[], |trace| &trace.todos)
    }

    pub fn requests(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.steps().iter().filter_map(|step| match &step.event {
            Event::Request { text } => Some(text.as_str()),
            _ => None,
        })
    }

    /// The latest request that can be understood alone, else the latest.
    pub fn title(&self) -> Option<&str> {
        self.requests().rfind(|text| !Self::is_reply(text)).or_else(|| self.requests().next())
    }

    pub fn is_reply(request: &str) -> bool {
        // Where words have no spaces between them, three characters make about two.
        let unspaced = request.chars().filter(|c| words::is_unspaced(*c)).count() * 2 / 3;
        request.len() < 80 && request.split_whitespace().count() + unspaced < WORDS_OF_A_REPLY
    }

    /// Whether a request answers the agent's last message, as a longer one does that opens with "yes".
    pub fn answers_agent(request: &str) -> bool {
        const OPENINGS: [&str; 10] =
            ["yes", "yeah", "yep", "ok", "okay", "sure", "no", "go", "option", "both"];
        let opening = request.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
        Self::is_reply(request)
            || opening.is_some_and(|word| OPENINGS.iter().any(|it| word.eq_ignore_ascii_case(it)))
    }

    /// The files that it edited in its worktree after `since`, from the top of that, the latest first.
    pub fn edited(&self, since: Option<Timestamp>) -> Vec<String> {
        let mut files: Vec<_> =
            self.steps_after(since).filter_map(|step| self.edited_by(step)).collect();
        files.reverse();
        files
    }

    /// The file that a step edited, unless that lies outside the worktree, as plans and scratch files do.
    pub fn edited_by(&self, step: &Step) -> Option<String> {
        let Event::Edit { path } = &step.event else { return None };
        let mut roots = [&self.root].into_iter().chain(&self.former_root);
        let inside = match roots.find_map(|root| path.strip_prefix(root).ok()) {
            Some(inside) => inside.to_owned(),
            // The client may know the worktree by a path that leads through a link.
            None => Checkout::plain(self.root.clone()).inside(path)?,
        };
        Some(slashed(&inside))
    }

    pub fn began_at(&self) -> Option<Timestamp> {
        self.steps().first().map(|step| step.at).or(self.greeted.as_ref().map(|(_, at)| *at))
    }

    /// When it last did anything. Opening or closing its client is no activity.
    pub fn active_at(&self) -> Timestamp {
        let traced = self.trace.as_ref().and_then(|trace| trace.active_at);
        let begun = self.turn.filter(|turn| traced.is_none() || turn.ending.is_none());
        let sighted = self.sighting.as_ref().map(|sighting| sighting.at);
        let active_at = traced.max(begun.map(|turn| turn.at));
        active_at.or(sighted).or(self.checkpointed_at).unwrap_or_default()
    }

    pub fn is_headless(&self) -> bool {
        self.is_headless || self.trace.as_ref().is_some_and(|trace| trace.is_headless)
    }

    /// Whether a program started it and it edited nothing. Plugins and scripts start those by the hundred.
    pub fn is_minor(&self) -> bool {
        self.is_headless() && self.changed.is_empty() && self.edited(None).is_empty()
    }

    /// Whether a brief could have anything to say of it.
    pub fn has_news(&self) -> bool {
        let is_in_turn = self.turn.is_some_and(|turn| turn.ending.is_none());
        self.trace.is_some() || self.sighting.is_some() || self.work.is_some() || is_in_turn
    }

    /// How its last turn stopped, or `None` if nothing says that it has. A session file marks some endings that no
    /// hook reports, and the reverse.
    fn last_ending(&self) -> Option<Ending> {
        let Some(trace) = &self.trace else {
            return self.turn.map_or(Some(Ending::Unknown), |turn| turn.ending);
        };
        let traced = Some(trace.ending).filter(|ending| *ending != Ending::Unknown);
        match self.turn.filter(|turn| Some(turn.at) >= trace.active_at) {
            None => traced,
            Some(Turn { ending: None, .. }) => None,
            Some(Turn { ending: Some(Ending::RateLimit), .. }) => Some(Ending::RateLimit),
            Some(turn) => traced.or(turn.ending),
        }
    }

    pub fn ending(&self) -> Ending {
        self.last_ending().unwrap_or_default()
    }

    pub fn is_alive(&self) -> bool {
        self.process.is_some_and(baton_clients::process::is_alive)
    }

    /// Whether its client is alive and in mid-turn. In doubt, it has stopped.
    pub fn is_running(&self, now: Timestamp) -> bool {
        let awaits_check = matches!(
            self.steps().last(),
            Some(Step { event: Event::Check { outcome: Outcome::Running, .. }, .. })
        );
        let patience = if awaits_check { LONGEST_CHECK } else { LONGEST_SILENCE };
        self.last_ending().is_none()
            && now.duration_since(self.active_at()) < patience
            && self.is_alive()
    }
}

/// A relative path as git writes it.
fn slashed(path: &Path) -> String {
    path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}
