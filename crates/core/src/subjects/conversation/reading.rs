//! Updates traces (Baton's summaries of conversations) from the session files that the person has
//! allowed Baton to read.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use baton_api::clients::ClientId;
use baton_api::conversation::SessionFolder;
use baton_clients::session::{self, Effort, READER_VERSION, Reading, SessionFile};
use baton_log::Id;
use baton_workspace::Checkout;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};

use super::Runtime;
use super::location::Location;
use super::table::{self, KEPT};
use super::timestamps;
use crate::kernel::agent::ConversationId;
use crate::kernel::agent::{self, Role};
use crate::kernel::sql::Sql;
use crate::kernel::workspace::{self, Place};
use crate::kernel::{Call, Result, Tx, clock};

/// The most session files, and the most bytes, that are read while a caller waits, newest file
/// first. The remaining files are read in the background.
const FILES_AT_ONCE: usize = 200;
const BYTES_AT_ONCE: u64 = 24 << 20;
/// How many of the folders above a repository are searched for conversations that began there.
const PARENTS_SEARCHED: usize = 3;
/// Roughly how many bytes a quick read takes from a large session file.
const QUICK_READ_BYTES: u64 = 8 << 20;
/// `baton continue` can read the session files of a client that `baton setup` has not connected.
/// This is how long what it read is kept.
const TEMPORARY_ACCESS: SignedDuration = SignedDuration::from_hours(24);

/// The folders of session files that Baton currently has the person's permission to read.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    is_enabled: bool,
    connected: Vec<SessionFolder>,
    /// Session folders of clients that are not connected to Baton, which the person has allowed to be
    /// read for this call only.
    temporary: Vec<SessionFolder>,
    now: Timestamp,
    steady_since: Timestamp,
}

impl Sources {
    /// Reads the current permissions. They are not cached, so that `baton setup --undo` and the
    /// `traces.enabled` setting take effect immediately.
    pub fn current(call: &Call) -> Self {
        let environment = &call.shared.environment;
        let none =
            Self { now: call.now, steady_since: clock::steady_since(call), ..Self::default() };
        if !(environment.traces_enabled)(&environment.home) {
            return none;
        }
        let connected = baton_clients::session_folders(&environment.home).into_iter();
        let connected = connected.map(|(client, path)| SessionFolder { client, path }).collect();
        Self { is_enabled: true, connected, ..none }
    }

    pub fn with_temporary(mut self, folders: Vec<SessionFolder>) -> Self {
        if self.is_enabled {
            self.temporary =
                folders.into_iter().filter(|it| !self.connected.contains(it)).collect();
        }
        self
    }

    pub fn is_enabled(&self) -> bool {
        self.is_enabled
    }

    /// Whether Baton may read this agent's session files, because `baton setup` connected its
    /// client.
    pub fn reads(&self, agent: &str) -> bool {
        self.of_agent(agent).next().is_some()
    }

    /// The time to assume for a row's last update. A stored time in the future means that the clock
    /// was wrong, so the time at which the clock was set back is used instead.
    pub(super) fn seen_at(&self, updated: Timestamp) -> Timestamp {
        if updated > self.now + clock::TOLERANCE { self.steady_since } else { updated }
    }

    /// Whether what was read from a client's session file may still be shown and kept: the client
    /// must be connected, or the temporary permission must not have expired.
    pub(super) fn allows(&self, client: &str, allowed_until: Option<Timestamp>) -> bool {
        self.is_enabled && (allowed_until > Some(self.now) || self.reads(client))
    }

    /// The agent's session folders. `baton setup` names each agent after its client, so the two are
    /// matched by name.
    fn of_agent(&self, agent: &str) -> impl Iterator<Item = &SessionFolder> {
        self.connected.iter().filter(move |folder| folder.client.as_str() == agent)
    }

    fn allowed_until(&self, client: &ClientId) -> Option<Timestamp> {
        let is_connected = self.connected.iter().any(|folder| folder.client == *client);
        (!is_connected && self.temporary.iter().any(|it| it.client == *client))
            .then(|| self.now + TEMPORARY_ACCESS)
    }
}

/// A session file that is waiting to be read, and the project in which it was found.
#[derive(Clone)]
pub(super) struct Unread {
    pub file: SessionFile,
    pub found_in: Checkout,
    /// The folders that the project was in before it was moved or renamed.
    pub former_roots: Vec<PathBuf>,
}

impl Unread {
    pub fn id(&self) -> ConversationId {
        super::id(agent::id(self.file.client.as_str()), &self.file.conversation)
    }

    fn is_due(&self, db: &Connection) -> Result<bool> {
        let sql = "SELECT is_erased OR read_as IS ? FROM conversations WHERE id = ?";
        Ok(db.value(sql, (state_of(&self.file), self.id()))? != Some(true))
    }
}

