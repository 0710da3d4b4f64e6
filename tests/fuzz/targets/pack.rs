//! A file on a remote: as it comes, and as the content of a pack or a roster file that a paired device signed and sealed.
#![no_main]

use std::sync::LazyLock;

use baton_fuzz::{history, seeds};
use baton_sync::{File, Listed, Pack, Refusal, RosterFile, SecretKey, seal, unseal};

static KEYS: LazyLock<[SecretKey; 1]> = LazyLock::new(|| [SecretKey::generate()]);
static READERS: LazyLock<[String; 1]> = LazyLock::new(|| [KEYS[0].recipient()]);
/// The format, the uploader and the signature.
const BEFORE_CONTENT: usize = 1 + 32 + 64;

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let _ = unseal(data, &*KEYS);
    let _ = open_pack(data);
    let _ = RosterFile::open(&file(), &sealed("baton bulletin v1", data), &*KEYS);
    SecretKey::from_code(&String::from_utf8_lossy(data));
});

fn open_pack(content: &[u8]) -> Result<usize, Refusal> {
    Pack::open(&file(), &sealed("baton pack v1", content), &*KEYS).map(|entries| entries.len())
}

fn file() -> File {
    let path = format!("{}/000000-0.pack", history::signer(0).id().fingerprint());
    File::recognise(Listed { path, size: 0, stamp: String::new() }).unwrap()
}

fn sealed(domain: &str, content: &[u8]) -> Vec<u8> {
    let uploader = history::signer(0);
    let signature = uploader.sign(domain, blake3::hash(content).as_bytes());
    seal(&[&[1], &uploader.id().0[..], &signature, content].concat(), &*READERS).unwrap()
}

fn plant() {
    let export = seeds::text("tests/compatibility/0.1/export.jsonl");
    let entries = history::sign(history::in_export(&export));
    let packs = Vec::from_iter(entries.chunks(2).map(|entries| {
        let mut pack = Pack::default();
        entries.iter().for_each(|entry| pack.add(entry.clone()));
        pack.encode()
    }));
    assert_eq!(open_pack(&packs[0]), Ok(2), "this seal is one that Baton accepts");

    let (roster, handoff_keys) = (entries[..1].into(), vec![(entries[0].id(), vec![7; 32])]);
    let roster_file =
        RosterFile { roster, keys: KEYS.to_vec(), handoff_keys, ..RosterFile::default() };
    let whole = roster_file.seal(&history::signer(0), &*READERS).unwrap();
    let content = unseal(&whole, &*KEYS).unwrap().split_off(BEFORE_CONTENT);
    seeds::plant(packs.into_iter().chain([whole, content]));
}
