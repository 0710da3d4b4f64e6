//! Converts storage, I/O and JSON errors into the API errors that callers receive.

use baton_api::daemon::STORE_WARNING;
use baton_api::{Code, Error};

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Wraps an API [`Error`], so that `?` can convert errors from other crates into it.
#[derive(Debug)]
pub struct Failure(pub Error);

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

impl From<baton_log::Error> for Failure {
    fn from(error: baton_log::Error) -> Self {
        let way_back;
        let (code, next_step) = match &error {
            baton_log::Error::Full => {
                (Code::StorageFull, "Free some disk space and try again. Nothing was changed.")
            }
            baton_log::Error::Damaged(_) => (
                Code::StoreDamaged,
                "`baton restore FILE --yes` puts a backup in its place, and keeps what is there.",
            ),
            baton_log::Error::Rescued { file, .. } => {
                way_back = format!(
                    "What it held was rescued: `baton restore \"{}\" --yes` puts that in its place.",
                    file.display()
                );
                (Code::StoreDamaged, way_back.as_str())
            }
            baton_log::Error::TooNew(_) => {
                (Code::StoreTooNew, "Upgrade Baton. Nothing was changed.")
            }
            baton_log::Error::Failed(_) => {
                return Self(Error::internal(format!("Nothing was changed, because {error}")));
            }
        };
        Self(Error::new(code, format!("{STORE_WARNING}, because {error}."), next_step))
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        baton_log::Error::from(error).into()
    }
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        baton_log::Error::from(error).into()
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self(Error::internal(error))
    }
}
