//! What a command would do, and finding secrets in text. No I/O.
pub mod secrets;
