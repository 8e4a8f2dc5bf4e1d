//! What is derived from the photos: parts of each view's model, and named blobs such as index segments.
//!
//! Each entry has a checksum. One that is damaged counts as missing, and is derived again.

use std::collections::HashMap;

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::Catalog;
use super::database::{Session, Value};
use crate::{Photo, Result, View, ViewId};

/// Views learned between commits: what an interruption loses, against the cost of syncing the disk.
const LEARNED_AT_ONCE: usize = 128;

/// One part of a view's model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Part {
    /// Which part it is: a lower-case word.
    pub name: &'static str,
    /// The version of the method that learns it. A cached part of another version is learned again.
    pub version: u32,
}

impl Catalog {
    /// Whether nothing can be stored, so that what is derived has to stay in memory.
    ///
    /// It finds out by starting a change, and so waits for any other writer.
    pub fn is_read_only(&self) -> bool {
        self.begin().is_err()
    }

    /// This part of each view's model. Those not cached are learned, on every core, and cached if that can be done.
    pub fn parts(
        &self,
        part: Part,
        views: &[&View],
        learn: impl Fn(&Photo, &View) -> Result<Vec<u8>> + Sync,
    ) -> Result<Vec<Vec<u8>>> {
        let mut parts = self.cached_parts(part, views)?;
        let missing: Vec<usize> = (0..views.len()).filter(|&n| parts[n].is_none()).collect();
        for batch in missing.chunks(LEARNED_AT_ONCE) {
            let learn_one = |&n: &usize| learn(&self.photo(views[n].id)?, views[n]);
            let learned = batch.par_iter().map(learn_one).collect::<Result<Vec<_>>>()?;
            let rows: Vec<_> = batch.iter().zip(&learned).map(|(&n, bytes)| (views[n].id, part, &bytes[..])).collect();
            // A catalog that is read-only or on a full disk still answers, and learns them again next time.
            self.begin()
                .and_then(|mut change| save_parts(&mut change.session, &rows).and_then(|()| change.commit()))
                .ok();
            batch.iter().zip(learned).for_each(|(&n, bytes)| parts[n] = Some(bytes));
        }
        Ok(parts.into_iter().flatten().collect())
    }

    /// As [`Catalog::parts`], for a part that serde can store.
    pub fn models<T: Serialize + DeserializeOwned + Send>(
        &self,
        part: Part,
        views: &[&View],
        learn: impl Fn(&Photo, &View) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let parts = self.parts(part, views, |photo, view| Ok(Part::encode(&learn(photo, view)?)))?;
        let decode = |(bytes, view): (Vec<u8>, &&View)| {
            postcard::from_bytes(&bytes).or_else(|_| learn(&self.photo(view.id)?, view))
        };
        parts.into_par_iter().zip(views).map(decode).collect()
    }

    /// The blob of each name, where there is one.
    pub fn blobs(&self, names: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>> {
        read_blobs(&mut self.database.session()?, names)
    }

    /// The names of the blobs that start with `prefix`, in order.
    pub fn blob_keys(&self, prefix: &str) -> Result<Vec<String>> {
        let range = [prefix.into(), Value::Text(format!("{prefix}{}", char::MAX))];
        let sql = "SELECT name FROM blobs WHERE name >= $1 AND name < $2 ORDER BY name";
        self.database.session()?.rows(sql, &range, |row| row.try_get(0))
    }

    /// Deletes and then stores blobs, all or none, provided that the blob `guard` is still `expected`.
    ///
    /// Gives false, and changes nothing, when another writer got there first.
    pub fn swap_blobs(
        &self,
        guard: &str,
        expected: Option<&[u8]>,
        put: &[(String, Vec<u8>)],
        delete: &[String],
    ) -> Result<bool> {
        let mut change = self.begin()?;
        if read_blobs(&mut change.session, &[guard])?[0].as_deref() != expected {
            return Ok(false);
        }
        let outdated: Vec<_> =
            delete.iter().chain(put.iter().map(|(name, _)| name)).map(|name| name.as_str().into()).collect();
        change.session.rows_in("DELETE FROM blobs WHERE name IN $*", &outdated, |_| Ok(()))?;
        let rows: Vec<_> = put
            .iter()
            .map(|(name, bytes)| [name.as_str().into(), checksum(bytes).into(), Value::Bytes(bytes)])
            .collect();
        change.session.insert("INSERT INTO blobs VALUES $*", &rows)?;
        change.commit().map(|()| true)
    }

    fn cached_parts(&self, Part { name, version }: Part, views: &[&View]) -> Result<Vec<Option<Vec<u8>>>> {
        let sql = format!(
            "SELECT view_id, checksum, bytes FROM parts WHERE name = '{name}' AND version = {version} AND view_id IN $*"
        );
        let ids: Vec<_> = views.iter().map(|view| view.id.into()).collect();
        let rows = self.database.session()?.rows_in(&sql, &ids, |row| Ok((row.try_get(0)?, intact(row)?)))?;
        Ok(in_order(rows, &views.iter().map(|view| view.id).collect::<Vec<ViewId>>()))
    }
}

impl Part {
    /// A model as [`Catalog::models`] stores it.
    pub(crate) fn encode(model: &impl Serialize) -> Vec<u8> {
        postcard::to_stdvec(model).expect("a model serialises")
    }
}

pub(super) fn save_parts(session: &mut Session, parts: &[(ViewId, Part, &[u8])]) -> Result<()> {
    let row = |&(view, Part { name, version }, bytes): &(ViewId, Part, _)| {
        [view.into(), name.into(), i64::from(version).into(), checksum(bytes).into(), Value::Bytes(bytes)]
    };
    session.insert(
        "INSERT INTO parts VALUES $* ON CONFLICT (view_id, name) \
         DO UPDATE SET version = excluded.version, checksum = excluded.checksum, bytes = excluded.bytes",
        &parts.iter().map(row).collect::<Vec<_>>(),
    )
}

fn read_blobs(session: &mut Session, names: &[impl AsRef<str>]) -> Result<Vec<Option<Vec<u8>>>> {
    let keys: Vec<_> = names.iter().map(|name| name.as_ref().into()).collect();
    let sql = "SELECT name, checksum, bytes FROM blobs WHERE name IN $*";
    let rows = session.rows_in(sql, &keys, |row| Ok((row.try_get::<String, _>(0)?, intact(row)?)))?;
    Ok(in_order(rows, &names.iter().map(|name| name.as_ref().to_owned()).collect::<Vec<_>>()))
}

/// The bytes under each of `keys`. They are copied only for a key that is asked for twice.
fn in_order<K: Eq + std::hash::Hash>(rows: Vec<(K, Option<Vec<u8>>)>, keys: &[K]) -> Vec<Option<Vec<u8>>> {
    let mut found: HashMap<_, _> = rows.into_iter().collect();
    let last_asked: HashMap<_, _> = keys.iter().zip(0..).collect();
    let take = |(key, n)| if last_asked[key] == n { found.remove(key)? } else { found.get(key)?.clone() };
    keys.iter().zip(0..).map(take).collect()
}

/// The bytes in column 2, if they have the checksum in column 1.
fn intact(row: &AnyRow) -> sqlx::Result<Option<Vec<u8>>> {
    let (expected, bytes): (i64, Vec<u8>) = (row.try_get(1)?, row.try_get(2)?);
    Ok((checksum(&bytes) == expected).then_some(bytes))
}

fn checksum(bytes: &[u8]) -> i64 {
    crc32fast::hash(bytes).into()
}
