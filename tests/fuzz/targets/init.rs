//! A workspace made from the templates, in which the file that the first line names holds the rest of the input.
#![no_main]

use std::fs;
use std::sync::LazyLock;

use baton_fuzz::{now, seeds};
use baton_workspace::init::{self, Host, Options, adopt};

/// Names and texts. They are the only names that an input can choose.
static FILES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let values = ["AGENT_NAME", "AGENT_ROLE", "PURPOSE", "USER_NAME", "OBJECTIVE", "NEXT_ACTION"];
    let values = values.map(|name| (name.into(), "Publish the tables".into())).into();
    let plan = adopt::plan(tempfile::tempdir().unwrap().path(), &values, &options());
    plan.create.into_iter().map(|file| (file.path, file.text)).collect()
});

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let named = |(name, _): &(String, String)| Some((name.clone(), data.strip_prefix(name.as_bytes())?.get(1..)?));
    let Some((name, contents)) = FILES.iter().find_map(named) else { return };
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let options = Options { user_home: baton_core::user_home(root.parent().unwrap().into()), ..options() };
    fs::write(root.join(&name), contents).unwrap();
    adopt::plan(root, &[].into(), &options);
    for (name, text) in FILES.iter().filter(|(other, _)| *other != name) {
        fs::write(root.join(name), text).unwrap();
    }
    init::boot(root, &options);
    init::run(root, &options);
});

fn options() -> Options {
    Options { write: true, ..Options::new(now(), Host::default()) }
}

fn plant() {
    let own = FILES.iter().map(|(name, text)| format!("{name}\n{text}"));
    // The tests write each file as `"NAME.md", "TEXT"`.
    let tests = ["reading", "nesting", "writing", "adopting", "waking"];
    let tests =
        tests.map(|name| seeds::text(&format!("crates/workspace/src/init/tests/{name}.rs")));
    let tests = tests.concat();
    let tried = FILES.iter().flat_map(|(name, _)| {
        let texts = Vec::from_iter(tests.split(&format!("{name}\",")).skip(1));
        let texts = texts.into_iter().filter_map(|rest| rest.split('"').nth(1));
        texts.map(move |text| format!("{name}\n{}", text.replace("\\n", "\n")))
    });
    seeds::plant(own.chain(tried));
}
