//! The root of a search: the closure of the empty set, and the matrix in its first layout.

use std::sync::Arc;

use rayon::prelude::*;

use super::walk::Task;
use crate::itemsets::layouts::{Node, Ones, Space, fill, from_words, prefers_masks, settle};
use crate::itemsets::output::Batch;
use crate::itemsets::query::Plan;
use crate::kernels::{Hit, Kernels, dispatch};
use crate::matrix::{BinaryMatrix, DROPPED};
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};

pub(super) struct Tree {
    pub plan: Plan,
    pub root: Node,
    /// The items of the root.
    pub closure: Vec<u32>,
    /// The root's own set, if it is an answer.
    pub first: Batch,
}

/// Some rows of a matrix, as a search will see them.
pub(super) struct Source<'a> {
    pub matrix: &'a BinaryMatrix,
    pub rows: &'a [u32],
    /// How many of those rows hold each column.
    pub supports: &'a [u32],
    /// What the caller calls those rows, and each column if not by its number.
    pub row_ids: &'a [u32],
    pub item_ids: Option<&'a [u32]>,
}

impl Tree {
    /// The plan, the root's own set, and the task of all its branches.
    pub fn into_task(self) -> (Plan, Batch, Task) {
        let branches = self.root.branches(self.plan.query.min_size);
        let share = 1.0 / branches.len().max(1) as f64;
        let (node, path) = (Arc::new(self.root), Arc::new(self.closure));
        (
            self.plan,
            self.first,
            Task { node, path, route: Arc::default(), depth: 0, branches, share },
        )
    }

    pub fn new(source: &Source, plan: Plan) -> Result<Self> {
        let (query, support) = (plan.query, source.rows.len() as u32);
        let item_at = |column: usize| source.item_ids.map_or(column as u32, |ids| ids[column]);
        let mut hits = collect(source.supports.iter().enumerate().map(|(at, &n)| Hit::new(n, at)))?;
        hits.retain(|hit| hit.count() >= query.min_support);
        let mut closure = Vec::new();
        closure.try_reserve(hits.iter().filter(|hit| hit.count() == support).count())?;
        closure.extend(
            hits.extract_if(.., |hit| query.is_closed && hit.count() == support)
                .map(|hit| item_at(hit.position())),
        );

        let (size, mut first) = (closure.len() as u32, Batch::default());
        if query.admits(support, size) && (!query.is_maximal || hits.is_empty()) {
            first.n_sets = 1;
            if plan.needs_items() {
                first.store_sorted(support, &closure)?;
            } else if plan.needs_rows() {
                first.store_sorted(size, source.row_ids)?;
            }
        }
        let mut root = Node { size, ..Node::default() };
        if plan.needs_rows() {
            root.row_ids = collect(source.row_ids.iter().copied())?;
        }
        dispatch!(plan.options.simd, |kernels| {
            let (n_candidates, mut space) = (hits.len(), Space::new(kernels, plan));
            space.later = hits;
            space.set_entries([0, n_candidates], item_at, &mut root)?;
            kernels.enter(
                #[inline(always)]
                || source.lay_out(&mut root, &mut space),
            )?;
        });
        Ok(Self { plan, root, closure, first })
    }
}

/// A source's ones, with the entry of each column or [`DROPPED`].
struct Renumbered<'a> {
    source: &'a Source<'a>,
    entries: &'a [u32],
}

impl Ones for Renumbered<'_> {
    #[inline(always)]
    fn for_each(self, mut visit: impl FnMut(usize, usize)) {
        for (at, &row) in self.source.rows.iter().enumerate() {
            for &column in self.source.matrix.row(row as usize) {
                let entry = self.entries[column as usize];
                if entry != DROPPED {
                    visit(at, entry as usize);
                }
            }
        }
    }
}

impl Source<'_> {
    #[inline(always)]
    fn lay_out<K: Kernels>(&self, root: &mut Node, space: &mut Space<K>) -> Result<()> {
        let mut entries = collect(std::iter::repeat_n(DROPPED, self.supports.len()))?;
        (0..).zip(&space.chosen).for_each(|(entry, hit)| entries[hit.position()] = entry);
        let (entries, n_rows) = (&entries[..], self.rows.len());
        let entries_of =
            |row: u32| self.matrix.row(row as usize).iter().map(|&c| entries[c as usize]);
        if prefers_masks(root, n_rows, n_rows as u32, &space.plan) {
            let mut words = zeros(n_rows)?;
            words.par_iter_mut().zip(self.rows).with_min_len(1 << 12).for_each(|(word, &row)| {
                *word = entries_of(row).fold(0, |word, entry| word | 1u64.unbounded_shl(entry));
            });
            return from_words(root, words, space);
        }
        fill(root, n_rows, Renumbered { source: self, entries }, &space.plan)?;
        settle(root, n_rows as u32, space)
    }
}
