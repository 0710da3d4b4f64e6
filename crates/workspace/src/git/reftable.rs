//! `HEAD` and its like in a repository that keeps its refs in the reftable format. The hook before a tool needs the
//! branch, and has no time to run git.
//!
//! Refs are sorted, so those in capitals come first in a table's first block. See `gitformat-reftable(5)`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::files::read_small;

/// The names of the tables, oldest first.
pub(super) const TABLE_LIST: &str = "reftable/tables.list";
const START_BYTES: u64 = 4096;

enum Value {
    Deleted,
    Object,
    Symbolic(String),
}

/// The ref that `name` points to, or an empty text if it points to a commit. `None` if there is no such ref.
pub(super) fn top_level_ref(git_folder: &Path, name: &str) -> Option<String> {
    let list = git_folder.join(TABLE_LIST);
    let newest = read_small(&list)?.lines().rev().find_map(|table| {
        let table = Some(list.with_file_name(table)).filter(|table| table.is_file())?;
        let mut start = Vec::new();
        File::open(table).ok()?.take(START_BYTES).read_to_end(&mut start).ok()?;
        find(&start, name.as_bytes())
    })?;
    match newest {
        Value::Deleted => None,
        Value::Object => Some(String::new()),
        Value::Symbolic(target) => Some(target),
    }
}

fn find(table: &[u8], wanted: &[u8]) -> Option<Value> {
    let (header_bytes, id_bytes) = match (table.strip_prefix(b"REFT")?.first()?, table.get(24..28)?)
    {
        (1, _) => (24, 20),
        (_, b"s256") => (28, 32),
        _ => (28, 20),
    };
    let [b'r', high, middle, low] = *table.get(header_bytes..header_bytes + 4)? else {
        return None;
    };
    let block_end = u32::from_be_bytes([0, high, middle, low]) as usize;
    let mut records = table.get(header_bytes + 4..block_end.min(table.len()))?;
    let mut name = Vec::new();
    while name.as_slice() < wanted {
        name.truncate(number(&mut records)?);
        let length_and_type = number(&mut records)?;
        name.extend(records.split_off(..length_and_type >> 3)?);
        let _update_index = number(&mut records)?;
        let value = match length_and_type & 7 {
            0 => Value::Deleted,
            ids @ (1 | 2) => records.split_off(..ids * id_bytes).map(|_| Value::Object)?,
            _ => {
                let length = number(&mut records)?;
                Value::Symbolic(String::from_utf8_lossy(records.split_off(..length)?).into_owned())
            }
        };
        if name == wanted {
            return Some(value);
        }
    }
    None
}

/// Takes one of git's variable-length integers off the front of `bytes`.
fn number(bytes: &mut &[u8]) -> Option<usize> {
    let mut value = 0_usize;
    loop {
        let byte = *bytes.split_off_first()?;
        value |= usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
