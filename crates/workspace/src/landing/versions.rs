//! Finding the commits that hold a file exactly as a checkpoint recorded it.

use itertools::Itertools;

use crate::FileState;
use crate::file_state::LARGE_FILE_BYTES;
use crate::git::{Failure, Git};

/// How many of the newest commits that change the files are looked at.
const MAX_COMMITS: &str = "--max-count=200";

/// One commit's change to one file.
struct Version<'a> {
    commit: &'a str,
    path: &'a str,
    /// The id of the file's new blob, or `None` for a deletion.
    blob: Option<&'a str>,
    is_executable: bool,
}

/// For each file, a commit that gave it the recorded content, or deleted it if it was recorded as absent. Only commits
/// are searched that `tips` lead to and `since` does not. `tips` are arguments to `git rev-list`.
pub(crate) fn stored_in(
    git: &Git,
    files: &[&FileState],
    tips: &[&str],
    since: Option<&str>,
) -> Result<Vec<Option<String>>, Failure> {
    if files.is_empty() || tips.is_empty() {
        return Ok(vec![None; files.len()]);
    }
    let paths = files.iter().map(|file| file.path.as_str()).collect_vec();
    let since = since.map(|commit| format!("^{commit}"));
    let range = [MAX_COMMITS, "--full-history"].iter().chain(tips).copied().chain(since.as_deref());
    let commits = git.commits(range.chain(["--"]).chain(paths.iter().copied()))?;
    if commits.is_empty() {
        return Ok(vec![None; files.len()]);
    }
    let diff = ["diff-tree", "--stdin", "-r", "-z", "-m", "--root", "--no-renames", "--"];
    let listing = git.run_with_input([&diff[..], &paths].concat(), commits.join("\n") + "\n")?;
    let listing = String::from_utf8_lossy(&listing);
    let versions = parse(&listing);
    let blobs = git.blobs(versions.iter().filter_map(|it| it.blob), LARGE_FILE_BYTES as usize)?;

    let holds = |version: &Version, file: &FileState| {
        // Release 0.1 and Windows record no file as executable.
        let has_mode = version.is_executable || !file.executable;
        version.path == file.path
            && match version.blob {
                None => !file.exists(),
                Some(id) => has_mode && blobs.get(id).is_some_and(|blob| file.is_stored_as(blob)),
            }
    };
    let commit_of = |file: &&FileState| versions.iter().find(|version| holds(version, file));
    Ok(files.iter().map(|file| commit_of(file).map(|it| it.commit.to_owned())).collect())
}

/// Reads commit ids, each followed by pairs of `:OLD_MODE NEW_MODE OLD_ID NEW_ID KIND` and a path.
fn parse(listing: &str) -> Vec<Version<'_>> {
    let (mut versions, mut commit) = (Vec::new(), "");
    let mut fields = listing.split('\0');
    while let Some(field) = fields.next() {
        match field.strip_prefix(':').and_then(|change| change.split(' ').collect_tuple()) {
            Some((_, mode, _, id, kind)) => versions.push(Version {
                commit,
                path: fields.next().unwrap_or_default(),
                blob: (kind != "D").then_some(id),
                is_executable: mode == "100755",
            }),
            None => commit = field,
        }
    }
    versions
}
