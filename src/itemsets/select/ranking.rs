//! Ranks biclusters by area, and keeps those that do not repeat a larger one.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::kept::Kept;
use super::row_sets::{Columns, RowSet};
use crate::itemsets::output::{Itemsets, too_many};
use crate::matrix::BinaryMatrix;
use crate::runtime::memory::collect;
use crate::runtime::parallel::sort_by_key;
use crate::runtime::{Control, Result};

/// Threads screen up to this many sets at a time against the biclusters already kept.
const MAX_BATCH: usize = 2048;
/// A member costs its index, its sign and its strength.
const BYTES_PER_MEMBER: u64 = 13;

/// Which of the ranked sets to keep.
#[derive(Debug, Clone, Copy)]
pub struct Selection {
    /// The most to keep.
    pub n_clusters: usize,
    /// A set is dropped if more than this share of its cells lie in any one that was kept.
    pub max_overlap: f64,
    /// The most memory that the members of the kept sets may take.
    pub max_bytes: u64,
}

/// Biclusters of a matrix. Each field has a row for each bicluster, best first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Biclusters {
    /// The rows of the mined matrix that each bicluster has.
    pub rows: BinaryMatrix,
    /// The columns of the mined matrix that each bicluster has.
    pub columns: BinaryMatrix,
}

/// The rows and the columns of a bicluster, each ascending.
pub(crate) type Bicluster = [Vec<u32>; 2];

/// Chooses among the `found` sets of `matrix`, and recovers the rows of the chosen.
///
/// Sets rank by cells, then by support, then by their columns, so that the order in which they
/// were found has no bearing.
pub fn select_biclusters(
    matrix: &BinaryMatrix,
    found: &Itemsets,
    selection: Selection,
    control: &Control,
) -> Result<Biclusters> {
    keep_ranked(&matrix.transpose()?, found, selection, |bicluster| Ok(Some(bicluster)), control)
}

/// Goes through the `found` sets by rank, and keeps what `make` makes of each that repeats no
/// bicluster kept before it. `by_column` is the transpose of the mined matrix.
pub(crate) fn keep_ranked(
    by_column: &BinaryMatrix,
    found: &Itemsets,
    selection: Selection,
    make: impl Fn(Bicluster) -> Result<Option<Bicluster>> + Sync,
    control: &Control,
) -> Result<Biclusters> {
    let set = |index: usize| (found.sets.row(index), found.supports[index] as u32);
    let mut ranked = collect((0..found.supports.len()).map(|index| {
        let (items, support) = set(index);
        (rank(support as usize, items), index as u32)
    }))?;
    sort_by_key(&mut ranked, &|&ranked| ranked, control)?;

    let columns = Columns::of(by_column)?;
    let mut chosen = Chosen::new([by_column.n_columns(), by_column.n_rows()], selection)?;
    let (mut counts, mut n_seen) = (Vec::new(), 0);
    // Ties are put in order only when their turn comes, which for most sets is never.
    for tied in ranked.chunk_by_mut(|a, b| a.0 == b.0) {
        sort_by_key(tied, &|&(_, index)| found.sets.row(index as usize), control)?;
        let mut rest = &tied[..];
        // Batches start small, since the first few biclusters rule out most of the others.
        while let Some(batch) = rest
            .split_off(..rest.len().min(n_seen + 8).min(MAX_BATCH))
            .filter(|batch| !batch.is_empty())
        {
            if n_seen > 0 && control.is_late() {
                return Ok(chosen.biclusters);
            }
            n_seen += batch.len();
            let screen = |counts: &mut Vec<u32>, &(_, index): &(_, u32)| {
                control.check()?;
                let (items, support) = set(index as usize);
                let rows = columns.rows_holding(items, support)?;
                if chosen.kept.repeats(items, &rows, support, counts)? {
                    return Ok(None);
                }
                let bicluster = make([rows.members(support)?, collect(items.iter().copied())?])?;
                Ok(bicluster.map(|bicluster| (items, rows, support, bicluster)))
            };
            let screened = batch.par_iter().with_min_len(8).map_init(Vec::new, screen);
            for (items, rows, support, bicluster) in
                screened.collect::<Result<Vec<_>>>()?.into_iter().flatten()
            {
                control.check()?;
                if chosen.is_full() {
                    return Ok(chosen.biclusters);
                }
                if !chosen.kept.repeats(items, &rows, support, &mut counts)? {
                    chosen.push([&bicluster[0], &bicluster[1]], RowSet::new(&bicluster[0])?)?;
                }
            }
        }
    }
    Ok(chosen.biclusters)
}

fn rank(n_rows: usize, items: &[u32]) -> Reverse<(u64, u32)> {
    Reverse((n_rows as u64 * items.len() as u64, n_rows as u32))
}

/// The biclusters that have been chosen so far.
struct Chosen {
    biclusters: Biclusters,
    kept: Kept,
    selection: Selection,
}

impl Chosen {
    fn new(shape: [usize; 2], selection: Selection) -> Result<Self> {
        let [rows, columns] = shape.map(BinaryMatrix::empty);
        let kept = Kept::new(shape[1], selection.max_overlap)?;
        Ok(Self { biclusters: Biclusters { rows, columns }, kept, selection })
    }

    fn is_full(&self) -> bool {
        self.biclusters.rows.n_rows() == self.selection.n_clusters
    }

    /// `set` has the same `rows`.
    fn push(&mut self, [rows, items]: [&[u32]; 2], set: RowSet) -> Result<()> {
        let (all, max_bytes) = (&mut self.biclusters, self.selection.max_bytes);
        let n_members = all.rows.n_ones() + all.columns.n_ones() + rows.len() + items.len();
        if n_members as u64 * BYTES_PER_MEMBER > max_bytes {
            return Err(too_many(max_bytes, ("lower", &["n_clusters", "max_overlap"])));
        }
        all.rows.push_row(rows)?;
        all.columns.push_row(items)?;
        self.kept.push(items, set)
    }
}

impl Biclusters {
    /// Ranks these biclusters, and chooses among them as [`select_biclusters`] does among sets.
    pub fn select(&self, selection: Selection, control: &Control) -> Result<Self> {
        let bicluster = |at: usize| [self.rows.row(at), self.columns.row(at)];
        let mut order = collect(0..self.rows.n_rows())?;
        order.par_sort_unstable_by_key(|&at| {
            let [rows, items] = bicluster(at);
            (rank(rows.len(), items), items, rows)
        });
        let mut chosen = Chosen::new([self.rows.n_columns(), self.columns.n_columns()], selection)?;
        let mut counts = Vec::new();
        for [rows, items] in order.into_iter().map(bicluster) {
            control.check()?;
            let set = RowSet::new(rows)?;
            if !chosen.is_full()
                && !chosen.kept.repeats(items, &set, rows.len() as u32, &mut counts)?
            {
                chosen.push([rows, items], set)?;
            }
        }
        Ok(chosen.biclusters)
    }
}
