//! Case-insensitive search for the lines of a file that contain some text. Memory use is bounded,
//! however long the file or its lines.

use std::fs::File;
use std::ops::Range;

use baton_api::{Error, limits};
use regex::bytes::RegexBuilder;

use super::lines::{self, BLOCK};
use crate::kernel::Result;

/// How many bytes of a long line are shown on each side of the match.
const AROUND: usize = 160;

pub struct Found {
    /// The first matching lines, each with its number.
    pub lines: Vec<(u64, String)>,
    pub count: u64,
}

/// Searches the bytes in `range`, whose first line has the number `line`. Once the results fill
/// `room` bytes, further matching lines are only counted.
pub fn search(
    file: &File,
    range: Range<u64>,
    mut line: u64,
    text: &str,
    mut room: usize,
) -> Result<Found> {
    limits::QUERY.check(text.len())?;
    if text.is_empty() || text.contains('\n') {
        let cause = "`search` is empty, or holds a line break.";
        return Err(Error::invalid(cause, "Give some text from one line.").into());
    }
    let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
    let pattern = pattern.map_err(Error::internal)?;
    // A case-insensitive match can be up to three times as many bytes as the search text.
    let overlap = (3 * text.len() + AROUND) as u64;

    let mut found = Found { lines: Vec::new(), count: 0 };
    let mut last_matched = None;
    for start in range.clone().step_by(BLOCK as usize) {
        // Each match is reported by the block that it starts in. Some bytes before and after the
        // block are read too, to complete the match and show its context.
        let lead = (start - range.start).min(AROUND as u64);
        let window = lines::read(file, start - lead..range.end.min(start + BLOCK + overlap))?;
        let (mut at, end) = (lead as usize, window.len().min((lead + BLOCK) as usize));
        while let Some(hit) = pattern.find_at(&window, at).filter(|hit| hit.start() < end) {
            line += lines::breaks(&window[at..hit.start()]).count() as u64;
            at = lines::breaks(&window[hit.end()..])
                .next()
                .map_or(end, |rest| end.min(hit.end() + rest));
            if last_matched.replace(line) == Some(line) {
                continue;
            }
            found.count += 1;
            if room > 0 {
                let shown = surroundings(&window, hit.range());
                room = room.saturating_sub(format!("{line}: \n").len() + shown.len());
                found.lines.push((line, shown));
            }
        }
        line += lines::breaks(&window[at..end]).count() as u64;
    }
    Ok(found)
}

fn surroundings(window: &[u8], hit: Range<usize>) -> String {
    let (from, to) = (hit.start.saturating_sub(AROUND), window.len().min(hit.end + AROUND));
    let start = lines::breaks(&window[from..hit.start]).next_back().map(|at| from + at + 1);
    let end = lines::breaks(&window[hit.end..to]).next().map(|at| hit.end + at);
    let text = String::from_utf8_lossy(&window[start.unwrap_or(from)..end.unwrap_or(to)]);
    let mark = |is_cut| if is_cut { "…" } else { "" };
    let before = mark(start.is_none() && hit.start - from == AROUND);
    let after = mark(end.is_none() && to - hit.end == AROUND);
    format!("{before}{}{after}", text.trim_end_matches('\r'))
}
