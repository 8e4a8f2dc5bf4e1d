//! The catalog: landmarks, their views' photos, and what was derived from them.
//!
//! Every change is one transaction, is on disk when its call returns, and raises the revision.

mod add;
mod cache;
mod change;
mod database;
mod record;
mod schema;

use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use sqlx::Row;

pub use self::add::Expect;
pub(crate) use self::add::{Added, Addition, NewView};
pub use self::cache::Part;
use self::database::{Database, ROWS_AT_ONCE, Value};
use self::record::Record;
use crate::position::EARTH_RADIUS_M;
use crate::{Error, Landmark, LandmarkId, Photo, Position, Result, ViewId, Weights};

/// SQLite fails on a `LIKE` pattern of over 50,000 bytes.
const MAX_SEARCH_CHARS: usize = 1000;

/// The stored landmarks, in a SQLite file or a PostgreSQL database. Clones share their connections.
///
/// Its methods block, so async code must call them from a thread that may.
#[derive(Clone)]
pub struct Catalog {
    database: Arc<Database>,
}

/// Which landmarks to list. They come in the order of their names' bytes.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// Only those whose name or a title contains this, in any letter case.
    pub search: String,
    /// Only those whose name comes after this one, which is the last of the page before.
    pub after: String,
    /// The removed landmarks that can still be restored, in place of the live ones.
    pub removed: bool,
}

