//! Ids and names as callers write them.

use std::path::Path;

use baton_api::{Error, limits};
use baton_log::Id;
use rusqlite::types::FromSql;

use super::Result;

/// Declares the id of one kind of record as a type of its own, so that the compiler tells it from any other's.
///
/// It takes the type's name, the prefix that callers see, what to call the record, and how to find the right id. The
/// type is stored as the bare [`Id`], into which it converts wherever the log takes one.
macro_rules! typed_id {
    ($(#[$doc:meta])* $name:ident, $prefix:literal, $noun:literal, $how_to_find:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub baton_log::Id);

        impl $crate::kernel::ids::TypedId for $name {
            const PREFIX: &str = $prefix;
            const NOUN: &str = $noun;
            const HOW_TO_FIND: &str = $how_to_find;

            fn new(id: baton_log::Id) -> Self {
                Self(id)
            }
        }

        impl From<$name> for baton_log::Id {
            fn from(typed: $name) -> Self {
                typed.0
            }
        }

        impl rusqlite::ToSql for $name {
            fn to_sql(&self, parameter: rusqlite::types::Assign<'_>) -> rusqlite::Result<()> {
                self.0.to_sql(parameter)
            }
        }

        impl rusqlite::types::FromSql for $name {
            fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
                baton_log::Id::column_result(value).map(Self)
            }
        }
    };
}
pub(crate) use typed_id;

/// The id of one kind of record. Declare one with [`typed_id`].
pub trait TypedId: Copy + Into<Id> + FromSql {
    const PREFIX: &str;
    const NOUN: &str;
    const HOW_TO_FIND: &str;

    fn new(id: Id) -> Self;

    fn random() -> Self {
        Self::new(Id::random())
    }

    /// As callers see it, such as `wk_5x3v9k2m7q1r8t4w`.
    fn show(self) -> String {
        format!("{}{}", Self::PREFIX, self.into())
    }

    /// A malformed id names nothing, so it gets the same error as an id that is unknown.
    fn parse(text: &str) -> Result<Self> {
        let lowered = format!("{:.64}", text.trim()).to_ascii_lowercase();
        let id = lowered.strip_prefix(Self::PREFIX).and_then(|digits| digits.parse().ok());
        id.map(Self::new).ok_or_else(|| Self::unknown_text(text).into())
    }

    fn unknown(self) -> Error {
        Self::unknown_text(&self.show())
    }

    fn unknown_text(text: &str) -> Error {
        Error::not_found(format!("There is no {} `{text:.64}`.", Self::NOUN), Self::HOW_TO_FIND)
    }
}

pub fn show_all<T: TypedId>(ids: &[T]) -> Vec<String> {
    ids.iter().map(|id| id.show()).collect()
}

/// An id with any prefix.
pub fn any(text: &str) -> Option<Id> {
    text.trim().split_once('_')?.1.parse().ok()
}

/// Refuses a blank or overlong name, such as a session's.
pub fn check_name(argument: &str, name: &str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::invalid(format!("`{argument}` is empty."), "Give a name.").into());
    }
    Ok(limits::NAME.check(name.len())?)
}

/// Refuses a relative path, because the daemon's working directory is not the caller's.
pub fn check_absolute(path: &Path) -> Result<()> {
    if path.is_absolute() {
        return Ok(());
    }
    let cause = format!("The path `{:.200}` is relative.", path.to_string_lossy());
    Err(Error::invalid(cause, "Give an absolute path.").into())
}
