//! Helpers that prepare (with caching), run and read an SQL query in one call.
//!
//! To list a view's current rows, write `view_x CROSS JOIN heads`. With a plain `JOIN`, SQLite may scan `heads`, which has
//! a row for every record in the store.

use baton_log::Id;
use data_encoding::HEXLOWER;
use itertools::Itertools;
use jiff::Timestamp;
use rusqlite::types::{Assign, FromSql, ToSql};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::Result;

/// A type that a result row converts into: a tuple of columns, or a struct with `TryFrom<&Row>`.
pub trait FromRow: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error> {}
impl<T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>> FromRow for T {}

pub trait Sql {
    fn run(&self, sql: &str, params: impl Params) -> Result<()>;
    fn rows<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Vec<T>>;
    fn row<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Option<T>>;

    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self.rows(sql, params)?.into_iter().map(|(value,)| value).collect())
    }

    fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.row(sql, params)?.map(|(value,)| value))
    }
}

impl Sql for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<()> {
        self.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    fn rows<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        Ok(self
            .prepare_cached(sql)?
            .query_map(params, |row| T::try_from(row))?
            .collect::<Result<_, _>>()?)
    }

    fn row<T: FromRow>(&self, sql: &str, params: impl Params) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(params, |row| T::try_from(row)).optional()?)
    }
}

/// Binds a list of ids as one SQL parameter, for use in
/// `IN (SELECT unhex(value) FROM json_each(?))`.
pub struct IdList<'a, T>(pub &'a [T]);

impl<T: Copy + Into<Id>> ToSql for IdList<'_, T> {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        let hex =
            self.0.iter().map(|&id| format!("\"{}\"", HEXLOWER.encode(&id.into().0))).join(",");
        format!("[{hex}]").to_sql(parameter)
    }
}

/// Converts a time as tables store it, in milliseconds since 1970, to a timestamp.
pub fn time(unix_ms: i64) -> Timestamp {
    Timestamp::from_millisecond(unix_ms).unwrap_or_default()
}
