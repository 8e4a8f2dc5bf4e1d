//! Adding views, many in one transaction.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::cache::{Part, save_parts};
use super::change::Change;
use super::database::Value;
use super::record::{self, Record};
use super::{Catalog, name_keys, name_taken, no_such_landmark};
use crate::{Details, Error, Landmark, Photo, Position, Region, Result, View};

/// The most views of one landmark. Each edit rewrites them all.
const MAX_VIEWS: usize = 10_000;

/// What must be true of the landmark that a view is added to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Expect {
    /// It is made if there is none.
    #[default]
    Either,
    /// There is none yet.
    New,
    /// It is there already.
    Existing,
}

/// A view to add, and details to merge into its landmark's. All of it has been checked.
pub(crate) struct Addition {
    pub landmark: String,
    pub expect: Expect,
    pub details: Details,
    pub keep_details: bool,
    pub view: NewView,
}

pub(crate) struct NewView {
    pub photo: Photo,
    pub sha256: String,
    pub source: String,
    pub region: Region,
    pub position: Option<Position>,
    /// Parts of its model that are learned already.
    pub parts: Vec<(Part, Vec<u8>)>,
}

/// The view that an [`Addition`] stands for.
pub(crate) struct Added {
    pub view: View,
    /// False when the landmark had the same region of the same photo already.
    pub is_new: bool,
}

impl Catalog {
    /// Adds views in one transaction. One that its landmark cannot take fails alone.
    pub(crate) fn add(&self, additions: &[&Addition]) -> Result<Vec<Result<Added>>> {
        let mut change = self.begin()?;
        let names = name_keys(additions.iter().map(|addition| addition.landmark.as_str()));
        let stored = record::load_live(&mut change.session, "name", &names)?;
        let before: BTreeMap<_, _> = stored.into_iter().map(|record| (record.landmark.name.clone(), record)).collect();

        let mut after = before.clone();
        let outcomes: Vec<_> = additions.iter().map(|addition| apply(&mut change, &mut after, addition)).collect();
        after.retain(|name, record| before.get(name) != Some(record));
        after.values_mut().for_each(|record| record.landmark.version = change.revision);

        let (mut photos, mut parts) = (BTreeMap::new(), Vec::new());
        for (Addition { view, .. }, outcome) in additions.iter().zip(&outcomes) {
            if let Ok(Added { view: View { id, .. }, is_new: true }) = outcome {
                photos.insert(view.sha256.as_str(), view.photo.bytes());
                parts.extend(view.parts.iter().map(|(part, bytes)| (*id, *part, bytes.as_slice())));
            }
        }
        let photos: Vec<_> = photos.into_iter().map(|(sha256, bytes)| [sha256.into(), Value::Bytes(bytes)]).collect();
        let changed: Vec<_> = after.values().collect();
        change.session.insert("INSERT INTO photos VALUES $* ON CONFLICT DO NOTHING", &photos)?;
        change.save(&changed)?;
        record::save_views(&mut change.session, &changed)?;
        save_parts(&mut change.session, &parts)?;
        change.commit().map(|()| outcomes)
    }
}

/// Makes one addition to `records`, or leaves them as they are.
fn apply(change: &mut Change, records: &mut BTreeMap<String, Record>, addition: &Addition) -> Result<Added> {
    let name = &addition.landmark;
    let record = match (records.entry(name.clone()), addition.expect) {
        (Entry::Occupied(_), Expect::New) => return Err(name_taken(name)),
        (Entry::Vacant(_), Expect::Existing) => return Err(no_such_landmark(name)),
        (Entry::Occupied(entry), _) => entry.into_mut(),
        (Entry::Vacant(entry), _) => {
            let (id, details) = (change.next_id(), addition.details.clone());
            let landmark = Landmark { id, name: name.clone(), version: change.revision, details, views: Vec::new() };
            entry.insert(Record { landmark, last_view: 0, removed: 0 })
        }
    };
    let (stored, given) = (record.landmark.details.clone(), addition.details.clone());
    let (mut details, winner) = if addition.keep_details { (given, stored) } else { (stored, given) };
    details.merge(winner);
    details.check()?;
    let added = add_view(change, record, addition)?;
    record.landmark.details = details;
    Ok(added)
}

fn add_view(
    change: &mut Change,
    Record { landmark, last_view, .. }: &mut Record,
    addition: &Addition,
) -> Result<Added> {
    let new = &addition.view;
    if let Some(view) = landmark.views.iter_mut().find(|view| view.shows(&new.sha256, &new.region)) {
        view.position = view.position.filter(|_| addition.keep_details).or(new.position).or(view.position);
        return Ok(Added { view: view.clone(), is_new: false });
    }
    if landmark.views.len() >= MAX_VIEWS {
        return Err(Error::Invalid(format!("{:?} has {MAX_VIEWS} views, which is the limit", landmark.name)));
    }
    *last_view += 1;
    let (width, height) = new.photo.size();
    let view = View {
        id: change.next_id(),
        number: *last_view,
        source: new.source.clone(),
        sha256: new.sha256.clone(),
        width,
        height,
        region: new.region.clone(),
        position: new.position,
    };
    landmark.views.push(view.clone());
    Ok(Added { view, is_new: true })
}
