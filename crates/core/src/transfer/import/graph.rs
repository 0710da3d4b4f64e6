//! Imports knowledge graphs: the JSON Lines file of the server-memory tool, and the export and
//! database of mcp-memory.

use jiff::Timestamp;
use rusqlite::Connection;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::note::{FileNotes, Note};

const NO_OBSERVATIONS: &str = "It is an entity with no observations.";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entity {
    name: String,
    entity_type: Option<String>,
    observations: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Relation {
    from: String,
    to: String,
    relation_type: String,
}

/// One line of a server-memory file. The variants are told apart by their fields, so the `type`
/// field is not needed.
#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Entity(Entity),
    Relation(Relation),
}

/// Reads a server-memory file. Returns `None` if no line is an entity or a relation.
pub fn lines(text: &str) -> Option<FileNotes> {
    let mut reading = FileNotes::new("server-memory");
    let mut is_graph = false;
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let place = format!("line {number}");
        let record = serde_json::from_str(line);
        is_graph |= record.is_ok();
        match record {
            Ok(Line::Entity(entity)) => entity.add_to(&mut reading, &place),
            Ok(Line::Relation(relation)) => reading.notes.push(relation.note(place)),
            Err(error) if error.is_eof() => reading.leave_out(place, "It is cut short."),
            Err(_) => reading.leave_out(place, "It is not an entity or a relation in JSON."),
        }
    }
    is_graph.then_some(reading)
}

pub fn export(entities: &[&RawValue], relations: &[&RawValue]) -> FileNotes {
    let mut reading = FileNotes::new("mcp-memory");
    for (entity, number) in entities.iter().zip(1..) {
        let place = format!("entity {number}");
        match serde_json::from_str::<Entity>(entity.get()) {
            Ok(entity) => entity.add_to(&mut reading, &place),
            Err(_) => reading.leave_out(place, "It needs a `name` and a list of `observations`."),
        }
    }
    for (relation, number) in relations.iter().zip(1..) {
        let place = format!("relation {number}");
        match serde_json::from_str::<Relation>(relation.get()) {
            Ok(relation) => reading.notes.push(relation.note(place)),
            Err(_) => reading.leave_out(place, "It needs `from`, `to` and `relationType`."),
        }
    }
    reading
}

pub const TABLES: &[&str] = &["entity", "observation", "relation", "type_dict"];

/// Reads an mcp-memory database. An entity with any flag set counts as deleted, because mcp-memory
/// itself hides it.
pub fn database(db: &Connection) -> rusqlite::Result<FileNotes> {
    let mut reading = FileNotes::new("mcp-memory");
    let time = |micros| Timestamp::from_microsecond(micros).ok();

    let mut observations = db.prepare(
        "SELECT e.name, e.flags != 0, t.name, o.id, o.body, o.created_us FROM entity e
         LEFT JOIN type_dict t ON t.id = e.type_id LEFT JOIN observation o ON o.entity_id = e.id ORDER BY e.id, o.idx",
    )?;
    type Observed = (String, bool, Option<String>, Option<i64>, Option<String>, Option<i64>);
    for row in observations.query_map([], |row| Observed::try_from(row))? {
        let (entity, deleted, kind, id, text, created) = row?;
        let place = id.map_or(format!("`{entity:.60}`"), |id| format!("observation {id}"));
        match text {
            _ if deleted => reading.leave_out(place, "The source has deleted it."),
            None => reading.leave_out(place, NO_OBSERVATIONS),
            Some(text) => {
                let (label, written) = (kind.unwrap_or_default(), created.and_then(time));
                reading.notes.push(Note { place, entity, label, text, written, ..Note::default() });
            }
        }
    }

    let mut relations = db.prepare(
        "SELECT r.rowid, a.name, t.name, b.name, r.created_us FROM relation r JOIN type_dict t ON t.id = r.type_id
         LEFT JOIN entity a ON a.id = r.from_id AND a.flags = 0 LEFT JOIN entity b ON b.id = r.to_id AND b.flags = 0",
    )?;
    type Related = (i64, Option<String>, String, Option<String>, i64);
    for row in relations.query_map([], |row| Related::try_from(row))? {
        let (id, from, verb, to, created) = row?;
        let place = format!("relation {id}");
        match from.zip(to) {
            None => reading.leave_out(place, "The source has deleted one of its ends."),
            Some((from, to)) => reading
                .notes
                .push(Note { written: time(created), ..Note::relation(place, &from, &verb, &to) }),
        }
    }
    Ok(reading)
}

impl Entity {
    fn add_to(self, reading: &mut FileNotes, place: &str) {
        if self.observations.is_empty() {
            reading.leave_out(format!("{place} (`{:.60}`)", self.name), NO_OBSERVATIONS);
        }
        for (observation, number) in self.observations.into_iter().zip(1..) {
            let place = format!("{place}, observation {number}");
            let Value::String(text) = observation else {
                reading.leave_out(place, "It is not text.");
                continue;
            };
            let (entity, label) = (self.name.clone(), self.entity_type.clone().unwrap_or_default());
            reading.notes.push(Note { place, entity, label, text, ..Note::default() });
        }
    }
}

impl Relation {
    fn note(self, place: String) -> Note {
        Note::relation(place, &self.from, &self.relation_type, &self.to)
    }
}
