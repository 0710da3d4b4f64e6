//! What a connected client has been seen to do: whether it runs Baton's hooks, and whether Baton can read the session
//! files that it writes. This catches the causes that no setting shows, such as a new version of the client.

use std::path::PathBuf;

use baton_api::trace::{Event, Trace};
use jiff::{SignedDuration, Timestamp};

use super::receipt::Receipts;
use super::{consent, firings};
use crate::session::{self, Effort, Finder, Newest};
use crate::{Adapter, Machine};

/// How far apart a client may write a prompt to its session file and run the hook for it.
const LAG: SignedDuration = SignedDuration::from_secs(60);

pub struct Evidence {
    /// When the client last ran one of Baton's hooks.
    pub fired_at: Option<Timestamp>,
    /// When the person last gave the client a prompt, if no hook ran for it although the hooks were in place.
    pub unhooked_prompt_at: Option<Timestamp>,
    /// `None` if Baton does not read this client's session files, or may not.
    pub session: Option<NewestSession>,
}

pub enum NewestSession {
    /// The client has not been used.
    Absent,
    /// The client has had a prompt, as its hook shows, which is in no session file in this folder.
    NotFound(PathBuf),
    Unreadable(PathBuf),
    Read,
}

impl Evidence {
    /// Gathers the evidence. Session files are opened only if `reads_sessions` and the person has agreed to that.
    pub fn of(adapter: &Adapter, machine: &Machine, reads_sessions: bool) -> Self {
        let (data, client) = (&machine.data, &adapter.id);
        let fired_at = firings::last(data, client);
        let folder = adapter.session_folder(machine);
        let Some(folder) = folder.filter(|it| reads_sessions && consent::covers(data, client, it))
        else {
            return Self { fired_at, unhooked_prompt_at: None, session: None };
        };
        let prompted_at = firings::last_of(data, client, "prompt");
        let is_behind =
            |at: Timestamp| prompted_at.is_some_and(|prompt| prompt.duration_since(at) > LAG);
        let mut request_at = None;
        let session = match Finder::newest(client, &folder) {
            None if prompted_at.is_none() => NewestSession::Absent,
            None => NewestSession::NotFound(folder),
            Some(newest) if is_behind(newest.modified()) => NewestSession::NotFound(folder),
            Some(Newest::Unrecognised(path, _)) => NewestSession::Unreadable(path),
            Some(Newest::Conversation(file)) => {
                let trace = session::read(&file, None, Effort::Quick)
                    .map(|it| it.trace)
                    .unwrap_or_default();
                request_at = last_request_at(&trace).map(|at| at.min(file.stamp.modified));
                // A conversation that took over or was forked need have no request of its own.
                let is_continuation = trace.took_over.is_some() || trace.forked_from.is_some();
                match request_at.is_some() || is_continuation {
                    true => NewestSession::Read,
                    false => NewestSession::Unreadable(file.path),
                }
            }
        };
        let receipts = Receipts::new(data);
        let set_up_at =
            (adapter.files)(machine).iter().filter_map(|it| receipts.kept_at(&it.path)).max();
        let is_unhooked = |at: &Timestamp| {
            adapter.hooks.is_some()
                && Some(*at) > set_up_at
                && fired_at.is_none_or(|fired| at.duration_since(fired) > LAG)
        };
        Self {
            fired_at,
            unhooked_prompt_at: request_at.filter(is_unhooked),
            session: Some(session),
        }
    }
}

fn last_request_at(trace: &Trace) -> Option<Timestamp> {
    trace.steps.iter().rfind(|step| matches!(step.event, Event::Request { .. })).map(|step| step.at)
}
