use std::collections::BTreeSet;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::{Draft, Entry, Fault, Id, Signer, append, count, heads, insert, verify};

const SUBJECT: Id = Id([9; 10]);

fn store() -> (Store, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Store::open(&folder.path().join("log.db"), &[]).unwrap(), folder)
}

fn note(db: &Connection, writer: u8, parents: Vec<Id>) -> Result<Entry> {
    let draft = Draft {
        kind: "note/1",
        time: Timestamp::UNIX_EPOCH,
        workspace: Id::NONE,
        subject: SUBJECT,
        parents,
        agent: Id::NONE,
        agent_key: Id::NONE,
        body: "{}".into(),
    };
    append(db, &Signer::from_seed([writer; 32], Id::NONE), draft)
}

#[test]
fn concurrent_writes_form_one_chain_and_failed_ones_leave_nothing() {
    let (store, _folder) = store();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            let store = &store;
            scope.spawn(move || {
                for _ in 0..10 {
                    let written =
                        store.write_directly(move |db| match (note(db, 1, vec![])?, thread) {
                            (_, 0) => Err(Error::Full),
                            (_, 1) => panic!("a fault in a rule"),
                            (entry, _) => Ok(entry),
                        });
                    assert_eq!(written.is_ok(), thread > 1);
                }
            });
        }
    });
    let verified = store.read(|db| verify(db, |_| false)).unwrap();
    assert_eq!((verified.entries, verified.fault), (60, None));
    assert_eq!(store.wait_for_change(Some(0), Duration::ZERO), 60);
}

#[test]
fn verification_names_the_damaged_entry() {
    for (damage, culprit, fault) in [
        ("UPDATE bodies SET body = '[]' WHERE arrival = 2", 1, Fault::ChangedBody),
        ("DELETE FROM bodies WHERE arrival = 2", 1, Fault::MissingBody),
        ("UPDATE entries SET signature = zeroblob(64) WHERE arrival = 2", 1, Fault::BadSignature),
        ("UPDATE entries SET header = x'01' WHERE arrival = 2", 1, Fault::UnreadableHeader),
        ("UPDATE entries SET subject = zeroblob(10) WHERE arrival = 2", 1, Fault::Misfiled),
        ("DELETE FROM entries WHERE arrival = 2", 2, Fault::BrokenChain),
        ("DELETE FROM entries WHERE arrival = 1", 1, Fault::BrokenChain),
    ] {
        let (store, _folder) = store();
        let ids: Vec<Id> =
            (0..3).map(|_| store.write(|db| note(db, 1, vec![])).unwrap().id()).collect();
        store.write(move |db| db.execute_batch(damage).map_err(Error::from)).unwrap();
        assert_eq!(
            store.read(|db| verify(db, |_| false)).unwrap().fault,
            Some((ids[culprit], fault)),
            "{damage}"
        );
    }
}

#[test]
fn two_entries_with_one_sequence_number_both_stay() {
    let ((original, _a), (clone, _b)) = (store(), store());
    let shared = original.write(|db| note(db, 1, vec![])).unwrap();
    clone.write(move |db| insert(db, &shared)).unwrap();
    original.write(|db| note(db, 1, vec![])).unwrap();
    let twin = clone.write(|db| note(db, 1, vec![])).unwrap();
    original.write(move |db| insert(db, &twin)).unwrap();
    let verified = original.read(|db| verify(db, |_| false)).unwrap();
    assert_eq!((verified.entries, verified.fault), (3, None));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn heads_do_not_depend_on_the_order_of_arrival(
        parent_masks in prop::collection::vec(any::<u16>(), 12),
        order in Just((0..12).collect::<Vec<usize>>()).prop_shuffle(),
    ) {
        let ((origin, _a), (replica, _b)) = (store(), store());
        let mut entries: Vec<Entry> = Vec::new();
        let mut expected = BTreeSet::new();
        for mask in parent_masks {
            let chosen = entries.iter().enumerate().filter(|(i, _)| mask >> i & mask >> (i + 1) & 1 == 1);
            let parents: Vec<Id> = chosen.map(|(_, entry)| entry.id()).collect();
            expected.retain(|head| !parents.contains(head));
            entries.push(origin.write(move |db| note(db, (mask % 3) as u8, parents)).unwrap());
            expected.extend(entries.last().map(Entry::id));
        }
        replica.write(move |db| order.iter().chain(&order).try_for_each(|i| insert(db, &entries[*i]).map(drop))).unwrap();
        for store in [origin, replica] {
            prop_assert_eq!(store.read(|db| heads(db, SUBJECT, "note/1")).unwrap(), Vec::from_iter(expected.clone()));
            prop_assert_eq!(store.read(count).unwrap(), 12);
            prop_assert_eq!(store.read(|db| verify(db, |_| false)).unwrap().fault, None);
        }
    }
}

#[test]
fn closing_beside_a_reader_leaves_all_in_one_file_and_cutting_that_short_is_noticed_at_once() {
    let (store, folder) = store();
    let file = folder.path().join("log.db");
    store.write(|db| note(db, 1, vec![])).unwrap();
    let reader = Connection::open(&file).unwrap();
    assert_eq!(count(&reader).unwrap(), 1);
    drop(store);
    assert_eq!(folder.path().join("log.db-wal").metadata().unwrap().len(), 0);
    drop(reader);

    let store = Store::open(&file, &[]).unwrap();
    std::fs::File::options().write(true).open(&file).unwrap().set_len(4096).unwrap();
    let refused = store.write(|db| note(db, 1, vec![])).unwrap_err();
    assert!(format!("{refused:?}").contains("cut short"), "{refused:?}");
}
