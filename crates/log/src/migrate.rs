//! Schema migrations. A released migration is never edited. A database that lists an unknown migration was written by a
//! newer version of Baton.

use rusqlite::Connection;

use crate::{Error, Result};

#[derive(Debug, Clone, Copy)]
pub struct Migration {
    pub name: &'static str,
    pub sql: &'static str,
}

/// Applies the migrations that the database lacks, in order and in one transaction.
pub(crate) fn migrate(db: &mut Connection, migrations: &[Migration]) -> Result<()> {
    let tx = db.transaction()?;
    tx.execute_batch(
        "CREATE TABLE IF NOT EXISTS migrations (name TEXT PRIMARY KEY) WITHOUT ROWID",
    )?;
    let applied: Vec<String> = tx
        .prepare("SELECT name FROM migrations")?
        .query_map([], |row| row.get(0))?
        .collect::<Result<_, _>>()?;
    if let Some(unknown) =
        applied.iter().find(|name| migrations.iter().all(|known| known.name != *name))
    {
        return Err(Error::TooNew(unknown.clone()));
    }
    for migration in
        migrations.iter().filter(|migration| applied.iter().all(|name| name != migration.name))
    {
        tx.execute_batch(migration.sql)?;
        tx.execute("INSERT INTO migrations VALUES (?)", [migration.name])?;
    }
    Ok(tx.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: Migration =
        Migration { name: "first", sql: "CREATE TABLE a (x); INSERT INTO a VALUES (1)" };
    const SECOND: Migration = Migration { name: "second", sql: "UPDATE a SET x = x + 1" };
    const BROKEN: Migration = Migration { name: "broken", sql: "DELETE FROM a; nonsense" };

    #[test]
    fn migrations_apply_once_fail_whole_and_shut_out_older_programs() {
        let mut db = Connection::open_in_memory().unwrap();
        let x = |db: &Connection| {
            db.query_row("SELECT x FROM a", [], |row| row.get::<_, i64>(0)).unwrap()
        };
        migrate(&mut db, &[FIRST]).unwrap();
        assert!(migrate(&mut db, &[FIRST, SECOND, BROKEN]).is_err());
        assert_eq!(x(&db), 1);
        migrate(&mut db, &[FIRST, SECOND]).unwrap();
        migrate(&mut db, &[FIRST, SECOND]).unwrap();
        assert_eq!(x(&db), 2);
        assert!(matches!(migrate(&mut db, &[FIRST]), Err(Error::TooNew(name)) if name == "second"));
    }
}
