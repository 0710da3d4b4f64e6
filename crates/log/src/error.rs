pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("the disk is full")]
    Full,
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("the store is damaged: {damage}")]
    Rescued { damage: String, file: std::path::PathBuf },
    #[error("the store was written by a newer Baton (it has migration `{0}`)")]
    TooNew(String),
    #[error("the store failed: {0}")]
    Failed(String),
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        use rusqlite::ErrorCode::{DatabaseCorrupt, DiskFull, NotADatabase};
        use rusqlite::ffi::SQLITE_IOERR_SHMSIZE;
        match error.sqlite_error_code() {
            Some(DiskFull) => Self::Full,
            _ if error
                .sqlite_error()
                .is_some_and(|it| it.extended_code.get() == SQLITE_IOERR_SHMSIZE) =>
            {
                Self::Full
            }
            Some(DatabaseCorrupt | NotADatabase) => Self::Damaged(error.to_string()),
            _ => Self::Failed(error.to_string()),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{QuotaExceeded, StorageFull};
        match error.kind() {
            StorageFull | QuotaExceeded => Self::Full,
            _ => Self::Failed(error.to_string()),
        }
    }
}
