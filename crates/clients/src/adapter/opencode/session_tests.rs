use std::fs;

use baton_api::trace::Ending;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::session::tests::{Sessions, steps, tick, with};

const SCHEMA: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE session (id PRIMARY KEY, parent_id, directory, permission, revert, time_created, time_updated);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id INTEGER PRIMARY KEY, message_id, session_id, time_updated, data);
    INSERT INTO session VALUES
        ('chat', NULL, '/shop', NULL, NULL, 1000, 1000),
        ('subagent', 'chat', '/shop', NULL, NULL, 1000, 1000),
        ('neighbour', NULL, '/shop-2', NULL, NULL, 1000, 1000);
";

fn running_client() -> (Sessions, Connection) {
    let sessions = Sessions::of("opencode");
    let database = Connection::open(sessions.folder().join("opencode.db")).unwrap();
    database.execute_batch(SCHEMA).unwrap();
    (sessions, database)
}

/// Inserts a message with its parts, and returns the message's id.
fn add(database: &Connection, session: &str, fields: Value, parts: &[Value]) -> String {
    let time = tick().as_millisecond();
    let (id, message) = (time.to_string(), with(json!({ "time": { "created": time } }), fields));
    let insert = "INSERT INTO message VALUES (?1, ?2, ?3, ?3, ?4)";
    database.execute(insert, params![id, session, time, message.to_string()]).unwrap();
    for part in parts {
        let insert = "INSERT INTO part VALUES (NULL, ?1, ?2, ?3, ?4)";
        database.execute(insert, params![id, session, time, part.to_string()]).unwrap();
    }
    id
}

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn tool(name: &str, input: Value, state: Value) -> Value {
    json!({ "type": "tool", "tool": name, "state": with(json!({ "status": "completed", "input": input }), state) })
}

fn user() -> Value {
    json!({ "role": "user" })
}

#[test]
fn a_conversation_is_read_with_its_subagents_actions() {
    let (sessions, database) = running_client();
    let edit = |path, state| tool("edit", json!({ "filePath": path }), state);
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: Not there";
    add(
        &database,
        "chat",
        with(user(), json!({ "time": { "created": 1 } })),
        &[text("COPIED BY A FORK")],
    );
    add(
        &database,
        "chat",
        user(),
        &[text("A"), with(text("INJECTED"), json!({ "synthetic": true }))],
    );
    add(&database, "subagent", json!({}), &[text("WORDS"), edit("/shop/a.js", json!({}))]);
    add(&database, "chat", json!({ "summary": true }), &[text("SUMMARY")]);
    let parts = [
        json!({ "type": "reasoning", "text": "REASONING" }),
        edit("/shop/b.js", json!({ "status": "error", "error": refusal })),
        tool(
            "question",
            json!({ "questions": [{ "question": "Which?" }] }),
            json!({ "metadata": { "answers": [["Postgres"]] } }),
        ),
        tool(
            "todowrite",
            json!({ "todos": [{ "content": "Fix it", "status": "pending" }] }),
            json!({}),
        ),
        tool("bash", json!({ "command": "npm test" }), json!({ "metadata": { "exit": 1 } })),
        text("One fails"),
    ];
    add(
        &database,
        "chat",
        json!({ "error": { "name": "APIError", "data": { "statusCode": 429 } } }),
        &parts,
    );
    let trace = sessions.trace();
    let expected = [
        "> A",
        "edit /shop/a.js",
        "no> Not there",
        "Which?> Postgres",
        "npm test: Failed",
        "< One fails",
    ];
    assert_eq!(steps(&trace), expected);
    assert_eq!((trace.todos, trace.ending), (vec!["Fix it".into()], Ending::RateLimit));
}

#[test]
fn an_undone_turn_is_no_request() {
    let (sessions, database) = running_client();
    add(&database, "chat", user(), &[text("A")]);
    let undone = json!({ "messageID": add(&database, "chat", user(), &[text("B")]) });
    database.execute("UPDATE session SET revert = ?1", [undone.to_string()]).unwrap();
    assert_eq!(steps(&sessions.trace()), ["> A"]);
}

#[test]
fn the_database_is_read_in_each_of_its_states_and_left_as_it_was() {
    let assert_read = |sessions: &Sessions, expected_files: usize| {
        let files = || {
            let paths = fs::read_dir(sessions.folder()).unwrap().map(|entry| entry.unwrap().path());
            // Do not read the `-shm` file: SQLite holds locks on it, which Windows enforces.
            let content =
                |path| fs::read(&path).ok().filter(|_| !format!("{path:?}").contains("-shm"));
            paths.map(content).collect::<std::collections::BTreeSet<_>>()
        };
        let before = files();
        assert_eq!(steps(&sessions.trace()), ["> A"]);
        assert!(before.len() == expected_files && files() == before);
    };
    let (sessions, database) = running_client();
    let stamp = sessions.in_project()[0].stamp;
    add(&database, "chat", user(), &[text("A")]);
    assert_ne!(sessions.in_project()[0].stamp, stamp);
    assert_read(&sessions, 3);

    let killed = Sessions::of("opencode");
    for name in ["opencode.db", "opencode.db-wal"] {
        fs::copy(sessions.folder().join(name), killed.folder().join(name)).unwrap();
    }
    assert_read(&killed, 2);
    killed.append_bytes("opencode.db-shm", &[0; 32 << 10]);
    assert_read(&killed, 3);

    drop(database);
    assert_read(&sessions, 1);
}