/// A hash that changes whenever a session file must be read again: when its size or time changes,
/// and when Baton is upgraded, since a new version may extract more or mask more secrets.
fn state_of(file: &SessionFile) -> Id {
    let SessionFile { client, conversation, stamp, .. } = file;
    let (modified, bytes) =
        (stamp.modified.as_nanosecond().to_le_bytes(), stamp.bytes.to_le_bytes());
    Id::derive(
        "read",
        &[
            VERSION.as_bytes(),
            client.as_str().as_bytes(),
            conversation.as_bytes(),
            &modified,
            &bytes,
        ],
    )
}

static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{} {READER_VERSION}", baton_api::VERSION));

/// Reads what is new in the session files of the caller's project. Every brief does this first,
/// because an agent can be cut off without any hook firing.
pub fn read_project(call: &Call, sources: &Sources) -> Result<()> {
    let Some(checkout) = &call.place.checkout else { return Ok(()) };
    if sources.connected.is_empty() && sources.temporary.is_empty() {
        return Ok(());
    }
    let known = call.read(|db| table::folders(db, call))?;
    let projects = serde_json::to_string(&known)?;
    let former_roots = known.iter().filter(|root| !root.exists()).cloned().collect_vec();
    let roots = known.into_iter().chain(checkout.worktrees()).unique().collect_vec();
    // An agent that was started in a plain folder such as `~/code` may have worked on this repository.
    let parents =
        checkout.main_root.ancestors().skip(1).take(PARENTS_SEARCHED).filter(|_| checkout.is_git());
    let is_plain =
        |folder: &&Path| workspace::checkout_at(call, folder).is_some_and(|it| !it.is_git());
    let parents = parents.take_while(is_plain).map(Path::to_owned).collect_vec();
    let finder = &call.shared.state::<Runtime>().finder;
    let find = |folder: &SessionFolder| {
        finder.in_project(folder.client.clone(), &folder.path, &roots, &parents, call.now - KEPT)
    };
    let temporary = sources.temporary.iter().flat_map(find).map(|file| (file, true));
    let files = sources.connected.iter().flat_map(find).map(|file| (file, false)).chain(temporary);
    let mut due = call.read(|db| {
        // Most session files have not changed since the last read, and this one query identifies
        // them all.
        let sql = "SELECT read_as FROM conversations WHERE project IN (SELECT value FROM json_each(?)) AND read_as NOTNULL";
        let unchanged = HashSet::<Id>::from_iter(db.column(sql, [&projects])?);
        let mut due = Vec::new();
        for (file, is_temporary) in files.filter(|(file, is_temporary)| *is_temporary || !unchanged.contains(&state_of(file))) {
            let unread =
                Unread { file, found_in: checkout.clone(), former_roots: former_roots.clone() };
            // A file read under temporary permission is read even if unchanged, since that renews a
            // permission which may have expired.
            if is_temporary || unread.is_due(db)? {
                due.push(unread);
            }
        }
        Ok(due)
    })?;

    due.sort_by_key(|unread| Reverse(unread.file.stamp.modified));
    let mut bytes = 0;
    let fits = |unread: &&Unread| {
        bytes += unread.file.stamp.bytes.min(QUICK_READ_BYTES);
        bytes <= BYTES_AT_ONCE
    };
    let later = due.split_off(due.iter().take(FILES_AT_ONCE).take_while(fits).count());
    let partial = read(call, sources, due, Effort::Quick)?;
    call.shared.state::<Runtime>().following.read_later(partial.into_iter().chain(later));
    Ok(())
}

/// Reads what is new in the session files of the project that conversation `id` is in, so that any
/// forked copies of that conversation become known.
pub fn read_project_of(call: &Call, id: ConversationId) -> Result<()> {
    let sources = Sources::current(call);
    let conversation = call.read(|db| table::load(db, &sources, id))?;
    let checkout = conversation.and_then(|it| workspace::checkout_at(call, &it.project));
    read_project(&call.clone().at(Place { checkout, ..Place::global() }), &sources)
}

/// Finds one conversation's session file, reads what is new in it, and returns the file. `hint` is
/// a path to try first.
pub fn read_one(
    call: &Call,
    sources: &Sources,
    (agent, label): (&str, &str),
    hint: Option<&Path>,
    found_in: &Checkout,
) -> Result<Option<SessionFile>> {
    if call.caller.role == Role::KeyHolder {
        return Ok(None);
    }
    let finder = &call.shared.state::<Runtime>().finder;
    let found = sources
        .of_agent(agent)
        .find_map(|folder| finder.conversation(folder.client.clone(), &folder.path, label, hint));
    let Some(file) = found else { return Ok(None) };
    let unread =
        Unread { file: file.clone(), found_in: found_in.clone(), former_roots: Vec::new() };
    if call.read(|db| unread.is_due(db))? {
        let partial = read(call, sources, vec![unread], Effort::Quick)?;
        call.shared.state::<Runtime>().following.read_later(partial);
    }
    Ok(Some(file))
}

