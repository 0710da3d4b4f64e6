//! The stored state of one conversation, and what is derived from it, such as its title, its edited
//! files and whether it is still running.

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

use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::Ownership;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, agent, workspace};

/// A conversation that is silent for this long no longer counts as running. Its client may be stuck
/// at a dialog, as some clients are at a rate limit.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_mins(10);
const LONGEST_CHECK: SignedDuration = SignedDuration::from_hours(2);
/// How long an agent is assumed to stay rate-limited. This is the longest of the usual limits.
const RATE_LIMIT_LASTS: SignedDuration = SignedDuration::from_hours(5);
/// A request with fewer words than this, such as "yes, start", is treated as a reply that makes no
/// sense without the agent's preceding message.
const WORDS_OF_A_REPLY: usize = 8;

#[skip_serializing_none]
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Conversation {
    pub id: ConversationId,
    pub agent: String,
    /// The path of the repository's main worktree, which is the same for all of a project's
    /// conversations.
    pub project: PathBuf,
    /// The root folder of the worktree that the conversation works in.
    pub root: PathBuf,
    /// The worktree's path before the project was moved. Earlier edits in the session file use this
    /// path.
    pub former_root: Option<PathBuf>,
    /// The work item that the conversation is linked to, by its own checkpoint or by a checkpoint
    /// of the conversation that continued it.
    pub work: Option<WorkId>,
    /// The work item or conversation that the person handed to this conversation with `baton
    /// continue`.
    pub took_over: Option<WorkId>,

    /// The device that the conversation took place on, unless that is this one. If set, `root` is
    /// empty.
    pub device: Option<String>,

    pub process: Option<Process>,
    pub is_headless: bool,
    pub was_compacted: bool,
    /// Whether the client was restarted and resumed this conversation with its earlier turns.
    pub was_reopened: bool,
    /// The start or end of a turn that a hook most recently reported.
    pub turn: Option<Turn>,
    /// The name of the hook that last gave this conversation a brief, and when.
    #[serde(rename = "greeted")]
    pub briefed: Option<(String, Timestamp)>,
    pub checkpointed_at: Option<Timestamp>,
    /// When Baton last asked the agent to write a checkpoint.
    pub asked_at: Option<Timestamp>,
    pub baseline: Option<Baseline>,
    /// The commit that was checked out when the conversation began.
    pub first_commit: Option<String>,
    /// The files that changed during the conversation's turns, relative to the worktree's root.
    pub changed: BTreeSet<String>,
    /// The worktree's status after the last turn, unless a checkpoint already records that
    /// state.
    #[serde(rename = "sighting")]
    pub worktree_status: Option<WorktreeStatus>,

    /// Baton's summary of the session file, which is stored in its own table. `None` if no session
    /// file has been read, or reading is not allowed.
    #[serde(skip)]
    pub trace: Option<Trace>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Turn {
    pub at: Timestamp,
    /// How the turn ended. `None` if it is still in progress; `at` is then when it began.
    pub ending: Option<Ending>,
}

/// Hashes of the working tree at the start of the current turn, used to find what the turn changed.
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

    /// The uncommitted files in `tree` that are new or have changed since this baseline was taken.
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

/// A worktree's status as a hook saw it. It holds file names but no file contents.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WorktreeStatus {
    pub at: Timestamp,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The files with uncommitted changes.
    pub files: Vec<String>,
    pub omitted: usize,
    /// Some of the files changed by commits since the conversation began.
    pub committed: Vec<String>,
}

impl Conversation {
    pub fn move_to(&mut self, checkout: &Checkout) {
        if self.was_moved() {
            self.former_root = Some(self.root.clone());
        }
        if self.root != checkout.root {
            // The starting state and the changed files describe the previous worktree, so discard
            // them.
            (self.baseline, self.first_commit, self.changed) = (None, None, BTreeSet::new());
        }
        (self.project, self.root) = (checkout.main_root.clone(), checkout.root.clone());
    }

    /// Moves the conversation to `checkout`, where its client now is. A conversation whose session
    /// file has been read stays in its own project, though, if the client merely visits another.
    pub fn visit(&mut self, checkout: &Checkout) {
        let follows_project = self.was_moved() && checkout.is_git();
        if self.trace.is_none() || self.project == checkout.main_root || follows_project {
            self.move_to(checkout);
        }
    }

