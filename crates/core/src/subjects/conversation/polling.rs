//! Reads session files in the background: those of active conversations as they change, and those
//! that a brief skipped or read only in part in order to answer quickly.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use baton_api::Operation;
use baton_api::conversation::ListConversations;
use baton_api::event::Hook;
use baton_api::trace::Ending;
use baton_clients::process::is_alive;
use baton_clients::session::{Effort, SessionFile};
use baton_workspace::Checkout;
use parking_lot::{Condvar, Mutex};
use rusqlite::Connection;

use super::reading::{self, Sources, Unread};
use super::{Conversation, Runtime, table};
use crate::kernel::agent::ConversationId;
use crate::kernel::sql::Sql;
use crate::kernel::workspace::{self, Place};
use crate::kernel::{Call, Core, Result};

const POLL_INTERVAL: Duration = Duration::from_secs(2);
/// How long a conversation's session file is polled after its last hook call. Polling resumes at
/// the next hook call, and a brief reads the file in any case.
const FOLLOWED_FOR: Duration = Duration::from_secs(2 * 60 * 60);
const MOST_FOLLOWED: usize = 256;
/// The shortest time between two searches of every project for session files that no hook reported.
const BETWEEN_DISCOVERIES: Duration = Duration::from_secs(60);
const FILES_PER_COMMIT: usize = 32;
/// Looking for changed session files costs a system call for each. A search waits for that only if
/// there are at most this many conversations, and at most the number of projects below.
const MOST_CONVERSATIONS_AWAITED: usize = 1000;
const MOST_PROJECTS_AWAITED: usize = 20;

#[derive(Default)]
pub struct Following {
    tasks: Mutex<Tasks>,
    added: Condvar,
}

#[derive(Default)]
struct Tasks {
    live: HashMap<ConversationId, Live>,
    backlog: HashMap<ConversationId, Unread>,
    /// The projects in which to look for changed session files, by their main folder.
    projects: HashMap<PathBuf, Checkout>,
    /// Whether to look for changed session files in every known project.
    is_discovery_due: bool,
    discovered_at: Option<Instant>,
}

#[derive(Clone)]
struct Live {
    agent: String,
    hook: Hook,
    file: Option<PathBuf>,
    checkout: Checkout,
    last_hook_at: Instant,
}

impl Following {
    /// Starts, or extends, polling of the session file of the conversation that just called a hook.
    pub fn follow(&self, call: &Call, id: ConversationId, hook: &Hook, checkout: &Checkout) {
        self.follow_as(call.caller.name(), id, hook, checkout);
    }

    /// Polls again the session file of a conversation whose client is still at work, though polling has stopped because
    /// the daemon was restarted or no hook has fired for hours.
    pub fn resume(&self, db: &Connection, call: &Call, conversation: &Conversation) -> Result<()> {
        let Conversation { id, process, .. } = *conversation;
        if conversation.trace.is_none()
            || conversation.ending() == Ending::Finished
            || self.tasks.lock().live.contains_key(&id)
            || !conversation.is_alive()
        {
            return Ok(());
        }
        let file = db.value::<String>("SELECT file FROM traces WHERE conversation = ?", [id])?;
        let file: Option<SessionFile> = file.as_deref().map(serde_json::from_str).transpose()?;
        if let Some((file, checkout)) = file.zip(workspace::checkout_at(call, &conversation.root)) {
            let (label, session_file) = (file.conversation, Some(file.path));
            let hook = Hook { conversation: label, session_file, process, ..Hook::default() };
            self.follow_as(&conversation.agent, id, &hook, &checkout);
        }
        Ok(())
    }

    /// The conversations whose session files are being polled.
    pub(super) fn followed(&self) -> Vec<ConversationId> {
        self.tasks.lock().live.keys().copied().collect()
    }

    /// Has every known project searched in the background for changed session files, unless that was just done.
    pub fn discover(&self) {
        let mut tasks = self.tasks.lock();
        if tasks.discovered_at.is_none_or(|at| at.elapsed() > BETWEEN_DISCOVERIES) {
            (tasks.is_discovery_due, tasks.discovered_at) = (true, Some(Instant::now()));
            self.added.notify_one();
        }
    }

    fn follow_as(&self, agent: &str, id: ConversationId, hook: &Hook, checkout: &Checkout) {
        let live = Live {
            agent: agent.to_owned(),
            hook: hook.clone(),
            file: hook.session_file.clone(),
            checkout: checkout.for_later(),
            last_hook_at: Instant::now(),
        };
        let mut tasks = self.tasks.lock();
        if tasks.live.len() < MOST_FOLLOWED || tasks.live.contains_key(&id) {
            tasks.live.insert(id, live);
            self.added.notify_one();
        }
    }

    pub(super) fn read_later(&self, files: impl IntoIterator<Item = Unread>) {
        self.tasks.lock().backlog.extend(files.into_iter().map(|unread| (unread.id(), unread)));
        self.added.notify_one();
    }

    /// Blocks until there is a session file to poll or to read, so that an idle daemon uses no CPU.
    fn await_tasks(&self) {
        let is_idle = |tasks: &mut Tasks| {
            tasks.live.is_empty()
                && tasks.backlog.is_empty()
                && tasks.projects.is_empty()
                && !tasks.is_discovery_due
        };
        self.added.wait_while(&mut self.tasks.lock(), is_idle);
    }

