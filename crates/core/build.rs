//! Makes the list of subjects (one module for each kind of record) from the `pub mod` lines of `src/subjects/mod.rs`,
//! so that a subject is named once.
//!
//! A macro could declare the modules and list them, but rustfmt would then no longer find their files.

use std::path::Path;
use std::{env, fs, io};

const MODULES: &str = "src/subjects/mod.rs";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={MODULES}");
    let source = fs::read_to_string(MODULES)?;
    let modules =
        source.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';'));
    let subjects: Vec<String> = modules.map(|module| format!("&{module}::SUBJECT")).collect();
    let output = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&output).join("subjects.rs"), format!("&[{}]", subjects.join(", ")))
}
