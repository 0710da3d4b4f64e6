//! Measuring search through MCP, on a corpus of facts and of questions whose answers are known.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::{Caller, Era, Folder, Json, Mcp, eventually};

/// The folder of the embedding model that `tests/run` downloaded, if there is one.
pub fn model() -> Option<PathBuf> {
    let folder =
        std::env::var_os("BATON_MODEL_DIR").and_then(|folder| dunce::canonicalize(folder).ok());
    folder.filter(|folder| folder.join("onnx").exists())
}

impl Folder {
    /// An agent whose `baton mcp` starts the daemon, if none is running, with `model` as its model folder.
    pub fn agent_with_model(&self, name: &str, model: Option<&Path>) -> Mcp {
        let command = self.baton("mcp --agent").arg(name);
        command.env("BATON_MODEL_DIR", model.unwrap_or(Path::new(""))).mcp(Era::Handshake)
    }

    /// Waits until the daemon has computed an embedding for every text.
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

/// A set of facts to put in one store, and the questions to ask about them.
#[derive(Default)]
pub struct Group {
    /// The name of the data set that the group came from. Groups from different sets are on unrelated topics.
    pub set: String,
    pub facts: Vec<Value>,
    pub questions: Vec<Value>,
}

/// Loads the groups from BATON_RECALL_CORPUS or `../shared/corpus/recall`. Returns `None` if the corpus is absent.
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

    /// Recall@10 for each question: the share of its relevant facts that are among the first ten results.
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

    /// Asks up to `limit` questions from unrelated data sets, and scores each 1 if it correctly finds nothing, and
    /// otherwise 0.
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
