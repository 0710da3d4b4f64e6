//! The README and the manual are true: their commands run, their links resolve, and their references are current.

mod commands;
mod format;
mod links;
mod page;
mod quotations;
mod reference;

use crate::prelude::*;

/// The project behind the manual's sample brief: claude wrote a checkpoint, and then a file that it cites was changed.
fn abandoned_project() -> Folder {
    let shop = project();
    shop.write("src/limiter.rs", "const ATTEMPTS: u32 = 5;\n");
    shop.commit("Add a token bucket");
    shop.agent("claude").checkpoint(json!({
        "objective": "Rate-limit the login endpoint",
        "next_action": "Return Retry-After with each 429",
        "decisions": [{ "decision": "One bucket per account", "rationale": "offices share an address" }],
        "completed_work": [{ "text": "Bucket and its tests", "evidence": ["file:src/limiter.rs"] }],
    }));
    shop.write("src/limiter.rs", "const ATTEMPTS: u32 = 10;\n");
    shop.commit("Allow ten attempts");
    shop
}

#[track_caller]
fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults = Vec::from_iter(faults);
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
