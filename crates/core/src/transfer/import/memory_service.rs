//! Imports the export file and the SQLite database of the mcp-memory-service tool.

use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::{Connection, Row};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::note::{FileNotes, Note};
use crate::kernel::clock;

const FORMAT: &str = "mcp-memory-service";

/// One stored memory. The fields are loosely typed, because versions of the tool differ in which
/// fields they write and in their formats.
#[derive(Deserialize)]
struct Memory {
    content: String,
    #[serde(default)]
    tags: Value,
    #[serde(default)]
    created_at: Value,
    #[serde(default)]
    deleted_at: Value,
    #[serde(default)]
    superseded_by: Value,
    /// Only selected keys are read from this, because it also holds the person's past searches, which
    /// must not be imported.
    #[serde(default)]
    metadata: Value,
}

pub fn export(memories: &[&RawValue]) -> FileNotes {
    let mut reading = FileNotes::new(FORMAT);
    for (memory, number) in memories.iter().zip(1..) {
        add(&mut reading, number, serde_json::from_str(memory.get()).ok());
    }
    reading
}

pub const TABLES: &[&str] = &["memories"];

/// Reads the `memories` table. Returns `None` if its columns show that it belongs to another
/// program.
pub fn database(db: &Connection) -> rusqlite::Result<Option<FileNotes>> {
    let mut query = db.prepare("SELECT * FROM memories")?;
    if !["id", "content_hash", "content"].iter().all(|name| query.column_index(name).is_ok()) {
        return Ok(None);
    }
    let mut reading = FileNotes::new(FORMAT);
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        add(&mut reading, row.get("id")?, Memory::in_row(row));
    }
    Ok(Some(reading))
}

fn add(reading: &mut FileNotes, number: i64, memory: Option<Memory>) {
    let place = format!("memory {number}");
    let Some(memory) = memory else { return reading.leave_out(place, "It has no `content`.") };
    let is_set = |value: &Value| !value.is_null() && value != "";
    if is_set(&memory.deleted_at) {
        return reading.leave_out(place, "The source has deleted it.");
    }
    if is_set(&memory.superseded_by) || is_set(&memory.metadata["superseded_by"]) {
        return reading.leave_out(place, "The source has replaced it with a later one.");
    }
    let tags = match &memory.tags {
        Value::Array(tags) => tags.iter().filter_map(Value::as_str).collect_vec(),
        tags => tags.as_str().unwrap_or_default().split(',').collect(),
    };
    let mut tags = tags.into_iter().map(str::trim).filter(|tag| !tag.is_empty());
    reading.notes.push(Note {
        place,
        entity: tags.next().unwrap_or("memory").into(),
        label: tags.join(" "),
        author: memory.metadata["agent_id"].as_str().map(str::to_owned),
        written: time(&memory.created_at),
        text: memory.content,
        ..Note::default()
    });
}

fn time(value: &Value) -> Option<Timestamp> {
    match value.as_f64().or_else(|| value.as_str()?.parse().ok()) {
        Some(seconds) => Timestamp::from_millisecond((seconds * 1000.0) as i64).ok(),
        None => clock::parse("created_at", value.as_str()?).ok(),
    }
}

impl Memory {
    fn in_row(row: &Row<'_>) -> Option<Self> {
        let text = |column| row.get::<_, String>(column).ok();
        let value = |column| row.get::<_, f64>(column).map_or(text(column).into(), Value::from);
        let metadata = text("metadata").and_then(|json| serde_json::from_str(&json).ok());
        Some(Self {
            content: text("content")?,
            tags: value("tags"),
            created_at: value("created_at"),
            deleted_at: value("deleted_at"),
            superseded_by: value("superseded_by"),
            metadata: metadata.unwrap_or_default(),
        })
    }
}
