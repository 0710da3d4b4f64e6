//! Cursor-based paging for list operations. Each page says how many rows were left out.

use std::fmt::Display;
use std::str::FromStr;

use baton_api::Error;
use serde::Serialize;

use super::Result;

const LARGEST_LIMIT: usize = 500;
/// The page size when no `limit` is given. It is below the smallest size at which a known client
/// truncates replies.
const DEFAULT_BYTES: usize = 8000;
/// The largest page size when a `limit` is given, so that a page of large rows uses little memory.
const LARGEST_BYTES: usize = 512 << 10;

/// The requested position and size of a page. The cursor is the sort key of the last row returned,
/// so new writes do not shift later pages.
pub struct Paging<K> {
    pub after: Option<K>,
    pub rows: usize,
    bytes: usize,
}

pub struct Page<T> {
    pub rows: Vec<T>,
    pub left_out: usize,
    pub next_cursor: Option<String>,
}

impl<K: FromStr + Display> Paging<K> {
    pub fn new(limit: Option<usize>, cursor: Option<&str>) -> Result<Self> {
        if limit == Some(0) {
            return Err(
                Error::invalid("`limit` is 0.", format!("Give 1 to {LARGEST_LIMIT}.")).into()
            );
        }
        let unreadable = |_| {
            Error::invalid(
                "`cursor` is not one that this list gave.",
                "Pass `next_cursor` as it came.",
            )
        };
        Ok(Self {
            after: cursor.map(str::parse).transpose().map_err(unreadable)?,
            rows: limit.unwrap_or(50).min(LARGEST_LIMIT),
            bytes: if limit.is_some() { LARGEST_BYTES } else { DEFAULT_BYTES },
        })
    }

    /// Builds a page from as many of `rows` as fit, and at least one. `rows` must start after the
    /// cursor, and `remaining` is their total number.
    pub fn fill<T: Serialize>(
        &self,
        remaining: usize,
        rows: impl Iterator<Item = Result<(K, T)>>,
    ) -> Result<Page<T>> {
        let (mut taken, mut last_key, mut bytes) = (Vec::new(), None, 0);
        for row in rows.take(self.rows) {
            let (key, row) = row?;
            bytes += serde_json::to_vec(&row)?.len();
            if bytes > self.bytes && !taken.is_empty() {
                break;
            }
            taken.push(row);
            last_key = Some(key);
        }
        let left_out = remaining.saturating_sub(taken.len());
        Ok(Page {
            rows: taken,
            left_out,
            next_cursor: last_key.filter(|_| left_out > 0).map(|key| key.to_string()),
        })
    }
}
