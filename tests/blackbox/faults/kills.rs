//! `kill -9` at random moments. BATON_KILLS is how many there are in all, shared among the five tests.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::prelude::load::{AGENT, Kind, assert_kept};
use crate::prelude::*;

/// The most kills before starting a fresh store, since checking takes longer as a store grows.
const KILLS_PER_STORE: usize = 10;
/// The kinds of write to check after an export. Artefacts are left out, since an export does not include their bytes.
const RECORDS: [Kind; 3] = [Kind::Fact, Kind::Session, Kind::Checkpoint];

/// Splits the kills into ranges, one range for each fresh store.
fn stores() -> impl Iterator<Item = Range<usize>> {
    let kills = super::amount("BATON_KILLS", 10).div_ceil(5);
    (0..kills).step_by(KILLS_PER_STORE).map(move |first| first..kills.min(first + KILLS_PER_STORE))
}

fn serve(sandbox: &Sandbox) -> Process {
    sandbox.baton("serve").serving()
}

/// Picks random moments to kill the daemon, within the time that the action last took when it was not interrupted.
#[derive(Default)]
struct Aim {
    span: Duration,
    kills: usize,
    cut_short: usize,
}

impl Aim {
    fn time<T>(&mut self, action: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = action();
        self.span = start.elapsed();
        outcome
    }

    /// Runs `finished` and kills the daemon at a random moment. Returns whether the action completed before the kill.
    fn kill(&mut self, daemon: Process, finished: impl FnOnce() -> bool + Send) -> bool {
        let moment = self.span.mul_f64(random_below(1000) as f64 / 1000.0);
        let finished = std::thread::scope(|scope| {
            let action = scope.spawn(finished);
            std::thread::sleep(moment);
            drop(daemon);
            action.join().unwrap()
        });
        self.kills += 1;
        self.cut_short += usize::from(!finished);
        finished
    }

    fn kill_during(
        &mut self,
        daemon: Process,
        sandbox: &Sandbox,
        operation: &str,
        input: &Value,
    ) -> bool {
        let (person, id) = (sandbox.socket(None), random_below(u64::MAX).to_string());
        self.kill(daemon, || person.exchange(&id, operation, input).map(Result::unwrap).is_ok())
    }

    fn report(&self, action: &str) {
        println!("{} kills, of which {} cut {action} short", self.kills, self.cut_short);
    }
}

#[test]
fn under_mixed_load() {
    let mut acknowledged = 0;
    for rounds in stores() {
        let (sandbox, mut all) = (sandbox(), Vec::new());
        let mut daemon = serve(&sandbox);
        for _ in rounds {
            let (mut receipts, under_way) = load::interrupt(&sandbox, || drop(daemon));
            daemon = serve(&sandbox);
            let agent = sandbox.socket(Some(AGENT));
            receipts.extend(under_way.into_iter().map(|write| write.make(&agent)));
            assert_kept(&sandbox, &receipts);
            all.extend(receipts);
        }
        assert_kept(&sandbox, &all);
        assert_eq!(sandbox.socket(None).call("rebuild", json!({}))["changed"], false);
        acknowledged += all.len();
    }
    println!("{acknowledged} acknowledged writes were kept through the kills under load");
}

#[test]
fn during_a_migration_and_a_rebuild_at_the_start() {
    const AS_BEFORE_AN_UPGRADE: &str =
        "DROP TABLE copies_on_disk; DELETE FROM migrations WHERE name = 'erasure/1';
        DELETE FROM heads; UPDATE properties SET value = 'older' WHERE name = 'views'";
    let mut aim = Aim::default();
    for rounds in stores() {
        let sandbox = sandbox();
        let socket = sandbox.data().join("daemon.sock");
        let downgrade = |daemon: Process| {
            drop(daemon);
            std::fs::remove_file(&socket).unwrap();
            let store = rusqlite::Connection::open(sandbox.data().join("baton.db")).unwrap();
            store.execute_batch(AS_BEFORE_AN_UPGRADE).unwrap();
        };
        let mut daemon = serve(&sandbox);
        let receipts = load::write(&sandbox, &Kind::ALL, 8);
        downgrade(daemon);
        daemon = aim.time(|| serve(&sandbox));
        for _ in rounds {
            downgrade(daemon);
            aim.kill(sandbox.baton("serve").spawn(), || false);
            aim.cut_short -= usize::from(socket.exists());
            daemon = serve(&sandbox);
            assert_kept(&sandbox, &receipts);
            assert_eq!(sandbox.socket(None).call("rebuild", json!({}))["changed"], false);
        }
    }
    aim.report("a start");
}

