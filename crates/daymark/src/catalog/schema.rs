//! The catalog's format, and the migrations that lead to it.

use sqlx::Row;

use super::database::{Database, Dialect, NOT_A_CATALOG, Session};
use crate::Result;

/// Script `n` takes a catalog from format `n` to format `n + 1`. Format 0 is an empty database.
const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];

/// Any number will do, as long as every Daymark uses the same.
const MIGRATION_LOCK: &str = "SELECT 1 FROM pg_advisory_xact_lock(7234307576654295)";

/// Brings the database to the current format, in one transaction. A current one is only read.
pub(super) fn migrate(database: &Database) -> Result<()> {
    let mut session = database.session()?;
    if format(&mut session)? == MIGRATIONS.len() {
        return Ok(());
    }
    session.begin()?;
    if database.dialect == Dialect::Postgres {
        session.script(MIGRATION_LOCK)?;
    }
    // Another process may have done it while this one waited for the lock.
    for script in &MIGRATIONS[format(&mut session)?..] {
        session.script(&spelled_for(database.dialect, script))?;
    }
    session.run("UPDATE daymark SET format = $1", &[(MIGRATIONS.len() as i64).into()])?;
    session.commit()
}

fn format(session: &mut Session) -> Result<usize> {
    let database = session.database;
    let list_tables = match database.dialect {
        Dialect::Sqlite => "SELECT name FROM sqlite_schema WHERE type = 'table'",
        // A PostgreSQL database may hold other programs' tables too.
        Dialect::Postgres => {
            "SELECT 'daymark' FROM pg_tables WHERE tablename = 'daymark' AND schemaname = current_schema()"
        }
    };
    let tables: Vec<String> = session.rows(list_tables, &[], |row| row.try_get(0))?;
    if tables.is_empty() {
        return Ok(0);
    }
    if !tables.iter().any(|table| table == "daymark") {
        return Err(database.error(NOT_A_CATALOG));
    }
    let current = MIGRATIONS.len() as i64;
    match session.rows("SELECT format FROM daymark", &[], |row| row.try_get::<i64, _>(0))?[..] {
        [format] if format > current => Err(database.error(format!(
            "made by a newer Daymark (format {format}, and this one reads up to {current}); upgrade it"
        ))),
        [format] if format > 0 => Ok(format as usize),
        _ => Err(database.damaged("it states no format")),
    }
}

fn spelled_for(dialect: Dialect, script: &str) -> String {
    match dialect {
        Dialect::Postgres => script.into(),
        Dialect::Sqlite => script.replace("BIGINT", "INTEGER").replace("BYTEA", "BLOB").replace(" COLLATE \"C\"", ""),
    }
}
