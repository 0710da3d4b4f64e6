//! Reads append-only session files incrementally, continuing from where the previous read stopped.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::builder::{Builder, Memory};
use super::json::Object;
use super::{Effort, Key, QUICK_BYTES, READER_VERSION, Reading, SessionFile, lines};

/// How much a quick read takes from the start and from the end of a large file.
const HEAD_BYTES: u64 = 512 << 10;
const TAIL_BYTES: u64 = 2 << 20;
/// Only this many of the latest subagents are read, to limit the size of the saved reading position.
const MOST_SUBAGENTS: usize = 32;

/// A parser for one client's session records. The implementing type holds the state to carry from one record to the
/// next.
pub trait Format: Default + Serialize + DeserializeOwned {
    /// Called before reading, to add any details that the client stores outside the session file.
    fn begin(_: &SessionFile, _: &mut Builder) {}

    /// Reads one record from the session file of `conversation`, and reports its events to `builder`.
    fn record(&mut self, record: &Object, conversation: &str, builder: &mut Builder);

    /// Whether the client will write over the record that was read last. The next read then starts at that record.
    fn rewrites_last_record(&self) -> bool {
        false
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Bookmark<F> {
    version: u32,
    memory: Memory,
    main: Cursor<F>,
    /// The reading position in each subagent's file, keyed by a hash of the file's name.
    subagents: Vec<(Key, Cursor<F>)>,
}

#[derive(Default, Serialize, Deserialize)]
struct Cursor<F> {
    offset: u64,
    /// A hash of both ends of the bytes before `offset`. If it no longer matches, the file has been rewritten.
    fingerprint: Option<Key>,
    format: F,
}

pub fn read<F: Format>(
    session: &SessionFile,
    earlier: Option<Reading>,
    effort: Effort,
) -> io::Result<Reading> {
    let mut file = File::open(&session.path)?;
    let (trace, bookmark) = earlier
        .filter(|earlier| effort == Effort::Quick || !earlier.trace.is_partial)
        .and_then(|earlier| Some((earlier.trace, serde_json::from_str(&earlier.bookmark).ok()?)))
        .filter(|(_, bookmark): &(_, Bookmark<F>)| {
            bookmark.version == READER_VERSION && bookmark.main.fits(&mut file)
        })
        .unwrap_or_default();
    let Bookmark { memory, mut main, subagents: mut known, .. } = bookmark;
    let mut builder = Builder::resume(trace, memory);
    F::begin(session, &mut builder);
    let mut allowance = if effort == Effort::Quick { QUICK_BYTES } else { u64::MAX };

    let unread = main.unread(&file)?;
    if unread > allowance {
        if main.offset == 0 {
            main.advance(&mut file, HEAD_BYTES, &session.conversation, &mut builder)?;
        }
        let tail = lines::start_of_tail(&mut file, TAIL_BYTES)?;
        if tail > main.offset {
            main.offset = tail;
            builder.skip_ahead();
        }
    }
    main.advance(&mut file, u64::MAX, &session.conversation, &mut builder)?;
    allowance = allowance.saturating_sub(unread);

    let mut subagents = Vec::new();
    for path in session.subagents.iter().rev().take(MOST_SUBAGENTS) {
        // The client may have deleted the file since it was listed.
        let Ok(mut file) = File::open(path) else { continue };
        let name = Key::of(path.file_name().unwrap_or_default().as_encoded_bytes());
        let cursor = known.extract_if(.., |(known, _)| *known == name).next();
        let cursor = cursor.map(|(_, cursor)| cursor).filter(|cursor| cursor.fits(&mut file));
        let mut cursor = cursor.unwrap_or_default();
        match allowance.checked_sub(cursor.unread(&file)?) {
            Some(left) => {
                allowance = left;
                builder.as_subagent(|builder| {
                    cursor.advance(&mut file, u64::MAX, &session.conversation, builder)
                })?;
            }
            None => builder.mark_partial(),
        }
        subagents.push((name, cursor));
    }

    let is_subagent = builder.is_subagent_file();
    let (trace, memory) = builder.finish();
    let bookmark = Bookmark { version: READER_VERSION, memory, main, subagents };
    Ok(Reading { trace, bookmark: serde_json::to_string(&bookmark)?, is_subagent })
}

impl<F: Format> Cursor<F> {
    fn fits(&self, file: &mut File) -> bool {
        self.offset == 0 || fingerprint(file, self.offset).ok() == self.fingerprint
    }

    fn unread(&self, file: &File) -> io::Result<u64> {
        Ok(file.metadata()?.len().saturating_sub(self.offset))
    }

    fn advance(
        &mut self,
        file: &mut File,
        end: u64,
        conversation: &str,
        builder: &mut Builder,
    ) -> io::Result<()> {
        self.offset = lines::each_record(file, self.offset..end, |record| {
            self.format.record(record, conversation, builder);
            ControlFlow::Continue(())
        })?;
        if self.format.rewrites_last_record() {
            self.offset = lines::start_of_line_before(file, self.offset)?;
        }
        self.fingerprint = Some(fingerprint(file, self.offset)?);
        Ok(())
    }
}

/// Hashes the first and the last 4 KiB before `offset`. That is enough to detect a rewrite that changes any length,
/// since it shifts the bytes at the end.
fn fingerprint(file: &mut File, offset: u64) -> io::Result<Key> {
    let length = offset.min(4096);
    let mut ends = Vec::new();
    for start in [0, offset - length] {
        file.seek(SeekFrom::Start(start))?;
        file.take(length).read_to_end(&mut ends)?;
    }
    Ok(Key::of(ends))
}