#[test]
fn during_an_erasure() {
    let mut aim = Aim::default();
    for rounds in stores() {
        let sandbox = sandbox();
        let is_gone = || sandbox.home().folder(sandbox.data()).files_holding("zanzibar").is_empty();
        let call = |operation, input| sandbox.socket(None).call(operation, input);
        let doomed = |key: &str| {
            let fact =
                call("store_fact", json!({ "entity": "api", "key": key, "value": "zanzibar" }));
            json!({ "id": fact["fact_id"] })
        };
        let mut daemon = serve(&sandbox);
        let receipts = load::write(&sandbox, &Kind::ALL, 3);
        let first = doomed("first");
        aim.time(|| call("erase", first));
        for round in rounds {
            let erasure = doomed(&format!("pin{round}"));
            let is_acknowledged = aim.kill_during(daemon, &sandbox, "erase", &erasure);
            daemon = serve(&sandbox);
            assert_kept(&sandbox, &receipts);
            if !is_acknowledged {
                call("erase", erasure);
            }
            assert!(is_gone());
        }
    }
    aim.report("an erasure");
}

#[test]
fn during_an_import() {
    let mut aim = Aim::default();
    for rounds in stores() {
        let (source, target) = (sandbox(), sandbox());
        let (_source, mut daemon) = (serve(&source), serve(&target));
        let file = json!({ "path": source.path("all.jsonl") });
        let export_more = || {
            let receipts = load::write(&source, &RECORDS, 4);
            source.socket(None).call("export", file.clone());
            receipts
        };
        let trusted = file.clone().with(json!({ "trust": true }));
        let import = || target.socket(None).call("import", trusted.clone());
        let mut receipts = export_more();
        aim.time(import);
        for _ in rounds {
            let more = export_more();
            let is_acknowledged = aim.kill_during(daemon, &target, "import", &trusted);
            daemon = serve(&target);
            if !is_acknowledged {
                assert_kept(&target, &receipts);
                import();
            }
            assert_kept(&target, &more);
            receipts = more;
        }
    }
    aim.report("an import");
}

#[test]
fn during_a_sync_at_either_end() {
    let mut aims = <[Aim; 2]>::default();
    for rounds in stores() {
        let machines = [sandbox(), sandbox()];
        let mut daemons = machines.each_ref().map(|machine| Some(serve(machine)));
        let [sender, receiver] = &machines;
        machines.iter().for_each(|machine| drop(machine.baton("sync auto off").ok()));
        let started = sender.baton("sync init").arg(sender.path("stick")).json();
        receiver
            .baton("sync join --invite")
            .arg(started.text("invite"))
            .arg(sender.path("stick"))
            .ok();
        let sync = |end: usize| machines[end].socket(None).call("sync", json!({}));
        let mut all = load::write(sender, &Kind::ALL, 2);
        for (end, aim) in aims.iter_mut().enumerate() {
            aim.time(|| sync(end));
        }
        for round in rounds {
            let receipts = load::write(sender, &Kind::ALL, 2);
            for (end, machine) in machines.iter().enumerate() {
                if end == round % 2 {
                    let daemon = daemons[end].take().unwrap();
                    let is_acknowledged =
                        aims[end].kill_during(daemon, machine, "sync", &json!({}));
                    daemons[end] = Some(serve(machine));
                    assert_kept(machine, &[]);
                    if is_acknowledged {
                        continue;
                    }
                }
                sync(end);
            }
            assert_kept(receiver, &receipts);
            all.extend(receipts);
        }
        machines.iter().for_each(|machine| assert_kept(machine, &all));
    }
    aims[0].report("sending");
    aims[1].report("receiving");
}
