//! Bringing traces up to date with the session files that the person has let Baton read.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use baton_api::clients::ClientId;
use baton_api::conversation::SessionFolder;
use baton_api::daemon::FORMAT_WARNING;
use baton_clients::session::{self, Effort, READER_VERSION, Reading, SessionFile};
use baton_log::Id;
use baton_workspace::Checkout;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, params};

use super::dating;
use super::table::{self, KEPT};
use super::workplace::Workplace;
use crate::agent::Role;
use crate::call::Tx;
use crate::sql::Sql;
use crate::workspace::Place;
use crate::{Call, Result, agent, clock, workspace};

/// A caller waits for this many of the newest files, or this many bytes. The rest are read in the background.
const FILES_AT_ONCE: usize = 200;
const BYTES_AT_ONCE: u64 = 24 << 20;
/// A quick read takes about this much of a larger file.
const QUICK_READ_BYTES: u64 = 8 << 20;
/// How long a trace stays that `baton continue` read of a client which is not set up.
const LOAN: SignedDuration = SignedDuration::from_hours(24);

/// The session folders that may be read just now.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    is_enabled: bool,
    connected: Vec<SessionFolder>,
    /// Folders of clients that are not set up, which the person has asked to have read this once.
    lent: Vec<SessionFolder>,
    now: Timestamp,
    steady_since: Timestamp,
}

impl Sources {
    /// Asked afresh for each call, so that `setup --undo` and `traces.enabled` hold at once.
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

    pub fn lending(mut self, folders: Vec<SessionFolder>) -> Self {
        if self.is_enabled {
            self.lent = folders.into_iter().filter(|it| !self.connected.contains(it)).collect();
        }
        self
    }

    pub fn is_enabled(&self) -> bool {
        self.is_enabled
    }

    /// Whether this agent's session files are read as its hooks fire.
    pub fn reads(&self, agent: &str) -> bool {
        self.of_agent(agent).next().is_some()
    }

    /// When a row was written, given the clock's reading then. One from the future was there when the clock came back.
    pub(super) fn seen_at(&self, updated: Timestamp) -> Timestamp {
        if updated > self.now + clock::TOLERANCE { self.steady_since } else { updated }
    }

    /// Whether a stored trace may still be shown and kept.
    pub(super) fn allows(&self, client: &str, lent_until: Option<Timestamp>) -> bool {
        self.is_enabled && (lent_until > Some(self.now) || self.reads(client))
    }

    /// An agent that set-up connected has its client's name.
    fn of_agent(&self, agent: &str) -> impl Iterator<Item = &SessionFolder> {
        self.connected.iter().filter(move |folder| folder.client.as_str() == agent)
    }

    fn lent_until(&self, client: &ClientId) -> Option<Timestamp> {
        let is_connected = self.connected.iter().any(|folder| folder.client == *client);
        (!is_connected && self.lent.iter().any(|it| it.client == *client)).then(|| self.now + LOAN)
    }
}

/// A session file that has changed since it was read, and the project in which it was found.
#[derive(Clone)]
pub(super) struct Unread {
    pub file: SessionFile,
    pub found_in: Checkout,
    /// Where that project was before it was moved.
    pub former_roots: Vec<PathBuf>,
}

impl Unread {
    pub fn id(&self) -> Id {
        super::id(agent::id(self.file.client.as_str()), &self.file.conversation)
    }

    fn is_due(&self, db: &Connection) -> Result<bool> {
        let sql = "SELECT is_erased OR read_as IS ? FROM conversations WHERE id = ?";
        Ok(db.value(sql, (state_of(&self.file), self.id()))? != Some(true))
    }
}

/// Differs between conversations, when a file has changed, and after an upgrade, which may read or mask more.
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

