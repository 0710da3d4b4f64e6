pub mod agent;
pub mod call;
pub mod daemon;
pub mod mcp;
pub mod sharing;
pub mod store;
pub mod work;
pub mod workspace;
