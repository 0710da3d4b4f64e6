//! A simulation of devices that do random work while an unreliable file-sync tool copies their remote folders between
//! them, and people carry handoff files between them.
//!
//! A seed fixes the actions and their order; ids and keys stay random. `BATON_SEEDS=0..10000` runs
//! other seeds.

use std::collections::BTreeSet;
use std::fs;

use baton_api::Code;
use baton_log::{Id, Transit};
use fastrand::Rng;

use super::*;
use crate::kernel::sql::Sql;
use crate::kernel::{Failure, erasure};
use crate::subjects::artefact;
use crate::testing::copy_tree;

const YEAR: i64 = 365 * 24 * 3600;
const STEPS: usize = 40;
const MOST_DEVICES: usize = 5;

/// A simulated device. Each has its own remote folder, and [`World::carry`] copies files between
/// those folders.
struct Device {
    machine: Machine,
    remote: PathBuf,
    skew: i64,
    /// A backup file, or a copy of the data folder, that the device will later be rolled back to.
    backup: Option<PathBuf>,
}

struct World {
    random: Rng,
    folder: TempDir,
    devices: Vec<Device>,
    /// The record ids that operations have returned, oldest first.
    ids: Vec<String>,
    /// Every entry written by an operation that succeeded. None of these may be lost.
    acknowledged: BTreeSet<Id>,
    /// Every handoff file saved so far. Each may be accepted on any device, at any time, any number of times.
    envelopes: Vec<PathBuf>,
    /// What devices had before they were rolled back, which the others cannot know that they have lost.
    rolled_back: Vec<receipts::Contents>,
}

#[test]
fn devices_converge_and_lose_nothing() {
    let seeds = std::env::var("BATON_SEEDS").unwrap_or("0..6".into());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        let mut world = World::new(seed);
        (0..STEPS).for_each(|_| world.step());
        world.heal();
        // Every device now has every entry, so a handoff file that comes this late must add no record.
        let work = world.work_and_facts();
        (0..world.envelopes.len()).for_each(|envelope| world.accept_envelope(0, envelope));
        assert_eq!(world.work_and_facts(), work);
        world.heal();
        world.check();
        world.check_receipts_settle();
    }
}