impl Catalog {
    /// Opens a file that exists, or a `postgres://` URL.
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        Self::migrated(Database::new(location.as_ref(), false)?)
    }

    /// Opens a file or a `postgres://` URL, and makes the file if there is none.
    pub fn open_or_create(location: impl AsRef<Path>) -> Result<Self> {
        Self::migrated(Database::new(location.as_ref(), true)?)
    }

    fn migrated(database: Database) -> Result<Self> {
        schema::migrate(&database)?;
        Ok(Self { database: Arc::new(database) })
    }

    /// Its path, or its URL without the password.
    pub fn name(&self) -> &str {
        &self.database.name
    }

    /// The number of changes made so far.
    pub fn revision(&self) -> Result<i64> {
        self.number("SELECT revision FROM daymark")
    }

    /// Where the network's weights are, if neural features are on.
    pub fn neural(&self) -> Result<Option<Weights>> {
        let sql = "SELECT neural FROM daymark WHERE neural IS NOT NULL";
        let folder: Option<String> = self.database.session()?.rows(sql, &[], |row| row.try_get(0))?.pop();
        Ok(folder.map(|folder| if folder.is_empty() { Weights::Cached } else { Weights::Folder(folder.into()) }))
    }

    /// Turns neural features on or off. [`enable_neural`](crate::enable_neural) also provides the weights.
    ///
    /// Features that were stored stay, for when they are turned on again.
    pub fn set_neural(&self, weights: Option<&Weights>) -> Result<()> {
        let folder = match weights {
            Some(Weights::Folder(folder)) => {
                Some(folder.to_str().ok_or_else(|| Error::bad_file(folder.display(), "its name is not UTF-8"))?)
            }
            Some(Weights::Cached) => Some(""),
            None => None,
        };
        let mut change = self.begin()?;
        match folder {
            Some(folder) => change.session.run("UPDATE daymark SET neural = $1", &[folder.into()])?,
            None => change.session.run("UPDATE daymark SET neural = NULL", &[])?,
        }
        change.commit()
    }

    /// How many live landmarks there are.
    pub fn count(&self) -> Result<usize> {
        Ok(self.number("SELECT count(*) FROM landmarks WHERE removed = 0")? as usize)
    }

    /// The current revision, and the landmarks that were added, edited, removed or restored after `revision`.
    pub fn changes_since(&self, revision: i64) -> Result<(i64, Vec<LandmarkId>)> {
        let sql = "SELECT revision, landmark FROM changes WHERE revision > $1";
        let mut changes: Vec<(i64, LandmarkId)> =
            self.database.session()?.rows(sql, &[revision.into()], |row| Ok((row.try_get(0)?, row.try_get(1)?)))?;
        changes.sort_unstable_by_key(|change| change.1);
        let current = changes.iter().map(|change| change.0).max().unwrap_or(revision);
        Ok((current, changes.into_iter().map(|change| change.1).collect()))
    }

    /// The live landmark of this name.
    pub fn landmark(&self, name: &str) -> Result<Landmark> {
        self.landmarks_by_name(&[name])?.pop().ok_or_else(|| no_such_landmark(name))
    }

    /// The live landmarks among these, in no promised order.
    pub fn landmarks_by_name(&self, names: &[&str]) -> Result<Vec<Landmark>> {
        self.live("name", name_keys(names.iter().copied()))
    }

    /// The live landmarks among these, in no promised order.
    pub fn landmarks_by_id(&self, ids: &[LandmarkId]) -> Result<Vec<Landmark>> {
        let mut ids = ids.to_vec();
        ids.sort_unstable();
        ids.dedup();
        self.live("id", ids.into_iter().map(Value::from).collect())
    }

    /// One page of landmarks, of `limit` at most.
    pub fn page(&self, listing: &Listing, limit: usize) -> Result<Vec<Landmark>> {
        if listing.search.chars().count() > MAX_SEARCH_CHARS {
            return Err(Error::Invalid(format!("a search can have {MAX_SEARCH_CHARS} characters at most")));
        }
        let state = if listing.removed { "removed > 0" } else { "removed = 0" };
        let condition = format!("{state} AND name > $1 AND words LIKE $2 ESCAPE '!' ORDER BY name LIMIT $3");
        let search = record::searchable(&listing.search).replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let values =
            [Value::Text(listing.after.replace('\0', "")), Value::Text(format!("%{search}%")), (limit as i64).into()];
        record::load(&mut self.database.session()?, &condition, &values).map(landmarks)
    }

    /// Every landmark of a listing, read a page at a time.
    pub fn landmarks(&self, listing: Listing) -> impl Iterator<Item = Result<Landmark>> + '_ {
        let mut next = Some(listing);
        let pages = std::iter::from_fn(move || {
            let listing = next.take()?;
            let page = self.page(&listing, ROWS_AT_ONCE);
            let last = page.as_ref().ok().and_then(|page| page.get(ROWS_AT_ONCE - 1));
            next = last.map(|last| Listing { after: last.name.clone(), ..listing });
            Some(page.map_or_else(|error| vec![Err(error)], |page| page.into_iter().map(Ok).collect()))
        });
        pages.flatten()
    }

    /// The `limit` nearest landmarks within `radius_m`, nearest first, each with its distance in metres.
    pub fn near(&self, position: Position, radius_m: f64, limit: usize) -> Result<Vec<(Landmark, f64)>> {
        // On the unit sphere the antimeridian and the poles are places like any other. No chord exceeds its arc.
        let [x, y, z] = position.on_unit_sphere();
        let values = [x, y, z, radius_m / EARTH_RADIUS_M].map(|value| Value::Real(Some(value)));
        let condition = format!(
            "z BETWEEN $3 - $4 AND $3 + $4 AND x BETWEEN $1 - $4 AND $1 + $4 AND y BETWEEN $2 - $4 AND $2 + $4 \
             AND removed = 0 ORDER BY (x - $1) * (x - $1) + (y - $2) * (y - $2) + (z - $3) * (z - $3), name LIMIT {limit}"
        );
        let found = landmarks(record::load(&mut self.database.session()?, &condition, &values)?);
        let measured = found.into_iter().filter_map(|it| it.place().map(|place| (it, place.distance_m(&position))));
        let mut near: Vec<_> = measured.filter(|(_, distance)| *distance <= radius_m).collect();
        near.sort_by(|a, b| a.1.total_cmp(&b.1));
        Ok(near)
    }

    /// A view's photo, exactly as it was given.
    pub fn photo(&self, view: ViewId) -> Result<Photo> {
        let sql = "SELECT source, photo, bytes FROM views LEFT JOIN photos ON sha256 = photo WHERE id = $1";
        let read = |row: &sqlx::any::AnyRow| Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?));
        let found: Option<(String, String, Option<Vec<u8>>)> =
            self.database.session()?.rows(sql, &[view.into()], read)?.pop();
        let (source, digest, bytes) = found.ok_or_else(|| Error::NotFound("the view has just been removed".into()))?;
        let Some(bytes) = bytes.filter(|bytes| sha256(bytes) == digest) else {
            return Err(self.database.damaged(format!("its copy of {source} has changed")));
        };
        Photo::from_bytes(source, bytes)
    }

    fn live(&self, column: &str, keys: Vec<Value>) -> Result<Vec<Landmark>> {
        record::load_live(&mut self.database.session()?, column, &keys).map(landmarks)
    }

    fn number(&self, sql: &str) -> Result<i64> {
        let row = self.database.session()?.rows(sql, &[], |row| row.try_get(0))?.pop();
        row.ok_or_else(|| self.database.damaged("a row is missing"))
    }
}

/// What tells one photo from another, in hexadecimal.
pub(crate) fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Each of `names` that a landmark could have, once.
fn name_keys<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Value<'static>> {
    let names: std::collections::BTreeSet<_> = names.map(Landmark::plain_name).collect();
    names.into_iter().filter(|name| Landmark::check_name(name).is_ok()).map(Value::Text).collect()
}

fn landmarks(records: Vec<Record>) -> Vec<Landmark> {
    records.into_iter().map(|record| record.landmark).collect()
}

fn no_such_landmark(name: &str) -> Error {
    Error::NotFound(format!("the catalog has no landmark named {name:?}"))
}

fn name_taken(name: &str) -> Error {
    Error::Conflict(format!("the catalog already has a landmark named {name:?}"))
}
