//! Running git as the person would, with their filters and line endings.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, thread};

use itertools::Itertools;
use tempfile::TempDir;

use super::{Refusal, Result, about};
use crate::Checkout;
use crate::snapshot::changes::entry;
use crate::snapshot::{Entry, Mode, ObjectId, RepoPath};

/// Environment variables that git sets inside its own hooks. Left in place, they would point git at another repository
/// or index.
const REDIRECTIONS: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
];

pub(super) struct Git {
    pub root: PathBuf,
    scratch: TempDir,
    /// Whether new objects go to the scratch folder, and not to the repository.
    is_planning: bool,
}

impl Git {
    /// A way to run git that keeps the objects which it writes out of the repository, until [`Git::for_writing`].
    pub fn for_planning(checkout: &Checkout) -> Result<Self> {
        let objects =
            checkout.repository.as_ref().ok_or(Refusal::NoRepository)?.common.join("objects");
        let scratch = TempDir::new().map_err(about("the temporary folder"))?;
        let git = Self { root: checkout.root.clone(), scratch, is_planning: true };
        git.scratch_file("objects/info/alternates", objects.as_os_str().as_encoded_bytes())?;
        Ok(git)
    }

    pub fn for_writing(self) -> Self {
        Self { is_planning: false, ..self }
    }

    pub fn scratch_file(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        let folder = path.parent().unwrap_or(self.scratch.path());
        let written = fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes));
        written.map_err(about("the temporary folder"))?;
        Ok(path)
    }

    /// Runs a command, whatever its exit status.
    pub fn attempt<S: AsRef<OsStr>>(&self, args: &[S], input: &[u8]) -> Result<Output> {
        let mut command = Command::new("git");
        for name in REDIRECTIONS {
            command.env_remove(name);
        }
        if self.is_planning {
            command.env("GIT_OBJECT_DIRECTORY", self.scratch.path().join("objects"));
        }
        command
            .env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap_or(&self.root))
            .current_dir(&self.root)
            .args(["--no-optional-locks", "--literal-pathspecs", "-c", "core.safecrlf=false"])
            .args(args)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().map_err(about("git"))?;
        let stdin = child.stdin.take();
        thread::scope(|threads| {
            // If git stops reading, its exit status says why.
            threads.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output().map_err(about("git"))
        })
    }

    pub fn run<S: AsRef<OsStr>>(&self, args: &[S], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.attempt(args, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(args, &output.stderr)) }
    }

    pub fn succeeds(&self, args: &[&str]) -> Result<bool> {
        Ok(self.attempt(args, b"")?.status.success())
    }

    /// The commit that `name` stands for, if the repository has it.
    pub fn commit(&self, name: &str) -> Result<Option<ObjectId>> {
        let args = ["rev-parse", "--quiet", "--verify", &format!("{name}^{{commit}}")];
        let output = self.attempt(&args, b"")?;
        match output.status.code() {
            Some(0 | 1) => Ok(ObjectId::parse(&output.stdout)),
            _ => Err(failure(&args, &output.stderr)),
        }
    }

    pub fn tree(&self, commit: Option<&ObjectId>) -> Result<BTreeMap<RepoPath, Entry>> {
        let Some(commit) = commit else { return Ok(BTreeMap::new()) };
        let listing = self.run(&["ls-tree", "-r", "-z", commit.as_str()], b"")?;
        Ok(records(&listing)
            .filter_map(|([mode, _, id], path)| Some((path, entry(mode, id)?)))
            .collect())
    }

    pub fn index(&self) -> Result<BTreeMap<RepoPath, Entry>> {
        let listing = self.run(&["ls-files", "--stage", "-z"], b"")?;
        if records(&listing).any(|([_, _, stage], _)| stage != b"0") {
            return Err(Refusal::Unfinished("merge".to_owned()));
        }
        Ok(records(&listing)
            .filter_map(|([mode, id, _], path)| Some((path, entry(mode, id)?)))
            .collect())
    }

    /// The untracked files that git does not ignore.
    pub fn untracked(&self) -> Result<HashSet<RepoPath>> {
        let listing = self.run(&["ls-files", "-z", "--others", "--exclude-standard"], b"")?;
        Ok(listing.split(|byte| *byte == 0).map(RepoPath::new).collect())
    }

    /// Stores these bytes as a git object, without applying any filter.
    pub fn store(&self, bytes: &[u8]) -> Result<ObjectId> {
        self.object_id(&["hash-object", "-w", "--no-filters", "--stdin"], bytes)
    }

    /// Stores what `git add` would make of a file at `path` with these bytes.
    pub fn store_cleaned(&self, path: &RepoPath, mode: Mode, bytes: &[u8]) -> Result<ObjectId> {
        if !mode.is_file() {
            return self.store(bytes);
        }
        let args = ["hash-object".into(), "-w".into(), "--stdin".into(), path_option(path)?];
        self.object_id(&args, bytes)
    }

    pub fn blob(&self, id: &ObjectId) -> Result<Vec<u8>> {
        self.run(&["cat-file", "blob", id.as_str()], b"")
    }

    /// The bytes that `git checkout` would write at `path` for this entry.
    pub fn checked_out(&self, path: &RepoPath, entry: &Entry) -> Result<Vec<u8>> {
        if !entry.mode.is_file() {
            return self.blob(&entry.id);
        }
        let id = entry.id.as_str().into();
        self.run(&["cat-file".into(), "--filters".into(), path_option(path)?, id], b"")
    }

    /// Adds a bundle's objects, and no ref. Fails if the repository lacks the commits that they build on.
    pub fn unbundle(&self, bundle: &[u8]) -> Result<()> {
        let file = self.scratch_file("bundle", bundle)?;
        self.run(&[Path::new("bundle"), Path::new("unbundle"), &file], b"").map(drop)
    }

    fn object_id<S: AsRef<OsStr>>(&self, args: &[S], input: &[u8]) -> Result<ObjectId> {
        ObjectId::parse(&self.run(args, input)?)
            .ok_or_else(|| failure(args, b"it gave no object id"))
    }
}

fn path_option(path: &RepoPath) -> Result<OsString> {
    let mut option = OsString::from("--path=");
    option.push(path.native().map_err(about(path))?);
    Ok(option)
}

fn failure<S: AsRef<OsStr>>(args: &[S], stderr: &[u8]) -> Refusal {
    Refusal::Git {
        command: args.first().map(|it| it.as_ref().display().to_string()).unwrap_or_default(),
        message: String::from_utf8_lossy(stderr).split_whitespace().take(80).join(" "),
    }
}

/// The three fields and the path of each record that `ls-tree` or `ls-files` gives.
fn records(listing: &[u8]) -> impl Iterator<Item = ([&[u8]; 3], RepoPath)> {
    listing.split(|byte| *byte == 0).filter_map(|record| {
        let (fields, path) = record.splitn(2, |byte| *byte == b'\t').collect_tuple()?;
        Some((fields.split(|byte| *byte == b' ').collect_array()?, RepoPath::new(path)))
    })
}
