//! Has a release build take in screens that were built after it. A debug build reads them from disk.

use std::path::Path;

fn main() {
    let watched = match std::env::var("PROFILE").as_deref() {
        Ok("debug") => "build.rs",
        _ if Path::new("../../ui/dist").exists() => "../../ui/dist",
        // Cargo takes a missing path to have changed every time.
        _ => "../../ui",
    };
    println!("cargo::rerun-if-changed={watched}");
}
