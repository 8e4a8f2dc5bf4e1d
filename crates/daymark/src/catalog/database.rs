//! SQLite or PostgreSQL behind one synchronous interface.
//!
//! Statements are written once, in the SQL that both understand, with `$1`, `$2`... for values.

use std::fmt::Display;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use sqlx::any::{AnyArguments, AnyPoolOptions, AnyRow};
use sqlx::pool::PoolConnection;
use sqlx::query::Query;
use sqlx::{Any, AnyPool, AssertSqlSafe, Executor};
use tokio::runtime::Runtime;
use url::Url;

use crate::{Error, Result};

/// SQLite keeps its rollback journal: the catalog is then always one whole file, safe to copy, and it can be read
/// from a read-only disk. `EXTRA` also syncs the journal's deletion, which is the moment of commit.
const SQLITE_WRITE_SETTINGS: &str = "PRAGMA page_size = 8192; PRAGMA synchronous = EXTRA; PRAGMA cache_size = -16384";

/// Nothing here may read the file: the pool answers a failure by trying again, and hides its cause.
const SQLITE_SETTINGS: &str = "PRAGMA busy_timeout = 60000";

/// A replica that dies in the middle of a change must not keep the writers' lock for long.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '60s'; SET lock_timeout = '60s'";

const MAX_CONNECTIONS: u32 = 8;

/// Long enough for PostgreSQL to restart, short enough that a wrong address is soon reported.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Longer than any lock is waited for. It ends a statement whose connection was lost without notice.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(300);

/// Rows in one statement: far below both databases' limits on values, and enough to hide the round trip.
pub(super) const ROWS_AT_ONCE: usize = 500;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    sqlx::any::install_default_drivers();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("catalog").enable_all().build().expect("the system starts a thread")
});

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

pub(super) struct Database {
    /// What messages call it. It holds no password.
    pub name: String,
    pub dialect: Dialect,
    pool: AnyPool,
}

/// A connection. Dropping it undoes a transaction that was not committed.
pub(super) struct Session<'a> {
    pub database: &'a Database,
    connection: Option<PoolConnection<Any>>,
    in_transaction: bool,
}

/// A value for a statement.
pub(super) enum Value<'a> {
    Integer(i64),
    Real(Option<f64>),
    Text(String),
    Bytes(&'a [u8]),
}

impl Database {
    /// Prepares connections to a `postgres://` URL or a file, which is made when `create` allows.
    pub fn new(location: &Path, create: bool) -> Result<Self> {
        let (name, dialect, url) = match location.to_str().filter(|text| is_postgres(text)) {
            Some(url) => (without_secrets(url)?, Dialect::Postgres, url.to_owned()),
            None => (location.display().to_string(), Dialect::Sqlite, sqlite_url(location, create)?),
        };
        let (settings, patience) = match dialect {
            Dialect::Sqlite => (SQLITE_SETTINGS, STATEMENT_TIMEOUT),
            Dialect::Postgres => (POSTGRES_SETTINGS, CONNECT_TIMEOUT),
        };
        let _context = RUNTIME.enter();
        let pool = AnyPoolOptions::new()
            .max_connections(MAX_CONNECTIONS)
            .acquire_timeout(patience)
            .test_before_acquire(dialect == Dialect::Postgres)
            .after_connect(move |connection, _| Box::pin(async move { connection.execute(settings).await.map(drop) }))
            .connect_lazy(&url)
            .map_err(|cause| Error::Catalog { catalog: name.clone(), cause: cause.to_string() })?;
        Ok(Self { name, dialect, pool })
    }

    pub fn session(&self) -> Result<Session<'_>> {
        let connection = RUNTIME.block_on(self.pool.acquire()).map_err(|cause| self.explain(cause))?;
        Ok(Session { database: self, connection: Some(connection), in_transaction: false })
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::Catalog { catalog: self.name.clone(), cause: cause.to_string() }
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        self.error(format!("the catalog is damaged ({cause})"))
    }

    fn explain(&self, cause: sqlx::Error) -> Error {
        let sqlx::Error::Database(fault) = &cause else {
            return match cause {
                sqlx::Error::PoolTimedOut => self.error("the database does not answer"),
                _ => self.error(cause),
            };
        };
        // The low byte of SQLite's extended code is the primary one: https://sqlite.org/rescode.html
        let code = fault.code().and_then(|code| code.parse::<u32>().ok()).filter(|_| self.dialect == Dialect::Sqlite);
        match code.map(|code| code & 0xff) {
            Some(5) => self.error("another program has kept the catalog locked for a minute"),
            Some(8) => self.error(READ_ONLY),
            Some(10) => self.error("the disk failed or is full"),
            Some(11) => self.damaged(fault.message()),
            Some(13) => self.error("the disk is full"),
            Some(14) => self.error("cannot be opened; check that its folder exists, and the permissions"),
            Some(26) => self.error(NOT_A_CATALOG),
            // PostgreSQL's read_only_sql_transaction.
            None if fault.code().as_deref() == Some("25006") => self.error(READ_ONLY),
            _ => self.error(fault.message()),
        }
    }
}

pub(super) const NOT_A_CATALOG: &str = "not a Daymark catalog";
const READ_ONLY: &str = "the catalog is read-only";

