//! The activity log: what each conversation and work item did on each day.

mod conversations;
mod markdown;
mod period;
mod work;

use std::cmp::Reverse;

use baton_api::activity::{Activity, ActivityEntry, ListActivity};
use baton_log::Id;
use baton_recall::tokens::clip;

use self::period::Period;
use crate::flows::checkpoints::tasks;
use crate::kernel::{Call, Result, Subject};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::memory;

pub static SUBJECT: Subject = Subject { operations: |router| router.on(list), ..Subject::EMPTY };

const DEFAULT_LIMIT: usize = 100;
const TEXT_TOKENS: usize = 50;

/// What the activity log is to cover.
struct Wanted {
    period: Period,
    is_everywhere: bool,
    limit: usize,
}

/// The newest entries of one kind, and a count of the records that were not loaded.
struct Newest {
    entries: Vec<ActivityEntry>,
    unread: usize,
}

fn list(call: &Call, input: ListActivity) -> Result<Activity> {
    let wanted = Wanted {
        period: Period::new(input.since.as_deref(), input.time_zone.as_deref(), call.now)?,
        is_everywhere: input.all_workspaces || call.place.id == Id::NONE,
        limit: memory::at_most("limit", input.limit, DEFAULT_LIMIT)?,
    };
    let mut projects = Vec::from_iter(call.place.checkout.clone());
    // An agent may read the conversations of its own project only.
    if wanted.is_everywhere && call.caller.is_person() {
        projects.extend(conversation::known_checkouts(call)?);
    }
    let sources = Sources::current(call);
    let is_read = conversation::refresh(call, &sources, projects)?;

    tasks::register_for_sharing(call)?.read_across(|gate| {
        let kinds = [conversations::newest(gate, &sources, &wanted)?, work::newest(gate, &wanted)?];
        let unread: usize = kinds.iter().map(|kind| kind.unread).sum();
        let mut entries = Vec::from_iter(kinds.into_iter().flat_map(|kind| kind.entries));
        entries.sort_by_key(|entry| Reverse(entry.at));
        let left_out = unread + entries.drain(wanted.limit.min(entries.len())..).count();
        let notice = (!is_read).then(|| "Older conversations are still being read.".to_owned());
        let markdown = input.markdown.then(|| markdown::days(&entries, input.all_workspaces));
        Ok(Activity { since: wanted.period.since, entries, left_out, notice, markdown })
    })
}

fn short(text: impl AsRef<str>) -> String {
    clip(text.as_ref(), TEXT_TOKENS).into_owned()
}
