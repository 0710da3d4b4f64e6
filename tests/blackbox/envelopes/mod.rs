//! One file takes a task to another machine, with no remote between the two.

mod changes;
mod colleague;
mod paired;

use std::path::PathBuf;

use crate::prelude::*;

const LOG: &str = "41 passed, 0 failed";

/// Two machines, each with a clone of one project.
struct Machines {
    desk: Folder,
    other: Folder,
}

/// The ids of a task that Claude has left on the desk.
struct Task {
    work: String,
    fact: String,
    log: String,
    handoff: String,
}

impl Machines {
    fn unpaired() -> Self {
        let origin = sandbox().repo("origin");
        Self {
            desk: origin.sandbox.clone_repo(&origin.path, "shop"),
            other: sandbox().clone_repo(&origin.path, "shop"),
        }
    }

    /// The two are paired through a stick, which neither sees again unless a test syncs.
    fn paired() -> Self {
        let machines = Self::unpaired();
        for machine in [&machines.desk, &machines.other] {
            machine.baton("sync auto off").ok();
        }
        crate::sync::pair(
            &machines.desk,
            &machines.other,
            &machines.desk.sandbox.home().folder("stick").path,
        );
        machines
    }

    fn sync(&self) {
        for machine in [&self.desk, &self.other, &self.desk, &self.other] {
            machine.baton("sync").ok();
        }
    }

    fn file(&self) -> PathBuf {
        self.desk.sandbox.path("task.json")
    }

    fn leave_task(&self, handoff: Value) -> (Task, Value) {
        let claude = self.desk.agent("claude");
        let fact = claude.call(
            "store_fact",
            json!({ "entity": "task", "key": "rounding", "value": "half to even" }),
        );
        let log = claude.call("artefact_put", json!({ "text": LOG }));
        claude.checkpoint(json!({ "objective": "Sum the cart", "next_action": "Add the prices", "constraints": ["No floats"] }));
        let work = claude.checkpoint(json!({
            "next_action": "Round the total",
            "completed_work": [{ "text": "Prices add up", "evidence": [log["artefact_id"], fact["fact_id"]] }],
        }));
        claude.save("task", json!({ "step": 3 }));
        let handoff = claude.call(
            "create_handoff",
            json!({ "session_id": "task", "include_facts": true }).with(handoff),
        );
        let task = Task {
            work: work.text("work_id").into(),
            fact: fact.text("fact_id").into(),
            log: log.text("artefact_id").into(),
            handoff: handoff.text("handoff_id").into(),
        };
        (task, handoff)
    }

    fn save(&self, task: &Task) -> Cmd {
        self.desk.baton("handoff save").arg(&task.handoff).arg(self.file())
    }

    /// Asserts that an agent on the other machine is briefed on the task, and can read what it rests on.
    #[track_caller]
    fn assert_arrived(&self, task: &Task) {
        let codex = self.other.agent("codex");
        let brief = codex.resume(1000);
        assert_has!(brief, "Sum the cart", "Round the total", &format!("{} found", task.log));
        assert_lacks!(brief, "not found");
        assert_eq!(codex.call("artefact_get", json!({ "artefact_id": task.log }))["text"], LOG);
        assert_has!(codex.call("query_facts", json!({ "entity": "task" })), "half to even");
        self.other.baton("verify").ok();
    }
}

fn as_package(envelope: impl ToString) -> Value {
    json!({ "package": envelope.to_string() })
}