impl World {
    /// Each device is invited by the previous one, so the first and the last are never paired
    /// directly.
    fn new(seed: u64) -> Self {
        let (random, folder) = (Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let mut world = Self {
            random,
            folder,
            devices: vec![],
            ids: vec![],
            acknowledged: [].into(),
            envelopes: vec![],
            rolled_back: vec![],
        };
        for n in 0..world.random.usize(3..=4) {
            let (machine, remote) = (Machine::new(), world.new_path());
            let skew = world.pick(&[0, 0, YEAR, -YEAR]);
            world.devices.push(Device { machine, remote: remote.clone(), skew, backup: None });
            world.work(n);
            let machine = &world.devices[n].machine;
            if let Some(inviter) = world.devices[..n].last() {
                let invite = inviter.machine.invite();
                copy_tree(&inviter.remote, &remote);
                machine.join(&remote, &invite, "device").unwrap();
            } else {
                machine.call("person", "sync_init", json!({ "remote": remote }));
            }
        }
        world.devices.iter().for_each(|device| device.machine.advance(device.skew));
        world
    }

    fn step(&mut self) {
        let (one, other) =
            (self.random.usize(..self.devices.len()), self.random.usize(..self.devices.len()));
        match self.random.u8(..100) {
            0..43 => self.work(one),
            43..49 => {
                self.save_envelope(one);
                if self.random.bool() {
                    self.accept_envelope(other, self.envelopes.len() - 1);
                }
            }
            49..55 if !self.envelopes.is_empty() => {
                let any = self.random.usize(..self.envelopes.len());
                self.accept_envelope(one, any);
            }
            49..55 => {}
            55..70 => self.sync(one),
            70..90 => {
                self.sync(one);
                let is_careless = self.random.bool();
                self.carry(one, other, is_careless);
                self.sync(other);
            }
            90..97 => self.go_back(one),
            _ if self.devices.len() < MOST_DEVICES => {
                let Device { machine, remote, skew, backup } = self.devices.remove(one);
                let [original, copy] = machine.cloned();
                self.devices.push(Device {
                    machine: copy,
                    remote: remote.clone(),
                    skew,
                    backup: None,
                });
                self.devices.push(Device { machine: original, remote, skew, backup });
            }
            _ => {}
        }
    }

    /// The first call for a device makes a backup or a copy of its data folder. The next call rolls
    /// the device back to that.
    fn go_back(&mut self, n: usize) {
        self.sync(n);
        let Device { machine, remote, skew, backup } = self.devices.remove(n);
        self.rolled_back.extend(backup.is_some().then(|| machine.contents()));
        let path = backup.clone().unwrap_or_else(|| self.new_path());
        let machine = match &backup {
            None if self.random.bool() => machine.while_stopped(|data| copy_tree(data, &path)),
            None => {
                machine.call("person", "backup", json!({ "path": path }));
                machine
            }
            Some(file) if file.is_file() => machine.restore(file),
            Some(image) => machine.while_stopped(|data| {
                fs::remove_dir_all(data).unwrap();
                copy_tree(image, data);
            }),
        };
        self.devices
            .insert(n, Device { machine, remote, skew, backup: backup.is_none().then_some(path) });
    }

    fn work(&mut self, n: usize) {
        let (agent, name) = (self.pick(&["claude", "codex"]), self.pick(&["a", "b"]));
        let text = format!("text {}", self.random.u16(..));
        let (who, operation, mut input) = match self.random.u8(..20) {
            0..3 => (agent, "store_fact", json!({ "entity": "api", "key": name, "value": text })),
            3 => (agent, "delete_fact", json!({ "fact_id": self.known("f_") })),
            4..7 => {
                let input = json!({ "session_id": name, "work_id": self.known("wk_"), "objective": text, "token_budget": 500 });
                (agent, "session_checkpoint", input)
            }
            7 | 8 => (agent, "save_session", json!({ "session_id": name, "state": text })),
            9 => (
                agent,
                self.pick(&["delete_session", "archive_session"]),
                json!({ "session_id": name }),
            ),
            10 => (agent, "record_decision", json!({ "action": text, "rationale": name })),
            11 => (agent, "record_case", json!({ "task": text, "action": name, "outcome": name })),
            12 => (
                agent,
                "declare_constraint",
                json!({ "constraint_type": "policy", "assertion": format!("Never edit {name}") }),
            ),
            13 => (agent, "artefact_put", json!({ "text": text })),
            14 => (agent, "create_handoff", json!({ "session_id": name })),
            15 => (
                agent,
                self.pick(&["accept_handoff", "accept_handoff", "revoke_handoff"]),
                json!({ "handoff_id": self.known("ho_") }),
            ),
            16 => (
                "person",
                "erase",
                json!({ "id": self.known(""), "all_versions": self.random.bool() }),
            ),
            17 => {
                ("person", self.pick(&["agent_add", "agent_revoke"]), json!({ "name": "runner" }))
            }
            18 => ("person", "tidy", json!({})),
            _ => self.decision(n),
        };
        if baton_api::operation(operation).unwrap().in_workspace && self.random.u8(..4) > 0 {
            input["workspace"] = "global".into();
        }

        let machine = &self.devices[n].machine;
        let store = &machine.core.shared.store;
        let before = store.read(baton_log::count).unwrap();
        // Fail on an unexpected argument error, or a typo in this file would silently drop an
        // operation from the simulation.
        let may_be_invalid =
            operation == "review_resolve" || input.to_string().contains("id\":null");
        match machine.try_call(who, operation, input) {
            Err(error) if error.code == Code::InvalidArgument => {
                assert!(may_be_invalid, "{operation}: {error}")
            }
            Err(error) => assert_ne!(error.code, Code::Internal, "{operation}: {error}"),
            Ok(reply) => {
                let made = before + 1..=store.read(baton_log::count).unwrap();
                let made =
                    made.map(|n| store.read(|db| baton_log::nth(db, n)).unwrap().unwrap().id());
                self.acknowledged.extend(made);
                let named = ["fact_id", "work_id", "handoff_id", "artefact_id"]
                    .map(|key| reply[key].as_str());
                self.ids.extend(named.into_iter().flatten().map(str::to_owned));
            }
        }
    }

    /// Has an agent hand over work that cites an artefact, and saves the envelope to a file.
    fn save_envelope(&mut self, n: usize) {
        let (path, session) = (self.new_path(), format!("task {}", self.envelopes.len()));
        let machine = &self.devices[n].machine;
        let log = machine.globally("claude", "artefact_put", json!({ "text": path }));
        let notes = json!({ "session_id": session, "objective": session, "references": [log["artefact_id"]], "token_budget": 500 });
        let work = machine.globally("claude", "session_checkpoint", notes);
        let handoff =
            machine.call("person", "work_hand_off", json!({ "work_id": work["work_id"] }));
        let transit = Transit::begin(&machine.folder().join("data")).unwrap();
        machine.call(
            "person",
            "handoff_save",
            json!({ "handoff_id": handoff["handoff_id"], "transit": transit.name() }),
        );
        fs::copy(transit.path(), &path).unwrap();
        self.ids.extend(
            [&work["work_id"], &handoff["handoff_id"]].map(|id| id.as_str().unwrap().to_owned()),
        );
        self.envelopes.push(path);
    }

    fn accept_envelope(&mut self, n: usize, envelope: usize) {
        let (agent, machine) = (self.pick(&["claude", "codex"]), &self.devices[n].machine);
        match machine.try_call(
            agent,
            "handoff_accept_file",
            json!({ "path": self.envelopes[envelope] }),
        ) {
            Ok(accepted) => {
                let awaited = accepted["yet_to_arrive"].to_string();
                assert!(!awaited.contains("wk_"), "{accepted}");
            }
            Err(error) => {
                let is_spent =
                    [Code::AlreadyAccepted, Code::Expired, Code::Revoked].contains(&error.code);
                assert!(is_spent || error.cause.contains("has been erased"), "{error}");
            }
        }
        assert_eq!(machine.call("person", "verify", json!({}))["fault"], Value::Null);
    }

    /// The number of work items, checkpoints, facts and artefacts on the first device.
    fn work_and_facts(&self) -> [Option<u64>; 4] {
        let store = &self.devices[0].machine.core.shared.store;
        ["view_work", "view_checkpoints", "view_facts", "view_artefacts"].map(|view| {
            store.read(|db| db.value(&format!("SELECT count(*) FROM {view}"), [])).unwrap()
        })
    }

    fn decision(&mut self, n: usize) -> (&'static str, &'static str, Value) {
        let items = self.devices[n].machine.reviews();
        let item = self.random.choice(items).unwrap_or_default();
        let side = &item["sides"][self.random.usize(..2)]["record_id"];
        let action = self.pick(&["keep", "keep", "dismiss"]);
        (
            "person",
            "review_resolve",
            json!({ "review_id": item["review_id"], "action": action, "record_id": side }),
        )
    }

    fn sync(&self, n: usize) {
        assert_eq!(self.devices[n].machine.sync()["error"], Value::Null);
        let stores: Vec<_> = self.devices.iter().map(|device| device.machine.contents()).collect();
        self.devices[n]
            .machine
            .check_claims(&Vec::from_iter(stores.iter().chain(&self.rolled_back)));
    }

    /// A day after the devices have converged, each knows that the others have everything.
    fn check_receipts_settle(&mut self) {
        for device in &mut self.devices {
            device.machine.advance(receipts::DAY);
            device.skew = 0;
        }
        self.heal();
        for lacks in self.devices.iter().flat_map(|device| device.machine.lacks()) {
            assert_eq!(lacks, json!({}));
        }
    }

    /// Copies files from one device's remote to another's. If `is_careless`, some are skipped,
    /// truncated or duplicated. Deletions are never copied, so deleted files come back.
    fn carry(&mut self, from: usize, to: usize, is_careless: bool) {
        let (from, to) = (self.devices[from].remote.clone(), self.devices[to].remote.clone());
        for file in
            ["roster", "pack", "part", "receipts"].iter().flat_map(|kind| files(&from, kind))
        {
            let (mut bytes, mut target) =
                (fs::read(&file).unwrap(), to.join(file.strip_prefix(&from).unwrap()));
            match self.random.u8(..8) {
                0 | 1 if is_careless => continue,
                2 if is_careless => bytes.truncate(bytes.len() / 2),
                3 if is_careless => {
                    target = target
                        .with_extension(format!("copy.{}", file.extension().unwrap().display()))
                }
                _ => {}
            }
            if target.metadata().map_or(true, |there| there.len() < bytes.len() as u64) {
                fs::create_dir_all(target.parent().unwrap()).unwrap();
                fs::write(target, bytes).unwrap();
            }
        }
    }

    /// Fixes the clocks, then syncs along the row of devices and back until no device receives
    /// anything new.
    fn heal(&mut self) {
        self.devices.iter().for_each(|device| device.machine.advance(-device.skew));
        let row: Vec<usize> =
            (0..self.devices.len()).chain((0..self.devices.len() - 1).rev()).collect();
        let mut counts = Vec::new();
        for _ in 0..10 {
            self.sync(0);
            for pair in row.windows(2) {
                self.carry(pair[0], pair[1], false);
                self.sync(pair[1]);
            }
            let count =
                |device: &Device| device.machine.core.shared.store.read(baton_log::count).unwrap();
            let now = self.devices.iter().map(count).collect();
            if std::mem::replace(&mut counts, now) == counts {
                return;
            }
        }
        panic!("the devices never came to rest: {counts:?}");
    }

    fn check(&self) {
        let outcome = |device: &Device| {
            let reviews =
                device.machine.reviews().into_iter().map(|item| item["review_id"].to_string());
            (device.machine.digest(), reviews.collect::<BTreeSet<_>>())
        };
        let first = outcome(&self.devices[0]);
        self.devices[1..].iter().for_each(|device| assert_eq!(outcome(device), first));
        for shared in self.devices.iter().map(|device| &device.machine.core.shared) {
            let checked = shared.store.read(|db| {
                for id in &self.acknowledged {
                    let entry = baton_log::get(db, *id)?.expect("an acknowledged entry");
                    assert_eq!(
                        entry.body.is_none(),
                        erasure::covers(db, crate::SUBJECTS, *id, &entry.header)?
                    );
                }
                for (hash, ..) in artefact::recorded(db)? {
                    assert!(shared.blobs.path(&hash).exists());
                }
                Ok::<_, Failure>(())
            });
            checked.unwrap();
        }
    }

    /// One of the three latest ids with this prefix. The device that uses the id may not have
    /// received that record yet.
    fn known(&mut self, prefix: &str) -> Option<String> {
        let latest = self.ids.iter().rev().filter(|id| id.starts_with(prefix)).take(3);
        self.random.choice(latest.cloned().collect::<Vec<_>>())
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn new_path(&mut self) -> PathBuf {
        self.folder.path().join(self.random.u64(..).to_string())
    }
}
