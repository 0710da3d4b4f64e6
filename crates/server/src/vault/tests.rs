use std::fs;

use baton_core::Secrets;
use tempfile::TempDir;

use super::*;

/// A vault that was told to use the file, and so never looks for this machine's keychain.
fn vault_with_a_secret() -> (TempDir, Vault) {
    let folder = tempfile::tempdir().unwrap();
    let vault = Vault::new(&Home::at(folder.path()).unwrap());
    assert_eq!(vault.move_to(SecretStore::File), Ok(0));
    vault.put("handoff", &[0, 255, 7]).unwrap();
    (folder, vault)
}

#[test]
fn reading_before_first_use_records_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(Vault::new(&Home::at(folder.path()).unwrap()).get("handoff"), Ok(None));
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn the_choice_and_the_secrets_outlive_the_vault() {
    let (folder, _) = vault_with_a_secret();
    let vault = Vault::new(&Home::at(folder.path()).unwrap());
    assert_eq!(vault.store(), Ok(SecretStore::File));
    assert_eq!(vault.get("handoff"), Ok(Some(vec![0, 255, 7])));
    assert_eq!(vault.get("sync"), Ok(None));
}

#[test]
fn a_replaced_secret_leaves_no_copy() {
    let (_folder, vault) = vault_with_a_secret();
    vault.put("handoff", b"new").unwrap();
    assert_eq!(vault.get("handoff"), Ok(Some(b"new".to_vec())));
    assert!(!fs::read_to_string(&vault.file.0).unwrap().contains(&BASE64.encode(&[0, 255, 7])));
}

#[test]
fn a_lost_or_damaged_file_is_an_error_until_it_is_restored() {
    let (_folder, vault) = vault_with_a_secret();
    for path in [&vault.record, &vault.file.0] {
        let whole = fs::read(path).unwrap();
        for damage in [Some(""), Some("{}"), Some("{\"store\":"), None] {
            damage.map_or_else(|| fs::remove_file(path), |text| fs::write(path, text)).unwrap();
            let error = vault.get("handoff").unwrap_err();
            assert_eq!(error.code, Code::KeychainUnavailable);
            assert!(error.cause.contains(path.to_str().unwrap()), "{error}");
        }
        fs::write(path, whole).unwrap();
        assert_eq!(vault.get("handoff"), Ok(Some(vec![0, 255, 7])));
    }
}

#[test]
fn concurrent_writes_all_land() {
    let (_folder, vault) = vault_with_a_secret();
    let vault = &vault;
    std::thread::scope(|scope| {
        for n in 0..8 {
            scope.spawn(move || vault.put(&format!("key{n}"), &[n]).unwrap());
        }
    });
    for n in 0..8 {
        assert_eq!(vault.get(&format!("key{n}")), Ok(Some(vec![n])));
    }
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_file() {
    use std::os::unix::fs::MetadataExt;
    let (_folder, vault) = vault_with_a_secret();
    assert_eq!(vault.file.0.metadata().unwrap().mode() & 0o777, 0o600);
}

#[test]
fn a_long_secret_is_kept_in_pieces_that_windows_takes() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("shelf.json");
    let backend = InPieces(SecretFile(path.clone()));
    for length in [0, 44, 1279, 1280, 2558, 4000] {
        let secret = String::from_iter(('a'..='z').cycle().take(length));
        backend.write("bucket", &secret).unwrap();
        assert_eq!(backend.read("bucket"), Ok(Some(secret)));
        let entries: BTreeMap<String, String> = file::read_json(&path).unwrap().unwrap();
        assert!(entries.values().all(|piece| piece.len() <= 1280));
        backend.delete("bucket").unwrap();
        assert!(!path.exists());
    }

    backend.write("bucket", &"a".repeat(2000)).unwrap();
    backend.0.delete("bucket.2").unwrap();
    assert_eq!(backend.read("bucket"), Ok(None));
}
