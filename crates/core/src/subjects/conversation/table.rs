//! Loading and saving conversations.

use std::path::PathBuf;

use baton_api::trace::Trace;
use baton_log::Id;
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, Params, params};

use super::{Conversation, Sources};
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{self, Sql};
use crate::kernel::workspace::{Joins, WorkspaceId};
use crate::kernel::{Call, Result, Tx, erasure, workspace};

/// How long a conversation is kept after its last activity, unless its work item is still open.
pub(super) const KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The conversation with this id, unless it is unknown or erased.
pub fn load(
    db: &Connection,
    sources: &Sources,
    id: ConversationId,
) -> Result<Option<Conversation>> {
    Ok(select(db, sources, "id = ?", [id])?.pop())
}

pub fn require(db: &Connection, sources: &Sources, id: ConversationId) -> Result<Conversation> {
    Ok(load(db, sources, id)?.ok_or_else(|| id.unknown())?)
}

/// The conversations that belong to a work item, newest first.
pub fn of_work(db: &Connection, sources: &Sources, work: WorkId) -> Result<Vec<Conversation>> {
    select(db, sources, "work = ? ORDER BY active DESC LIMIT 20", [work])
}

/// Every conversation that belongs to a work item, or that did before it turned to another.
pub fn ever_of_work(db: &Connection, sources: &Sources, work: WorkId) -> Result<Vec<Conversation>> {
    let condition = "(work = ?1 OR id IN (SELECT conversation FROM past_work WHERE work = ?1))";
    select(db, sources, condition, [work])
}

/// The latest conversations in the caller's project that a brief could mention. Conversations that
/// a script started and that edited nothing are included only if there is room.
pub fn in_project(db: &Connection, call: &Call, sources: &Sources) -> Result<Vec<Conversation>> {
    select(db, sources, &format!("conversations.rowid IN ({LATEST})"), latest(db, call)?)
}

/// Whether [`in_project`] returns anything.
pub fn has_recent(db: &Connection, call: &Call) -> Result<bool> {
    Ok(db.value::<i64>(LATEST, latest(db, call)?)?.is_some())
}

/// The names of the agents that have conversations in the caller's project.
pub fn agents(db: &Connection, call: &Call) -> Result<Vec<String>> {
    let sql =
        "SELECT DISTINCT state ->> '$.agent' FROM conversations INDEXED BY conversations_by_agent
               WHERE project IN (SELECT value FROM json_each(?)) AND weight > 0";
    db.column(sql, [serde_json::to_string(&project_keys(db, call)?)?])
}

/// The rows of the conversations that were active since a time, in the caller's project or
/// everywhere, newest first. Those that a script started and that edited nothing are left out.
pub fn active_since(
    db: &Connection,
    call: &Call,
    since: Timestamp,
    everywhere: bool,
) -> Result<Vec<i64>> {
    let projects = if everywhere { known_projects(db)? } else { project_keys(db, call)? };
    let sql = "SELECT rowid FROM conversations WHERE project IN (SELECT value FROM json_each(?))
               AND weight = 2 AND active >= ? ORDER BY active DESC";
    db.column(sql, (serde_json::to_string(&projects)?, since.as_millisecond()))
}

/// Loads a conversation that [`active_since`] listed.
pub fn load_row(db: &Connection, sources: &Sources, row: i64) -> Result<Option<Conversation>> {
    Ok(select(db, sources, "conversations.rowid = ?", [row])?.pop())
}

/// The main folder, or the [`project_key`], of every project that is registered or has a conversation.
pub fn known_projects(db: &Connection) -> Result<Vec<PathBuf>> {
    let sql = "SELECT DISTINCT project FROM conversations WHERE project != '' UNION SELECT folder FROM folders";
    Ok(db.column::<String>(sql, [])?.into_iter().map(PathBuf::from).collect())
}

/// Selects a project's 40 most relevant recent conversations. Others can still be loaded by id or
/// through their work item.
const LATEST: &str =
    "SELECT rowid FROM conversations WHERE project IN (SELECT value FROM json_each(?1))
                      AND weight > 0 AND active > ?2 ORDER BY weight DESC, active DESC LIMIT 40";

fn latest(db: &Connection, call: &Call) -> Result<(String, i64)> {
    Ok((serde_json::to_string(&project_keys(db, call)?)?, (call.now - KEPT).as_millisecond()))
}

/// Whether a conversation belongs to the caller's project.
pub fn is_here(db: &Connection, call: &Call, conversation: &Conversation) -> Result<bool> {
    let is_beside =
        call.place.checkout.as_ref().is_some_and(|it| it.main_root == conversation.project);
    Ok(is_beside || project_keys(db, call)?.contains(&conversation.project))
}

/// Every value that the `project` column has for the caller's project: its folders, and the placeholders used for
/// conversations from other devices.
pub fn project_keys(db: &Connection, call: &Call) -> Result<Vec<PathBuf>> {
    let mut keys = folders(db, call)?;
    keys.extend(call.place.members.iter().copied().map(project_key));
    Ok(keys)
}

