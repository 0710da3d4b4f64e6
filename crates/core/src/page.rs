//! Lists come a page at a time, and say what they left out.

use std::fmt::Display;
use std::str::FromStr;

use baton_api::Error;
use serde::Serialize;

use crate::Result;

const LARGEST_LIMIT: usize = 500;
/// Without a `limit`, a page stays under the smallest reply size that clients are known to cut at.
const DEFAULT_BYTES: usize = 8000;
/// With one, it ends here, so that a page of large rows takes little memory.
const LARGEST_BYTES: usize = 512 << 10;

/// How much was asked for. The cursor is the sort key of the last row given, so pages hold still under new writes.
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

    /// Takes from `rows`, which start after the cursor and are `remaining` in all, as many as fit, and at least one.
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