    fn next_batch(&self) -> Vec<Unread> {
        let mut tasks = self.tasks.lock();
        tasks.backlog.extract_if(|_, _| true).take(FILES_PER_COMMIT).map(|(_, it)| it).collect()
    }

    fn poll_live(&self, call: &Call, sources: &Sources) -> Result<()> {
        let followed = self.tasks.lock().live.clone();
        for (id, Live { agent, hook, file, checkout, last_hook_at }) in followed {
            // Decide whether the conversation is over before reading its file, so that the final
            // read includes everything that the client wrote.
            let is_over = hook.is_leaving
                || last_hook_at.elapsed() > FOLLOWED_FOR
                || hook.process.is_some_and(|process| !is_alive(process));
            let name = (agent.as_str(), hook.conversation.as_str());
            let found = reading::read_one(call, sources, name, file.as_deref(), &checkout);

            let mut tasks = self.tasks.lock();
            let Some(live) = tasks.live.get_mut(&id).filter(|it| it.last_hook_at == last_hook_at)
            else {
                continue;
            };
            match found {
                Ok(Some(file)) if !is_over => live.file = Some(file.path),
                // Wait only a few rounds for a missing session file to appear. Searching for it is
                // slow, and the conversation's next hook call will search again.
                Ok(None) if !is_over && last_hook_at.elapsed() < 5 * POLL_INTERVAL => {}
                outcome => {
                    tasks.live.remove(&id);
                    outcome?;
                }
            }
        }
        Ok(())
    }
}

/// Reads what is new in these projects' session files, for a search or a log, and returns whether no
/// file is known to be waiting. Where there are very many files, they are looked through in the
/// background. The conversations whose hooks have fired are current in any case.
pub fn refresh(call: &Call, sources: &Sources, projects: Vec<Checkout>) -> Result<bool> {
    let projects: HashMap<_, _> =
        projects.into_iter().map(|it| (it.main_root.clone(), it)).collect();
    let folders =
        serde_json::to_string(&Vec::from_iter(projects.keys().filter_map(|it| it.to_str())))?;
    let sql = "SELECT true FROM conversations WHERE project IN (SELECT value FROM json_each(?)) LIMIT 1 OFFSET ?";
    let is_crowded =
        call.read(|db| db.value::<bool>(sql, (folders, MOST_CONVERSATIONS_AWAITED)))?;

    let following = &call.shared.state::<Runtime>().following;
    if is_crowded.is_some() || projects.len() > MOST_PROJECTS_AWAITED {
        following.tasks.lock().projects.extend(projects);
        following.added.notify_one();
    } else if let Err(failure) =
        projects.into_values().try_for_each(|it| read_in(call, sources, it))
    {
        // After a failure, as on a full disk, what was read earlier can still be shown.
        tracing::warn!(error = %failure.0, "traces were not brought up to date");
    }
    Ok(following.tasks.lock().backlog.is_empty())
}

/// The main checkout of every project on this machine that is registered or has a conversation.
pub fn known_checkouts(call: &Call) -> Result<Vec<Checkout>> {
    let mut folders = call.read(table::known_projects)?;
    folders.retain(|folder| folder.is_absolute());
    Ok(folders.iter().filter_map(|folder| workspace::checkout_at(call, folder)).collect())
}

fn read_in(call: &Call, sources: &Sources, checkout: Checkout) -> Result<()> {
    if call.place.checkout.as_ref().is_some_and(|here| here.main_root == checkout.main_root) {
        return reading::read_project(call, sources);
    }
    reading::read_project(
        &call.clone().at(Place { checkout: Some(checkout), ..Place::global() }),
        sources,
    )
}

impl Core {
    /// The background loop that reads changed session files, until the daemon stops.
    pub fn follow_conversations(&self) {
        let following = &self.shared.state::<Runtime>().following;
        while !self.is_stopping() {
            following.await_tasks();
            // Besides pacing the loop, this lets the call that queued the work finish first.
            std::thread::sleep(POLL_INTERVAL);
            if let Err(failure) = self.read_followed() {
                tracing::warn!(error = %failure.0, "traces were not brought up to date");
            }
        }
    }

    fn read_followed(&self) -> Result<()> {
        let following = &self.shared.state::<Runtime>().following;
        let mut projects = std::mem::take(&mut following.tasks.lock().projects);
        if std::mem::take(&mut following.tasks.lock().is_discovery_due) {
            let known = known_checkouts(&self.own_call(ListConversations::NAME)?)?;
            projects.extend(known.into_iter().map(|it| (it.main_root.clone(), it)));
        }
        for checkout in projects.into_values() {
            let call = self.own_call(ListConversations::NAME)?;
            read_in(&call, &Sources::current(&call), checkout)?;
        }
        loop {
            let call = self.own_call(ListConversations::NAME)?;
            let (sources, batch) = (Sources::current(&call), following.next_batch());
            if batch.is_empty() || self.is_stopping() {
                return following.poll_live(&call, &sources);
            }
            reading::read(&call, &sources, batch, Effort::Whole)?;
        }
    }
}
