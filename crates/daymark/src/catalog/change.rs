//! Editing, removing, restoring and purging landmarks, and the transaction that every change runs in.
//!
//! A method that takes `version` fails with [`Error::Stale`] when one is given and the landmark has another.

use sqlx::Row;

use super::database::{Dialect, Session, Value};
use super::record::{self, Record};
use super::{Catalog, name_keys, name_taken, no_such_landmark};
use crate::{Details, Error, Landmark, LandmarkId, Position, Region, Result, View};

/// A transaction that holds the writers' lock.
pub(super) struct Change<'a> {
    pub session: Session<'a>,
    /// The revision that committing makes.
    pub revision: i64,
    last_id: i64,
    changed: Vec<LandmarkId>,
}

impl Catalog {
    /// Replaces a landmark's name and details.
    pub fn edit(&self, name: &str, version: Option<i64>, new_name: &str, details: Details) -> Result<Landmark> {
        let new_name = &Landmark::plain_name(new_name);
        Landmark::check_name(new_name)?;
        details.check()?;
        let mut change = self.begin()?;
        let mut record = change.live(name, version)?;
        if *new_name != record.landmark.name {
            change.check_free(new_name)?;
        }
        (record.landmark.name, record.landmark.details) = (new_name.into(), details);
        change.commit_one(record)
    }

    /// Removes a landmark. It can be restored until it is purged, and its name is free at once.
    pub fn remove(&self, name: &str, version: Option<i64>) -> Result<Landmark> {
        let mut change = self.begin()?;
        let record = Record { removed: change.revision, ..change.live(name, version)? };
        change.commit_one(record)
    }

    /// Brings back the landmark of this name that was removed last.
    pub fn restore(&self, name: &str) -> Result<Landmark> {
        let mut change = self.begin()?;
        let last = change.removed(name)?.into_iter().max_by_key(|record| record.removed);
        change.check_free(name)?;
        change.commit_one(Record { removed: 0, ..last.expect("`removed` gives one at least") })
    }

    /// Erases the removed landmarks of this name, and their photos, for good.
    pub fn purge(&self, name: &str) -> Result<()> {
        let mut change = self.begin()?;
        for Record { landmark, .. } in change.removed(name)? {
            change.erase("landmarks", landmark.id, landmark.views.iter().map(|view| view.sha256.as_str()))?;
            change.changed.push(landmark.id);
        }
        change.commit()
    }

    /// Replaces a view's region, and where its camera stood. It keeps its number, and is learned again when needed.
    pub fn edit_view(
        &self,
        name: &str,
        number: u32,
        version: Option<i64>,
        region: Region,
        position: Option<Position>,
    ) -> Result<Landmark> {
        let mut change = self.begin()?;
        let mut record = change.live(name, version)?;
        let old = record.landmark.view(number)?.clone();
        region.check(old.width, old.height)?;
        // All that is derived from a view hangs on its id, so the changed view takes a new one.
        let new = View { id: change.next_id(), region, position, ..old };
        record.landmark.views.iter_mut().filter(|view| view.id == old.id).for_each(|view| *view = new.clone());
        change.erase("views", old.id, std::iter::empty())?;
        record::save_views(&mut change.session, &[&record])?;
        change.commit_one(record)
    }

    /// Erases one view for good. A landmark's only view cannot be erased.
    pub fn remove_view(&self, name: &str, number: u32, version: Option<i64>) -> Result<Landmark> {
        let mut change = self.begin()?;
        let mut record = change.live(name, version)?;
        let view = record.landmark.view(number)?.clone();
        if record.landmark.views.len() == 1 {
            return Err(Error::Invalid(format!(
                "view {number} is the only view of {name:?}; remove the landmark instead"
            )));
        }
        record.landmark.views.retain(|other| other.id != view.id);
        change.erase("views", view.id, [view.sha256.as_str()].into_iter())?;
        change.commit_one(record)
    }

    pub(super) fn begin(&self) -> Result<Change<'_>> {
        let mut session = self.database.session()?;
        session.begin()?;
        let lock = "UPDATE daymark SET revision = revision RETURNING revision + 1, last_id";
        let counters = session.rows(lock, &[], |row| Ok((row.try_get(0)?, row.try_get(1)?)))?.pop();
        let (revision, last_id) = counters.ok_or_else(|| self.database.damaged("it states no revision"))?;
        Ok(Change { session, revision, last_id, changed: Vec::new() })
    }
}

impl Change<'_> {
    pub fn next_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }

    /// Stores landmarks whose version is already this change's revision.
    pub fn save(&mut self, records: &[&Record]) -> Result<()> {
        self.changed.extend(records.iter().map(|record| record.landmark.id));
        record::save(&mut self.session, records)
    }

    /// Commits, and raises the revision if a landmark changed.
    pub fn commit(mut self) -> Result<()> {
        if !self.changed.is_empty() {
            let log: Vec<_> = self.changed.iter().map(|&id| [id.into(), self.revision.into()]).collect();
            let sql = "INSERT INTO changes VALUES $* ON CONFLICT (landmark) DO UPDATE SET revision = excluded.revision";
            self.session.insert(sql, &log)?;
            let counters = [self.revision.into(), self.last_id.into()];
            self.session.run("UPDATE daymark SET revision = $1, last_id = $2", &counters)?;
        }
        self.session.commit()
    }

    fn commit_one(mut self, mut record: Record) -> Result<Landmark> {
        record.landmark.version = self.revision;
        self.save(&[&record])?;
        self.commit().map(|()| record.landmark)
    }

    fn find_live(&mut self, name: &str) -> Result<Option<Record>> {
        Ok(record::load_live(&mut self.session, "name", &name_keys([name].into_iter()))?.pop())
    }

    fn live(&mut self, name: &str, version: Option<i64>) -> Result<Record> {
        let record = self.find_live(name)?.ok_or_else(|| no_such_landmark(name))?;
        match version {
            Some(version) if version != record.landmark.version => Err(Error::Stale(name.into())),
            _ => Ok(record),
        }
    }

    fn check_free(&mut self, name: &str) -> Result<()> {
        self.find_live(name)?.map_or(Ok(()), |_| Err(name_taken(name)))
    }

    fn removed(&mut self, name: &str) -> Result<Vec<Record>> {
        let records = match Landmark::check_name(name) {
            Ok(()) => record::load(
                &mut self.session,
                "name = $1 AND removed > 0",
                &[Value::Text(Landmark::plain_name(name))],
            )?,
            Err(_) => Vec::new(),
        };
        if records.is_empty() {
            return Err(Error::NotFound(format!("the catalog has no removed landmark named {name:?}")));
        }
        Ok(records)
    }

    /// Deletes a row with all that depends on it, and those of `photos` that no view uses any more.
    fn erase<'a>(&mut self, table: &str, id: i64, photos: impl Iterator<Item = &'a str>) -> Result<()> {
        if self.session.database.dialect == Dialect::Sqlite {
            // Otherwise the photos would linger in the file's free pages, and go to whoever is sent it.
            self.session.script("PRAGMA secure_delete = ON")?;
        }
        self.session.run(&format!("DELETE FROM {table} WHERE id = $1"), &[id.into()])?;
        let unused = "DELETE FROM photos WHERE sha256 IN $* AND NOT EXISTS (SELECT 1 FROM views WHERE photo = sha256)";
        self.session.rows_in(unused, &photos.map(Value::from).collect::<Vec<_>>(), |_| Ok(())).map(drop)
    }
}
