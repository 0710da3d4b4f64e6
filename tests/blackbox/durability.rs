//! Every acknowledged write is stored, exactly once.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::prelude::*;

const CLIENTS: usize = 4;

/// The next step of each checkpoint of a work item, oldest first.
fn steps(repo: &Folder, work_id: &Value) -> Vec<usize> {
    let (mut steps, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let page =
            repo.call("get_work", json!({ "work_id": work_id, "limit": 100, "cursor": cursor }));
        steps.extend(
            page.column("checkpoints", "next_action")
                .iter()
                .map(|step| step.parse::<usize>().unwrap()),
        );
        cursor = page["next_cursor"].clone();
        if cursor.is_null() {
            steps.reverse();
            return steps;
        }
    }
}

#[test]
fn four_clients_writing_at_once_lose_and_refuse_nothing() {
    let repo = project();
    let agents: Vec<Mcp> = (0..CLIENTS).map(|n| repo.agent(&format!("agent-{n}"))).collect();

    std::thread::scope(|scope| {
        for (n, agent) in agents.iter().enumerate() {
            scope.spawn(move || {
                for write in 0..50 {
                    agent.save(&format!("s{write}"), json!({ "by": n, "write": write }));
                }
            });
        }
    });
    repo.sandbox.stop();

    for (n, agent) in agents.iter().enumerate() {
        for write in 0..50 {
            assert_eq!(agent.state(&format!("s{write}")), json!({ "by": n, "write": write }));
        }
    }
    assert_eq!(repo.baton("verify").json()["ok"], true);
    assert_eq!(repo.baton("workspace list").json().list("workspaces").len(), 1);
}

/// This uses checkpoints because they accumulate, so a write applied twice is as visible as a write that was lost.
#[test]
fn killing_the_daemon_during_writes_loses_and_repeats_nothing() {
    let repo = project();
    let (acknowledged, enough) = (AtomicUsize::new(0), AtomicBool::new(false));
    let write = |name: String| {
        let agent = repo.agent(&name);
        for step in 0.. {
            let saved =
                agent.checkpoint(json!({ "objective": name, "next_action": step.to_string() }));
            assert_eq!(saved.get("other_heads"), None, "a restart forks nothing");
            acknowledged.fetch_add(1, SeqCst);
            if enough.load(SeqCst) {
                return (saved, step);
            }
        }
        unreachable!("the steps never run out")
    };

    let last_writes: Vec<(Value, usize)> = std::thread::scope(|scope| {
        let writers: Vec<_> =
            (0..CLIENTS).map(|n| scope.spawn(move || write(format!("agent-{n}")))).collect();
        let _end_writers = SetOnDrop(&enough);
        let more_writes = || {
            let target = acknowledged.load(SeqCst) + 20;
            eventually("writes go on", || acknowledged.load(SeqCst) >= target);
        };
        for _ in 0..3 {
            more_writes();
            repo.sandbox.kill();
        }
        more_writes();
        enough.store(true, SeqCst);
        writers.into_iter().map(|writer| writer.join().unwrap()).collect()
    });

    for (saved, last) in last_writes {
        assert_eq!(steps(&repo, &saved["work_id"]), Vec::from_iter(0..=last));
    }
    assert_eq!(repo.baton("verify").json()["ok"], true);
    assert_eq!(repo.baton("rebuild").json()["changed"], false);
}

/// Sets a flag when dropped, which stops the writer threads. Otherwise a failed assertion would wait for them forever.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}
