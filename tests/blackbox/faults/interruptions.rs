//! Backup, restore, erasure, import, sync and `init --adopt` are killed part of the way through, and blobs are damaged.
//!
//! A seed chooses the order of actions, when each is killed, and which blobs. BATON_SEEDS sets how many seeds are
//! tried.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

use crate::prelude::load::{AGENT, Kind, Receipt};
use crate::prelude::*;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Action {
    Backup,
    Restore,
    Erase,
    Import,
    Sync,
    Adopt,
}

const ACTIONS: [Action; 6] =
    [Action::Backup, Action::Restore, Action::Erase, Action::Import, Action::Sync, Action::Adopt];

struct Trial {
    machine: Sandbox,
    /// The folder for backups, and for the projects that `init --adopt` runs on.
    shelf: Folder,
    receipts: Vec<Receipt>,
    random: TestRng,
}

impl Trial {
    fn new(seed: u8) -> Self {
        let machine = crate::init::machine();
        machine.baton("sync auto off").ok();
        machine.baton("sync init").arg(machine.path("stick")).ok();
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        Self { shelf: machine.home().folder("shelf"), machine, receipts: Vec::new(), random }
    }

    /// Sets up what the action needs, and returns a function that builds its command.
    fn prepare(&mut self, action: Action) -> impl Fn() -> Cmd + use<> {
        self.machine.status();
        self.receipts.extend(load::write(&self.machine, &Kind::ALL, 1));
        let (mut folder, name) = (self.shelf.clone(), format!("n{}", self.random.random::<u32>()));
        let words = match action {
            Action::Backup => "backup nightly.tar".to_owned(),
            Action::Restore => {
                folder.baton("backup nightly.tar").ok();
                "restore nightly.tar --yes".to_owned()
            }
            Action::Erase => {
                let fact = folder
                    .call("store_fact", json!({ "entity": name, "key": "k", "value": "zanzibar" }));
                format!("erase {} --yes", fact.text("fact_id"))
            }
            Action::Import => {
                let colleague = sandbox();
                colleague.status();
                load::write(&colleague, &[Kind::Fact, Kind::Checkpoint], 5);
                colleague.baton("export").arg(folder.path.join(format!("{name}.jsonl"))).ok();
                format!("import {name}.jsonl")
            }
            Action::Sync => "sync".to_owned(),
            Action::Adopt => {
                folder = folder.folder(name);
                folder.write("CLAUDE.md", "# Notes\n\nRun the tests first.\n");
                "init --adopt".to_owned()
            }
        };
        move || folder.baton(&words)
    }

    /// Times an uninterrupted run of the action, then runs it again and kills the command and the daemon at a random
    /// point within that time.
    fn interrupt(&mut self, action: Action) {
        let (command, start) = (self.prepare(action), Instant::now());
        command().output();
        let moment = start.elapsed().mul_f64(self.random.random());

        let command = self.prepare(action);
        self.machine.stop();
        let daemon = self.machine.baton("serve").serving();
        let running = command().spawn();
        std::thread::sleep(moment.min(Duration::from_secs(2)));
        drop((running, daemon));
        self.assert_kept_or_named(action);

        let again = command().output();
        // `init --adopt` may exit with a failure, since it ends by checking files that still have placeholders.
        assert!(again.status.success() || action == Action::Adopt, "{action:?}: {again:?}");
        self.assert_kept_or_named(action);
    }

    fn damage_a_blob(&mut self) {
        let mut blobs = files_in(&self.machine.data().join("blobs"));
        blobs.sort();
        let blob = &blobs[self.random.random_range(0..blobs.len())];
        let mut bytes = fs::read(blob).unwrap();
        let place = self.random.random_range(0..bytes.len());
        bytes[place] ^= 1 << self.random.random_range(0..8);
        fs::write(blob, bytes).unwrap();
    }

    fn assert_kept_or_named(&self, action: Action) {
        self.machine.status();
        let verified = self.machine.socket(None).call("verify", json!({}));
        assert!(verified["fault"].is_null(), "{action:?}: {verified}");
        let agent = self.machine.socket(Some(AGENT));
        for receipt in self.receipts.iter().filter(|receipt| !receipt.is_kept(&agent)) {
            let is_named =
                receipt.artefact_id().is_some_and(|id| verified.to_string().contains(id));
            assert!(is_named, "{action:?} lost {receipt:?}: {verified}");
        }
    }

    fn assert_no_stray_file(&self) {
        self.machine.socket(None).call("tidy", json!({}));
        let folders = [self.machine.data(), self.shelf.path.clone(), self.machine.path("stick")];
        for path in folders.iter().flat_map(|folder| files_in(folder)) {
            let inside = path.strip_prefix(self.machine.path("")).unwrap();
            let is_stray = inside.iter().filter_map(|name| name.to_str()).any(|name| {
                name.starts_with('.') && name != ".gitignore" || name.starts_with("replacing-")
            });
            let is_in_transit =
                inside.starts_with("data/transit") && path.metadata().is_ok_and(|it| it.len() > 0);
            assert!(!is_stray && !is_in_transit, "{}", path.display());
        }
    }
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|found| found.path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

#[test]
fn every_acknowledged_record_is_then_readable_or_named_and_no_stray_file_is_left() {
    for seed in 0..super::amount("BATON_SEEDS", 2) {
        let mut trial = Trial::new(seed as u8);
        let mut actions = ACTIONS.to_vec();
        while !actions.is_empty() {
            let action = actions.swap_remove(trial.random.random_range(0..actions.len()));
            trial.interrupt(action);
            if trial.random.random() {
                trial.damage_a_blob();
                trial.assert_kept_or_named(action);
            }
        }
        trial.assert_no_stray_file();
    }
}