/// Reads the session files and saves their traces in one transaction. Returns the files that were
/// too large to read completely with this `effort`.
pub(super) fn read(
    call: &Call,
    sources: &Sources,
    files: Vec<Unread>,
    effort: Effort,
) -> Result<Vec<Unread>> {
    let mut readings = Vec::new();
    for unread in files {
        let (client, allowed_until) =
            (&unread.file.client, sources.allowed_until(&unread.file.client));
        if !sources.allows(client.as_str(), allowed_until)
            || call.read(|db| table::is_erased(db, unread.id()))?
        {
            continue;
        }
        let earlier = call.read(|db| earlier_reading(db, unread.id()))?;
        match session::read(&unread.file, earlier, effort) {
            Ok(reading) => {
                let location = Location::of(call, &reading.trace, &unread)?;
                readings.push((unread, reading, location));
            }
            Err(error) => {
                tracing::warn!(%client, kind = %error.kind(), "a session file was not read")
            }
        }
    }
    let partial = readings.iter().filter(|(_, reading, _)| reading.trace.is_partial);
    let partial = partial.map(|(unread, ..)| unread.clone()).collect();
    if !readings.is_empty() {
        let sources = sources.clone();
        call.write_aside(move |tx| {
            readings.into_iter().try_for_each(|(unread, reading, location)| {
                save(tx, &sources, &unread, reading, &location)
            })
        })?;
    }
    Ok(partial)
}

fn earlier_reading(db: &Connection, id: ConversationId) -> Result<Option<Reading>> {
    let sql = "SELECT trace, bookmark FROM traces WHERE conversation = ? AND version = ?";
    let Some((trace, bookmark)) = db.row::<(String, String)>(sql, (id, VERSION.as_str()))? else {
        return Ok(None);
    };
    Ok(Some(Reading { trace: serde_json::from_str(&trace)?, bookmark, is_subagent: false }))
}

fn save(
    tx: &Tx<'_>,
    sources: &Sources,
    unread: &Unread,
    reading: Reading,
    location: &Location,
) -> Result<()> {
    let (id, client) = (unread.id(), &unread.file.client);
    let Reading { mut trace, bookmark, is_subagent } = reading;
    if tx.now >= clock::EARLIEST {
        timestamps::clamp_trace_times(&mut trace, tx.now, unread.file.stamp.modified.min(tx.now));
    }
    let json = serde_json::to_string(&trace)?;
    let (is_old, is_partial) =
        (trace.active_at.is_some_and(|at| at < tx.now - KEPT), trace.is_partial);
    let is_kept = table::update(tx, sources, (client.as_str(), id), |conversation| {
        location.apply_to(conversation);
        let is_kept = !is_subagent && (!is_old || conversation.work.is_some());
        conversation.trace = Some(trace).filter(|trace| is_kept && !trace.steps.is_empty());
        is_kept
    })?;
    // Do not mark a partly read file as read, so that it is finished even if the daemon restarts.
    let read_as = (!is_partial).then(|| state_of(&unread.file));
    tx.db.run("UPDATE conversations SET read_as = ? WHERE id = ?", (read_as, id))?;
    if is_kept != Some(true) {
        return tx.db.run("DELETE FROM traces WHERE conversation = ?", [id]);
    }
    let row = params![
        id,
        client.as_str(),
        sources.allowed_until(client).map(Timestamp::as_millisecond),
        VERSION.as_str(),
        serde_json::to_string(&unread.file)?,
        bookmark,
        json
    ];
    tx.db.run("REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?)", row)
}

impl Call {
    /// A warning for each client whose latest session files all yielded no steps, which usually
    /// means that the client has changed its file format.
    pub fn trace_warnings(&self) -> Result<Vec<String>> {
        /// Smaller session files are ignored, because they may really hold an empty conversation.
        const SUBSTANTIAL_BYTES: u64 = 16 << 10;
        let sql = "SELECT json_array_length(trace, '$.steps') = 0 FROM traces
                   WHERE client = ? AND file ->> '$.stamp.bytes' > ? ORDER BY file ->> '$.stamp.modified' DESC LIMIT 3";
        let mut warnings = Vec::new();
        for client in
            Sources::current(self).connected.iter().map(|it| it.client.to_string()).unique()
        {
            let are_empty: Vec<bool> =
                self.read(|db| db.column(sql, (&client, SUBSTANTIAL_BYTES)))?;
            if !are_empty.is_empty() && are_empty.into_iter().all(|is_empty| is_empty) {
                warnings.push(format!(
                    "Nothing could be read from the latest session files of {client}, so a cut-off there leaves no \
                     task behind. Its format may have changed since this version of Baton."
                ));
            }
        }
        Ok(warnings)
    }
}
