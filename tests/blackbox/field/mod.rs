//! Devices that are apart for weeks, with a USB stick between them.

mod plain_folders;
mod readiness;
mod sticks;

use std::path::Path;

use crate::prelude::*;

/// A desk and a laptop that are paired through `stick`, and sync only when they are asked to.
fn pair(desk: &Folder, laptop: &Folder, stick: &Path) {
    [desk, laptop].iter().for_each(|home| drop(home.baton("sync auto off").ok()));
    let started = desk.baton("sync init --name desk").arg(stick).json();
    laptop.baton("sync join --name laptop --invite").arg(started.text("invite")).arg(stick).ok();
    exchange(desk, laptop);
}

fn paired() -> [Folder; 2] {
    let [desk, laptop] = [(); 2].map(|()| sandbox().home());
    pair(&desk, &laptop, &desk.sandbox.volume("STICK"));
    [desk, laptop]
}

fn exchange(first: &Folder, second: &Folder) {
    [first, second, first].iter().for_each(|home| drop(home.baton("sync").ok()));
}

fn state(home: &Folder, key: &str, value: &str) -> String {
    let fact = json!({ "entity": "api", "key": key, "value": value });
    home.call("store_fact", fact).text("fact_id").to_owned()
}

fn facts(home: &Folder) -> String {
    home.call("query_facts", json!({ "entity": "api" }))["rows"].to_string()
}
