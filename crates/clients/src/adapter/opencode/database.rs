//! Opens OpenCode's database without changing it, and finds conversations there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use baton_api::clients::ClientId;
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Result};

use super::Variant;
use crate::session::finder::{Header, Wanted};
use crate::session::{SessionFile, Stamp};

/// A SQL prefix that defines `family`: the conversation `?1` and its subagents, at any depth.
pub const FAMILY: &str = "WITH RECURSIVE family(id) AS (
    SELECT ?1 UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id
)";

/// Opens the database without creating any file. Even a read-only connection creates missing `-wal` and `-shm` files,
/// so the way of opening depends on which of them exist.
pub fn open(path: &Path) -> Result<Connection> {
    let has = |suffix: &str| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        Path::new(&name).exists()
    };
    let (has_log, has_index) = (has("-wal"), has("-shm"));
    let options = match (has_log, has_index) {
        (true, true) => "readonly_shm=1",
        (true, false) if cfg!(windows) => "vfs=win32-none",
        (true, false) => "vfs=unix-none",
        (false, _) => "immutable=1",
    };
    let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let database = Connection::open_with_flags(format!("file:{name}?{options}"), flags)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    database.busy_timeout(Duration::from_millis(100))?;
    if has_log && !has_index {
        // Exclusive mode keeps the write-ahead log's index in memory, so SQLite does not create a `-shm` file.
        database.pragma_update(None, "locking_mode", "EXCLUSIVE")?;
    }
    Ok(database)
}

impl Variant {
    /// The wanted conversations in the client's data folder.
    pub fn conversations(&self, folder: &Path, wanted: &Wanted) -> Vec<SessionFile> {
        let path = folder.join(self.adapter.program).with_extension("db");
        let found = path.is_file().then(|| conversations(&self.adapter.id, &path, wanted).ok());
        found.flatten().unwrap_or_default()
    }
}

fn conversations(client: &ClientId, path: &Path, wanted: &Wanted) -> Result<Vec<SessionFile>> {
    let database = open(path)?;
    // Run all queries in one transaction, so that the lock is taken only once.
    let database = database.unchecked_transaction()?;
    let mut sessions = database.prepare("SELECT id, parent_id, directory FROM session")?;
    // Find the latest change from the last few messages, since earlier ones no longer change. The session's own
    // timestamp is not updated by tool calls.
    let mut latest = database.prepare(&format!(
        "{FAMILY}, recent AS (
            SELECT message.id, message.time_updated FROM family JOIN message ON message.id IN (
                SELECT id FROM message WHERE session_id = family.id ORDER BY time_created DESC LIMIT 2
            )
        )
        SELECT coalesce(max(time), 0), coalesce(sum(bytes), 0) FROM (
            SELECT time_updated AS time, 1 AS bytes FROM session WHERE id = ?1
            UNION ALL SELECT time_updated, 1 FROM recent
            UNION ALL SELECT part.time_updated, octet_length(data)
                FROM recent CROSS JOIN part ON part.message_id = recent.id
        )"
    ))?;
    let headers = sessions.query_map([], |row| {
        let folders = vec![PathBuf::from(row.get::<_, String>(2)?)];
        Ok(Header { id: row.get(0)?, parent: row.get(1)?, folders, is_provisional: false })
    })?;
    let mut found = Vec::new();
    for header in headers.flatten().filter(|header| wanted.takes(header)) {
        let (time, bytes) = latest.query_row([&header.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
        found.push(SessionFile {
            client: client.clone(),
            conversation: header.id,
            path: path.to_owned(),
            stamp: Stamp { modified: Timestamp::from_millisecond(time).unwrap_or_default(), bytes },
            subagents: Vec::new(),
        });
    }
    Ok(found)
}
