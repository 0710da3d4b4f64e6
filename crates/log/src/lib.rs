//! Signed, hash-chained entries on SQLite.
//!
//! Every lasting change is one [`Entry`]. Its header is signed and holds only opaque values; its body is stored apart,
//! so content can be erased and the chain still verifies. This crate knows nothing of what bodies mean.

mod blobs;
mod chain;
mod entry;
mod error;
mod id;
mod migrate;
mod monitor;
mod signer;
mod store;
mod tables;
mod transit;
mod writer;

pub use baton_file::{AtomicFile, flush, flush_folder, remove_abandoned, write_private};
pub use blobs::{Blob, Blobs, Hold, Kept, hash_of};
pub use chain::{ChainCheck, Fault, Verified, verify};
pub use entry::{Body, Draft, Entry, Hash, Header};
pub use error::{Error, Result};
pub use id::Id;
pub use migrate::Migration;
pub use monitor::{DATABASE_MAGIC, rescued_file};
pub use signer::{Signer, WriterId};
pub use store::{Store, in_memory};
pub use tables::{
    append, arrival, count, fill, follows, for_each, for_each_by_chain, for_each_header_back_to,
    get, has_body, header, headers_of, heads, heads_are_right, insert, last_of, nth, reindex,
    remove_body,
};
pub use transit::Transit;
