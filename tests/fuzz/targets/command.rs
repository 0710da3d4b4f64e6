//! A shell command, SQL or a sentence, as an action to check.
#![no_main]

use baton_fuzz::{context, judge, seeds};
use baton_guard::{Action, Knowledge};

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let text = &String::from_utf8_lossy(data);
    judge(&Action::from_shell(text, Knowledge::builtin(), &context()));
    judge(&Action::from_description(text, Knowledge::builtin(), &context()));
});

fn plant() {
    let awkward = seeds::quoted_in("crates/guard/src/tests.rs");
    seeds::plant(seeds::pairs().map(|pair| pair.action).chain(awkward));
}
