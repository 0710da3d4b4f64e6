//! What it costs to refuse an input past each limit, and what an input just inside it costs against a tenth of that.

use std::fs::File;
use std::time::Duration;

use baton_tests::{Caller, Folder, Http, Json, Sandbox, Socket, Value, assert_has, json};

use crate::measure::{Timings, mib, processor_time, verdict};
use crate::memory::{self, MOST_MIB};
use crate::shapes::{COMMANDS, MARKDOWN, RULES, Shape, TEXTS, VALUES, deep, filled};

pub const KIB: usize = 1 << 10;
pub const MIB: usize = 1 << 20;
const REFUSAL_MS: f64 = 1000.0;
/// Ten, and room for sorting and for caches.
const MOST_GROWTH: f64 = 20.0;
/// Below this, a ratio is mostly noise.
const NEGLIGIBLE: Duration = Duration::from_millis(5);

/// A daemon of its own, so that neither its store nor its peak memory comes from another row.
pub struct Trial {
    pub repo: Folder,
    pub writer: Socket,
    pub reader: Socket,
    pid: u64,
}

impl Trial {
    pub fn new(like: &Sandbox) -> Self {
        let sandbox = Sandbox::new(like.binary());
        let repo = sandbox.repo("project");
        repo.baton("constraint add").arg("Never force-push to main").ok();
        let [writer, reader] = ["claude", "codex"].map(|name| repo.socket(Some(name)));
        Self { pid: sandbox.status().number("pid"), repo, writer, reader }
    }

    pub fn peak_mib(&self) -> f64 {
        mib(&format!("/proc/{}/status", self.pid), "VmHWM")
    }
}

/// BATON_ONLY, such as `refused,rule`, keeps the rows whose names start with one of its parts.
pub fn is_chosen(row: &str) -> bool {
    std::env::var("BATON_ONLY")
        .ok()
        .is_none_or(|only| only.split(',').any(|start| row.starts_with(start)))
}

pub fn run(sandbox: &Sandbox) {
    println!(
        "Past the limit, over REST: under {REFUSAL_MS} ms, and the daemon under {MOST_MIB} MiB"
    );
    refusals(sandbox);
    println!(
        "\nThe daemon's processor time at a tenth of the limit and at the limit: at most {MOST_GROWTH} times"
    );
    growths(sandbox);
    println!("\nThe daemon's peak memory inside the limits: at most {MOST_MIB} MiB");
    memory::run(sandbox);
}

