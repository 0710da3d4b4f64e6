//! Lines of a workspace's memory files as search results. They have an index of their own, so they join the ranked
//! records here.

use baton_api::search::{Hit, HitKind};
use itertools::Itertools;

use super::{Fit, Matches};
use crate::subjects::init::memory_files::Found;

/// Adds `notes` to `matches`, which then still has at most `limit` hits. Notes with every word of the query go before
/// the records that lack one, and may take a third of the places from records. The others only fill free places, and
/// not if the query is a path.
pub fn merge(matches: &mut Matches, notes: Vec<Found>, limit: usize, is_path: bool) {
    let hits = &mut matches.hits;
    let (mut whole, partial): (Vec<_>, Vec<_>) =
        notes.into_iter().partition(|it| it.has_every_word);
    let found = hits.len() + whole.len();
    let whole_records = hits.iter().take_while(|(_, fit)| fit.has_every_word).count();
    whole.truncate(limit.saturating_sub(whole_records).max(limit / 3));
    let place = whole_records.min(limit - whole.len());
    hits.splice(place..place, whole.into_iter().map(hit).collect_vec());
    hits.truncate(limit);
    matches.unread += found - hits.len();
    let free = if is_path { 0 } else { limit - hits.len() };
    hits.extend(partial.into_iter().take(free).map(hit));
}

pub fn hit(Found { note, modified_at, has_every_word }: Found) -> (Hit, Fit) {
    let (id, author) = (format!("{}:{}", note.file, note.line), "file".to_owned());
    let hit = Hit::new(HitKind::Note, id, author, modified_at, note.text);
    (
        Hit { file: Some(note.file), line: Some(note.line), ..hit },
        Fit { relevance: 0.0, has_every_word },
    )
}
