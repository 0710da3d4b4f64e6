//! The daemon: listeners, authentication, MCP, REST and the keychain.

mod vault;

pub use vault::Vault;
#[cfg(target_os = "linux")]
pub use vault::session_bus;
