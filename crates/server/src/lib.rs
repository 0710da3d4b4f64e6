//! The daemon: listeners, authentication, MCP, REST, A2A and the keychain.

mod a2a;
mod config;
mod containers;
mod daemon;
mod http;
mod indexing;
mod mcp;
mod network_share;
#[cfg(unix)]
mod reachable;
mod restore;
mod socket;
mod vault;
mod volumes;

pub use config::Config;
pub use daemon::Daemon;
pub use mcp::{ToolSet, ask_for_roots, serve_stdio};
pub use restore::{restore, stage};
pub use vault::Vault;
#[cfg(target_os = "linux")]
pub use vault::session_bus;
