use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use baton_api::{Code, limits};
use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::markdown;
use super::note::Note;
use crate::testing::Machine;

const GRAPH: &str = r#"{"type":"entity","name":"kiln","entityType":"tool","observations":["yes","no","Fires at 1240 °C"]}
{"type":"entity","name":"studio","entityType":"place","observations":[]}
{"type":"relation","from":"kiln","to":"studio","relationType":"stands_in"}"#;

struct Move {
    machine: Machine,
    folder: TempDir,
}

impl Move {
    fn new() -> Self {
        Self { machine: Machine::new(), folder: tempfile::tempdir().unwrap() }
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    fn entries(&self) -> Value {
        let scratch = tempfile::tempdir().unwrap();
        let everything = json!({ "path": scratch.path().join("all") });
        self.machine.call("person", "export", everything)["entries"].take()
    }

    /// Imports `path`. Also asserts that a dry run gives the same report, and that a second import
    /// adds nothing.
    #[track_caller]
    fn import(&self, path: &Path) -> Value {
        let run =
            |dry| self.machine.call("person", "import", json!({ "path": path, "dry_run": dry }));
        let before = self.entries();
        assert!(before.is_number());
        let mut rehearsed = run(true);
        assert_eq!(self.entries(), before);
        let report = run(false);
        rehearsed["dry_run"] = json!(false);
        assert_eq!(rehearsed, report);
        let after = self.entries();
        assert_eq!((&run(false)["added"], self.entries()), (&json!(0), after));
        report
    }

    fn rows(&self) -> Vec<Value> {
        let query = json!({ "top_k": 100, "token_budget": 30_000 });
        let rows = self.machine.call("person", "query_facts", query)["rows"].take();
        let rows: Vec<Value> = serde_json::from_value(rows).unwrap();
        assert!(rows.iter().all(|row| row["contested_with"].is_null() && row["global"].is_null()));
        rows
    }

    fn row(&self, value: &str) -> Value {
        self.rows().into_iter().find(|row| row["value"] == value).expect(value)
    }

    fn values(&self) -> Vec<String> {
        self.rows().iter().map(|row| row["value"].as_str().unwrap().to_owned()).sorted().collect()
    }
}

fn left_out(report: &Value) -> Vec<&str> {
    let list = report["moved_in"]["left_out"].as_array().unwrap();
    list.iter().map(|left| left["place"].as_str().unwrap()).collect()
}

#[test]
fn all_observations_stand_and_what_was_changed_since_does_not_come_back() {
    let it = Move::new();
    let path = it.write("any name", GRAPH);
    assert_eq!(left_out(&it.import(&path)), ["any name, line 2 (`studio`)"]);
    assert_eq!(it.values(), ["Fires at 1240 °C", "kiln stands in studio", "no", "yes"]);
    assert_eq!(it.row("no")["source_receipt"], "server-memory: any name, line 1, observation 2");

    let corrected = json!({ "entity": "kiln", "key": it.row("no")["key"], "value": "maybe" });
    it.machine.call("person", "store_fact", corrected);
    it.machine.call("person", "delete_fact", json!({ "fact_id": it.row("yes")["fact_id"] }));
    let grown = it.write("moved.jsonl", GRAPH.replace(r#"["yes""#, r#"["Is gas fired","yes""#));
    assert_eq!(it.import(&grown)["added"], 1);
    assert_eq!(it.values(), ["Fires at 1240 °C", "Is gas fired", "kiln stands in studio", "maybe"]);
}

#[test]
fn a_graph_is_the_same_however_it_was_saved() {
    let it = Move::new();
    it.import(&it.write("plain", GRAPH));
    let records = GRAPH.lines().map(|line| line.parse::<Value>().unwrap()).collect_vec();
    let export = format!("{:#}", json!({ "relations": records[2..], "entities": records[..2] }));
    let windows = format!("\u{feff}\r\n{}\r\n", GRAPH.replace('\n', "\r\n\r\n"));
    let wide = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let shouted = GRAPH.replace(r#""entity""#, r#""ENTITY""#);
    for bytes in [export.into_bytes(), windows.into_bytes(), wide, shouted.into_bytes()] {
        let report = it.import(&it.write("other", bytes));
        assert_eq!((&report["added"], &report["skipped"]), (&json!(0), &json!(4)));
    }
}

#[test]
fn an_accent_is_the_same_however_it_is_composed() {
    let it = Move::new();
    assert_eq!(it.import(&it.write("a.md", "# Café\nÖre"))["added"], 1);
    assert_eq!(it.import(&it.write("b.md", "# Cafe\u{301}\nO\u{308}re"))["added"], 0);
}

#[test]
fn bad_lines_are_skipped_by_number_and_a_long_text_is_split() {
    let it = Move::new();
    let entity = |texts| json!({ "type": "entity", "name": "log", "observations": texts });
    let many = (0..300).map(|number| format!("Firing {number}")).collect_vec();
    let lines = [
        GRAPH.as_bytes()[..40].to_vec(),
        entity(json!(["glaze ".repeat(12_000), 7, " ", "twice", "twice"])).to_string().into(),
        b"{\"type\":\"entity\",\"name\":\"a\",\"observations\":[\"caf\xe9\"]}".to_vec(),
        entity(json!(many)).to_string().into(),
    ];
    let report = it.import(&it.write("m", lines.join(&b'\n')));
    assert_eq!(report["added"], 303);
    assert_eq!(report["moved_in"]["split"], json!(["m, line 2, observation 1"]));
    let second = [2, 3, 5].map(|number| format!("m, line 2, observation {number}"));
    assert_eq!(
        left_out(&report),
        ["m, line 1", &second[0], "m, line 3, observation 1", &second[1], &second[2]]
    );
}

#[test]
fn a_service_export_keeps_dates_and_leaves_out_what_was_replaced() {
    let it = Move::new();
    let memories = json!({ "memories": [
        { "content": "Cone 6", "tags": ["kiln", "heat"], "created_at": 1_700_000_000.25, "metadata": { "agent_id": "a" } },
        { "content": "Cone 4", "metadata": { "superseded_by": "abc" } },
        { "content": "From a fast clock", "created_at": 4_000_000_000_u64 },
    ]});
    assert_eq!(left_out(&it.import(&it.write("e", memories.to_string()))), ["e, memory 2"]);
    assert_eq!(it.values(), ["Cone 6", "From a fast clock"]);
    let row = it.row("Cone 6");
    assert_eq!([&row["entity"], &row["valid_from"]], ["kiln", "2023-11-14T22:13:20.25Z"]);
    let receipt = "mcp-memory-service: e, memory 1, by a, written 2023-11-14T22:13:20Z";
    assert_eq!(row["source_receipt"], receipt);
}

#[test]
fn a_database_is_read_with_its_wal_and_left_as_it_was() {
    let it = Move::new();
    let files = || -> BTreeMap<_, _> {
        let paths = fs::read_dir(it.folder.path()).unwrap().map(|file| file.unwrap().path());
        paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
    };
    let open = |name, sql| {
        let db = Connection::open(it.folder.path().join(name)).unwrap();
        db.execute_batch(&format!("PRAGMA journal_mode = WAL; {sql}")).unwrap();
        db
    };
    let _running = open(
        "service.db",
        "CREATE TABLE memories (id INTEGER PRIMARY KEY, content_hash, content, tags, created_at, deleted_at, superseded_by);
         INSERT INTO memories VALUES (1, 'a', 'In the WAL', 'kiln,heat', 1700000000, NULL, NULL),
             (2, 'b', 'Deleted', '', 1, 2.5, NULL), (3, 'c', 'Replaced', '', 1, NULL, 'a');",
    );
    drop(open(
        "graph.db",
        "CREATE TABLE type_dict (id, name); INSERT INTO type_dict VALUES (1, 'tool'), (2, 'needs');
         CREATE TABLE entity (id, name, type_id, flags); INSERT INTO entity VALUES (1, 'wheel', 1, 0), (2, 'old', 1, 1);
         CREATE TABLE observation (id, entity_id, idx, body, created_us);
         INSERT INTO observation VALUES (1, 1, 0, 'Turns left', 1000000), (2, 2, 0, 'Gone', 1);
         CREATE TABLE relation (from_id, to_id, type_id, created_us); INSERT INTO relation VALUES (1, 2, 2, 1), (1, 1, 2, 1);",
    ));
    let before = files();
    assert_eq!(left_out(&it.import(it.folder.path())).len(), 4);
    assert_eq!(it.values(), ["In the WAL", "Turns left", "wheel needs wheel"]);
    assert_eq!(it.row("In the WAL")["valid_from"], "2023-11-14T22:13:20Z");
    assert_eq!(it.row("Turns left")["valid_from"], "1970-01-01T00:00:01Z");
    assert!(files() == before);
}

#[test]
fn markdown_keeps_each_note_with_what_it_needs() {
    let text = "---\ndate: 2025-01-02\ntags: [a]\n---\n# Studio\n\nMix with:\n\n```\n# stir\n- well\n```\n\n## C#\n\
                Never:\n- open it hot\n  - even briefly\n- [ ] guess\n\n<!-- draft -->\n\n---\nLast words\n\n## Empty\n";
    let reading = markdown::read(text, "file");
    let notes = reading.notes.iter().map(|note| [note.place, note.label, note.text]);
    assert_eq!(
        notes.collect_vec(),
        [
            ["line 7", "", "Mix with:\n\n```\n# stir\n- well\n```"],
            ["line 16", "C#", "Never: open it hot\n  - even briefly"],
            ["line 18", "C#", "Never: [ ] guess"],
            ["line 23", "C#", "Last words"],
        ]
    );
    assert!(reading.notes.iter().all(|note| note.entity == "Studio" && note.written.is_some()));
    assert_eq!(
        reading.left_out.iter().map(|(_, place)| place).collect_vec(),
        ["line 20", "line 25"]
    );
}

#[test]
fn a_basic_memory_folder_gives_observations_relations_and_prose() {
    let it = Move::new();
    it.write(
        "tools/the kiln.MD",
        "---\ntitle: 'kiln: gas'\ntype: note\npermalink: tools/kiln\n---\nBought used.\n\n## Observations\n\
         - [rule] @effective:2026-01-05 Vent first #safety\n- [rule] @valid[2026-01-01,2026-03-31] Fire weekly\n\
         - [job] @due:2027-01-01 Reline\n\n## Relations\n- stands_in [[studio]]",
    );
    it.write("README.md", "About these files");
    it.write(".trash/old.md", "Thrown away");
    assert_eq!(left_out(&it.import(it.folder.path())), [".trash", "README.md"]);
    assert_eq!(
        it.values(),
        [
            "@due:2027-01-01 Reline",
            "Bought used.",
            "Fire weekly",
            "Vent first #safety",
            "kiln: gas stands in studio"
        ]
    );
    assert_eq!(it.row("Vent first #safety")["valid_from"], "2026-01-05T00:00:00Z");
    assert_eq!(it.row("Fire weekly")["valid_to"], "2026-04-01T00:00:00Z");
    let with_notes = json!({ "path": it.folder.path(), "notes": true });
    assert_eq!(it.machine.call("person", "import", with_notes)["added"], 1);
}

#[test]
fn what_cannot_be_imported_is_refused_with_its_cause() {
    let it = Move::new();
    for (input, cause) in [
        (json!({ "path": it.write("a.json", "{\n\"entities\": [{\"na") }), "line 2"),
        (json!({ "path": it.write("b.json", "{\"name\": 1}") }), "no known format"),
        (json!({ "path": it.write("c.jsonl", "") }), "is empty"),
        (json!({ "path": it.write("d.db", "SQLite format 3\0 and no more") }), "unreadable"),
        (json!({ "path": it.write("e/e.png", "x").parent() }), "nothing to import"),
        (json!({ "path": it.write("f", GRAPH), "signers": ["00"] }), "nobody signed"),
    ] {
        let error = it.machine.try_call("person", "import", input).unwrap_err();
        assert!(error.code == Code::InvalidArgument && error.cause.contains(cause), "{error}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_stores_arrive_whole() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/corpus/imports");
    assert!(corpus.is_dir(), "{} is absent", corpus.display());
    let stores = [
        ("server-memory", 23),
        ("mcp-memory", 23),
        ("mcp-memory-service", 15),
        ("basic-memory", 19),
    ];
    let values = stores.map(|(format, facts)| {
        let it = Move::new();
        assert_eq!(it.import(&corpus.join(format))["moved_in"]["found"], json!({ format: facts }));
        let values = it.values();
        assert!(values.iter().all(|value| !value.contains("8080") && !value.contains('@')));
        assert!(values.iter().any(|value| value.contains("8443")));
        values
    });
    assert_eq!(values[0], values[1]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn splitting_loses_nothing(piece in "x[a é苔🌿\n]{0,9}x", times in 1..30_000_usize) {
        let note = Note { entity: "e".into(), text: piece.repeat(times), ..Note::default() };
        let parts = note.statements("test", jiff::Timestamp::UNIX_EPOCH).unwrap();
        prop_assert!(parts.iter().all(|part| part.version.value.len() <= limits::FACT_VALUE.bytes));
        prop_assert!(parts.iter().map(|part| part.slot()).all_unique());
        prop_assert!(parts.iter().map(|part| &part.version.value).join("") == note.text);
    }

    #[test]
    fn every_line_of_prose_reaches_a_note(
        lines in prop::collection::vec("(|- |  - |1\\. |> |    |\\| )word|```|", 0..20),
    ) {
        let text = lines.join("\n");
        let taken = markdown::read(&text, "file").notes.iter().map(|note| note.text).join(" ");
        prop_assert_eq!(taken.matches("word").count(), text.matches("word").count());
    }
}
