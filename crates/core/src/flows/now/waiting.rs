//! The long poll with which the window and the tray learn that something has changed.

use std::time::{Duration, Instant};

use baton_api::daemon::{Revision, WaitForChange};
use jiff::Timestamp;

use crate::kernel::{Call, Result, ids};
use crate::subjects::conversation;

/// How often a caller that follows conversations has their clients' processes checked.
const CHECK_EVERY: Duration = Duration::from_secs(2);

pub fn wait_for_change(call: &Call, input: WaitForChange) -> Result<Revision> {
    let timeout = Duration::from_secs(input.timeout_seconds.unwrap_or(25).min(300));
    let (store, changes) = (&call.shared.store, &call.shared.conversation_changes);
    let Some(seen) = input.conversation_revision else {
        let revision = store.wait_for_change(input.revision, timeout);
        return Ok(Revision { revision, conversation_revision: None, conversation_ids: None });
    };

    let deadline = Instant::now() + timeout;
    let has_changed = |revision| Some(revision) != input.revision || changes.revision() != seen;
    loop {
        conversation::announce_lapsed(&call.shared, Timestamp::now());
        let left = deadline.saturating_duration_since(Instant::now());
        let revision = store.wait_until(has_changed, left.min(CHECK_EVERY));
        if has_changed(revision) || left <= CHECK_EVERY {
            let (conversation_revision, changed) = changes.since(seen);
            return Ok(Revision {
                revision,
                conversation_revision: Some(conversation_revision),
                conversation_ids: changed.map(|changed| ids::show_all(&changed)),
            });
        }
    }
}
