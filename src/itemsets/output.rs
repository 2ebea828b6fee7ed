//! What a search keeps, and the limits on it.

use super::query::Limits;
use crate::matrix::BinaryMatrix;
use crate::runtime::memory::make_room;
use crate::runtime::{Error, Part, Result};

/// A set costs its support and its offset beside its items.
const BYTES_PER_SET: u64 = 16;
const BYTES_PER_ITEM: u64 = 4;

/// A verb and its parameters.
type Remedy = (&'static str, &'static [&'static str]);
pub(crate) const FEWER: Remedy = ("raise", &["min_support", "min_size"]);

/// The memory of some stored sets.
pub(crate) fn bytes(n_sets: usize, n_items: usize) -> u64 {
    n_sets as u64 * BYTES_PER_SET + n_items as u64 * BYTES_PER_ITEM
}

/// Sets of columns, in an order that depends on the matrix and the query alone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Itemsets {
    /// A row for each set, with ones in its columns.
    pub sets: BinaryMatrix,
    /// How many rows of the mined matrix hold each set.
    pub supports: Vec<u64>,
}

impl Itemsets {
    pub(crate) fn empty(n_columns: usize) -> Self {
        Self { sets: BinaryMatrix::empty(n_columns), supports: Vec::new() }
    }

    pub(crate) fn bytes(&self) -> u64 {
        bytes(self.supports.len(), self.sets.n_ones())
    }

    pub(crate) fn append(&mut self, batch: &Batch) -> Result<()> {
        make_room(&mut self.supports, batch.shapes.len())?;
        self.supports.extend(batch.shapes.iter().map(|shape| u64::from(shape.0)));
        self.sets.push_rows(batch.shapes.iter().map(|shape| shape.1 as usize), &batch.items)
    }

    pub(crate) fn push(&mut self, items: &[u32], support: u64) -> Result<()> {
        self.supports.try_reserve(1)?;
        self.supports.push(support);
        self.sets.push_row(items)
    }

    pub(crate) fn extend(&mut self, more: &Self) -> Result<()> {
        more.sets.rows().zip(&more.supports).try_for_each(|(items, &count)| self.push(items, count))
    }

    /// The `chosen` sets, in that order.
    pub(crate) fn take(&self, chosen: impl ExactSizeIterator<Item = usize>) -> Result<Self> {
        let mut taken = Self::empty(self.sets.n_columns());
        taken.supports.try_reserve_exact(chosen.len())?;
        for index in chosen {
            taken.push(self.sets.row(index), self.supports[index])?;
        }
        Ok(taken)
    }
}

/// Sets that one thread found in a row.
#[derive(Debug, Default)]
pub(crate) struct Batch {
    pub n_sets: u64,
    /// The support and the size of each stored set.
    shapes: Vec<(u32, u32)>,
    items: Vec<u32>,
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

    /// Stores a set whose items come in any order.
    #[inline(always)]
    pub fn store_sorted(&mut self, support: u32, set: &[u32]) -> Result<()> {
        self.store(support, set.len() as u32, |items| {
            let start = items.len();
            items.extend_from_slice(set);
            items[start..].sort_unstable();
        })
    }

    /// Stores the set of those of some ascending items that are marked.
    #[inline(always)]
    pub fn store_chosen(
        &mut self,
        support: u32,
        offered: impl ExactSizeIterator<Item = (u32, bool)>,
    ) -> Result<()> {
        let (start, mut size) = (self.items.len(), 0);
        self.shapes.try_reserve(1)?;
        self.items.try_reserve(offered.len())?;
        self.items.resize(start + offered.len(), 0);
        let set = &mut self.items[start..];
        for (item, is_chosen) in offered {
            set[size] = item;
            size += usize::from(is_chosen);
        }
        self.items.truncate(start + size);
        self.shapes.push((support, size as u32));
        Ok(())
    }

    #[inline(always)]
    pub fn bytes(&self) -> u64 {
        bytes(self.shapes.len(), self.items.len())
    }
}

/// What a search has spent.
#[derive(Debug, Default, Clone, Copy)]
pub struct Usage {
    /// The sets found.
    pub n_sets: u64,
    /// The work done, in the units of [`Limits::max_work`].
    pub work: u64,
    /// The most work that a thread did without offering to share it.
    pub longest_turn: u64,
    bytes: u64,
}

impl Usage {
    pub(crate) fn record(&mut self, batch: &Batch, work: u64, limits: Limits) -> Result<()> {
        self.n_sets += batch.n_sets;
        self.bytes += batch.bytes();
        self.work += work;
        self.longest_turn = self.longest_turn.max(work);
        limits.check_bytes(self.bytes)?;
        if self.n_sets > limits.max_sets || self.work > limits.max_work {
            return Err(Error::Limit(Part::advice(
                "the search is too long; raise",
                &["min_support"],
            )));
        }
        Ok(())
    }
}

impl Limits {
    /// Fails if stored sets may not take this many bytes.
    pub fn check_bytes(self, n_bytes: u64) -> Result<()> {
        if n_bytes > self.max_bytes { Err(too_many(self.max_bytes, FEWER)) } else { Ok(()) }
    }
}

pub(crate) fn too_many(max_bytes: u64, (verb, parameters): Remedy) -> Error {
    exceed("itemsets", max_bytes, Part::advice(verb, parameters))
}

/// For what is not closed, where a bound on the size helps most.
pub(crate) fn too_large(things: &str, max_bytes: u64, raised: &[&'static str]) -> Error {
    let advice = [Part::advice("raise", raised), Part::advice(" or lower", &["max_size"])];
    exceed(things, max_bytes, advice.concat())
}

fn exceed(things: &str, max_bytes: u64, advice: Vec<Part>) -> Error {
    let mut parts = vec![Part::text(format!("the {things} need more than "))];
    parts.extend([Part::Count("max_bytes", max_bytes), Part::text(" of memory; ")]);
    parts.extend(advice);
    parts.extend(Part::advice(" to get fewer, or raise", &["max_bytes"]));
    Error::Limit(parts)
}
