//! What a search keeps, and the limits on it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Itemsets;
use crate::memory::with_capacity;
use crate::runtime::Control;
use crate::{BinaryMatrix, Error, Result};

/// A set costs its support and its offset, as Python holds them, beside its items.
const BYTES_PER_SET: u64 = 16;
const BYTES_PER_ITEM: u64 = 4;

/// What to record of each closed set.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Crop {
    Count,
    Items,
    /// The search runs on the transpose, so its rows are the caller's items.
    Rows,
}

/// Where a search stops with [`Error::Limit`]. Whether it does never depends on the threads.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The most memory that stored sets may take.
    pub max_bytes: u64,
    /// The most sets.
    pub max_sets: u64,
    /// The most work, in units of about one 64-bit word read.
    pub max_work: u64,
}

impl Limits {
    /// No limit at all.
    pub const NONE: Self = Self { max_bytes: u64::MAX, max_sets: u64::MAX, max_work: u64::MAX };
}

/// What all the threads of a search have spent.
#[derive(Debug, Default)]
pub(super) struct Ledger {
    bytes: AtomicU64,
    sets: AtomicU64,
    work: AtomicU64,
}

impl Ledger {
    pub fn charge(&self, batch: &Batch, work: u64, limits: Limits) -> Result<()> {
        let add = |total: &AtomicU64, amount| total.fetch_add(amount, Relaxed) + amount;
        let sets = add(&self.sets, batch.n_sets);
        if add(&self.bytes, batch.bytes()) > limits.max_bytes {
            return Err(Error::Limit(format!(
                "the closed itemsets need more than max_bytes={} of memory; raise min_support or \
                 min_size to get fewer, or raise max_bytes",
                limits.max_bytes
            )));
        }
        if sets > limits.max_sets || add(&self.work, work) > limits.max_work {
            return Err(Error::Limit("the search is too long; raise min_support".into()));
        }
        Ok(())
    }
}

/// Sets that one thread found in a row.
#[derive(Debug, Default)]
pub(super) struct Batch {
    pub n_sets: u64,
    /// The support and the size of each stored set.
    pub shapes: Vec<(u32, u32)>,
    pub items: Vec<u32>,
}

impl Batch {
    /// Stores a set, whose `size` items `write` must append in ascending order.
    #[inline(always)]
    pub fn store(
        &mut self,
        support: u32,
        size: u32,
        write: impl FnOnce(&mut Vec<u32>),
    ) -> Result<()> {
        self.shapes.try_reserve(1)?;
        self.items.try_reserve(size as usize)?;
        self.shapes.push((support, size));
        write(&mut self.items);
        Ok(())
    }

    #[inline(always)]
    pub fn bytes(&self) -> u64 {
        self.shapes.len() as u64 * BYTES_PER_SET + self.items.len() as u64 * BYTES_PER_ITEM
    }
}

/// The sets of a stretch of the tree, in depth-first order.
#[derive(Debug, Default)]
pub(super) struct Harvest {
    pub n_sets: u64,
    batches: Vec<Batch>,
}

impl Harvest {
    pub fn push(&mut self, mut batch: Batch) {
        self.n_sets += batch.n_sets;
        if !batch.shapes.is_empty() {
            batch.shapes.shrink_to_fit();
            batch.items.shrink_to_fit();
            self.batches.push(batch);
        }
    }

    pub fn followed_by(mut self, mut next: Self) -> Self {
        self.n_sets += next.n_sets;
        self.batches.append(&mut next.batches);
        self
    }

    pub fn into_itemsets(self, n_columns: usize, control: &Control) -> Result<Itemsets> {
        let mut items = with_capacity(self.batches.iter().map(|batch| batch.items.len()).sum())?;
        let mut supports = with_capacity(self.n_sets as usize)?;
        let mut starts = with_capacity(self.n_sets as usize + 1)?;
        let mut end = 0;
        starts.push(end);
        for batch in self.batches {
            control.check()?;
            items.extend_from_slice(&batch.items);
            for (support, size) in batch.shapes {
                end += size as usize;
                starts.push(end);
                supports.push(support);
            }
        }
        Ok(Itemsets { sets: BinaryMatrix::from_valid_parts(n_columns, starts, items), supports })
    }
}
