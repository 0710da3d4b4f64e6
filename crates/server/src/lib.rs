//! The daemon: listeners, authentication, MCP, REST and the keychain.
