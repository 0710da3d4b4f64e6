//! Finds a client's newest session file in any project, even if the file is in a format that Baton does not know.

use std::path::{Path, PathBuf};

use baton_api::clients::ClientId;
use jiff::{SignedDuration, Timestamp};

use super::{Finder, SessionFile, Stamp};

/// How far back to look, in hours. Each file in the period is opened, so the search starts with a short one.
const PERIODS: [i64; 4] = [1, 24, 30 * 24, 100 * 365 * 24];

pub enum Newest {
    Conversation(SessionFile),
    /// A file that is where session files are, but does not say which conversation it holds.
    Unrecognised(PathBuf, Stamp),
}

impl Newest {
    pub fn modified(&self) -> Timestamp {
        match self {
            Self::Conversation(SessionFile { stamp, .. }) | Self::Unrecognised(_, stamp) => {
                stamp.modified
            }
        }
    }
}

impl Finder {
    pub(crate) fn newest(client: &ClientId, sessions: &Path) -> Option<Newest> {
        // Every path starts with the empty one, so this root covers all projects.
        let (finder, roots) = (Self::default(), [PathBuf::new()]);
        PERIODS.into_iter().find_map(|hours| {
            let since = Timestamp::now() - SignedDuration::from_hours(hours);
            let known = finder.in_project(client.clone(), sessions, &roots, &[], since);
            let unknown = finder.unrecognised().into_iter().filter_map(|path| {
                let stamp = Stamp::of(&path).filter(|stamp| stamp.bytes > 0)?;
                Some(Newest::Unrecognised(path, stamp))
            });
            unknown.chain(known.into_iter().map(Newest::Conversation)).max_by_key(Newest::modified)
        })
    }
}
