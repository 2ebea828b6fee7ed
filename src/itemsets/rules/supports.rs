//! Looks up the support of any frequent set.
//!
//! A set's key is the sum of a random number for each item, so a subset's key takes one subtraction.

use rand::RngExt;

use crate::itemsets::output::Itemsets;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::rng::stream;
use crate::runtime::{Control, Result};

/// The two halves of a key, and a support. That is 0 where the slot is free.
type Slot = [u32; 3];

pub(super) struct Supports {
    item_keys: Vec<u64>,
    slots: Vec<Slot>,
}

impl Supports {
    /// No two of the sets share a key, so a lookup of one of them is exact.
    pub fn of(frequent: &Itemsets, control: &Control) -> Result<Self> {
        'drawing: for seed in 0.. {
            let mut rng = stream(seed, 0);
            let mut index = Self {
                item_keys: collect((0..frequent.sets.n_columns()).map(|_| rng.random()))?,
                slots: zeros(frequent.supports.len() * 3 + 1)?,
            };
            for (items, &support) in frequent.sets.rows().zip(&frequent.supports) {
                control.check()?;
                let key = index.key(items);
                let at = index.find(key);
                if index.slots[at][2] != 0 {
                    continue 'drawing;
                }
                index.slots[at] = [key as u32, (key >> 32) as u32, support as u32];
            }
            return Ok(index);
        }
        unreachable!("some seed gives distinct keys")
    }

    pub fn key(&self, items: &[u32]) -> u64 {
        items.iter().fold(0, |key, &item| key.wrapping_add(self.item_keys[item as usize]))
    }

    pub fn without(&self, key: u64, item: u32) -> u64 {
        key.wrapping_sub(self.item_keys[item as usize])
    }

    pub fn get(&self, key: u64) -> Option<u32> {
        Some(self.slots[self.find(key)][2]).filter(|&support| support > 0)
    }

    /// The key's slot, or the free one where it belongs.
    fn find(&self, key: u64) -> usize {
        let mut at = ((u128::from(key) * self.slots.len() as u128) >> 64) as usize;
        while self.slots[at][2] != 0 && self.slots[at][..2] != [key as u32, (key >> 32) as u32] {
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        at
    }
}
