//! A set of views, as a list of immutable segments with tombstones.

use daymark_vision::{InvertedLists, Posting};
use serde::{Deserialize, Serialize};

use super::store::{Edit, Failure, Store};
use crate::identify::cue::Site;
use crate::{LandmarkId, Part, ViewId};

/// Segments are merged up to this many views. Larger ones make a search faster, and an unlucky change slower.
const MAX_SEGMENT_VIEWS: usize = 2048;

/// What the index knows of a view, besides its words.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::identify) struct Entry {
    pub view: ViewId,
    pub landmark: LandmarkId,
    pub site: Site,
}

/// A view to add.
pub(super) struct Indexed {
    pub entry: Entry,
    /// Their owner is not set yet.
    pub postings: Vec<Posting>,
}

/// Views and their words. A posting's owner is its view's place in `entries`.
pub(super) struct Segment {
    pub entries: Vec<Entry>,
    pub lists: InvertedLists,
}

/// A stored segment, as its shard lists it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Listed {
    /// Drawn at random, so that writers need not agree on it.
    pub id: u64,
    views: usize,
    /// The least and the greatest of its landmarks, which spare most changes from reading it.
    landmarks: [LandmarkId; 2],
    /// The entries that no longer count, ascending.
    pub dead: Vec<u16>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Shard(pub Vec<Listed>);

impl Listed {
    pub fn live(&self) -> usize {
        self.views - self.dead.len()
    }

    pub fn is_live(&self, owner: u16) -> bool {
        self.dead.binary_search(&owner).is_err()
    }

    fn keys(&self, store: &Store) -> [String; 2] {
        ["entries", "lists"].map(|kind| store.key(format_args!("{:016x}.{kind}", self.id)))
    }

    fn entries(&self, store: &Store) -> Result<Vec<Entry>, Failure> {
        store.load(&self.keys(store)[0], |bytes| postcard::from_bytes(bytes).ok())
    }

    pub fn load(&self, store: &Store) -> Result<Segment, Failure> {
        Ok(Segment {
            entries: self.entries(store)?,
            lists: store.load(&self.keys(store)[1], InvertedLists::from_bytes)?,
        })
    }
}

impl Shard {
    pub fn views(&self) -> usize {
        self.0.iter().map(Listed::live).sum()
    }

    /// Buries the views of `landmarks`, which are ascending, and returns them.
    pub fn bury(&mut self, store: &Store, landmarks: &[LandmarkId]) -> Result<Vec<Entry>, Failure> {
        let mut buried = Vec::new();
        for listed in &mut self.0 {
            let [least, greatest] = listed.landmarks;
            if landmarks.get(landmarks.partition_point(|&id| id < least)).is_some_and(|&id| id <= greatest) {
                let dies = |(entry, owner): &(Entry, u16)| {
                    landmarks.binary_search(&entry.landmark).is_ok() && listed.is_live(*owner)
                };
                let (entries, owners): (Vec<_>, Vec<_>) =
                    listed.entries(store)?.into_iter().zip(0..).filter(dies).unzip();
                buried.extend(entries);
                listed.dead.extend(owners);
                listed.dead.sort_unstable();
            }
        }
        Ok(buried)
    }

    /// Adds views as a new segment, which takes in the small and the mostly dead ones. Sizes so stay geometric, and a
    /// view is rewritten only a few times in its life.
    pub fn extend(&mut self, store: &Store, added: &[&Indexed], edit: &mut Edit) -> Result<(), Failure> {
        let (mut total, mut merged) = (added.len(), Vec::new());
        self.0.sort_by_key(Listed::live);
        for listed in std::mem::take(&mut self.0) {
            let fits = total + listed.live() <= MAX_SEGMENT_VIEWS;
            if listed.live() == 0 {
                edit.delete.extend(listed.keys(store));
            } else if fits && (listed.live() <= 2 * total || listed.live() < listed.dead.len()) {
                total += listed.live();
                edit.delete.extend(listed.keys(store));
                merged.push((listed.load(store)?, listed));
            } else {
                self.0.push(listed);
            }
        }
        if total > 0 {
            self.0.push(write(store, &merge(&merged, added), edit));
        }
        Ok(())
    }
}

fn merge(segments: &[(Segment, Listed)], added: &[&Indexed]) -> Segment {
    let mut entries: Vec<Entry> = added.iter().map(|indexed| indexed.entry).collect();
    let mut renumber = |(segment, listed): &(Segment, Listed)| -> Vec<Option<u16>> {
        let keep = |(&entry, owner)| {
            listed.is_live(owner).then(|| {
                entries.push(entry);
                (entries.len() - 1) as u16
            })
        };
        segment.entries.iter().zip(0..).map(keep).collect()
    };
    let owners: Vec<_> = segments.iter().map(&mut renumber).collect();
    let kept = segments.iter().zip(&owners).flat_map(|((segment, _), owners)| {
        segment.lists.postings().filter_map(|old| Some(Posting { owner: owners[usize::from(old.owner)]?, ..old }))
    });
    let new = added
        .iter()
        .zip(0..)
        .flat_map(|(indexed, owner)| indexed.postings.iter().map(move |&new| Posting { owner, ..new }));
    Segment { lists: InvertedLists::new(new.chain(kept)), entries }
}

fn write(store: &Store, segment: &Segment, edit: &mut Edit) -> Listed {
    let widen =
        |[least, greatest]: [LandmarkId; 2], entry: &Entry| [least.min(entry.landmark), greatest.max(entry.landmark)];
    let landmarks = segment.entries.iter().fold([LandmarkId::MAX, LandmarkId::MIN], widen);
    let id = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), landmarks);
    let listed = Listed { id, views: segment.entries.len(), landmarks, dead: Vec::new() };
    edit.put.extend(listed.keys(store).into_iter().zip([Part::encode(&segment.entries), segment.lists.to_bytes()]));
    listed
}
