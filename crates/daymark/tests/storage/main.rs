//! The catalog's promises. Each test runs on SQLite, and on the PostgreSQL server at `DAYMARK_TEST_POSTGRES`.

/// Makes a test on each database from a function that takes a [`Store`].
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $test() { super::$test(&crate::store::Store::sqlite()) })*
        }
        mod postgres {
            $(#[test] #[ignore = "needs PostgreSQL"] fn $test() { super::$test(&crate::store::Store::postgres()) })*
        }
    };
}

mod cache;
mod exchange;
mod files;
mod landmarks;
mod store;
