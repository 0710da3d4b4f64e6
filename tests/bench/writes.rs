//! Durable writes: SQLite's bare commit, one client, many together, and one beside bulk work.

use std::time::Instant;

use baton_tests::recall::model;
use baton_tests::{Caller, Folder, Json, Sandbox, json};
use rusqlite::Connection;

use crate::facts::{fact, store};
use crate::measure::{Timings, daemon_cpu, verdict, writes_during};

const CLIENTS: usize = 32;
const EACH: usize = 500;
/// Enough that most are made after the write-ahead log has reached its full size, when commits are quickest.
const BARE_COMMITS: usize = 5000;
const IMPORTED: usize = 30_000;
const BACKLOG: usize = 2_000;

pub fn run(sandbox: &Sandbox) {
    let fresh = || Sandbox::new(sandbox.binary()).home();
    let bare = bare_commits(sandbox);
    println!("A bare SQLite commit of one row   {bare}   {:.0} a second", bare.rate());
    let (agent, mut alone) = (fresh().agent("claude"), Timings::default());
    (0..EACH).for_each(|n| drop(alone.time(|| agent.call("store_fact", fact(n)))));
    println!("One client                        {alone}\n");

    together("through `baton mcp`", &fresh(), &bare, Folder::agent);
    together("on the socket", &fresh(), &bare, |home, name| home.sandbox.socket(Some(name)));
    beside_an_import(&fresh(), &fresh());
    beside_a_backlog(&fresh());
}

fn bare_commits(sandbox: &Sandbox) -> Timings {
    let db = Connection::open(sandbox.path("bare.db")).expect("a database");
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE facts (fact)",
    )
    .expect("a table");
    let mut insert = db.prepare("INSERT INTO facts VALUES (?)").expect("a statement");
    let mut timings = Timings::default();
    for fact in (0..BARE_COMMITS).map(|n| fact(n).to_string()) {
        timings.time(|| insert.execute([fact])).expect("a commit");
    }
    timings
}

fn together<C: Caller + Sync>(
    how: &str,
    home: &Folder,
    bare: &Timings,
    connect: impl Fn(&Folder, &str) -> C,
) {
    home.sandbox.status();
    let agents = Vec::from_iter((0..CLIENTS).map(|n| connect(home, &format!("agent-{n}"))));
    agents.iter().for_each(|agent| drop(agent.save("first", json!(0))));
    let (cpu, start) = (daemon_cpu(&home.sandbox), Instant::now());
    std::thread::scope(|scope| {
        for (n, agent) in agents.iter().enumerate() {
            scope.spawn(move || {
                (n * EACH..).take(EACH).for_each(|n| drop(agent.call("store_fact", fact(n))))
            });
        }
    });
    let writes = (CLIENTS * EACH) as f64;
    let rate = writes / start.elapsed().as_secs_f64();
    let each = (daemon_cpu(&home.sandbox) - cpu).as_secs_f64() * 1000.0 / writes;
    println!(
        "{CLIENTS} clients {how}: {rate:.0} a second, at {each:.2} ms of the daemon's processor time",
    );
    let ratio = rate / bare.rate();
    println!("  {ratio:.2} times the bare commit's rate; at least 1: {}", verdict(ratio >= 1.0));
}

fn beside_an_import(source: &Folder, home: &Folder) {
    store(&source.agent("claude"), 0..IMPORTED);
    let file = source.sandbox.path("all.jsonl");
    source.baton("export").arg(&file).ok();
    source.sandbox.stop();

    let agent = home.agent("codex");
    agent.save("first", json!(0));
    let (seconds, writes) = writes_during(&agent, || drop(home.baton("import").arg(&file).ok()));
    println!("\nBeside an import of {IMPORTED} facts, in {seconds:.1} s   {writes}");
}

fn beside_a_backlog(home: &Folder) {
    let Some(model) = model() else { return };
    let agent = home.agent_with_model("claude", Some(&model));
    store(&agent, 0..BACKLOG);
    let (seconds, writes) = writes_during(&agent, || {
        while home.sandbox.status().number("pending_vectors") > 0 {
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
    });
    println!("Beside a backlog of {BACKLOG} vectors, in {seconds:.1} s   {writes}");
}
