//! A test harness that runs the real `baton` binary as users do. It shares no code with the product.
//!
//! A [`Sandbox`] is a simulated machine, and a [`Folder`] is a place on it to run `git`, `baton` or an agent. Each way
//! of calling Baton (MCP, REST, `baton call`) is a [`Caller`]. Any unexpected failure panics, with the command's
//! output.

mod caller;
mod chat;
mod command;
mod disk;
mod folder;
mod git;
mod http;
mod keychain;
pub mod load;
mod mcp;
mod process;
pub mod recall;
mod s3;
mod sandbox;
mod shim;
mod socket;

pub use caller::{Caller, Json, Refusal};
pub use chat::Chat;
pub use command::Cmd;
pub use disk::Disk;
pub use folder::Folder;
pub use http::{Http, Response};
pub use keychain::Keychain;
pub use mcp::{Era, Mcp};
pub use process::{Process, eventually, random_below};
pub use s3::S3;
pub use sandbox::Sandbox;
pub use serde_json::{Value, json};
pub use shim::Shim;
pub use socket::Socket;

/// Asserts that a text holds each of the parts.
#[macro_export]
macro_rules! assert_has {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(text.contains(&$part[..]), "{:?} is missing from:\n{text:.4000}", $part);)+
    }};
}

/// Asserts that a text holds none of the parts.
#[macro_export]
macro_rules! assert_lacks {
    ($text:expr, $($part:expr),+ $(,)?) => {{
        let text = $text.to_string();
        $(assert!(!text.contains(&$part[..]), "{:?} should not be in:\n{text:.4000}", $part);)+
    }};
}
