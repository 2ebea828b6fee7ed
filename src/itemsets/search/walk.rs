//! One thread's turn: it walks some branches depth first, and hands back what it did not reach.

use std::mem::{replace, take};
use std::ops::Range;
use std::sync::Arc;

use super::step::Stepper;
use crate::itemsets::layouts::Node;
use crate::itemsets::output::Batch;
use crate::itemsets::query::Plan;
use crate::kernels::Kernels;
use crate::runtime::Result;
use crate::runtime::memory::{collect, slots};

/// A turn also ends when its sets take this much memory.
const TURN_BYTES: u64 = 1 << 18;

/// Some branches of a node, with all that lies below them.
#[derive(Debug, Clone)]
pub(super) struct Task {
    pub node: Arc<Node>,
    /// Starts with the node's items, if items are stored.
    pub path: Arc<Vec<u32>>,
    /// Starts with the `depth` branches that lead from the root to the node.
    pub route: Arc<Vec<u32>>,
    pub depth: usize,
    pub branches: Range<usize>,
    /// The share of the tree that each branch stands for.
    pub share: f64,
}

impl Task {
    pub fn progress(&self) -> f64 {
        self.share * self.branches.len() as f64
    }

    /// Keeps the first half of the branches, and returns the rest.
    pub fn halve(&mut self) -> Self {
        let middle = self.branches.start + self.branches.len() / 2;
        Self { branches: middle..replace(&mut self.branches.end, middle), ..self.clone() }
    }
}

pub(super) struct Turn {
    pub batch: Batch,
    pub work: u64,
    /// What is left of the task, last first.
    pub rest: Vec<Task>,
}

/// Its stack is on the heap, since a tree can be as deep as the matrix is wide.
pub(super) struct Walker<K> {
    stepper: Stepper<K>,
    /// The node at each depth below the task's.
    nodes: Vec<Node>,
    /// The branches still to take from the task's node, and from each of those.
    pending: Vec<Range<usize>>,
}

impl<K: Kernels> Walker<K> {
    pub fn new(kernels: K, plan: Plan) -> Self {
        let stepper = Stepper::new(kernels, plan);
        Self { stepper, nodes: vec![Node::default()], pending: Vec::new() }
    }

    pub fn take_turn(&mut self, task: &Task) -> Result<Turn> {
        let len = if self.stepper.space.plan.needs_items() { task.node.size as usize } else { 0 };
        slots(&mut self.stepper.path, len)?.copy_from_slice(&task.path[..len]);
        self.stepper.space.kernels.enter(
            #[inline(always)]
            || self.walk(&task.node, task.branches.clone()),
        )?;
        let (batch, work) = (take(&mut self.stepper.batch), take(&mut self.stepper.space.work));
        Ok(Turn { batch, work, rest: self.hand_back(task)? })
    }

    #[inline(always)]
    fn walk(&mut self, top: &Node, mut branches: Range<usize>) -> Result<()> {
        let Plan { query, options, .. } = self.stepper.space.plan;
        loop {
            let Some(index) = branches.next() else {
                match self.pending.pop() {
                    Some(rest) => branches = rest,
                    None => return Ok(()),
                }
                continue;
            };
            let depth = self.pending.len();
            let (above, below) = self.nodes.split_at_mut(depth);
            if self.stepper.step(above.last().unwrap_or(top), index, &mut below[0])? {
                self.pending.push(replace(&mut branches, below[0].branches(query.min_size)));
                if self.nodes.len() == depth + 1 {
                    self.nodes.push(Node::default());
                }
            }
            if self.stepper.space.work > options.turn_work
                || self.stepper.batch.bytes() > TURN_BYTES
            {
                self.pending.push(branches);
                return Ok(());
            }
        }
    }

    /// Makes a task of each node on the stack that still has branches.
    fn hand_back(&mut self, task: &Task) -> Result<Vec<Task>> {
        let (mut rest, mut share) = (Vec::new(), task.share);
        if self.pending.is_empty() {
            return Ok(rest);
        }
        let path = Arc::new(collect(self.stepper.path.iter().copied())?);
        let taken = self.pending.iter().map(|branches| (branches.start as u32).wrapping_sub(1));
        let route = Arc::new(Vec::from_iter(task.route[..task.depth].iter().copied().chain(taken)));
        for (depth, branches) in self.pending.drain(..).enumerate() {
            let own = depth.checked_sub(1).map(|at| &mut self.nodes[at]);
            if let Some(node) = &own {
                share /= node.branches(self.stepper.space.plan.query.min_size).len() as f64;
            }
            if !branches.is_empty() {
                let node = own.map_or_else(|| task.node.clone(), |node| Arc::new(take(node)));
                let (path, route, depth) = (path.clone(), route.clone(), task.depth + depth);
                rest.push(Task { node, path, route, depth, branches, share });
            }
        }
        Ok(rest)
    }
}
