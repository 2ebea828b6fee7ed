//! A search that can run to its end, or pause and hand over its sets in batches.

use super::orientation::cheapest_tree;
use super::queue::Queue;
use crate::itemsets::output::{Itemsets, Usage, bytes, too_large};
use crate::itemsets::query::{Options, Orientation, Plan, Query};
use crate::kernels::dispatch;
use crate::matrix::BinaryMatrix;
use crate::runtime::{Control, Error, Result};

/// A batch is cut short at this many bytes, unless one set alone is larger.
const MAX_BATCH_BYTES: u64 = 1 << 25;

/// A search under way. It no longer needs its matrix.
#[derive(Debug)]
pub struct Search {
    plan: Plan,
    queue: Queue,
    /// How many of the sets found have been handed over.
    n_given: usize,
}

impl Search {
    /// Prepares to find the sets that answer `query`.
    pub fn new(
        matrix: &BinaryMatrix,
        query: Query,
        options: Options,
        control: &Control,
    ) -> Result<Self> {
        Self::start(matrix, query, options, true, control)
    }

    pub(super) fn start(
        matrix: &BinaryMatrix,
        query: Query,
        options: Options,
        stores: bool,
        control: &Control,
    ) -> Result<Self> {
        let plan = Plan { query, orientation: Orientation::Columns, options, stores };
        let (plan, first, task) = cheapest_tree(matrix, plan, control)?.into_task();
        if task.branches.is_empty() {
            control.advance(1.0);
        }
        let queue = Queue::new(first, task, matrix.n_columns(), options.limits)?;
        Ok(Self { plan, queue, n_given: 0 })
    }

    pub(super) fn finish(mut self, control: &Control) -> Result<(Itemsets, Usage)> {
        self.run(u64::MAX, control)?;
        Ok((self.queue.found.expect("no thread is at work"), self.queue.usage))
    }

    /// The next sets, `max_sets` at most. There are none only at the end, or after the deadline.
    pub fn next_batch(&mut self, max_sets: usize, control: &Control) -> Result<Itemsets> {
        // Where a batch ends must not depend on how far ahead the threads happen to be.
        let (mut end, mut n_items) = (self.n_given, 0);
        while end - self.n_given < max_sets && bytes(end - self.n_given, n_items) < MAX_BATCH_BYTES
        {
            if end < self.found().supports.len() {
                n_items += self.found().sets.row(end).len();
                end += 1;
            } else if self.queue.is_over() || self.queue.is_late(control) {
                break;
            } else {
                if self.n_given > 0 {
                    self.queue.found = Some(self.found().take(self.n_given..end)?);
                    (end, self.n_given) = (end - self.n_given, 0);
                }
                let n_lacking = (max_sets - end).min(MAX_BATCH_BYTES as usize);
                let enough = bytes(n_lacking, n_lacking * n_items.div_ceil(end.max(1)));
                self.run(enough.min(MAX_BATCH_BYTES), control)?;
            }
        }
        let batch = self.found().take(self.n_given..end)?;
        self.n_given = end;
        Ok(batch)
    }

    /// The share of the tree that has been searched.
    pub fn progress(&self) -> f64 {
        1.0 - self.queue.share_left()
    }

    /// From now on, sets of less than `min_support` may be left out.
    pub(super) fn raise(&mut self, min_support: u32) {
        let threshold = match self.plan.orientation {
            Orientation::Columns => &mut self.plan.query.min_support,
            Orientation::Rows => &mut self.plan.query.min_size,
        };
        *threshold = min_support.max(*threshold);
    }

    fn found(&self) -> &Itemsets {
        self.queue.found.as_ref().expect("no thread is at work")
    }

    fn run(&mut self, enough: u64, control: &Control) -> Result<()> {
        dispatch!(self.plan.options.simd, |kernels| self
            .queue
            .run(kernels, self.plan, enough, control))
    }
}

/// Finds every set that answers `query`.
pub fn closed_itemsets(
    matrix: &BinaryMatrix,
    query: Query,
    options: Options,
    control: &Control,
) -> Result<Itemsets> {
    match Search::new(matrix, query, options, control)?.finish(control) {
        Err(Error::Limit(_)) if !query.is_closed => {
            Err(too_large("itemsets", options.limits.max_bytes, &["min_support"]))
        }
        outcome => Ok(outcome?.0),
    }
}

/// Counts the closed sets that answer `query`, and the work of finding them. Stores none.
pub fn count_closed_itemsets(
    matrix: &BinaryMatrix,
    query: Query,
    options: Options,
    control: &Control,
) -> Result<Usage> {
    Ok(Search::start(matrix, query, options, false, control)?.finish(control)?.1)
}
