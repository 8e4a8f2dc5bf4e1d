//! A cache of bounded size that forgets what was used longest ago.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) struct Cache<K, V> {
    budget: usize,
    shelf: Mutex<Shelf<K, V>>,
}

struct Shelf<K, V> {
    items: HashMap<K, Item<V>>,
    by_use: BTreeMap<u64, K>,
    clock: u64,
    bytes: usize,
}

struct Item<V> {
    value: Arc<V>,
    bytes: usize,
    used: u64,
}

/// Takes a lock whose data stays valid even if its last holder panicked.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<K: Clone + Eq + Hash, V> Cache<K, V> {
    /// A cache of `budget` bytes. It keeps its latest value even when that alone is larger.
    pub fn new(budget: usize) -> Self {
        Self { budget, shelf: Mutex::new(Shelf { items: HashMap::new(), by_use: BTreeMap::new(), clock: 0, bytes: 0 }) }
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        let mut shelf = lock(&self.shelf);
        let Item { value, bytes, .. } = shelf.take(key)?;
        Some(shelf.put(key.clone(), value, bytes))
    }

    pub fn insert(&self, key: K, value: V, bytes: usize) -> Arc<V> {
        let mut shelf = lock(&self.shelf);
        shelf.take(&key);
        while let Some(oldest) = shelf.by_use.values().next().filter(|_| shelf.bytes + bytes > self.budget).cloned() {
            shelf.take(&oldest);
        }
        shelf.put(key, Arc::new(value), bytes)
    }

    pub fn retain(&self, keep: impl Fn(&K) -> bool) {
        let mut shelf = lock(&self.shelf);
        let dropped: Vec<K> = shelf.items.keys().filter(|key| !keep(key)).cloned().collect();
        dropped.iter().for_each(|key| drop(shelf.take(key)));
    }
}

impl<K: Clone + Eq + Hash, V> Shelf<K, V> {
    fn take(&mut self, key: &K) -> Option<Item<V>> {
        let item = self.items.remove(key)?;
        self.by_use.remove(&item.used);
        self.bytes -= item.bytes;
        Some(item)
    }

    fn put(&mut self, key: K, value: Arc<V>, bytes: usize) -> Arc<V> {
        (self.clock, self.bytes) = (self.clock + 1, self.bytes + bytes);
        self.by_use.insert(self.clock, key.clone());
        self.items.insert(key, Item { value: Arc::clone(&value), bytes, used: self.clock });
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_recently_used_goes_first() {
        let cache = Cache::new(10);
        let held = || [1, 2, 3, 4].map(|key| cache.get(&key).is_some());
        cache.insert(1, (), 4);
        cache.insert(2, (), 4);
        cache.get(&1);
        cache.insert(3, (), 4);
        assert_eq!(held(), [true, false, true, false]);
        cache.insert(4, (), 11);
        assert_eq!(held(), [false, false, false, true]);
    }
}
