//! The stored index: which views hold words like a photo's.
//!
//! It is a cache in the catalog's blobs. Whoever finds it behind the catalog brings it up to date, a step at a time,
//! and each step is one compare-and-swap of the [`Root`]. So writers need no lock, and one that dies loses one step.

mod ballot;
mod root;
mod shard;
mod store;
mod vote;

use std::sync::{Arc, Mutex};

pub(super) use self::ballot::Ballot;
use self::root::Root;
use self::shard::{Listed, Segment};
use self::store::{Edit, Failure, Store};
pub(super) use self::vote::{Electorate, Tally};
use super::cache::{Cache, lock};
use super::cue::Cue;
use super::sense::Sense;
use crate::{Catalog, Error, Part, Result};

/// The version of the blobs' layout.
const FORMAT: u32 = 1;

/// The memory for neighbourhood cells: about 20,000 views.
const CELL_BYTES: usize = 256 << 20;

/// A root, and the bytes that it was read from.
type StoredRoot = (Arc<Root>, Arc<[u8]>);

pub(super) struct Index {
    store: Store,
    /// The latest root that was read.
    root: Mutex<Option<StoredRoot>>,
    /// The segments that hold every view, kept from the first search that needs them.
    whole: Cache<u64, Segment>,
    cells: Cache<u64, Segment>,
    /// Held while a segment is read, so that searches which start together read it once.
    loading: Mutex<()>,
}

impl Index {
    pub fn new(catalog: Catalog, sense: Sense) -> Self {
        let (whole, cells) = (Cache::new(usize::MAX / 2), Cache::new(CELL_BYTES));
        Self { store: Store::new(catalog, sense), root: Mutex::default(), whole, cells, loading: Mutex::default() }
    }

    /// Catches up with the catalog, and returns the number of views.
    pub fn update(&self) -> Result<usize> {
        self.read(|root| Ok(root.views()))
    }

    /// The views that `cue` searches, as they are now.
    pub fn electorate(&self, cue: &Cue) -> Result<Electorate> {
        self.read(|root| {
            let mut electorate = Electorate::default();
            let cells = cue.cells();
            for listed in root.unfiled.0.iter().chain(root.filed.0.iter().filter(|_| cells.is_none())) {
                electorate.add(self.segment(&self.whole, listed)?, listed, cue);
            }
            for listed in cells.iter().flatten().filter_map(|cell| root.cells.get(cell)).flat_map(|shard| &shard.0) {
                electorate.add(self.segment(&self.cells, listed)?, listed, cue);
            }
            electorate.doubt_the_unplaced(cue);
            Ok(electorate)
        })
    }

    fn segment(&self, cache: &Cache<u64, Segment>, listed: &Listed) -> Result<Arc<Segment>, Failure> {
        if let Some(segment) = cache.get(&listed.id) {
            return Ok(segment);
        }
        let _alone = lock(&self.loading);
        cache.get(&listed.id).map(Ok).unwrap_or_else(|| {
            let segment = listed.load(&self.store)?;
            let bytes = segment.lists.size_in_bytes() + size_of_val(&segment.entries[..]);
            Ok(cache.insert(listed.id, segment, bytes))
        })
    }

    /// Runs `read` on a root that is up to date, and again if a blob has gone meanwhile.
    fn read<T>(&self, read: impl Fn(&Root) -> Result<T, Failure>) -> Result<T> {
        let (revision, mut rebuilt) = (self.store.catalog.revision()?, false);
        let mut latest = revision;
        let mut known = lock(&self.root).clone().filter(|(root, _)| root.has_reached(revision));
        loop {
            let (root, bytes) = known.take().map_or_else(|| self.read_root(), Ok)?;
            let outcome = match root.has_reached(revision) {
                true => read(&root).map(Some),
                false => self.step(&root, &bytes, revision).map(|()| None),
            };
            match outcome {
                Ok(Some(value)) => return Ok(value),
                Ok(None) => {}
                // A view that was removed during a step is gone from the next. Without a change, that is damage.
                Err(Failure::Other(Error::NotFound(_))) if self.store.catalog.revision()? > latest => latest += 1,
                Err(Failure::Other(error)) => return Err(error),
                _ if self.read_root()?.1 != bytes || self.store.forget_unsaved() && !rebuilt => {}
                _ if std::mem::replace(&mut rebuilt, true) => {
                    let catalog = self.store.catalog.name().into();
                    return Err(Error::Catalog { catalog, cause: "its index cannot be read back".into() });
                }
                _ => self.commit(&bytes, &Root::default(), self.store.clearing()?),
            }
        }
    }

    /// The stored root, or an empty one with no bytes.
    fn read_root(&self) -> Result<StoredRoot> {
        let bytes: Arc<[u8]> = self.store.get(&self.store.key("root"))?.unwrap_or_default().into();
        let root: Arc<Root> = Arc::new(postcard::from_bytes(&bytes).unwrap_or_default());
        self.whole.retain(|&id| root.filed.0.iter().chain(&root.unfiled.0).any(|listed| listed.id == id));
        Ok(lock(&self.root).insert((root, bytes)).clone())
    }

    fn step(&self, root: &Root, bytes: &[u8], revision: i64) -> Result<(), Failure> {
        let mut edit = if root.revision == 0 { self.store.clearing()? } else { Edit::default() };
        let mut next = root.clone();
        next.step(&self.store, &mut edit, revision)?;
        self.commit(bytes, &next, edit);
        Ok(())
    }

    fn commit(&self, replaced: &[u8], root: &Root, mut edit: Edit) {
        edit.put.push((self.store.key("root"), Part::encode(root)));
        self.store.swap(&self.store.key("root"), Some(replaced).filter(|bytes| !bytes.is_empty()), edit);
    }
}
