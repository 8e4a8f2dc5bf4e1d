//! The index's table of contents, and the steps by which it follows the catalog's change log.

use std::collections::BTreeMap;

use daymark_vision::Posting;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::shard::{Entry, Indexed, Shard};
use super::store::{Edit, Failure, Store};
use crate::identify::cue::{Cell, Site};
use crate::identify::scene::Scene;
use crate::identify::sense::Sense;
use crate::{Catalog, Landmark, LandmarkId, Result, View};

/// The views that one step takes in, give or take a landmark's. More rewrite less, and hold the catalog's lock longer.
const VIEWS_A_STEP: usize = 2048;

/// The scenes that are in memory at once while their words are found.
const SCENES_AT_ONCE: usize = 64;

/// The features of a view that are indexed, at twelve bytes each.
const MAX_POSTINGS: usize = 1000;

/// Every view is in `filed` and in its cells, or else in `unfiled`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::identify) struct Root {
    /// The catalog's revision that the index will have reached once `pending` is done.
    pub(super) revision: i64,
    /// Changed landmarks that are not taken in yet, ascending.
    pending: Vec<LandmarkId>,
    pub(super) filed: Shard,
    pub(super) unfiled: Shard,
    pub(super) cells: BTreeMap<Cell, Shard>,
}

impl Root {
    pub fn views(&self) -> usize {
        self.filed.views() + self.unfiled.views()
    }

    pub(super) fn has_reached(&self, revision: i64) -> bool {
        self.revision >= revision && self.pending.is_empty()
    }

    /// Takes in some of the changed landmarks: their old entries are buried, and those that live are added again.
    pub(super) fn step(&mut self, store: &Store, edit: &mut Edit, revision: i64) -> Result<(), Failure> {
        if self.pending.is_empty() {
            (self.revision, self.pending) = store.catalog.changes_since(self.revision)?;
            self.revision = self.revision.max(revision);
            self.pending.dedup();
        }
        let (changed, landmarks) = self.take_pending(&store.catalog)?;
        let added = index_views(store, &landmarks)?;

        self.unfiled.bury(store, &changed)?;
        let buried = self.filed.bury(store, &changed)?;
        let mut by_cell: BTreeMap<Cell, Vec<&Indexed>> =
            buried.iter().flat_map(|entry| entry.site.cells()).map(|cell| (cell, Vec::new())).collect();
        let (unfiled, filed): (Vec<_>, Vec<_>) = added.iter().partition(|view| view.entry.site.cells().is_empty());
        for &view in &filed {
            view.entry.site.cells().into_iter().for_each(|cell| by_cell.entry(cell).or_default().push(view));
        }

        self.unfiled.extend(store, &unfiled, edit)?;
        self.filed.extend(store, &filed, edit)?;
        for (cell, added) in by_cell {
            let mut shard = self.cells.remove(&cell).unwrap_or_default();
            shard.bury(store, &changed)?;
            shard.extend(store, &added, edit)?;
            self.cells.extend((shard.views() > 0).then_some((cell, shard)));
        }
        Ok(())
    }

    /// Takes one step's worth of landmarks off the list, and returns them with those of them that live.
    fn take_pending(&mut self, catalog: &Catalog) -> Result<(Vec<LandmarkId>, Vec<Landmark>)> {
        let mut count = self.pending.len().min(VIEWS_A_STEP);
        let mut landmarks = catalog.landmarks_by_id(&self.pending[..count])?;
        landmarks.sort_by_key(|landmark| landmark.id);
        let mut views = 0;
        for (place, landmark) in landmarks.iter().enumerate() {
            if views >= VIEWS_A_STEP {
                count = self.pending.partition_point(|&id| id < landmark.id);
                landmarks.truncate(place);
                break;
            }
            views += landmark.views.len();
        }
        Ok((self.pending.drain(..count).collect(), landmarks))
    }
}

fn index_views(store: &Store, landmarks: &[Landmark]) -> Result<Vec<Indexed>> {
    let views: Vec<(&Landmark, &View)> =
        landmarks.iter().flat_map(|landmark| landmark.views.iter().map(move |view| (landmark, view))).collect();
    let index = |(&(landmark, view), scene): (&(&Landmark, &View), Scene)| {
        let entry = Entry { view: view.id, landmark: landmark.id, site: Site::of(landmark, view) };
        Indexed { entry, postings: postings(store.sense, &scene) }
    };
    let mut indexed = Vec::with_capacity(views.len());
    for views in views.chunks(SCENES_AT_ONCE) {
        let scenes = store.sense.scenes(&store.catalog, &views.iter().map(|&(_, view)| view).collect::<Vec<_>>())?;
        indexed.par_extend(views.par_iter().zip(scenes).map(index));
    }
    Ok(indexed)
}

/// The postings of the strongest features. Choosing the rarest instead recalls fewer true views.
fn postings(sense: Sense, scene: &Scene) -> Vec<Posting> {
    let words = sense.quantiser().words(&scene.codes[..scene.features().min(MAX_POSTINGS)], 1);
    words.into_iter().zip(&scene.spots).map(|(word, spot)| Posting { word, owner: 0, place: spot.pack() }).collect()
}
