//! A year of daily use, under a clock that is moved on a day at a time. Only the log, checkpoints and facts may keep growing.

use std::collections::BTreeMap;

use baton_tests::{Caller, Folder, Json, Sandbox, json};
use rusqlite::{Connection, OpenFlags};

use crate::measure::verdict;

const DAY: i64 = 24 * 60 * 60;
const QUARTER: i64 = 91;
/// By how much a bounded table may differ between the middle of the year and its end.
const SLACK_ROWS: u64 = 3;
/// What may grow, with its tables.
const LASTING: [(&str, &[&str]); 3] = [
    (
        "log",
        &[
            "entries",
            "bodies",
            "parents",
            "heads",
            "view_erasures",
            "view_acceptances",
            "view_boundaries",
        ],
    ),
    ("checkpoints", &["view_work", "view_checkpoints", "view_ties", "view_citations"]),
    ("facts", &["view_fact*", "view_successions", "search_*", "fact_recalls"]),
];

/// Rows and KiB, by table.
type Sizes = BTreeMap<String, (u64, u64)>;

pub fn run(sandbox: &Sandbox) {
    let shop = sandbox.repo("shop");
    sandbox.baton("setup claude --yes").ok();
    sandbox.stop();
    let shim = sandbox.shim();
    let _daemon = shim.serve();
    let mut quarters = Vec::new();
    for day in 1..=4 * QUARTER {
        shim.shift_clock(day * DAY);
        work_a_day(&shop, day);
        if day % QUARTER == 0 {
            quarters.push(sizes(sandbox));
        }
    }

    println!(
        "| Table | Rows: day 91 | 182 | 273 | 364 | KiB: day 182 | 364 | Grows with |\n{}|",
        "|---".repeat(8)
    );
    for table in quarters[3].keys() {
        let [first, half, third, last] =
            [0, 1, 2, 3].map(|at| quarters[at].get(table).copied().unwrap_or_default());
        let lasting =
            LASTING.iter().find(|(_, names)| names.iter().any(|name| matches(table, name)));
        let growth = match lasting {
            Some((kind, _)) => (*kind).to_owned(),
            None => format!("Nothing: {}", verdict(last.0 <= half.0 + SLACK_ROWS)),
        };
        if last.0 > 0 {
            let rows = [first, half, third, last].map(|(rows, _)| rows.to_string()).join(" | ");
            println!("| `{table}` | {rows} | {} | {} | {growth} |", half.1, last.1);
        }
    }
    let file = sandbox.data().join("baton.db").metadata().expect("the store");
    println!("\nThe database's file takes {} KiB.", file.len() / 1024);
    assert_eq!(sandbox.baton("verify").json()["ok"], true);
}

/// A pattern is a name, or the start of one and a `*`.
fn matches(table: &str, pattern: &str) -> bool {
    pattern.strip_suffix('*').map_or(table == pattern, |start| table.starts_with(start))
}

/// A work item lasts a week. Each day has a conversation that is cut off, and a handoff, of which one a week is accepted.
fn work_a_day(shop: &Folder, day: i64) {
    let [claude, codex, person] =
        [Some("claude"), Some("codex"), None].map(|name| shop.socket(name));
    let text = |what: &str, times| format!("The {what} of day {day}. ").repeat(times);
    let chat = shop.chat(day as u32);
    chat.minutes_ago(5 - day * DAY / 60).asks(&text("request", 5)).says(&text("reply", 20));
    chat.runs("cargo test", 101, "1 failed").hits_rate_limit().date_file();
    codex.resume(1000);

    let (scratch, ends_week) = (format!("day-{day}"), day % 7 == 0);
    claude.save("notes", json!(text("notes", 100)));
    claude.call(
        "save_session",
        json!({ "session_id": scratch, "state": text("state", 200), "ttl_seconds": DAY }),
    );
    let handoff = claude.call("create_handoff", json!({ "session_id": scratch }));
    if ends_week {
        let accepted = codex.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
        codex.call("delete_session", json!({ "session_id": accepted.text("session_id") }));
    }
    let log = claude.call("artefact_put", json!({ "text": text("test log", 1000) }));
    claude.checkpoint(json!({
        "objective": format!("The feature of week {}", (day - 1) / 7),
        "summary": text("summary", 20),
        "completed_work": [{ "text": "Tests pass", "evidence": [log["artefact_id"]] }],
        "status": if ends_week { "done" } else { "working" },
    }));
    claude.call(
        "store_fact",
        json!({ "entity": "shop", "key": scratch, "value": text("finding", 3) }),
    );
    codex.call("query_facts", json!({ "query": format!("finding {day}") }));
    person.call("tidy", json!({}));
}

/// A table's size is that of its values, without indexes. The artefacts' files count as one more.
fn sizes(sandbox: &Sandbox) -> Sizes {
    let db = Connection::open_with_flags(
        sandbox.data().join("baton.db"),
        OpenFlags::SQLITE_OPEN_READ_ONLY,
    );
    let db = db.expect("the store");
    let sql = r#"SELECT tables.name, group_concat(format('total(octet_length("%w"))', columns.name), ' + ')
                 FROM pragma_table_list tables, pragma_table_info(tables.name) columns
                 WHERE tables.type IN ('table', 'shadow') AND tables.name NOT GLOB 'sqlite_*' GROUP BY tables.name"#;
    let measure = |row: &rusqlite::Row<'_>| {
        let (table, bytes): (String, String) = row.try_into()?;
        let sql = format!("SELECT count(*), CAST(({bytes} + 1023) / 1024 AS INTEGER) FROM {table}");
        Ok((table, db.query_row(&sql, [], |row| row.try_into())?))
    };
    let tables = db.prepare(sql).and_then(|mut query| query.query_map([], measure)?.collect());
    let mut sizes: Sizes = tables.expect("the tables' sizes");
    let blobs = std::fs::read_dir(sandbox.data().join("blobs")).expect("the artefacts");
    let lengths =
        Vec::from_iter(blobs.flatten().flat_map(|file| file.metadata()).map(|about| about.len()));
    sizes.insert("blobs/".to_owned(), (lengths.len() as u64, lengths.iter().sum::<u64>() / 1024));
    sizes
}