fn refusals(sandbox: &Sandbox) {
    let row = |name: &str, limit: &str, send: &dyn Fn(&Folder, &Http) -> String| {
        if !is_chosen(&format!("refused {name}")) {
            return;
        }
        let trial = Trial::new(sandbox);
        let (rest, mut time) = (trial.repo.keyed_agent("ci"), Timings::default());
        assert_has!(time.time(|| send(&trial.repo, &rest)), limit);
        let (ms, peak) = (time.percentile(50), trial.peak_mib());
        let met = verdict(ms < REFUSAL_MS && peak < MOST_MIB);
        println!("{name:40} {ms:8.1} ms {peak:6.0} MiB   {met}");
    };
    let post = |name: &str, limit: &str, operation: &str, body: String| {
        let path = format!("/v1/{operation}");
        row(name, limit, &|_, rest| rest.send("POST", &path, &body).problem(413).message);
    };
    let state = |name: &str, limit: &str, state: String| {
        post(name, limit, "save_session", format!(r#"{{"session_id":"task","state":{state}}}"#));
    };
    let items = |item: &str, size: usize| format!("[{}0]", item.repeat(size / item.len()));

    for size in [4, 23] {
        let text = json!(filled(size * MIB + KIB, "item # ")).to_string();
        state(&format!("session state, {size} MiB of text"), "4 MiB", text);
        for (shape, item) in [("items", "0,"), ("objects", r#"{"":0},"#), ("lists", "[[[[0]]]],")] {
            let name = format!("session state, {size} MiB of tiny {shape}");
            state(&name, "4 MiB", items(item, size * MIB + KIB));
        }
    }
    state("request, 25 MiB", "24 MiB", json!("a".repeat(25 * MIB)).to_string());
    state("JSON depth 101", "100", deep(101).to_string());
    state("JSON depth 10,000,000", "100", "[".repeat(10_000_000) + &"]".repeat(10_000_000));
    for size in [257 * KIB, 23 * MIB] {
        let (text, kib) = (filled(size, "item # "), size / KIB);
        let notes = json!({ "session_id": "task", "token_budget": 100, "summary": text });
        post(&format!("checkpoint, {kib} KiB"), "256 KiB", "session_checkpoint", notes.to_string());
        let fact = json!({ "entity": "cart", "key": "items", "value": text });
        post(&format!("fact value, {kib} KiB"), "64 KiB", "store_fact", fact.to_string());
        let rule = json!({ "assertion": text });
        post(&format!("rule, {kib} KiB"), "8 KiB", "declare_constraint", rule.to_string());
    }
    let sparse = |repo: &Folder, name: &str, size: u64| {
        File::create(repo.path.join(name)).and_then(|file| file.set_len(size)).expect("a file");
    };
    row("artefact, 1 GiB and a byte", "1 GiB", &|repo, rest| {
        sparse(repo, "dump", (1 << 30) + 1);
        rest.refused("artefact_put", json!({ "path": "dump" })).message
    });
    row("instruction file, 1 GiB", "2 MiB", &|repo, rest| {
        sparse(repo, "AGENTS.md", 1 << 30);
        rest.call("workspace_init", json!({ "check": true })).to_string()
    });
}

/// Each input is written by one agent and read by another, so masking and fitting to a budget are counted too.
fn growths(sandbox: &Sandbox) {
    let session = |trial: &Trial, state: Value| {
        trial.writer.save("task", json!({ "it": state }));
        let handoff = trial.writer.call("create_handoff", json!({ "session_id": "task" }));
        trial.reader.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
    };
    growth(sandbox, "session state", 4 * MIB, TEXTS, |trial, text| session(trial, json!(text)));
    growth(sandbox, "session state", 4 * MIB, VALUES, session);
    let depth: &[Shape<Value>] = &[("1,000 lists", |depth| json!(vec![deep(depth); 1000]))];
    growth(sandbox, "JSON depth", 100, depth, session);

    let checkpoint = |trial: &Trial, notes: Value| {
        trial.writer.checkpoint(notes.with(json!({ "objective": "Add login" })));
        trial.reader.resume(1000);
    };
    growth(sandbox, "checkpoint", 256 * KIB, TEXTS, |trial, text| {
        checkpoint(trial, json!({ "summary": text }));
    });
    growth(sandbox, "checkpoint", 256 * KIB, VALUES, |trial, value| {
        checkpoint(trial, json!({ "metadata": { "it": value } }));
    });
    for list in ["pending_work", "decisions", "files_touched"] {
        let items: &[Shape<Value>] =
            &[(list, |size| (0..size / 30).map(|number| format!("a{number}.rs")).collect())];
        growth(sandbox, "checkpoint", 256 * KIB, items, |trial, items| {
            checkpoint(trial, json!({ list: items }));
        });
    }

    growth(sandbox, "fact value", 64 * KIB, TEXTS, |trial, value| {
        trial
            .writer
            .call("store_fact", json!({ "entity": "cart", "key": "items", "value": value }));
        trial.reader.call("query_facts", json!({ "query": "cart" }));
    });
    growth(sandbox, "request and artefact", 24 * MIB, TEXTS, |trial, text| {
        let parked = trial.writer.call("artefact_put", json!({ "text": text }));
        let search = json!({ "artefact_id": parked["artefact_id"], "search": "a" });
        trial.writer.call("artefact_get", search);
    });
    growth(sandbox, "instruction file", 2 * MIB, &[TEXTS, MARKDOWN].concat(), |trial, text| {
        trial.repo.write("AGENTS.md", text);
        trial.writer.call("workspace_init", json!({ "check": true }));
    });

    let check = |trial: &Trial, command: String| {
        trial.writer.call("check_constraints", json!({ "action_description": command }));
    };
    growth(sandbox, "rule", 8 * KIB, RULES, |trial, rule| {
        trial.writer.call("declare_constraint", json!({ "assertion": rule }));
        check(trial, "git push origin cart".into());
    });
    growth(sandbox, "command", 256 * KIB, COMMANDS, check);
}

fn growth<T>(
    sandbox: &Sandbox,
    subject: &str,
    limit: usize,
    shapes: &[Shape<T>],
    act: impl Fn(&Trial, T),
) {
    for (shape, make) in shapes {
        let name = format!("{subject}, {shape}");
        if !is_chosen(&name) {
            continue;
        }
        let trial = Trial::new(sandbox);
        // The first pays for what is loaded once.
        let [_, small, large] = [limit / 100, limit * 95 / 1000, limit * 95 / 100].map(|size| {
            let (input, before) = (make(size), processor_time(trial.pid));
            act(&trial, input);
            processor_time(trial.pid).saturating_sub(before)
        });
        let (times, peak) = (large.div_duration_f64(small), trial.peak_mib());
        let met = verdict((times <= MOST_GROWTH || large < NEGLIGIBLE) && peak <= MOST_MIB);
        let [small, large] = [small, large].map(|time| time.as_secs_f64() * 1000.0);
        println!(
            "{name:40} {small:8.1} ms {large:8.1} ms {times:5.1} times {peak:6.0} MiB   {met}"
        );
    }
}
