//! A rule on the first line, and below it an action to hold against it.
#![no_main]

use baton_fuzz::{context, seeds};
use baton_guard::{Action, Knowledge, Rule, Rulebook, Stance};

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    let (wording, action) = text.split_once('\n').unwrap_or((&text, "git push --force"));
    let rule = Rule::read(wording);
    rule.reading();
    rule.conflicts_with_permission(action);
    Stance::of(wording);
    let action = Action::from_description(action, Knowledge::builtin(), &context());
    Rulebook::new([((), rule)]).violations(&action);
});

fn plant() {
    seeds::plant(seeds::pairs().map(|pair| format!("{}\n{}", pair.rule, pair.action)));
}
