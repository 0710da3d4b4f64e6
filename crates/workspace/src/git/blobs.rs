//! Reading committed files.

use std::collections::HashMap;

use itertools::Itertools;

use super::{Failure, Git};

/// The most bytes that one call to [`Git::blobs`] reads in all.
const MAX_TOTAL_BYTES: usize = 64 << 20;

impl Git<'_> {
    /// The contents of the blobs with these ids, smallest first for as long as there is room. Those that are missing
    /// or larger than `max_bytes` are left out.
    pub fn blobs<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a str>,
        max_bytes: usize,
    ) -> Result<HashMap<String, Vec<u8>>, Failure> {
        let cat_file = |option, ids: Vec<&str>| match ids.is_empty() {
            true => Ok(Vec::new()),
            false => self.run_with_input(["cat-file", option], ids.join("\n") + "\n"),
        };
        let headers = cat_file("--batch-check", ids.into_iter().unique().collect())?;
        let headers = String::from_utf8_lossy(&headers);
        let mut total = 0;
        let wanted = headers.lines().filter_map(id_and_size).sorted_by_key(|(_, size)| *size);
        let wanted = wanted.take_while(|(_, size)| {
            total += size;
            *size <= max_bytes && total <= MAX_TOTAL_BYTES
        });

        let output = cat_file("--batch", wanted.map(|(id, _)| id).collect())?;
        let mut rest = output.as_slice();
        let next_blob = || {
            let header = rest.split_off(..=rest.iter().position(|byte| *byte == b'\n')?)?;
            let (id, size) = id_and_size(str::from_utf8(header).ok()?)?;
            Some((id.to_owned(), rest.split_off(..=size)?[..size].to_vec()))
        };
        Ok(std::iter::from_fn(next_blob).collect())
    }
}

fn id_and_size(header: &str) -> Option<(&str, usize)> {
    let (id, size) = header.trim_end().split_once(" blob ")?;
    Some((id, size.parse().ok()?))
}