impl Session<'_> {
    /// Starts a transaction that will write.
    pub fn begin(&mut self) -> Result<()> {
        self.in_transaction = true;
        match self.database.dialect {
            Dialect::Sqlite => self.script(&format!("{SQLITE_WRITE_SETTINGS}; BEGIN IMMEDIATE")),
            Dialect::Postgres => self.script("BEGIN ISOLATION LEVEL READ COMMITTED"),
        }
    }

    pub fn commit(&mut self) -> Result<()> {
        self.script("COMMIT")?;
        self.in_transaction = false;
        Ok(())
    }

    /// Runs statements that take no values.
    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.wait(async |connection| connection.execute(sqlx::raw_sql(AssertSqlSafe(sql))).await.map(drop))
    }

    pub fn run(&mut self, sql: &str, values: &[Value]) -> Result<()> {
        self.rows(sql, values, |_| Ok(())).map(drop)
    }

    /// Runs a statement, and gives what `read` makes of each row.
    pub fn rows<T>(
        &mut self,
        sql: &str,
        values: &[Value],
        read: impl Fn(&AnyRow) -> sqlx::Result<T>,
    ) -> Result<Vec<T>> {
        let rows = self.wait(async |connection| connection.fetch_all(statement(sql, values)).await)?;
        rows.into_iter().map(|row| read(&row).map_err(|cause| self.database.damaged(cause))).collect()
    }

    /// Runs a statement in which `$*` stands for the list of `keys`, however long it is.
    pub fn rows_in<T>(
        &mut self,
        sql: &str,
        keys: &[Value],
        read: impl Fn(&AnyRow) -> sqlx::Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        for keys in keys.chunks(ROWS_AT_ONCE) {
            all.extend(self.rows(&sql.replace("$*", &placeholders(1, keys.len())), keys, &read)?);
        }
        Ok(all)
    }

    /// Runs an `INSERT` in which `$*` stands for all of `rows`.
    pub fn insert<const N: usize>(&mut self, sql: &str, rows: &[[Value; N]]) -> Result<()> {
        rows.chunks(ROWS_AT_ONCE).try_for_each(|rows| {
            let list: Vec<_> = (0..rows.len()).map(|row| placeholders(row * N + 1, N)).collect();
            self.run(&sql.replace("$*", &list.join(",")), rows.as_flattened())
        })
    }

    fn wait<T>(&mut self, work: impl AsyncFnOnce(&mut sqlx::AnyConnection) -> sqlx::Result<T>) -> Result<T> {
        let connection = self.connection.as_mut().expect("only dropping takes the connection");
        let outcome = RUNTIME.block_on(async { tokio::time::timeout(STATEMENT_TIMEOUT, work(connection)).await });
        if outcome.is_err() {
            connection.close_on_drop();
            self.in_transaction = false;
        }
        outcome.unwrap_or(Err(sqlx::Error::PoolTimedOut)).map_err(|cause| self.database.explain(cause))
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let stuck = self.in_transaction && self.script("ROLLBACK").is_err();
        // The pool takes the connection back in a task of its own.
        let _context = RUNTIME.enter();
        if let Some(mut connection) = self.connection.take().filter(|_| stuck) {
            connection.close_on_drop();
        }
    }
}

fn statement<'a>(sql: &str, values: &[Value]) -> Query<'a, Any, AnyArguments> {
    // What users give is always among `values`, never in `sql`. A kept statement would keep its bytes in memory.
    let query =
        sqlx::query(AssertSqlSafe(sql)).persistent(!values.iter().any(|value| matches!(value, Value::Bytes(_))));
    values.iter().fold(query, |query, value| match value {
        Value::Integer(value) => query.bind(*value),
        Value::Real(value) => query.bind(*value),
        Value::Text(value) => query.bind(value.as_str()),
        Value::Bytes(value) => query.bind(*value),
    })
}

/// `($first,...)`, with `count` of them.
fn placeholders(first: usize, count: usize) -> String {
    format!("({})", (first..first + count).map(|n| format!("${n}")).collect::<Vec<_>>().join(","))
}

fn is_postgres(location: &str) -> bool {
    location.starts_with("postgres://") || location.starts_with("postgresql://")
}

fn without_secrets(url: &str) -> Result<String> {
    let mut url =
        Url::parse(url).map_err(|cause| Error::Invalid(format!("the catalog's URL is not valid: {cause}")))?;
    url.set_password(None).ok();
    url.set_query(None);
    Ok(url.into())
}

fn sqlite_url(path: &Path, create: bool) -> Result<String> {
    if !create && !path.try_exists().map_err(Error::io(path))? {
        let cause = "there is no such catalog; `daymark learn` makes one".into();
        return Err(Error::Catalog { catalog: path.display().to_string(), cause });
    }
    let absolute = std::path::absolute(path).map_err(Error::io(path))?;
    // Escaping every byte keeps `?`, `#`, `%` and `..` from meaning anything in the URL.
    let escaped: String = absolute.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    Ok(format!("sqlite:{escaped}?mode={}", if create { "rwc" } else { "rw" }))
}

impl From<i64> for Value<'_> {
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<Option<f64>> for Value<'_> {
    fn from(value: Option<f64>) -> Self {
        Self::Real(value)
    }
}

impl From<&str> for Value<'_> {
    fn from(value: &str) -> Self {
        Self::Text(value.into())
    }
}