    /// Records the state of the working tree that the conversation's next turn starts from.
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

    /// Whether the project's folder no longer exists at the recorded path.
    fn was_moved(&self) -> bool {
        self.root == self.project && self.root.has_root() && !self.root.exists()
    }

    /// Whether the conversation works in the caller's worktree. If the project's folder was moved,
    /// its new main worktree counts as the same worktree.
    pub fn is_in(&self, call: &Call) -> bool {
        call.place.checkout.as_ref().is_some_and(|checkout| {
            checkout.root == self.root || checkout.root == checkout.main_root && self.was_moved()
        })
    }

    /// The worktree that the conversation works in, or `None` if it no longer exists.
    pub fn checkout(&self, call: &Call) -> Option<Checkout> {
        match self.is_in(call) || self.was_moved() {
            true => call.place.checkout.clone(),
            false => workspace::checkout_at(call, &self.root).map(Checkout::with_one_status),
        }
    }

    /// The branch that the agent last switched to or, failing that, the branch that its client
    /// recorded.
    pub fn branch(&self) -> Option<&str> {
        let switched = self.steps().iter().rev().find_map(|step| match &step.event {
            Event::Switch { branch } => Some(branch.as_str()),
            _ => None,
        });
        switched.or(self.trace.as_ref()?.branch.as_deref())
    }

    /// The conversation's id, workspace and owner, in the form that the sharing check needs.
    pub fn ownership(&self, workspace: Id) -> Ownership {
        Ownership { work: self.id.as_work(), workspace, owner: agent::id(&self.agent) }
    }

    pub fn steps(&self) -> &[Step] {
        self.trace.as_ref().map_or(&[], |trace| &trace.steps)
    }

    pub fn steps_after(&self, time: Option<Timestamp>) -> impl Iterator<Item = &Step> {
        self.steps().iter().filter(move |step| Some(step.at) > time)
    }

    pub fn forked_from(&self) -> Option<ConversationId> {
        let label = self.trace.as_ref()?.forked_from.as_deref()?;
        Some(super::id(agent::id(&self.agent), label))
    }

