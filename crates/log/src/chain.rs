//! Verifies the log: each entry's signature and body, and that each writer's entries form an unbroken hash chain.

use std::collections::BTreeSet;
use std::thread;

use rusqlite::{Connection, Row};

use crate::tables::{SELECT_ENTRIES, read_entry};
use crate::{Entry, Error, Hash, Id, Result, WriterId};

/// The most entries, and bytes of their bodies, that are read before their signatures are checked.
const VERIFIED_TOGETHER: usize = 2048;
const VERIFIED_BYTES: usize = 2 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("its header cannot be read")]
    UnreadableHeader,
    #[error("its signature does not match its header")]
    BadSignature,
    #[error("its body is not the one that was signed")]
    ChangedBody,
    #[error("its body is missing, and nothing erased it")]
    MissingBody,
    #[error("the entry before it in its chain is missing or out of order")]
    BrokenChain,
    #[error("it is filed under another id, subject or position than its header gives")]
    Misfiled,
}

/// Checks hash chains in constant memory. Entries must be given in order of writer, then of sequence number.
///
/// A restored or cloned store may have signed two entries with the same sequence number. Both are valid, so an entry
/// may link to any entry with the previous number.
#[derive(Debug, Default)]
pub struct ChainCheck {
    position: Option<(WriterId, u64)>,
    at_position: Vec<Hash>,
    before_position: Vec<Hash>,
}

impl ChainCheck {
    pub fn next(&mut self, entry: &Entry) -> Result<(), Fault> {
        entry.authenticate()?;
        self.link(entry)
    }

    /// Checks the place in its chain of an entry that has been authenticated.
    fn link(&mut self, entry: &Entry) -> Result<(), Fault> {
        let (writer, sequence) = (entry.header.writer, entry.header.sequence);
        match self.position {
            Some(position)
                if position == (writer, sequence) && !self.at_position.contains(&entry.hash) => {}
            Some((last_writer, last))
                if last_writer == writer && last.checked_add(1) == Some(sequence) =>
            {
                self.before_position = std::mem::take(&mut self.at_position);
            }
            position
                if sequence == 1
                    && position.is_none_or(|(last_writer, _)| last_writer < writer) =>
            {
                self.before_position = vec![[0; 32]];
                self.at_position.clear();
            }
            _ => return Err(Fault::BrokenChain),
        }
        self.position = Some((writer, sequence));
        self.at_position.push(entry.hash);
        if self.before_position.contains(&entry.header.previous) {
            Ok(())
        } else {
            Err(Fault::BrokenChain)
        }
    }
}

#[derive(Debug, Default)]
pub struct Verified {
    pub entries: u64,
    /// The number of entries whose body is missing for a valid reason, such as erasure.
    pub absent: u64,
    pub writers: BTreeSet<WriterId>,
    /// The first faulty entry, if any. Verification stops there.
    pub fault: Option<(Id, Fault)>,
}

/// An entry as it is stored.
struct Filed {
    /// The id, subject, writer and sequence number in the table's own columns, which must agree with the header.
    under: (Id, Id, [u8; 32], u64),
    entry: Result<Entry, Fault>,
}

impl Filed {
    fn read(row: &Row<'_>) -> Result<Self> {
        Ok(Self {
            under: (row.get(4)?, row.get(5)?, row.get(6)?, row.get(7)?),
            entry: read_entry(row).map_err(|_| Fault::UnreadableHeader),
        })
    }

    fn body_bytes(&self) -> usize {
        self.entry.iter().flat_map(|entry| &entry.body).map(|body| body.text.len()).sum()
    }

    fn authenticate(&mut self) {
        if let Ok(Err(fault)) = self.entry.as_ref().map(Entry::authenticate) {
            self.entry = Err(fault);
        }
    }
}

/// Verifies the stored bytes of every entry.
pub fn verify(db: &Connection, may_lack_body: impl Fn(&Entry) -> bool) -> Result<Verified> {
    let (mut verified, mut chains) = (Verified::default(), ChainCheck::default());
    let mut statement = db.prepare(&format!("{SELECT_ENTRIES} ORDER BY writer, sequence"))?;
    let mut rows = statement.query_and_then([], Filed::read)?.fuse();
    loop {
        let mut batch = next_batch(&mut rows)?;
        if batch.is_empty() {
            break;
        }
        authenticate_all(&mut batch);
        for Filed { under, entry } in batch {
            let checked = entry.and_then(|entry| {
                chains.link(&entry)?;
                let header = &entry.header;
                if under != (entry.id(), header.subject, header.writer.0, header.sequence) {
                    return Err(Fault::Misfiled);
                }
                match entry.body {
                    Some(_) => {}
                    None if may_lack_body(&entry) => verified.absent += 1,
                    None => return Err(Fault::MissingBody),
                }
                Ok(header.writer)
            });
            match checked {
                Ok(writer) => verified.writers.insert(writer),
                Err(fault) => return Ok(Verified { fault: Some((under.0, fault)), ..verified }),
            };
            verified.entries += 1;
        }
    }
    match db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
        answer if answer == "ok" => Ok(verified),
        damage => Err(Error::Damaged(damage)),
    }
}

fn next_batch(rows: impl Iterator<Item = Result<Filed>>) -> Result<Vec<Filed>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    for filed in rows.take(VERIFIED_TOGETHER) {
        let filed = filed?;
        bytes += filed.body_bytes();
        batch.push(filed);
        if bytes >= VERIFIED_BYTES {
            break;
        }
    }
    Ok(batch)
}

/// Checks the signatures, which is nearly all of the work, on every core.
fn authenticate_all(batch: &mut [Filed]) {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let share = batch.len().div_ceil(cores);
    thread::scope(|scope| {
        for part in batch.chunks_mut(share) {
            scope.spawn(|| part.iter_mut().for_each(Filed::authenticate));
        }
    });
}
