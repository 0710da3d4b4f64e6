//! Inputs to start from, taken from the repository's fixtures.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// Writes them to the folder that `SEEDS` names, before the fuzzer reads it.
pub fn plant(seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let Some(folder) = std::env::var_os("SEEDS") else { return };
    for (number, seed) in seeds.into_iter().enumerate() {
        fs::write(Path::new(&folder).join(format!("seed-{number}")), seed).unwrap();
    }
}

pub fn path(in_repository: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(in_repository)
}

pub fn text(in_repository: &str) -> String {
    fs::read_to_string(path(in_repository)).unwrap()
}

/// The raw strings of a test's source, which is where most samples are kept.
pub fn quoted_in(in_repository: &str) -> Vec<String> {
    let source = text(in_repository);
    source.split("r#\"").skip(1).filter_map(|rest| Some(rest.split_once("\"#")?.0.into())).collect()
}

#[derive(Deserialize)]
pub struct Pair {
    pub rule: String,
    pub action: String,
}

pub fn pairs() -> impl Iterator<Item = Pair> {
    let files = ["tuning", "teams-1", "teams-2", "teams-3"];
    let lines = files.map(|name| text(&format!("crates/guard/tests/pairs/{name}.jsonl"))).concat();
    Vec::from_iter(lines.lines().filter_map(|line| serde_json::from_str(line).ok())).into_iter()
}
