//! Signed, hash-chained entries on SQLite.