/// What stands for the project's folder in a row from another device, since the project may have no folder here yet.
pub fn project_key(workspace: Id) -> PathBuf {
    WorkspaceId(workspace).show().into()
}

/// The workspace of a conversation's project, if the project is registered.
pub fn project_workspace(
    db: &Connection,
    joins: &Joins,
    conversation: &Conversation,
) -> Result<Option<Id>> {
    let key = conversation.project.to_string_lossy();
    let workspace = match conversation.device {
        Some(_) => WorkspaceId::parse(&key).ok().map(|id| id.0),
        None => db.value("SELECT workspace FROM folders WHERE folder = ?", [&key])?,
    };
    Ok(workspace.map(|workspace| joins.representative(workspace)))
}

/// The name of a conversation's project, which is its folder's if the project is not registered.
pub fn project_name(db: &Connection, joins: &Joins, conversation: &Conversation) -> Result<String> {
    match project_workspace(db, joins, conversation)? {
        Some(workspace) => workspace::name(db, workspace),
        None => {
            Ok(conversation.project.file_name().unwrap_or_default().to_string_lossy().into_owned())
        }
    }
}

/// Every path that the main worktree of the caller's project has had on this machine.
pub(super) fn folders(db: &Connection, call: &Call) -> Result<Vec<PathBuf>> {
    let mut folders = workspace::folders(db, &call.place.members)?;
    let here = call.place.checkout.as_ref().map(|checkout| checkout.main_root.clone());
    folders.extend(here.filter(|here| !folders.contains(here)));
    folders.retain(|folder| folder.to_str().is_some());
    Ok(folders)
}

pub(super) fn select(
    db: &Connection,
    sources: &Sources,
    condition: &str,
    params: impl Params,
) -> Result<Vec<Conversation>> {
    let sql = format!(
        "SELECT state, updated, client, lent_until, trace FROM conversations LEFT JOIN traces ON conversation = id
         WHERE NOT is_erased AND {condition}"
    );
    type Row = (String, i64, Option<String>, Option<i64>, Option<String>);
    let decode = |(state, updated, client, allowed_until, trace): Row| {
        let is_allowed =
            client.is_some_and(|client| sources.allows(&client, allowed_until.map(sql::time)));
        let trace = trace.filter(|_| is_allowed).map(|json| serde_json::from_str::<Trace>(&json));
        let trace = trace.transpose()?.filter(|trace| !trace.steps.is_empty());
        let mut conversation = Conversation { trace, ..serde_json::from_str(&state)? };
        conversation.clamp_times(sources.seen_at(sql::time(updated)));
        Ok(conversation)
    };
    db.rows(&sql, params)?.into_iter().map(decode).collect()
}

/// Applies `change` to a conversation of `agent` and saves it, creating it if it is new. Saves
/// nothing and returns `None` if the conversation was erased or ends up in no project.
pub fn update<T>(
    tx: &Tx<'_>,
    sources: &Sources,
    (agent, id): (&str, ConversationId),
    change: impl FnOnce(&mut Conversation) -> T,
) -> Result<Option<T>> {
    if is_erased(tx.db, id)? {
        return Ok(None);
    }
    let new = || Conversation { id, agent: agent.to_owned(), ..Conversation::default() };
    let mut conversation = load(tx.db, sources, id)?.unwrap_or_else(new);
    let output = change(&mut conversation);
    let Some(project) = conversation.project.to_str().filter(|project| !project.is_empty()) else {
        return Ok(None);
    };
    let sql = "INSERT INTO conversations (id, project, active, updated, work, weight, state) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
               ON CONFLICT DO UPDATE SET project = ?2, active = ?3, updated = ?4, work = ?5, weight = ?6, state = ?7";
    let weight = if conversation.is_worth_mentioning() {
        2 - u8::from(conversation.is_trivial())
    } else {
        0
    };
    let row = params![
        id,
        project,
        conversation.active_at().min(tx.now).as_millisecond(),
        tx.now.as_millisecond(),
        conversation.work,
        weight,
        serde_json::to_string(&conversation)?
    ];
    tx.db.run(sql, row)?;
    tx.announce(id);
    if let Some(work) = conversation.work {
        tx.db.run("INSERT OR IGNORE INTO past_work VALUES (?, ?)", (work, id))?;
    }
    Ok(Some(output))
}

/// Whether the person has erased the conversation. The log is checked too, because this table is
/// local and lacks the erasure after a restore on a new machine.
pub fn is_erased(db: &Connection, id: ConversationId) -> Result<bool> {
    let marked = db.value("SELECT is_erased FROM conversations WHERE id = ?", [id])?;
    Ok(marked == Some(true) || erasure::was_erased_by_person(db, id)?)
}

/// The main folder of each project that has recent conversations, with the time of the latest in milliseconds.
pub fn active_projects(db: &Connection, call: &Call) -> Result<Vec<(String, i64)>> {
    let sql = "SELECT project, max(active) FROM conversations WHERE weight > 0 AND active > ? GROUP BY project";
    db.rows(sql, [(call.now - KEPT).as_millisecond()])
}
