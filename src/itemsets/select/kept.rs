//! Tells whether a bicluster mostly lies within one of those kept.
//!
//! The rule is that of `numeric::distinct`, which compares every pair. Millions of sets need an
//! index by item instead.

use super::row_sets::RowSet;
use crate::runtime::Result;
use crate::runtime::memory::{slots, zeros};

/// The biclusters kept so far, indexed for finding overlaps.
pub(super) struct Kept {
    biclusters: Vec<RowSet>,
    /// The biclusters that have each item.
    by_item: Vec<Vec<u32>>,
    max_overlap: f64,
}

impl Kept {
    pub fn new(n_columns: usize, max_overlap: f64) -> Result<Self> {
        Ok(Self { biclusters: Vec::new(), by_item: zeros(n_columns)?, max_overlap })
    }

    pub fn push(&mut self, items: &[u32], rows: RowSet) -> Result<()> {
        if self.max_overlap < 1.0 {
            for &item in items {
                self.by_item[item as usize].try_reserve(1)?;
                self.by_item[item as usize].push(self.biclusters.len() as u32);
            }
            self.biclusters.try_reserve(1)?;
            self.biclusters.push(rows);
        }
        Ok(())
    }

    /// Whether one kept bicluster has too many of these cells. `counts` is all zero before and
    /// after.
    pub fn repeats(
        &self,
        items: &[u32],
        rows: &RowSet,
        support: u32,
        counts: &mut Vec<u32>,
    ) -> Result<bool> {
        let counts = slots(counts, self.biclusters.len())?;
        let neighbours = items.iter().flat_map(|&item| &self.by_item[item as usize]);
        neighbours.clone().for_each(|&bicluster| counts[bicluster as usize] += 1);
        let area = items.len() as f64 * f64::from(support);
        let is_too_much =
            |n_items, n_rows| f64::from(n_items) * f64::from(n_rows) / area > self.max_overlap;
        let mut repeats = false;
        neighbours.for_each(|&bicluster| {
            let n_items = std::mem::take(&mut counts[bicluster as usize]);
            repeats = repeats
                || n_items > 0
                    && rows.shares(&self.biclusters[bicluster as usize], support, |n_rows| {
                        is_too_much(n_items, n_rows)
                    });
        });
        Ok(repeats)
    }
}