    /// The work item or conversation that `baton continue` handed to this conversation, according
    /// to the opening prompt in its session file or, failing that, its start hook.
    pub fn handed(&self) -> Option<WorkId> {
        let named = self.trace.as_ref().and_then(|trace| trace.took_over.as_deref());
        let parse = |id: &str| {
            WorkId::parse(id)
                .or_else(|_| ConversationId::parse(id).map(ConversationId::as_work))
                .ok()
        };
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

    /// The person's latest request that makes sense alone or, if all are short replies, the first.
    pub fn title(&self) -> Option<&str> {
        self.requests().rfind(|text| !Self::is_reply(text)).or_else(|| self.requests().next())
    }

    /// The title that the conversation had when it took the step at index `place`.
    pub fn title_at(&self, place: usize) -> Option<&str> {
        let later = self.steps().iter().skip(place + 1);
        let later = later.filter(|step| matches!(step.event, Event::Request { .. })).count();
        let mut earlier = self.requests().rev().skip(later);
        earlier.find(|text| !Self::is_reply(text)).or_else(|| self.requests().next())
    }

    pub fn last_message(&self) -> Option<&str> {
        self.steps().iter().rev().find_map(|step| match &step.event {
            Event::Message { text } => Some(text.as_str()),
            _ => None,
        })
    }

    pub fn is_reply(request: &str) -> bool {
        // In scripts without spaces between words, such as Chinese, count two words per three
        // characters.
        let unspaced = request.chars().filter(|c| words::is_unspaced(*c)).count() * 2 / 3;
        request.len() < 80 && request.split_whitespace().count() + unspaced < WORDS_OF_A_REPLY
    }

    /// Whether a person's request answers the agent's last message: it is short, or it opens with a
    /// word such as "yes".
    pub fn answers_agent(request: &str) -> bool {
        const OPENINGS: [&str; 10] =
            ["yes", "yeah", "yep", "ok", "okay", "sure", "no", "go", "option", "both"];
        let opening = request.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
        Self::is_reply(request)
            || opening.is_some_and(|word| OPENINGS.iter().any(|it| word.eq_ignore_ascii_case(it)))
    }

    /// The files that the conversation edited after `since`, relative to the worktree's root, most
    /// recent first.
    pub fn edited(&self, since: Option<Timestamp>) -> Vec<String> {
        let mut files: Vec<_> =
            self.steps_after(since).filter_map(|step| self.edited_by(step)).collect();
        files.reverse();
        files
    }

    /// The file that a step edited, relative to the worktree's root. `None` if the step is not an
    /// edit, or the file is outside the worktree, as plans and scratch files often are.
    pub fn edited_by(&self, step: &Step) -> Option<String> {
        let Event::Edit { path } = &step.event else { return None };
        let mut roots = [&self.root].into_iter().chain(&self.former_root);
        let inside = match roots.find_map(|root| path.strip_prefix(root).ok()) {
            Some(inside) => inside.to_owned(),
            // The client may have reached the worktree through a symbolic link, so resolve the
            // path.
            None => Checkout::plain(self.root.clone()).inside(path)?,
        };
        Some(slashed(&inside))
    }

    pub fn began_at(&self) -> Option<Timestamp> {
        self.steps().first().map(|step| step.at).or(self.briefed.as_ref().map(|(_, at)| *at))
    }

    /// When the conversation was last active. Merely opening or closing the client does not count.
    pub fn active_at(&self) -> Timestamp {
        let traced = self.trace.as_ref().and_then(|trace| trace.active_at);
        let begun = self.turn.filter(|turn| traced.is_none() || turn.ending.is_none());
        let status_at = self.worktree_status.as_ref().map(|worktree_status| worktree_status.at);
        let active_at = traced.max(begun.map(|turn| turn.at));
        active_at.or(status_at).or(self.checkpointed_at).unwrap_or_default()
    }

    pub fn is_headless(&self) -> bool {
        self.is_headless || self.trace.as_ref().is_some_and(|trace| trace.is_headless)
    }

    /// Whether a program, not a person, started the conversation and it edited nothing. Plugins and
    /// scripts start hundreds of such conversations, which must not crowd out real work.
    pub fn is_trivial(&self) -> bool {
        self.is_headless() && self.changed.is_empty() && self.edited(None).is_empty()
    }

    /// Whether enough is known about the conversation for a brief to mention it.
    pub fn is_worth_mentioning(&self) -> bool {
        let is_in_turn = self.turn.is_some_and(|turn| turn.ending.is_none());
        self.trace.is_some() || self.worktree_status.is_some() || self.work.is_some() || is_in_turn
    }

    /// How the conversation's last turn ended, or `None` if it seems to be in progress. Both the
    /// session file and the hooks are consulted, because each misses some endings.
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

    /// Whether the conversation is running or how it stopped, in a word or two.
    pub fn state(&self, now: Timestamp) -> &'static str {
        match self.ending() {
            _ if self.is_running(now) => "running",
            Ending::Finished => "finished",
            Ending::RateLimit => "rate limit",
            Ending::Error => "error",
            Ending::Interrupted => "interrupted",
            Ending::Unknown if self.trace.is_some() => "stopped in mid-turn",
            Ending::Unknown => "stopped",
        }
    }

    pub fn is_alive(&self) -> bool {
        self.process.is_some_and(baton_clients::process::is_alive)
    }

    /// Whether the conversation is in mid-turn and its client's process is alive. When in doubt,
    /// the answer is no.
    pub fn is_running(&self, now: Timestamp) -> bool {
        self.running_until().is_some_and(|until| now < until) && self.is_alive()
    }

    /// If the conversation is in mid-turn, the time at which it stops counting as running unless it is heard from.
    pub(super) fn running_until(&self) -> Option<Timestamp> {
        let awaits_check = matches!(
            self.steps().last(),
            Some(Step { event: Event::Check { outcome: Outcome::Running, .. }, .. })
        );
        let timeout = if awaits_check { LONGEST_CHECK } else { LONGEST_SILENCE };
        self.active_at().checked_add(timeout).ok().filter(|_| self.last_ending().is_none())
    }

    /// Whether a rate limit stopped the conversation so recently that it may still be in force.
    pub fn is_rate_limited(&self, now: Timestamp) -> bool {
        self.ending() == Ending::RateLimit
            && now.duration_since(self.active_at()) < RATE_LIMIT_LASTS
    }
}

/// Formats a relative path with forward slashes, as git does on every platform.
fn slashed(path: &Path) -> String {
    path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/")
}
