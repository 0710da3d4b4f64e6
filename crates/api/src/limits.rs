//! Limits on the size of input. Input over a limit is refused with an error that gives the limit's name and size.

use crate::{Code, Error, Result};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;
const GIB: usize = 1024 * MIB;

#[derive(Debug, Clone, Copy)]
pub struct Limit {
    name: &'static str,
    pub bytes: usize,
    remedy: &'static str,
}

pub const REQUEST: Limit =
    Limit { name: "request", bytes: 24 * MIB, remedy: "Send less in one call." };
pub const MCP_MESSAGE: Limit = Limit {
    name: "message of MCP, apart from a tool's arguments,",
    bytes: MIB,
    remedy: "Send less in `_meta`.",
};
pub const SESSION_STATE: Limit = Limit {
    name: "session state",
    bytes: 4 * MIB,
    remedy: "Keep large outputs in files, and save their paths.",
};
pub const CHECKPOINT: Limit = Limit {
    name: "checkpoint",
    bytes: 256 * KIB,
    remedy: "Keep only what the next agent needs; 2 to 4 KB is usual.",
};
pub const FACT_VALUE: Limit =
    Limit { name: "fact value", bytes: 64 * KIB, remedy: "Split it into several facts." };
pub const ARTEFACT: Limit =
    Limit { name: "single artefact", bytes: GIB, remedy: "Compress it, or park it in parts." };
/// As base64, this much still fits in one request.
pub const ARTEFACT_FROM_CONTAINER: Limit = Limit {
    name: "single artefact from a container",
    bytes: 16 * MIB,
    remedy: "Put the file in the project, and give its `path` to the tool artefact_put.",
};
pub const QUERY: Limit =
    Limit { name: "query", bytes: 8 * KIB, remedy: "Ask in a sentence or two." };
pub const EXPORT_LINE: Limit = Limit {
    name: "line of an export",
    bytes: 64 * MIB,
    remedy: "Give a file that `baton export` wrote.",
};
pub const IMPORTED_TEXT: Limit =
    Limit { name: "text file to import", bytes: 64 * MIB, remedy: "Split it into several files." };
pub const RULE: Limit = Limit { name: "rule", bytes: 8 * KIB, remedy: "Split it into several." };
pub const APPROVED_ACTION: Limit = Limit {
    name: "request's exact action",
    bytes: 256 * KIB,
    remedy: "Ask for a smaller step, which a person can read.",
};
pub const INSTRUCTION_FILE: Limit =
    Limit { name: "file of instructions", bytes: 2 * MIB, remedy: "Split it into several files." };
pub const NOTE: Limit = Limit { name: "note", bytes: 64 * KIB, remedy: "Shorten it." };
pub const LEASE_NOTE: Limit =
    Limit { name: "note on a lease", bytes: KIB, remedy: "Say it in a sentence." };
pub const NAME: Limit = Limit { name: "name", bytes: 512, remedy: "Use a shorter one." };

pub const JSON_DEPTH: usize = 100;
/// The most keys, values and brackets in a request, not counting a session's state. Each takes up to 170 bytes once
/// parsed. A checkpoint of the maximum size stays under this limit.
pub const JSON_ITEMS: usize = 270_000;

impl Limit {
    pub fn check(self, size: usize) -> Result<()> {
        if size <= self.bytes { Ok(()) } else { Err(self.exceeded(Some(size))) }
    }

    /// The error for input over this limit. `size` is `None` if reading stopped at the limit, so that the full size is
    /// unknown.
    pub fn exceeded(self, size: Option<usize>) -> Error {
        let limit = match self.bytes {
            bytes if bytes >= GIB => format!("{} GiB ({bytes} bytes)", bytes / GIB),
            bytes if bytes >= MIB => format!("{} MiB ({bytes} bytes)", bytes / MIB),
            bytes if bytes >= KIB => format!("{} KiB ({bytes} bytes)", bytes / KIB),
            bytes => format!("{bytes} bytes"),
        };
        let found = size.map_or_else(|| "larger".to_owned(), |size| format!("{size} bytes"));
        let cause = format!("The limit for a {} is {limit}, and this one is {found}.", self.name);
        Error::new(Code::TooLarge, cause, self.remedy)
    }
}

pub fn too_many_items() -> Error {
    let cause = format!(
        "The limit for a request's keys, values and brackets is {JSON_ITEMS}, and this one has more."
    );
    Error::new(Code::TooLarge, cause, "Send fewer items, or park them as an artefact.")
}

pub fn too_deep() -> Error {
    let cause = format!("The limit for JSON depth is {JSON_DEPTH}, and this is nested deeper.");
    Error::new(Code::TooLarge, cause, "Flatten the value, or send it as a string.")
}
