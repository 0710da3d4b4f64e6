//! Errors: a code for programs, and a cause and a next step for whoever reads them.

use std::fmt;

use heck::ToShoutySnakeCase;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    InvalidArgument,
    NotFound,
    Unauthenticated,
    CapabilityDenied,
    TooLarge,
    Expired,
    AlreadyAccepted,
    Revoked,
    Tampered,
    Conflict,
    KeychainUnavailable,
    StorageFull,
    StoreDamaged,
    StoreTooNew,
    DaemonUnavailable,
    RemoteUnavailable,
    /// An unexpected failure. An older client also reads any unknown code from a newer daemon as this.
    #[serde(other)]
    Internal,
}

impl Code {
    pub fn http_status(self) -> u16 {
        match self {
            Self::InvalidArgument => 400,
            Self::Unauthenticated | Self::Revoked => 401,
            Self::CapabilityDenied => 403,
            Self::NotFound => 404,
            Self::AlreadyAccepted | Self::Conflict => 409,
            Self::Expired => 410,
            Self::TooLarge => 413,
            Self::Tampered => 422,
            Self::StoreDamaged | Self::StoreTooNew | Self::Internal => 500,
            Self::KeychainUnavailable | Self::DaemonUnavailable | Self::RemoteUnavailable => 503,
            Self::StorageFull => 507,
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_shouty_snake_case())
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Failure")]
pub struct Error {
    pub code: Code,
    pub cause: String,
    pub next_step: String,
}

impl Error {
    pub fn new(code: Code, cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { code, cause: cause.into(), next_step: next_step.into() }
    }

    pub fn invalid(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self::new(Code::InvalidArgument, cause, next_step)
    }

    pub fn not_found(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self::new(Code::NotFound, cause, next_step)
    }

    pub fn denied(cause: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self::new(Code::CapabilityDenied, cause, next_step)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(
            Code::Internal,
            format!("{cause}."),
            "Try again; if it persists, see the data folder's `logs`.",
        )
    }

    /// The error for a failed file operation. `doing` is the verb in "Could not {doing} {path}".
    pub fn file(doing: &str, path: &std::path::Path, error: &std::io::Error) -> Self {
        use std::io::ErrorKind::{NotFound, QuotaExceeded, StorageFull};
        let (code, next_step) = match error.kind() {
            NotFound => (Code::NotFound, "Check the path."),
            StorageFull | QuotaExceeded => {
                (Code::StorageFull, "Free some disk space and try again.")
            }
            _ => (Code::InvalidArgument, "Check the path and its permissions."),
        };
        Self::new(code, format!("Could not {doing} {}: {error}.", path.display()), next_step)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {}", self.code, self.cause, self.next_step)
    }
}

impl std::error::Error for Error {}
