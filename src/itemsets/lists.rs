//! Occurrence lists, for nodes so sparse that bitmaps would be mostly zeros.

use crate::binary::DROPPED;
use crate::bitmaps::{MAX_PLANES, words_for};
use crate::kernels::Hit;
use crate::memory::slots;
use crate::{BinaryMatrix, Result};

/// Counting one member of a list costs about as much as this many words of a bitmap.
pub(super) const WORDS_PER_MEMBER: u64 = 4;

/// Whether a node of `n_rows` with these entries is cheaper to branch on as bitmaps.
pub(super) fn prefers_bitmaps(n_rows: usize, entries: &[Hit], n_excluded: usize) -> bool {
    let words = words_for(n_rows);
    let ones = |entries: &[Hit]| entries.iter().map(|hit| f64::from(hit.count())).sum::<f64>();
    let candidates = &entries[n_excluded..];
    words <= MAX_PLANES || {
        let words_read = candidates.len() as f64 * entries.len() as f64 * words as f64;
        let members_read = ones(candidates) * ones(entries) / n_rows as f64;
        // Lists are read twice: once to count, and once to build the child.
        words_read <= members_read * 2.0 * WORDS_PER_MEMBER as f64
    }
}

/// A node's ones, both ways round.
#[derive(Debug)]
pub(super) struct Lists {
    pub by_row: BinaryMatrix,
    by_entry: BinaryMatrix,
}

/// Working space, with a slot for each entry.
#[derive(Debug, Default)]
pub(super) struct Tally {
    /// All zero between uses.
    counts: Vec<u32>,
    touched: Vec<u32>,
    new_index: Vec<u32>,
}

impl Tally {
    /// A renumbering of `n_entries` that drops them all.
    pub fn renumbering(&mut self, n_entries: usize) -> Result<&mut [u32]> {
        let known = self.new_index.len().min(n_entries);
        let new_index = slots(&mut self.new_index, n_entries)?;
        new_index[known..].fill(DROPPED);
        Ok(new_index)
    }
}

impl Lists {
    pub fn new(by_row: BinaryMatrix) -> Result<Self> {
        Ok(Self { by_entry: by_row.transpose()?, by_row })
    }

    /// The rows that hold an entry, ascending.
    #[inline(always)]
    pub fn rows(&self, index: usize) -> &[u32] {
        self.by_entry.row(index)
    }

    /// Calls `visit` for each other entry that shares at least `min_count` rows with entry
    /// `index`, and returns how many list members it read.
    pub fn scan(
        &self,
        index: usize,
        min_count: u32,
        tally: &mut Tally,
        mut visit: impl FnMut(Hit),
    ) -> Result<u64> {
        let counts = slots(&mut tally.counts, self.by_row.n_columns())?;
        let touched = slots(&mut tally.touched, counts.len() + 1)?;
        let (mut n_touched, mut n_read) = (0, 0);
        for &row in self.rows(index) {
            let row = self.by_row.row(row as usize);
            n_read += row.len() as u64;
            for &entry in row {
                touched[n_touched] = entry;
                n_touched += usize::from(counts[entry as usize] == 0);
                counts[entry as usize] += 1;
            }
        }
        counts[index] = 0;
        for &entry in &touched[..n_touched] {
            let count = std::mem::take(&mut counts[entry as usize]);
            if count >= min_count {
                visit(Hit::new(count, entry as usize));
            }
        }
        Ok(n_read)
    }
}
