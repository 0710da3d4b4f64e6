mod conflicts;
mod faults;
mod pairing;
mod receipts;
mod simulation;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::testing::Machine;

/// A remote folder, and `N` devices that are paired through it and fully synced.
fn paired_devices<const N: usize>() -> (TempDir, [Machine; N]) {
    let (remote, machines) = (tempfile::tempdir().unwrap(), [(); N].map(|()| Machine::new()));
    machines[0].call("person", "sync_init", json!({ "remote": remote.path(), "name": "d0" }));
    for (n, machine) in machines.iter().enumerate().skip(1) {
        machine.join(remote.path(), &machines[0].invite(), &format!("d{n}")).unwrap();
    }
    exchange(&machines.each_ref());
    (remote, machines)
}

fn exchange(machines: &[&Machine]) {
    for machine in machines.iter().chain(machines).chain(machines) {
        let report = machine.sync();
        assert_eq!((&report["error"], &report["unread"]), (&Value::Null, &json!([])));
    }
}

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = all.map(|found| found.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

impl Machine {
    fn invite(&self) -> Value {
        self.call("person", "sync_invite", json!({}))["invite"].clone()
    }

    fn join(&self, remote: &Path, invite: &Value, name: &str) -> baton_api::Result<Value> {
        self.try_call(
            "person",
            "sync_join",
            json!({ "remote": remote, "invite": invite, "name": name }),
        )
    }

    /// Syncs, and returns the report for the machine's first remote.
    fn sync(&self) -> Value {
        self.call("person", "sync", json!({}))["remotes"][0].clone()
    }

    /// Calls an operation in the global workspace, which is the same on every machine.
    #[track_caller]
    fn globally(&self, who: &str, operation: &str, mut input: Value) -> Value {
        input["workspace"] = "global".into();
        self.call(who, operation, input)
    }

    fn state(&self, key: &str, value: &str) -> Value {
        let fact = json!({ "entity": "api", "key": key, "value": value });
        self.globally("claude", "store_fact", fact)["fact_id"].clone()
    }

    fn values(&self) -> Vec<String> {
        let found = self.globally("person", "query_facts", json!({ "entity": "api", "top_k": 50 }));
        let facts = found["rows"].as_array().unwrap().iter();
        let mut values: Vec<_> =
            facts.map(|fact| fact["value"].as_str().unwrap().to_owned()).collect();
        values.sort();
        values
    }

    fn reviews(&self) -> Vec<Value> {
        self.call("person", "review_list", json!({}))["items"].as_array().unwrap().clone()
    }

    #[track_caller]
    fn only_review(&self, kind: &str) -> Value {
        let [item] = self.reviews().try_into().unwrap();
        assert_eq!(item["kind"], kind);
        item
    }

    /// Resolves a review item by keeping the version whose text contains `words`.
    fn keep(&self, item: &Value, words: &str) {
        let mut sides = item["sides"].as_array().unwrap().iter();
        let side = sides.find(|side| side["text"].as_str().unwrap().contains(words)).unwrap();
        let input = json!({ "review_id": item["review_id"], "action": "keep", "record_id": side["record_id"] });
        self.call("person", "review_resolve", input);
    }

    /// The digest of the machine's views. Also asserts that the log verifies and that a rebuild
    /// changes nothing.
    #[track_caller]
    fn digest(&self) -> Value {
        assert_eq!(self.call("person", "verify", json!({}))["fault"], Value::Null);
        let rebuilt = self.call("person", "rebuild", json!({}));
        assert_eq!(rebuilt["changed"], false);
        rebuilt["digest"].clone()
    }
}
