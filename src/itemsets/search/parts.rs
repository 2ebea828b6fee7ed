//! A search that is shared among processes, each with its own copy of the tree's root.
//!
//! The root depends on the matrix and the query alone, so a subtree is named by the branches that
//! lead to it. Parts that are explored in order give the sets in the order of a local search.

use std::ops::Range;
use std::sync::Arc;

use super::orientation::cheapest_tree;
use super::step::Stepper;
use super::walk::{Task, Walker};
use crate::itemsets::layouts::Node;
use crate::itemsets::output::{Batch, Itemsets};
use crate::itemsets::query::{Options, Orientation, Plan, Query};
use crate::kernels::{Kernels, dispatch};
use crate::matrix::BinaryMatrix;
use crate::runtime::message::decode;
use crate::runtime::{Control, Error, Result};

/// Exploring pauses once the sets take this much memory.
const MAX_BYTES: u64 = 1 << 24;

/// Some branches of a node, with all that lies below them.
#[derive(Debug, Clone)]
pub struct Part {
    /// The branch taken at each depth, from the root to the node.
    pub route: Vec<u32>,
    /// The node's own.
    pub branches: Range<usize>,
    /// The share of the tree that each branch stands for.
    pub share: f64,
}

/// What exploring found, and what it did not reach.
#[derive(Debug)]
pub struct Explored {
    /// Empty if the sets are only counted.
    pub found: Itemsets,
    /// How many sets there were.
    pub n_sets: u64,
    /// In order.
    pub rest: Vec<Part>,
}

/// The root of a search.
pub struct Root {
    plan: Plan,
    first: Batch,
    whole: Task,
    n_columns: usize,
}

impl Root {
    /// `query` comes from [`Query::to_bytes`]. Unless it `stores`, the search only counts.
    pub fn new(
        matrix: &BinaryMatrix,
        query: &[u8],
        options: Options,
        stores: bool,
        control: &Control,
    ) -> Result<Self> {
        let query: Query = decode(query)?;
        let plan = Plan { query, orientation: Orientation::Columns, options, stores };
        let (plan, first, whole) = cheapest_tree(matrix, plan, control)?.into_task();
        Ok(Self { plan, first, whole, n_columns: matrix.n_columns() })
    }

    /// Explores `parts`, or by default the whole tree, on one thread and until the deadline.
    pub fn explore(&self, parts: Option<Vec<Part>>, control: &Control) -> Result<Explored> {
        let (mut found, mut n_sets) = (Itemsets::empty(self.n_columns), 0);
        let mut tasks = Vec::new();
        if parts.is_none() {
            found.append(&self.first)?;
            n_sets = self.first.n_sets;
            tasks.push(self.whole.clone());
        }
        let mut parts = parts.unwrap_or_default().into_iter();
        dispatch!(self.plan.options.simd, |kernels| {
            let mut walker = Walker::new(kernels, self.plan);
            loop {
                control.check()?;
                let task = match tasks.pop() {
                    Some(task) => task,
                    None => match parts.next() {
                        Some(part) => self.reach(kernels, part)?,
                        None => break,
                    },
                };
                let turn = walker.take_turn(&task)?;
                found.append(&turn.batch)?;
                n_sets += turn.batch.n_sets;
                tasks.extend(turn.rest);
                if found.bytes() > MAX_BYTES || control.is_late() {
                    break;
                }
            }
        });
        let to_part = |Task { route, depth, branches, share, .. }| Part {
            route: route[..depth].to_vec(),
            branches,
            share,
        };
        Ok(Explored {
            found,
            n_sets,
            rest: tasks.into_iter().rev().map(to_part).chain(parts).collect(),
        })
    }

    /// Walks down to a part's node. The sets on the way were found by whoever named the part.
    fn reach<K: Kernels>(&self, kernels: K, Part { route, branches, share }: Part) -> Result<Task> {
        let (mut stepper, mut node) = (Stepper::new(kernels, self.plan), self.whole.node.clone());
        stepper.path = self.whole.path.to_vec();
        for &index in &route {
            let mut child = Node::default();
            if !stepper.step_aside(&node, index as usize, &mut child)? {
                return Err(Error::Internal("the workers' search trees differ".into()));
            }
            node = Arc::new(child);
        }
        let (path, depth) = (Arc::new(stepper.path), route.len());
        Ok(Task { node, path, route: Arc::new(route), depth, branches, share })
    }
}
