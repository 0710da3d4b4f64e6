//! Signed, hash-chained entries on SQLite.
//!
//! Every lasting change is one [`Entry`]. Its header is signed and holds only opaque values; its body is stored apart,
//! so content can be erased and the chain still verifies. This crate knows nothing of what bodies mean.

mod chain;
mod entry;
mod error;
mod id;
mod migrate;
mod signer;
mod store;
mod tables;
mod writer;

pub use chain::{ChainCheck, Fault, Verified, verify};
pub use entry::{Body, Draft, Entry, Hash, Header};
pub use error::{Error, Result};
pub use id::Id;
pub use migrate::Migration;
pub use signer::{Signer, WriterId, write_private};
pub use store::Store;
pub use tables::{append, count, for_each, get, header, heads, insert, reindex};
