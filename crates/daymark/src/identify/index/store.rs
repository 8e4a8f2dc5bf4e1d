//! Where the index's blobs are kept: in the catalog or, when that cannot be written, in memory.

use std::collections::HashMap;
use std::sync::Mutex;

use crate::identify::cache::lock;
use crate::identify::sense::Sense;
use crate::{Catalog, Error};

/// Why the index could not be read.
pub(in crate::identify) enum Failure {
    /// A blob is gone or damaged. Either another writer has replaced it, or the index must be built again.
    Missing,
    Other(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// Blobs to write and to delete, all or none.
#[derive(Default)]
pub(super) struct Edit {
    pub put: Vec<(String, Vec<u8>)>,
    pub delete: Vec<String>,
}

pub(super) struct Store {
    pub catalog: Catalog,
    pub sense: Sense,
    /// Once a write has failed, every later one goes here, and hides what the catalog has under its name.
    unsaved: Mutex<HashMap<String, Vec<u8>>>,
}

impl Store {
    pub fn new(catalog: Catalog, sense: Sense) -> Self {
        Self { catalog, sense, unsaved: Mutex::default() }
    }

    /// What the blobs of every version of this index are named after.
    fn folder(&self) -> String {
        format!("index/{}/", self.sense.part().name)
    }

    /// The full name of one of this version's blobs.
    pub fn key(&self, name: impl std::fmt::Display) -> String {
        format!("{}{}.{}/{name}", self.folder(), self.sense.part().version, super::FORMAT)
    }

    pub fn get(&self, key: &str) -> Result<Option<Vec<u8>>, Error> {
        let unsaved = lock(&self.unsaved).get(key).cloned();
        if unsaved.is_some() { Ok(unsaved) } else { Ok(self.catalog.blobs(&[key])?.pop().flatten()) }
    }

    /// Reads and decodes a blob that must exist.
    pub fn load<T>(&self, key: &str, decode: impl FnOnce(&[u8]) -> Option<T>) -> Result<T, Failure> {
        self.get(key)?.as_deref().and_then(decode).ok_or(Failure::Missing)
    }

    /// The edit that deletes every blob of every version.
    pub fn clearing(&self) -> Result<Edit, Error> {
        Ok(Edit { put: Vec::new(), delete: self.catalog.blob_keys(&self.folder())? })
    }

    /// Makes the edit, unless another writer has changed the blob `guard` from `expected`.
    pub fn swap(&self, guard: &str, expected: Option<&[u8]>, edit: Edit) {
        if lock(&self.unsaved).is_empty() && self.catalog.swap_blobs(guard, expected, &edit.put, &edit.delete).is_ok() {
            return;
        }
        let mut unsaved = lock(&self.unsaved);
        if unsaved.get(guard).is_none_or(|current| Some(&current[..]) == expected) {
            edit.delete.iter().for_each(|key| drop(unsaved.remove(key)));
            unsaved.extend(edit.put);
        }
    }

    /// Goes back to what the catalog has, and tells whether that makes a difference.
    pub fn forget_unsaved(&self) -> bool {
        !std::mem::take(&mut *lock(&self.unsaved)).is_empty()
    }
}
