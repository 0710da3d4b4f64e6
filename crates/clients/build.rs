//! Makes the list of adapters from the `pub mod` lines of `src/adapter/mod.rs`, so that a client is named once.
//!
//! A macro could declare the modules and list them, but rustfmt would then no longer find their files.

use std::path::Path;
use std::{env, fs, io};

const MODULES: &str = "src/adapter/mod.rs";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={MODULES}");
    let source = fs::read_to_string(MODULES)?;
    let modules =
        source.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    let adapters: Vec<String> = modules.map(|module| format!("&{module}::ADAPTER")).collect();
    let output = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&output).join("adapters.rs"), format!("&[{}]", adapters.join(", ")))
}
