//! Chooses between mining a matrix and mining its transpose.
//!
//! A closed set and its rows form a maximal rectangle of ones, so the transpose, with the
//! thresholds swapped, has the same answers. Either can be the faster by far, and shape does not
//! say which. So a thin sample of each tree is walked, to estimate its work.

use super::reduce::Core;
use super::step::Stepper;
use super::tree::{Source, Tree};
use crate::itemsets::layouts::Node;
use crate::itemsets::query::{Orientation, Plan};
use crate::kernels::{Kernels, dispatch};
use crate::matrix::BinaryMatrix;
use crate::runtime::memory::collect;
use crate::runtime::{Control, Result};

/// With this many times more rows than columns, the transpose is not considered.
const TALL: usize = 4;
/// Samples grow until they have cost this share of the cheaper search,
const SAMPLING_SHARE: f64 = 0.01;
/// or take this many branches at each depth,
const MAX_BREADTH: usize = 1024;
/// or would hold about this many ones of the matrix at once.
const MAX_ONES_HELD: usize = 1 << 26;

/// The tree in the orientation that `plan` forces, or else in the one that looks cheaper.
pub(super) fn cheapest_tree(matrix: &BinaryMatrix, plan: Plan, control: &Control) -> Result<Tree> {
    let core = Core::of(matrix, plan.query, control)?;
    let by_columns = || {
        let Core { rows, supports, .. } = &core;
        Tree::new(&Source { matrix, rows, supports, row_ids: rows, item_ids: None }, plan)
    };
    let by_rows = || {
        let (matrix, rows) = (&core.transpose(matrix)?, &collect(0..core.columns.len() as u32)?);
        let supports = &matrix.column_sums(control)?;
        let source =
            Source { matrix, rows, supports, row_ids: &core.columns, item_ids: Some(&core.rows) };
        Tree::new(
            &source,
            Plan { query: plan.query.transpose(), orientation: Orientation::Rows, ..plan },
        )
    };
    match plan.options.orientation {
        // A node of the transpose cannot tell whether its rows are a maximal set, and its rows are
        // always closed.
        _ if plan.query.is_maximal || !plan.query.is_closed => by_columns(),
        Some(Orientation::Columns) => by_columns(),
        Some(Orientation::Rows) => by_rows(),
        None if is_hopeless_by_rows(&core) => by_columns(),
        None => {
            let (columns, rows) = rayon::join(by_columns, by_rows);
            let (columns, rows) = (columns?, rows?);
            let is_cheaper = is_cheaper_by_rows(&columns, &rows, matrix.n_ones(), control)?;
            Ok(if is_cheaper { rows } else { columns })
        }
    }
}

fn is_hopeless_by_rows(core: &Core) -> bool {
    core.rows.len() > core.columns.len().saturating_mul(TALL)
}

fn is_cheaper_by_rows(
    columns: &Tree,
    rows: &Tree,
    n_ones: usize,
    control: &Control,
) -> Result<bool> {
    let max_breadth = MAX_BREADTH.min(MAX_ONES_HELD / n_ones.max(1));
    let mut breadth = 8;
    loop {
        let sample = |tree: &Tree| {
            dispatch!(tree.plan.options.simd, |kernels| estimate(kernels, tree, breadth, control))
        };
        let (by_columns, by_rows) = rayon::join(|| sample(columns), || sample(rows));
        let ((by_columns, first_cost), (by_rows, second_cost)) = (by_columns?, by_rows?);
        breadth *= 4;
        let is_enough = first_cost + second_cost >= SAMPLING_SHARE * by_columns.min(by_rows);
        if is_enough || breadth > max_breadth {
            return Ok(by_rows < by_columns);
        }
    }
}

/// Estimates the work of the whole search from `breadth` evenly spread branches at each depth.
/// Returns the estimate and its own cost.
fn estimate<K: Kernels>(
    kernels: K,
    tree: &Tree,
    breadth: usize,
    control: &Control,
) -> Result<(f64, f64)> {
    let mut stepper = Stepper::new(kernels, Plan { stores: false, ..tree.plan });
    let branches = |node: &Node| node.branches(tree.plan.query.min_size);
    let mut total = 0.0;
    // Each sampled node comes with the number of nodes that it stands for.
    let mut sampled: Vec<(Node, f64)> = Vec::new();
    let mut level = vec![(&tree.root, 1.0)];
    while !level.is_empty() && total < f64::from(f32::MAX) {
        let n_branches: f64 = level.iter().map(|(node, n)| n * branches(node).len() as f64).sum();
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
                let (mut child, before) = (Node::default(), stepper.space.work);
                let goes_on = stepper.step_aside(parent, index, &mut child)?;
                let weight = weight.max(stride);
                total += weight * (stepper.space.work - before) as f64;
                if goes_on {
                    children.push((child, weight));
                }
            }
        }
        sampled = children;
        level = sampled.iter().map(|(node, weight)| (node, *weight)).collect();
    }
    drop(sampled);
    Ok((total, stepper.space.work as f64))
}
