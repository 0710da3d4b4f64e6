//! Compares stores by their hash chains. An entry is stored only after the one before it, so the last entries of its
//! chains say all that a store has.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use baton_log::{Header, Id, WriterId};
use baton_sync::Holdings;
use itertools::Itertools;
use rusqlite::Connection;

use crate::kernel::Result;
use crate::kernel::sql::Sql;

/// The hash chains of this store's log, one for each signing key, as they were when the log had a given number of
/// entries.
pub struct Chains<'a> {
    db: &'a Connection,
    entries: u64,
    chains: Vec<Chain>,
    /// The log entry headers that were looked up so far. Most devices report having the same entries.
    headers: HashMap<Id, Option<Header>>,
}

#[derive(Clone, Copy)]
struct Chain {
    writer: WriterId,
    last: u64,
    /// The sequence number up to which the chain is a single line. It is `last`, unless the chain has forked because a
    /// data folder was rolled back.
    unforked: u64,
}

impl<'a> Chains<'a> {
    pub fn load(db: &'a Connection, entries: u64) -> Result<Self> {
        let sql = "SELECT writer, max(sequence), count(*) FROM entries INDEXED BY entries_by_chain
                   WHERE arrival <= ? GROUP BY writer";
        let first_fork = "SELECT sequence FROM entries WHERE writer = ?
                          GROUP BY sequence HAVING count(*) > 1 ORDER BY sequence LIMIT 1";
        let mut chains = Vec::new();
        for (writer, last, count) in db.rows::<([u8; 32], u64, u64)>(sql, [entries])? {
            let fork = if count > last { db.value::<u64>(first_fork, [writer])? } else { None };
            let unforked = fork.map_or(last, |sequence| sequence - 1);
            chains.push(Chain { writer: WriterId(writer), last, unforked });
        }
        Ok(Self { db, entries, chains, headers: HashMap::new() })
    }

    /// The log entries that no other entry follows: one for each hash chain, and one more wherever a chain branches.
    pub fn ends(&mut self) -> Result<Vec<Id>> {
        let sql = "SELECT entry FROM entries WHERE writer = ? AND sequence >= ? AND +arrival <= ?";
        let mut ends = Vec::new();
        for Chain { writer, unforked, .. } in self.chains.clone() {
            let late: Vec<Id> = self.db.column(sql, (writer.0, unforked, self.entries))?;
            let headers = late.iter().map(|id| self.header(*id)).flatten_ok();
            let followed: HashSet<Id> = headers.map_ok(|header| previous(&header)).try_collect()?;
            ends.extend(late.into_iter().filter(|id| !followed.contains(id)));
        }
        Ok(ends)
    }

    /// Goes back along a chain from the entry `from`, to the first entry for which `is_goal` is true.
    pub fn back_to(
        &mut self,
        from: Id,
        mut is_goal: impl FnMut(Id, &Header) -> bool,
    ) -> Result<Option<Id>> {
        let mut id = from;
        while let Some(header) = self.header(id)? {
            if is_goal(id, &header) {
                return Ok(Some(id));
            }
            id = previous(&header);
        }
        Ok(None)
    }

    /// The log entries that this store has with their bodies, and that another store is not known to have with their
    /// bodies, going by its `holdings`.
    ///
    /// An entry in `holdings` that is unknown here proves nothing, since it may be on another fork of its chain.
    pub fn not_in(&mut self, holdings: &Holdings) -> Result<HashSet<Id>> {
        let mut named = HashMap::<WriterId, Vec<(Id, u64)>>::new();
        for &id in &holdings.read_up_to {
            if let Some(Header { writer, sequence, .. }) = self.header(id)? {
                named.entry(writer).or_default().push((id, sequence));
            }
        }
        let mut lacking = HashSet::new();
        for Chain { writer, last, unforked } in self.chains.clone() {
            let named = named.remove(&writer).unwrap_or_default();
            let shared =
                named.iter().map(|(_, sequence)| unforked.min(*sequence)).max().unwrap_or(0);
            lacking.extend(self.whole(writer, shared + 1..last + 1)?);
            for (id, _) in named {
                self.back_to(id, |id, header| {
                    lacking.remove(&id);
                    header.sequence <= shared
                })?;
            }
            for bare in holdings.bare.get(&writer).into_iter().flatten() {
                lacking.extend(self.whole(writer, bare.start..bare.end.min(last + 1))?);
            }
        }
        Ok(lacking)
    }

    /// The log entries signed by `writer` that have these sequence numbers and whose bodies are here.
    fn whole(&self, writer: WriterId, sequences: Range<u64>) -> Result<Vec<Id>> {
        if sequences.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT entry FROM entries JOIN bodies USING (arrival) WHERE writer = ? AND sequence >= ? AND sequence < ?";
        self.db.column(sql, (writer.0, sequences.start, sequences.end))
    }

    fn header(&mut self, id: Id) -> Result<Option<Header>> {
        if !self.headers.contains_key(&id) {
            self.headers.insert(id, baton_log::header(self.db, id)?);
        }
        Ok(self.headers[&id].clone())
    }
}

fn previous(header: &Header) -> Id {
    Id::from_hash(&header.previous)
}
