//! The few things that were costly to make and were used last.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use crate::problem::Result;

pub struct Recent<K, V> {
    /// The latest first.
    entries: Mutex<VecDeque<(K, Arc<V>)>>,
    capacity: usize,
}

impl<K: PartialEq, V> Recent<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { entries: Mutex::default(), capacity }
    }

    /// The value of `key`, which `make` gives if it is not kept. Nobody waits for another's `make`.
    pub fn get(&self, key: K, make: impl FnOnce(&K) -> Result<V>) -> Result<Arc<V>> {
        let entries = || self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = entries().iter().find(|entry| entry.0 == key).map(|entry| entry.1.clone());
        let value = kept.map_or_else(|| make(&key).map(Arc::new), Ok)?;
        let mut entries = entries();
        entries.retain(|entry| entry.0 != key);
        entries.push_front((key, value.clone()));
        entries.truncate(self.capacity);
        Ok(value)
    }
}