/// Reads what is new in the session files of the call's project. No event marks every cut-off, so a brief begins here.
pub fn read_project(call: &Call, sources: &Sources) -> Result<()> {
    let Some(checkout) = &call.place.checkout else { return Ok(()) };
    if sources.connected.is_empty() && sources.lent.is_empty() {
        return Ok(());
    }
    let known = call.read(|db| table::folders(db, call))?;
    let projects = serde_json::to_string(&known)?;
    let former_roots = known.iter().filter(|root| !root.exists()).cloned().collect_vec();
    let roots = known.into_iter().chain(checkout.worktrees()).unique().collect_vec();
    let finder = &call.shared.conversations.finder;
    let find = |folder: &SessionFolder| {
        finder.in_project(folder.client.clone(), &folder.path, &roots, call.now - KEPT)
    };
    let lent = sources.lent.iter().flat_map(find).map(|file| (file, true));
    let files = sources.connected.iter().flat_map(find).map(|file| (file, false)).chain(lent);
    let mut due = call.read(|db| {
        // Nearly all are as they were, which one query tells.
        let sql = "SELECT read_as FROM conversations WHERE project IN (SELECT value FROM json_each(?)) AND read_as NOTNULL";
        let unchanged = HashSet::<Id>::from_iter(db.column(sql, [&projects])?);
        let mut due = Vec::new();
        for (file, is_lent) in files.filter(|(file, is_lent)| *is_lent || !unchanged.contains(&state_of(file))) {
            let unread =
                Unread { file, found_in: checkout.clone(), former_roots: former_roots.clone() };
            // An earlier loan may have ended, and is renewed by reading.
            if is_lent || unread.is_due(db)? {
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
    call.shared.conversations.following.read_later(partial.into_iter().chain(later));
    Ok(())
}

/// Reads what is new in the project of a conversation, which may be a fork of it.
pub fn read_beside(call: &Call, id: Id) -> Result<()> {
    let sources = Sources::current(call);
    let conversation = call.read(|db| table::load(db, &sources, id))?;
    let checkout = conversation.and_then(|it| workspace::checkout_at(call, &it.project));
    read_project(&call.clone().at(Place { checkout, ..Place::global() }), &sources)
}

/// Reads what is new in one conversation's session file, and gives that file. `hint` is where it may be.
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
    let finder = &call.shared.conversations.finder;
    let found = sources
        .of_agent(agent)
        .find_map(|folder| finder.conversation(folder.client.clone(), &folder.path, label, hint));
    let Some(file) = found else { return Ok(None) };
    let unread =
        Unread { file: file.clone(), found_in: found_in.clone(), former_roots: Vec::new() };
    if call.read(|db| unread.is_due(db))? {
        let partial = read(call, sources, vec![unread], Effort::Quick)?;
        call.shared.conversations.following.read_later(partial);
    }
    Ok(Some(file))
}

/// Reads the files and saves their traces in one commit. Gives back those that were too large to read whole.
pub(super) fn read(
    call: &Call,
    sources: &Sources,
    files: Vec<Unread>,
    effort: Effort,
) -> Result<Vec<Unread>> {
    let mut readings = Vec::new();
    for unread in files {
        let (client, lent_until) = (&unread.file.client, sources.lent_until(&unread.file.client));
        if !sources.allows(client.as_str(), lent_until)
            || call.read(|db| table::is_erased(db, unread.id()))?
        {
            continue;
        }
        let earlier = call.read(|db| earlier_reading(db, unread.id()))?;
        match session::read(&unread.file, earlier, effort) {
            Ok(reading) => {
                let workplace = Workplace::of(call, &reading.trace, &unread)?;
                readings.push((unread, reading, workplace));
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
            readings.into_iter().try_for_each(|(unread, reading, workplace)| {
                save(tx, &sources, &unread, reading, &workplace)
            })
        })?;
    }
    Ok(partial)
}

fn earlier_reading(db: &Connection, id: Id) -> Result<Option<Reading>> {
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
    workplace: &Workplace,
) -> Result<()> {
    let (id, client) = (unread.id(), &unread.file.client);
    let Reading { mut trace, bookmark, is_subagent } = reading;
    if tx.now >= clock::EARLIEST {
        dating::bound_trace(&mut trace, tx.now, unread.file.stamp.modified.min(tx.now));
    }
    let json = serde_json::to_string(&trace)?;
    let (is_old, is_partial) =
        (trace.active_at.is_some_and(|at| at < tx.now - KEPT), trace.is_partial);
    let is_kept = table::update(tx, sources, (client.as_str(), id), |conversation| {
        workplace.apply_to(conversation);
        let is_kept = !is_subagent && (!is_old || conversation.work.is_some());
        conversation.trace = Some(trace).filter(|trace| is_kept && !trace.steps.is_empty());
        is_kept
    })?;
    // A partial trace stays due, so that a restart of the daemon does not leave it partial.
    let read_as = (!is_partial).then(|| state_of(&unread.file));
    tx.db.run("UPDATE conversations SET read_as = ? WHERE id = ?", (read_as, id))?;
    if is_kept != Some(true) {
        return tx.db.run("DELETE FROM traces WHERE conversation = ?", [id]);
    }
    let row = params![
        id,
        client.as_str(),
        sources.lent_until(client).map(Timestamp::as_millisecond),
        VERSION.as_str(),
        serde_json::to_string(&unread.file)?,
        bookmark,
        json
    ];
    tx.db.run("REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?, ?)", row)
}

impl Call {
    /// Names each client whose latest session files all gave nothing, which is how a new format shows.
    pub fn trace_warnings(&self) -> Result<Vec<String>> {
        /// A shorter file may be that of a conversation in which nothing was said.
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
                    "{FORMAT_WARNING} of {client}, so a cut-off there leaves no task behind. Its format may have \
                     changed since this version of Baton."
                ));
            }
        }
        Ok(warnings)
    }
}
