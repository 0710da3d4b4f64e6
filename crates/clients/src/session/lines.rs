//! Reads a file of JSON Lines in bounded memory, however long its lines are.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::path::Path;

use encoding_rs::UTF_8;
use memchr::{memchr, memchr_iter, memmem, memrchr};

use super::json::Object;

/// A line is read in pieces of this size, and its long strings are shortened after each.
const PIECE_BYTES: usize = 1 << 20;
/// How much of each end of a long string is kept. It is far more than a trace keeps, so a secret that this cut splits,
/// and so hides from masking, never reaches the trace.
const STRING_END_BYTES: usize = 64 << 10;
/// A line that is still longer than this once shortened is skipped.
const MOST_LINE_BYTES: usize = 6 << 20;
/// How many places in a damaged line are tried as the start of a record.
const MOST_RESTARTS: usize = 100;

/// Visits each record that begins within `range`, and returns the offset of the first line left unread.
pub fn each_record(
    file: &mut File,
    range: Range<u64>,
    mut visit: impl FnMut(&Object) -> ControlFlow<()>,
) -> io::Result<u64> {
    file.seek(SeekFrom::Start(range.start))?;
    let mut reader = BufReader::new(file);
    let (mut offset, mut line) = (range.start, Vec::new());
    while offset < range.end {
        let (length, has_ended) = read_line(&mut reader, &mut line)?;
        let (text, _) = UTF_8.decode_with_bom_removal(&line);
        let record = match Object::parse(&text) {
            None if !has_ended => break,
            None => after_damage(&text),
            record => record,
        };
        offset += length;
        if record.is_some_and(|record| visit(&record).is_break()) {
            break;
        }
    }
    Ok(offset)
}

/// Returns the first `Some` that `pick` gives for the records near the start of a file.
pub fn find_near_start<T>(path: &Path, pick: impl Fn(&Object) -> Option<T>) -> Option<T> {
    let mut found = None;
    let visit = |record: &Object| {
        found = pick(record);
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    each_record(&mut File::open(path).ok()?, 0..4 << 20, visit).ok()?;
    found
}

/// The first bytes of a file, as text.
pub fn start_of(path: &Path, bytes: usize) -> Option<String> {
    let mut start = Vec::with_capacity(bytes);
    File::open(path).ok()?.take(bytes as u64).read_to_end(&mut start).ok()?;
    Some(UTF_8.decode_with_bom_removal(&start).0.into_owned())
}

/// The offset of a line that starts about `bytes` before the end of the file.
///
/// A very long line counts as less than its real size, so that one embedded image does not use up the whole allowance.
pub fn start_of_tail(file: &mut File, bytes: u64) -> io::Result<u64> {
    const BLOCK_BYTES: u64 = 64 << 10;
    let mut offset = file.metadata()?.len();
    let (mut start, mut counted, mut block) = (offset, 0, Vec::new());
    while counted < bytes && offset > 0 {
        offset = offset.saturating_sub(BLOCK_BYTES);
        file.seek(SeekFrom::Start(offset))?;
        block.clear();
        file.take(BLOCK_BYTES).read_to_end(&mut block)?;
        match memchr(b'\n', &block) {
            Some(at) => (start, counted) = (offset + at as u64 + 1, counted + BLOCK_BYTES),
            None => counted += BLOCK_BYTES / 8,
        }
    }
    Ok(if offset == 0 { 0 } else { start })
}

/// The offset of the short line that ends at `end`. For a line of more than 4 KiB, it is `end` itself.
pub fn start_of_line_before(file: &mut File, end: u64) -> io::Result<u64> {
    let (start, mut block) = (end.saturating_sub(4096), Vec::new());
    file.seek(SeekFrom::Start(start))?;
    file.take(end - start).read_to_end(&mut block)?;
    Ok(memrchr(b'\n', block.trim_ascii_end()).map_or(end, |at| start + at as u64 + 1))
}

/// Reads one line into `line`, shortening its long strings. Returns the line's full length in the file, and whether it
/// ended with a line break.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<(u64, bool)> {
    line.clear();
    let mut length = 0;
    loop {
        let read = reader.take(PIECE_BYTES as u64).read_until(b'\n', line)?;
        length += read as u64;
        let has_ended = read > 0 && line.ends_with(b"\n");
        if has_ended || read < PIECE_BYTES {
            return Ok((length, has_ended));
        }
        shorten_strings(line);
        if line.len() > MOST_LINE_BYTES {
            line.clear();
        }
    }
}

/// Removes the middle of each long string in partial JSON text. The last string may not have its closing quote yet.
fn shorten_strings(json: &mut Vec<u8>) {
    let is_escaped = |at: usize| (at - start_of_backslashes(json, at)) % 2 == 1;
    let quotes = memchr_iter(b'"', json).filter(|&at| !is_escaped(at));
    let (mut start, mut cuts) = (0, Vec::new());
    for end in quotes.chain([json.len()]) {
        if end - start > 3 * STRING_END_BYTES {
            let [from, to] = [start + STRING_END_BYTES, end - STRING_END_BYTES];
            cuts.push(outside_escape(json, from)..outside_escape(json, to));
        }
        start = end;
    }
    for cut in cuts.into_iter().rev() {
        json.drain(cut);
    }
}

/// The nearest place at or before `at` that is not inside an escape such as `\n` or `\u00e9`.
fn outside_escape(json: &[u8], at: usize) -> usize {
    let near = at - r"\u0000".len();
    memrchr(b'\\', &json[near..at]).map_or(at, |found| start_of_backslashes(json, near + found))
}

fn start_of_backslashes(json: &[u8], end: usize) -> usize {
    json[..end].iter().rposition(|&byte| byte != b'\\').map_or(0, |at| at + 1)
}

/// Recovers a record from the end of a corrupt line. A client that was killed in mid-line appends its next record to
/// that same line.
fn after_damage(line: &str) -> Option<Object<'_>> {
    let starts = memmem::find_iter(line.as_bytes(), "{\"").take(MOST_RESTARTS);
    starts.filter(|&at| at > 0).find_map(|at| Object::parse(&line[at..]))
}
