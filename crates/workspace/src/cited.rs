//! What a checkpoint records of a file that it cites as evidence.
//!
//! A small file's state is the hash of its contents. A large file's is `STAMP:SIZE:CONTENTS`. The stamp is a hash of
//! its size and modification time, which is all that release 0.1 recorded. The hash of the contents is left empty if
//! the file was too large to read.

use std::io;

use crate::Checkout;
use crate::file_state::{LARGE_FILE_BYTES, large_file_hash};
use crate::files::MAX_READ_BYTES;

/// The state recorded for evidence that could not be looked up.
pub const NOT_CHECKED: &str = "not checked";

/// Reads the files that one checkpoint cites, up to a limit on the bytes of the large ones.
pub struct CitedFiles<'a> {
    checkout: &'a Checkout,
    allowance: u64,
}

impl<'a> CitedFiles<'a> {
    pub fn new(checkout: &'a Checkout) -> Self {
        Self { checkout, allowance: LARGE_FILE_BYTES }
    }

    /// The file's present state, or `None` if it is absent or outside the checkout. A file that cannot be
    /// read is [`NOT_CHECKED`].
    pub fn state(&mut self, cited: &str) -> Option<String> {
        let path = self.checkout.relative_path(cited)?;
        let file = self.checkout.root.join(&path);
        let Some(hash) = self.checkout.hash_at(&path) else {
            let is_absent = |error: io::Error| error.kind() != io::ErrorKind::PermissionDenied;
            return (!file.metadata().is_err_and(is_absent)).then(|| NOT_CHECKED.to_owned());
        };
        let about = file.metadata().ok()?;
        if !about.is_file() || about.len() <= MAX_READ_BYTES {
            return Some(hash);
        }
        let contents = large_file_hash(&file, about.len(), &mut self.allowance);
        Some(format!("{hash}:{}:{}", about.len(), contents.unwrap_or_default()))
    }

    /// Whether a file has the same contents in an earlier and a later state. `None` if that cannot be told.
    pub fn are_same(then: &str, now: &str) -> Option<bool> {
        match (&Vec::from_iter(then.split(':'))[..], &Vec::from_iter(now.split(':'))[..]) {
            ([_, size, _], [_, size_now, _]) if size != size_now => Some(false),
            ([_, _, old], [_, _, new]) if !old.is_empty() && !new.is_empty() => Some(old == new),
            ([stamp, ..], [stamp_now, _, _]) => (stamp == stamp_now).then_some(true),
            _ => Some(then == now),
        }
    }
}
