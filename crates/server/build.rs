//! Tells Cargo to rebuild when the web interface's files change, since a release build embeds them. A debug build reads
//! them from disk.

use std::path::Path;

fn main() {
    let watched = match std::env::var("PROFILE").as_deref() {
        Ok("debug") => "build.rs",
        _ if Path::new("../../ui/dist").exists() => "../../ui/dist",
        // Watch the parent folder instead, because Cargo treats a missing path as always changed.
        _ => "../../ui",
    };
    println!("cargo::rerun-if-changed={watched}");
}
