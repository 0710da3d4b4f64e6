//! Black-box tests of the real `baton` binary, a module per subject.
//!
//! `crates/cli/Cargo.toml` declares this target, because Cargo builds a binary only for its own package's tests.

#![cfg(test)]

mod a2a;
mod abbreviations;
mod activity;
mod agents;
mod arguments;
mod artefacts;
mod backups;
mod bad_input;
mod boundary;
mod briefs;
mod browser;
mod bucket_keys;
#[cfg(target_os = "linux")]
mod carrying_on;
mod checkpoints;
mod choosing;
mod claims;
mod closing;
mod command_line;
#[cfg(target_os = "linux")]
mod compatibility;
mod constraints;
#[cfg(target_os = "linux")]
mod containers;
mod conversations;
mod corrections;
mod curating;
mod daemon;
mod data_folder;
mod doctor;
mod durability;
mod enclosing;
mod envelopes;
mod erasure;
mod erasure_copies;
mod every_client;
mod faults;
mod field;
mod fixtures;
mod handoffs;
mod hooks;
mod http;
mod imports;
mod init;
mod init_guard;
mod init_watcher;
mod leases;
mod log;
mod manual;
mod masking;
mod mcp;
mod mcp_core;
mod mcp_roots;
mod memory;
mod memory_files;
mod memory_routes;
mod moving_in;
mod narrowing;
mod offered_rules;
mod opaque_json;
mod openapi;
#[cfg(target_os = "linux")]
mod other_users;
mod oversight;
mod own_files;
mod permissions;
mod project_files;
mod proof;
mod recall;
mod repositories;
#[cfg(target_os = "linux")]
mod retention;
mod review_text;
mod search;
mod secrets;
#[cfg(target_os = "linux")]
mod service;
mod sessions;
mod settled_facts;
mod setup;
#[cfg(target_os = "linux")]
mod shares;
mod snapshots;
mod standing;
mod story;
mod sync;
mod work;
mod workspaces;

/// What nearly every module needs.
mod prelude {
    pub use baton_tests::*;

    /// BATON_TEST_BINARY, an absolute path, puts another build under test.
    pub fn sandbox() -> Sandbox {
        let chosen = std::env::var_os("BATON_TEST_BINARY");
        Sandbox::new(chosen.unwrap_or_else(|| env!("CARGO_BIN_EXE_baton").into()))
    }

    /// A git repository on a machine of its own.
    pub fn project() -> Folder {
        sandbox().repo("shop")
    }

    /// Stops the daemon, and makes sure that all data is in `baton.db`. A slow shutdown can leave the latest writes in
    /// the write-ahead log.
    pub fn stop_with_all_in_one_file(sandbox: &Sandbox) {
        sandbox.stop();
        let store = rusqlite::Connection::open(sandbox.data().join("baton.db")).unwrap();
        store.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    }

    /// Waits until a reply's `expires_at` has passed.
    pub fn outlive(reply: &Value) {
        let expiry: jiff::Timestamp = reply.text("expires_at").parse().unwrap();
        eventually("it has expired", || jiff::Timestamp::now() > expiry);
    }
}
