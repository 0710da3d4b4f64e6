//! Soundly signed admissions, removals and keys, by any devices and in any order.
#![no_main]

use baton_fuzz::history::{self, Draft, signer};
use baton_fuzz::{json, seeds};
use baton_sync::{Act, KIND, Roster, SecretKey};
use serde_json::json;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    json::mutate(data, size, room, seed)
});

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let entries = history::sign(history::parse(data));
    let [mut at_once, mut one_by_one] = <[Roster; 2]>::default();
    for entry in &entries {
        one_by_one.merge(entry.header.writer, vec![entry.clone()]);
    }
    at_once.merge(signer(0).id(), entries.clone());
    for roster in [at_once, one_by_one] {
        let _ = (roster.notice(), roster.intruders(), roster.removed(), roster.readers(0));
        let _ = (roster.circle(), roster.key(), roster.last_key(), roster.next_key(String::new()));
        for header in entries.iter().map(|entry| &entry.header) {
            let _ = (roster.holds(header), roster.standing(&header.writer.fingerprint()));
        }
    }
});

fn plant() {
    let [first, second, third, invite, key] = [(); 5].map(|()| SecretKey::generate());
    let admit = |writer, device: &SecretKey, by| {
        (writer, Act::admit(signer(writer).id(), device.public_key(), "desk".into(), by))
    };
    let last = |writer| [(signer(writer).id(), 1)].into();
    let acts = [
        admit(0, &first, &first),
        (0, Act::Key { recipient: key.recipient(), generation: 1, kept_from: [].into() }),
        (0, Act::Invite { public_key: invite.public_key(), expires_ms: Some(20) }),
        admit(1, &second, &invite),
        admit(2, &third, &invite),
        (0, Act::Remove { device: second.public_key().id(), last: last(1) }),
        (1, Act::Remove { device: first.public_key().id(), last: last(0) }),
        (0, Act::Accept { last: last(1) }),
    ];
    let drafts = acts.map(|(writer, act)| Draft {
        writer,
        kind: KIND.into(),
        body: json!(act),
        ..Draft::default()
    });
    seeds::plant([3, 5, 6, 8].map(|count| json!(drafts[..count]).to_string()));
}
