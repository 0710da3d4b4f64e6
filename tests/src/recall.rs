//! Measuring search through MCP, on a corpus of facts and of questions whose answers are known.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Caller, Era, Folder, Json, Mcp, eventually};

/// The model that `tests/run` fetched.
pub fn model() -> Option<PathBuf> {
    let folder =
        std::env::var_os("BATON_MODEL_DIR").and_then(|folder| dunce::canonicalize(folder).ok());
    folder.filter(|folder| folder.join("onnx").exists())
}

impl Folder {
    /// An agent whose daemon, if it starts one, has `model`.
    pub fn agent_with_model(&self, name: &str, model: Option<&Path>) -> Mcp {
        let command = self.baton("mcp --agent").arg(name);
        command.env("BATON_MODEL_DIR", model.unwrap_or(Path::new(""))).mcp(Era::Handshake)
    }

    /// Waits until every text has its vector.
    pub fn settle(&self) {
        let pending = || self.baton("status").json().number("pending_vectors");
        let mut left = pending();
        while left > 0 {
            let before = left;
            eventually("more vectors are made", || {
                std::thread::sleep(Duration::from_millis(200));
                left = pending();
                left < before
            });
        }
    }
}

/// The facts of one store, and the questions about them.
#[derive(Default)]
pub struct Group {
    /// The folder that it came from. Groups of different sets have nothing to do with each other.
    pub set: String,
    pub facts: Vec<Value>,
    pub questions: Vec<Value>,
}

/// The groups in `../shared/corpus/recall` or in BATON_RECALL_CORPUS, if it is there.
pub fn corpus() -> Option<BTreeMap<String, Group>> {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/corpus/recall");
    let folder = std::env::var_os("BATON_RECALL_CORPUS").map_or_else(beside, PathBuf::from);
    let mut groups = BTreeMap::<String, Group>::new();
    for set in std::fs::read_dir(folder).ok()?.flatten().filter(|set| set.path().is_dir()) {
        let lines = |name| -> Vec<Value> {
            let text = std::fs::read_to_string(set.path().join(name)).expect("a corpus file");
            text.lines().map(|line| serde_json::from_str(line).expect("JSON")).collect()
        };
        for fact in lines("facts.jsonl") {
            let group = groups.entry(fact.text("group").to_owned()).or_default();
            group.set = set.file_name().to_string_lossy().into_owned();
            group.facts.push(fact);
        }
        for question in lines("queries.jsonl") {
            groups.entry(question.text("group").to_owned()).or_default().questions.push(question);
        }
    }
    Some(groups)
}

impl Group {
    pub fn store(&self, agent: &Mcp) {
        for fact in &self.facts {
            agent.call(
                "store_fact",
                json!({ "entity": fact["entity"], "key": fact["key"], "value": fact["value"] }),
            );
        }
    }

    /// For each question, the share of its relevant facts among the first ten.
    pub fn recalls(&self, agent: &Mcp) -> Vec<f64> {
        let recall = |question: &Value| {
            let found: HashSet<String> = keys(agent, question.text("query")).into_iter().collect();
            let relevant = question["relevant"].as_array().expect("a list");
            let facts = self.facts.iter().filter(|fact| relevant.contains(&fact["id"]));
            facts.filter(|fact| found.contains(fact.text("key"))).count() as f64
                / relevant.len() as f64
        };
        self.questions.iter().map(recall).collect()
    }

    /// For each question of another set, up to `limit`, 1 if it comes back empty and 0 if not.
    pub fn silences(&self, agent: &Mcp, groups: &BTreeMap<String, Self>, limit: usize) -> Vec<f64> {
        let unrelated = groups
            .values()
            .filter(|other| other.set != self.set)
            .flat_map(|other| &other.questions);
        unrelated
            .take(limit)
            .map(|question| keys(agent, question.text("query")).is_empty().into())
            .collect()
    }
}

/// The keys of the facts that a query finds, best first.
pub fn keys(agent: &Mcp, query: &str) -> Vec<String> {
    let found = agent.call("query_facts", json!({ "query": query, "top_k": 10 }));
    found["rows"].as_array().expect("rows").iter().map(|row| row.text("key").to_owned()).collect()
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
