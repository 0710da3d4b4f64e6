use std::path::{Path, PathBuf};

use baton_api::Code;
use baton_api::proof::{BadLine, ExportReport};
use baton_log::{Body, Entry, Header, Id, Signer};
use itertools::Itertools;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::lines::{Closing, EntryLine, Opening, Tally};
use super::verify_export;
use crate::kernel::agent;
use crate::testing::Machine;

const KEY: Id = Id([7; 10]);

/// An entry to sign: its kind, its body, and a function that alters its header.
type Draft = (&'static str, &'static str, fn(&mut Header));

struct File {
    path: PathBuf,
    _folder: TempDir,
}

impl File {
    fn of(bytes: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("export.jsonl");
        std::fs::write(&path, bytes).unwrap();
        Self { path, _folder: folder }
    }

    fn exported(machine: &Machine, work: Option<&Value>) -> Self {
        let file = Self::of("");
        machine.call("person", "export", json!({ "path": file.path, "work_id": work }));
        file
    }

    fn text(&self) -> String {
        std::fs::read_to_string(&self.path).unwrap()
    }

    fn report(&self) -> ExportReport {
        verify_export(&self.path, &[]).unwrap()
    }

    fn fault(&self) -> BadLine {
        self.report().fault.unwrap()
    }

    fn import(&self, machine: &Machine) -> Value {
        machine.call("person", "import", json!({ "path": self.path, "trust": true }))
    }
}

fn checkpoint(machine: &Machine, agent: &str, objective: &str) -> Value {
    let input = json!({ "session_id": "s", "token_budget": 800, "objective": objective });
    machine.call(agent, "session_checkpoint", input)["work_id"].take()
}

fn signer() -> Signer {
    Signer::from_seed([1; 32], Id::NONE)
}

/// A correctly signed export of entries that Baton itself would never write.
fn signed(drafts: &[Draft]) -> File {
    let (mut text, mut tally, mut previous) = (String::new(), Tally::default(), [0; 32]);
    let mut add = |tally: &mut Tally, line: serde_json::Result<String>| {
        let line = line.unwrap();
        tally.add_line(line.as_bytes());
        text += &(line + "\n");
    };
    let opening = Opening::new("everything".into(), Default::default(), signer().id());
    add(&mut tally, serde_json::to_string(&opening));
    for (sequence, (kind, body, change)) in (1..).zip(drafts) {
        let body = Body::new((*body).to_owned());
        let mut header = Header {
            format: 1,
            writer: signer().id(),
            sequence,
            previous,
            unix_ms: 0,
            kind: (*kind).to_owned(),
            workspace: Id::NONE,
            subject: KEY,
            parents: Vec::new(),
            agent: agent::id("bot"),
            agent_key: Id::NONE,
            commitment: body.commitment(),
        };
        change(&mut header);
        let entry = Entry::sign(header, body, &signer());
        previous = entry.hash;
        tally.count(&entry);
        add(&mut tally, serde_json::to_string(&EntryLine::of(&entry)));
    }
    let closing = serde_json::to_string(&Closing::sign(&tally, &signer()));
    add(&mut tally, closing);
    File::of(text)
}

fn is_refused(path: &Path) -> bool {
    !verify_export(path, &[]).is_ok_and(|report| report.ok)
}

