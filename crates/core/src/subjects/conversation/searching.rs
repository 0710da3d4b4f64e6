//! The text by which a conversation is searched.

use std::path::Path;

use baton_api::trace::{Event, Step};
use baton_log::{Id, Migration};
use itertools::Itertools;
use rusqlite::Connection;

use super::{Conversation, table};
use crate::kernel::search::{Corpus, Document};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, agent};

pub static CONVERSATIONS: Corpus = Corpus::queued("conversations", describe);

/// SQL triggers queue each changed conversation for indexing, so that no way of changing or
/// deleting a trace can leave its text in the index.
pub const MIGRATION: Migration = Migration {
    name: "conversation/search/1",
    sql: "CREATE INDEX conversations_by_agent ON conversations (project, state ->> '$.agent') WHERE weight > 0;
          CREATE TRIGGER conversation_added AFTER INSERT ON conversations BEGIN
              INSERT INTO search_queue VALUES ('conversations', NEW.id) ON CONFLICT DO NOTHING; END;
          CREATE TRIGGER conversation_changed AFTER UPDATE OF state ON conversations BEGIN
              INSERT INTO search_queue VALUES ('conversations', NEW.id) ON CONFLICT DO NOTHING; END;
          CREATE TRIGGER conversation_deleted AFTER DELETE ON conversations BEGIN
              INSERT INTO search_queue VALUES ('conversations', OLD.id) ON CONFLICT DO NOTHING; END;
          CREATE TRIGGER trace_added AFTER INSERT ON traces BEGIN
              INSERT INTO search_queue VALUES ('conversations', NEW.conversation) ON CONFLICT DO NOTHING; END;
          CREATE TRIGGER trace_deleted AFTER DELETE ON traces BEGIN
              INSERT INTO search_queue VALUES ('conversations', OLD.conversation) ON CONFLICT DO NOTHING; END;",
};

/// Queues every conversation for indexing. It runs when the views are rebuilt, which empties the
/// search index.
pub const QUEUE_ALL: &str = "INSERT OR IGNORE INTO search_queue
                             SELECT 'conversations', id FROM conversations WHERE NOT is_erased ORDER BY active;";

/// A conversation's project may not be a registered workspace, so the index files conversations
/// under an id made from the project's folder.
fn folder_id(project: &Path) -> Id {
    Id::derive("project folder", &[project.as_os_str().as_encoded_bytes()])
}

/// The ids under which the index files the conversations of the caller's project.
pub fn indexed_under(db: &Connection, call: &Call) -> Result<Vec<Id>> {
    Ok(table::project_keys(db, call)?.iter().map(|folder| folder_id(folder)).collect())
}

fn describe(db: &Connection, id: Id) -> Result<Option<Document>> {
    let sql = "SELECT state, trace FROM conversations LEFT JOIN traces ON conversation = id
               WHERE id = ? AND NOT is_erased";
    let Some((state, trace)) = db.row::<(String, Option<String>)>(sql, [id])? else {
        return Ok(None);
    };
    let trace = trace.as_deref().map(serde_json::from_str).transpose()?;
    let conversation = Conversation { trace, ..serde_json::from_str(&state)? };
    let (text, files) = (conversation.searched_lines().join("\n"), conversation.touched_files());
    Ok((!text.is_empty() || !files.is_empty()).then(|| Document {
        workspace: folder_id(&conversation.project),
        owner: agent::id(&conversation.agent),
        text,
        files,
        time: conversation.active_at(),
    }))
}

impl Conversation {
    /// What was said and run in the conversation, the person's requests first.
    pub fn searched_lines(&self) -> impl Iterator<Item = &str> {
        let others = self.steps().iter().flat_map(|Step { event, .. }| match event {
            Event::Answer { question, text } => [question.as_ref(), Some(text)],
            Event::Message { text } | Event::Check { command: text, .. } => [Some(text), None],
            Event::Commit { id, subject } => [subject.as_ref(), id.as_ref()],
            Event::Switch { branch } => [Some(branch), None],
            Event::Request { .. } | Event::Edit { .. } | Event::Push { .. } => [None, None],
        });
        self.requests().chain(others.flatten().chain(self.todos()).map(String::as_str))
    }

    /// The files that the session file or the hooks show to have changed, relative to the worktree.
    pub fn touched_files(&self) -> Vec<String> {
        self.edited(None).into_iter().chain(self.changed.iter().cloned()).unique().collect()
    }
}
