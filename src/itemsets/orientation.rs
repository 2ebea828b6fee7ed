//! Chooses between mining a matrix and mining its transpose.
//!
//! A closed set and its rows form a maximal block of ones, so the transpose, with the thresholds
//! swapped, has the same answers. Either can be the faster by far, and shape does not say which.
//! So a thin sample of each tree is walked, to estimate its work.

use super::Query;
use super::extend::Extender;
use super::harvest::Crop;
use super::node::Node;
use super::reduce::Core;
use crate::Result;
use crate::kernels::Kernels;
use crate::memory::collect;
use crate::runtime::Control;

/// With this many times more rows than columns, the transpose is not considered.
const TALL: usize = 4;
/// Samples grow until they have cost this share of the cheaper search,
const SAMPLING_SHARE: f64 = 0.01;
/// or take this many branches at each depth,
const MAX_BREADTH: usize = 1024;
/// or would hold about this many ones of the matrix at once.
const MAX_ONES_HELD: usize = 1 << 26;

/// The side of the matrix that a search branches on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Orientation {
    /// Grows sets of columns.
    Columns,
    /// Grows sets of rows.
    Rows,
}

/// A search tree. Its query and its root see the matrix as oriented.
pub(super) struct Tree {
    pub orientation: Orientation,
    pub query: Query,
    pub root: Node,
    /// The items of the root.
    pub closure: Vec<u32>,
}

impl Tree {
    fn new(core: &Core, query: Query, orientation: Orientation) -> Result<Self> {
        let Core { by_row, by_column, row_ids, column_ids } = core;
        let (by_row, by_item, row_ids, item_ids, query) = match orientation {
            Orientation::Columns => (by_row, by_column, row_ids, column_ids, query),
            Orientation::Rows => (by_column, by_row, column_ids, row_ids, query.transpose()),
        };
        let (mut root, closure) = Node::root(by_row, by_item, item_ids, query)?;
        root.row_ids = collect(row_ids.iter().copied())?;
        Ok(Self { orientation, query, root, closure })
    }

    /// Estimates the work of the whole search from `breadth` evenly spread branches at each
    /// depth. Returns the estimate and its own cost.
    fn estimate<K: Kernels>(
        &self,
        kernels: K,
        breadth: usize,
        control: &Control,
    ) -> Result<(f64, f64)> {
        let mut extender = Extender::new(kernels, self.query, Crop::Count);
        let branches = |node: &Node| node.branches(self.query.min_size);
        let mut total = 0.0;
        // Each sampled node comes with the number of nodes that it stands for.
        let mut sampled: Vec<(Node, f64)> = Vec::new();
        let mut level = vec![(&self.root, 1.0)];
        while !level.is_empty() && total < f64::from(f32::MAX) {
            let n_branches: f64 =
                level.iter().map(|(node, n)| n * branches(node).len() as f64).sum();
            let stride = n_branches / breadth as f64;
            let (mut passed, mut children) = (stride / 2.0, Vec::new());
            for (parent, weight) in level {
                for index in branches(parent) {
                    passed += weight;
                    if passed < stride {
                        continue;
                    }
                    passed %= stride;
                    control.check()?;
                    let (mut child, before) = (Node::default(), extender.work);
                    let is_new = kernels.enter(
                        #[inline(always)]
                        || extender.extend(parent, index, &mut child),
                    )?;
                    let weight = weight.max(stride);
                    total += weight * (extender.work - before) as f64;
                    if is_new && !branches(&child).is_empty() {
                        children.push((child, weight));
                    }
                }
            }
            sampled = children;
            level = sampled.iter().map(|(node, weight)| (node, *weight)).collect();
        }
        drop(sampled);
        Ok((total, extender.work as f64))
    }
}

/// The tree in the `forced` orientation, or else in the one that looks cheaper.
pub(super) fn choose<K: Kernels>(
    kernels: K,
    core: Core,
    query: Query,
    forced: Option<Orientation>,
    control: &Control,
) -> Result<Tree> {
    let is_tall = core.row_ids.len() > core.column_ids.len().saturating_mul(TALL);
    if let Some(orientation) = forced.or(is_tall.then_some(Orientation::Columns)) {
        return Tree::new(&core, query, orientation);
    }
    let columns = Tree::new(&core, query, Orientation::Columns)?;
    let rows = Tree::new(&core, query, Orientation::Rows)?;
    let max_breadth = MAX_BREADTH.min(MAX_ONES_HELD / core.by_row.n_ones().max(1));
    let mut breadth = 8;
    loop {
        let (by_columns, by_rows) = rayon::join(
            || columns.estimate(kernels, breadth, control),
            || rows.estimate(kernels, breadth, control),
        );
        let ((by_columns, first_cost), (by_rows, second_cost)) = (by_columns?, by_rows?);
        breadth *= 4;
        let is_enough = first_cost + second_cost >= SAMPLING_SHARE * by_columns.min(by_rows);
        if is_enough || breadth > max_breadth {
            return Ok(if by_rows < by_columns { rows } else { columns });
        }
    }
}
