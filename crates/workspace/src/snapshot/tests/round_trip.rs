//! Random changes of every kind come back exactly, and a refusal changes nothing.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use fastrand::Rng;

use super::super::Staged;
use super::{Project, Refusal, Source, Store, files, refusal, restore, state, wipe};

/// The file names to use. Some are folders of others, so that files and folders take each other's places.
const NAMES: &[&[u8]] = &[
    b"a.txt",
    b"b c.txt",
    b"-dash",
    b"src",
    b"src/lib.rs",
    b"src/deep",
    b"src/deep/mod.rs",
    b"docs/*.md",
    b"docs/line\nbreak",
    "docs/na\u{ef}ve".as_bytes(),
    #[cfg(target_os = "linux")]
    b"latin-\xe9",
];

/// A path at which a file can now be made, whatever was there or above it.
fn cleared_path(project: &Project, random: &mut Rng) -> PathBuf {
    let path = project.root.join(OsStr::from_bytes(NAMES[random.usize(..NAMES.len())]));
    let folders = path.ancestors().take_while(|it| *it != project.root).collect::<Vec<_>>();
    for place in folders.into_iter().rev() {
        match place.symlink_metadata() {
            Ok(found) if !found.is_dir() => fs::remove_file(place).unwrap(),
            Ok(_) if place == path => fs::remove_dir_all(place).unwrap(),
            _ => {}
        }
    }
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    path
}

fn write(project: &Project, random: &mut Rng) {
    let path = cleared_path(project, random);
    let bytes = match random.u8(..5) {
        0 => return symlink(["a.txt", "src", "../outside"][random.usize(..3)], path).unwrap(),
        1 => (0..random.usize(..300)).map(|_| random.u8(..)).collect(),
        2 => format!("one\r\n{}\r\n", random.u32(..)).into_bytes(),
        3 => Vec::new(),
        _ => format!("line {}\nno ending", random.u32(..)).into_bytes(),
    };
    fs::write(path, bytes).unwrap();
}

fn change(project: &Project, random: &mut Rng) {
    let present = Vec::from_iter(files(&project.root, false).into_keys());
    let Some(name) = random.choice(&present) else { return write(project, random) };
    let path = project.root.join(name);
    // Git refuses some of these for some states of a file, which is as good a case as any.
    let git = |args: &[&str], name: &Path| {
        let mut command = project.command();
        command.arg("--literal-pathspecs").args(args).arg("--").arg(name).output().unwrap();
    };
    match random.u8(..11) {
        0 => fs::remove_file(path).unwrap(),
        1 if !path.is_symlink() => {
            let was_executable = path.metadata().unwrap().permissions().mode() & 0o100 != 0;
            let bits = if was_executable { 0o600 } else { 0o750 };
            fs::write(&path, random.u64(..).to_string()).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(bits)).unwrap();
        }
        2 => {
            let aside = project.home().join("aside");
            fs::rename(path, &aside).unwrap();
            fs::rename(aside, cleared_path(project, random)).unwrap();
        }
        3..=5 => git(&["add"], name),
        6 => git(&["rm", "--cached", "--force"], name),
        7 if random.bool() => git(&["add", "--all"], Path::new(".")),
        _ => write(project, random),
    }
}

fn round_trip(seed: u64) {
    let (mut random, project, store) = (Rng::with_seed(seed), Project::new(), Store::default());
    (0..8).for_each(|_| write(&project, &mut random));
    project.git("add --all");
    project.git("commit -qm Second");
    let clone = project.cloned("-q");
    (0..random.usize(4..20)).for_each(|_| change(&project, &mut random));
    // Use `--intent-to-add` on a separate file, since git misreports it on a file that is deleted or already committed.
    if random.u8(..3) == 0 {
        project.write("intended", "soon");
        project.git("add --intent-to-add intended");
    }

    let (changed, everything) = (state(&project), files(&project.root, true));
    let snapshot = store.capture(&project);
    assert!(files(&project.root, true) == everything, "seed {seed}: capturing wrote something");
    assert_eq!(snapshot.left_out, [], "seed {seed}");
    store.restore(&project, &snapshot);
    assert_eq!(state(&project), changed, "seed {seed}: with nothing to restore");

    wipe(&project);
    for place in [&project, &clone] {
        let (clean, before) = (state(place), store.capture(place));
        store.restore(place, &snapshot);
        assert_eq!(state(place), changed, "seed {seed}: in {:?}", place.root);

        let after = store.capture(place);
        restore(place, &Source { replaces: Some(&after), ..store.source(&before) }).unwrap();
        assert_eq!(state(place), clean, "seed {seed}: undone in {:?}", place.root);
    }

    let Some(saved) =
        random.choice(snapshot.changes.iter().filter(|it| it.file.is_some()).collect::<Vec<_>>())
    else {
        return;
    };
    // The index is written last, so its lock makes a restore fail when all the files are in place.
    let staged = snapshot.changes.iter().any(|it| it.staged != Staged::Nothing);
    if staged {
        let clean = state(&clone);
        clone.write(".git/index.lock", "");
        assert!(matches!(restore(&clone, &store.source(&snapshot)), Err(Refusal::Git { .. })));
        assert_eq!(state(&clone), clean, "seed {seed}: after a failure");
    }
    store.restore(&project, &snapshot);
    let path = project.root.join(saved.path.native().unwrap());
    fs::remove_file(&path).unwrap();
    fs::write(path, "other work").unwrap();
    refusal(&project, &store.source(&snapshot));
}

#[test]
fn random_changes_come_back_exactly_here_and_in_a_clone_and_can_be_undone() {
    let cases = std::env::var("BATON_SNAPSHOT_CASES").map_or(16, |count| count.parse().unwrap());
    (0..cases).for_each(round_trip);
}