#[test]
fn any_changed_byte_or_cut_fails() {
    let file = signed(&[("future/1", r#"{"é":"\n"}"#, |_| ())]);
    assert!(file.report().ok);
    let good = file.text().into_bytes();
    for at in 0..good.len() {
        let changed =
            [1, 0x20].map(|bit| [&good[..at], &[good[at] ^ bit], &good[at + 1..]].concat());
        let spaced = [&good[..at], b" ", &good[at..]].concat();
        for bad in changed.into_iter().chain([spaced, good[..at].to_vec()]) {
            std::fs::write(&file.path, &bad).unwrap();
            assert!(is_refused(&file.path), "{}", String::from_utf8_lossy(&bad));
        }
    }
}

#[test]
fn any_dropped_repeated_or_swapped_line_fails() {
    let machine = Machine::new();
    checkpoint(&machine, "claude", "Add login");
    let text = File::exported(&machine, None).text();
    let lines = text.split_inclusive('\n').collect_vec();
    for (one, other) in (0..lines.len()).cartesian_product(0..lines.len()) {
        let [mut moved, mut repeated] = [lines.clone(), lines.clone()];
        if one == other {
            _ = moved.remove(one)
        } else {
            moved.swap(one, other)
        }
        repeated.insert(one, lines[other]);
        assert!([moved, repeated].iter().all(|bad| is_refused(&File::of(bad.concat()).path)));
    }
    let fault = File::of(text.replace("Add login", "Add logon")).fault();
    let culprit = lines.iter().position(|line| line.contains("Add login")).unwrap();
    assert_eq!(fault.line, culprit as u64 + 1);
    assert!(lines[culprit].contains(&fault.id.unwrap()));

    let copy = File::of(format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")));
    assert_eq!((copy.report().ok, copy.report().notices.len()), (true, 3));
    assert_eq!(copy.import(&Machine::new())["added"], lines.len() - 2);
}

#[test]
fn a_key_counts_only_for_its_agent_and_until_it_is_revoked() {
    let added: Draft = ("key/1", r#"{"agent":"bot","hash":""}"#, |_| ());
    let added_for_other: Draft = ("key/1", r#"{"agent":"other","hash":""}"#, |_| ());
    let revoked: Draft = ("key-revoked/1", "{}", |_| ());
    let used: Draft = ("future/1", "{}", |header| header.agent_key = KEY);

    let report = signed(&[added, used, revoked]).report();
    assert!(report.ok && report.keys[0].revoked_at.is_some() && report.keys[0].entries == 1);
    for (drafts, line, cause) in [
        (&[added, revoked, used][..], 4, "had been revoked"),
        (&[used, added], 2, "had not been added"),
        (&[added_for_other, used], 3, "another agent's"),
        (&[("checkpoint/1", "{}", |header| header.parents = vec![[9; 32]])], 2, "supersedes"),
    ] {
        let fault = signed(drafts).fault();
        assert!(fault.line == line && fault.cause.contains(cause), "{fault}");
    }
}

#[test]
fn the_expected_signers_cover_the_exporter_and_every_writer() {
    let machine = Machine::new();
    assert_eq!(signed(&[("future/1", "{}", |_| ())]).import(&machine)["unknown_kinds"], 1);
    let file = File::exported(&machine, None);
    assert!(file.text().contains("future/1"));
    let (exporter, writer) = (file.report().exported_by.unwrap(), signer().id().fingerprint());
    let bad_line = |signers: &[&String]| {
        let signers = signers.iter().map(|signer| signer.to_uppercase()).collect_vec();
        verify_export(&file.path, &signers).unwrap().fault.map(|fault| fault.line)
    };
    assert_eq!(bad_line(&[&writer]), Some(1));
    assert_eq!(bad_line(&[&exporter]), Some(2));
    assert_eq!(bad_line(&[&exporter, &writer]), None);
}

#[test]
fn a_scoped_export_withholds_the_rest_until_a_fuller_one_fills_it_in() {
    let (here, there) = (Machine::new(), Machine::new());
    let work = checkpoint(&here, "claude", "Add login");
    checkpoint(&here, "codex", "Plan the merger");
    let scoped = File::exported(&here, Some(&work));
    let text = scoped.text();
    assert!(text.contains("Add login") && text.contains("claude"));
    assert!(!text.contains("merger") && !text.contains("codex"));

    let withheld = scoped.import(&there)["withheld"].take();
    let verified = there.call("person", "verify", json!({}));
    assert_eq!((&verified["ok"], &verified["withheld"]), (&json!(true), &withheld));
    assert_eq!(scoped.import(&there)["added"], 0);
    assert_eq!(there.call("person", "verify", json!({})), verified);
    assert_eq!(File::exported(&there, None).report().withheld, withheld);

    assert_eq!(File::exported(&here, None).import(&there)["filled"], withheld);
    assert_eq!(there.call("person", "verify", json!({}))["withheld"], 0);
    assert_eq!(there.call("person", "rebuild", json!({}))["changed"], false);
}

#[test]
fn a_body_that_was_erased_while_withheld_stays_out() {
    let (here, there) = (Machine::new(), Machine::new());
    let work = checkpoint(&here, "claude", "Add login");
    let other = checkpoint(&here, "codex", "Plan the merger");
    File::exported(&here, Some(&work)).import(&there);
    there.call("person", "erase", json!({ "id": other }));
    File::exported(&here, None).import(&there);
    assert!(!File::exported(&there, None).text().contains("merger"));
}

#[test]
fn a_withheld_grant_cannot_lift_a_revocation() {
    let (here, there) = (Machine::new(), Machine::new());
    let work = checkpoint(&here, "claude", "Add login");
    here.call("person", "agent_add", json!({ "name": "bot" }));
    File::exported(&here, None).import(&there);
    here.call("person", "agent_revoke", json!({ "name": "bot" }));
    let scoped = File::exported(&here, Some(&work));
    let refusal = there
        .try_call("person", "import", json!({ "path": scoped.path, "trust": true }))
        .unwrap_err();
    assert_eq!(refusal.code, Code::Conflict);
}

#[test]
fn a_long_import_is_all_or_nothing_about_damage() {
    let draft: Draft = ("future/1", "{}", |_| ());
    let file = signed(&[draft; 600]);
    let machine = Machine::new();
    let cut = File::of(file.text().trim_end());
    for trust in [false, true] {
        let import = |file: &File, dry_run| {
            let input = json!({ "path": file.path, "trust": trust, "dry_run": dry_run });
            machine.try_call("person", "import", input)
        };
        assert_eq!(import(&cut, false).unwrap_err().code, Code::Tampered);
        import(&file, true).unwrap();
    }
    assert_eq!(machine.call("person", "verify", json!({}))["entries"], 0);
    assert_eq!(file.import(&machine)["added"], 600);
    assert_eq!(machine.call("person", "verify", json!({}))["entries"], 600);
}
