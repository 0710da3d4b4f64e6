//! Any file, verified as an export. `history` reaches what lies behind the signatures.
#![no_main]

use baton_fuzz::{history, seeds};

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, data).unwrap();
    if let Err(error) = baton_core::verify_export(file.path(), &[]) {
        assert_ne!(error.code, baton_api::Code::Internal, "{error}");
    }
});

fn plant() {
    let whole = seeds::text("tests/compatibility/0.1/export.jsonl");
    let drafts = history::in_export(&whole);
    let short = drafts.chunks(2).map(|drafts| history::export(history::sign(drafts.into())));
    seeds::plant(short.chain([format!("\u{feff}{}", whole.replace('\n', "\r\n"))]));
}
