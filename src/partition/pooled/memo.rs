//! Answers that the chains share, since they ask the same questions again and again.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

use super::features::Features;
use crate::runtime::Result;

const MAX_KEPT_NUMBERS: usize = 1 << 21;

/// An answer must depend on its key alone, so that it does not matter which chain asks first.
pub(super) struct Memo<K, V> {
    kept: Mutex<HashMap<K, V>>,
    capacity: usize,
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// For entries that hold about a number for each feature and two for each sample.
    pub fn new(data: &Features) -> Self {
        let capacity = MAX_KEPT_NUMBERS / (data.n_features() + 2 * data.n_samples());
        Self { kept: Mutex::default(), capacity }
    }

    pub fn recall(&self, key: K, answer: impl FnOnce() -> Result<V>) -> Result<V> {
        let lock = || self.kept.lock().expect("nothing panics under the lock");
        if let Some(known) = lock().get(&key) {
            return Ok(known.clone());
        }
        let value = answer()?;
        let mut kept = lock();
        if kept.len() > self.capacity {
            kept.clear();
        }
        kept.insert(key, value.clone());
        Ok(value)
    }
}
