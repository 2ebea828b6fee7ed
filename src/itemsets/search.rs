//! Walks the whole tree: its top in parallel, and each small branch depth first on one thread.

use std::mem::take;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::Query;
use super::extend::Extender;
use super::harvest::{Batch, Crop, Harvest, Ledger, Limits};
use super::node::Node;
use super::orientation::Tree;
use crate::Result;
use crate::kernels::Kernels;
use crate::runtime::Control;

/// A branch is split among threads while it stands for more than this share of the tree.
const MIN_PARALLEL_SHARE: f64 = 1.0 / 1024.0;
/// A thread settles with the ledger, and looks for a cancellation, after this much of either.
const BATCH_WORK: u64 = 1 << 22;
const BATCH_BYTES: u64 = 1 << 20;

pub(super) fn search<K: Kernels>(
    kernels: K,
    tree: Tree,
    crop: Crop,
    limits: Limits,
    control: &Control,
) -> Result<Harvest> {
    let Tree { root, mut closure, query, .. } = tree;
    let (ledger, idle) = Default::default();
    let search = Search { kernels, query, crop, limits, control, ledger, idle };
    let mut batch = Batch::default();
    if root.size >= query.min_size && root.support >= query.min_support {
        batch.n_sets = 1;
        closure.sort_unstable();
        match crop {
            Crop::Count => {}
            Crop::Items => batch.store(root.support, root.size, |items| items.extend(&closure))?,
            Crop::Rows => {
                batch.store(root.size, root.support, |items| items.extend(&root.row_ids))?
            }
        }
    }
    search.ledger.charge(&batch, 0, limits)?;
    let mut harvest = Harvest::default();
    harvest.push(batch);
    Ok(harvest.followed_by(search.split(&root, &closure, 1.0)?))
}

struct Search<'a, K> {
    kernels: K,
    query: Query,
    crop: Crop,
    limits: Limits,
    control: &'a Control,
    ledger: Ledger,
    /// Walkers between branches. Their buffers are worth keeping.
    idle: Mutex<Vec<Walker<K>>>,
}

impl<K: Kernels> Search<'_, K> {
    /// Harvests everything below `node`, which stands for `share` of the tree.
    fn split(&self, node: &Node, path: &[u32], share: f64) -> Result<Harvest> {
        let branches = node.branches(self.query.min_size);
        if branches.is_empty() {
            self.control.advance(share);
        }
        let share = share / branches.len() as f64;
        branches
            .into_par_iter()
            .with_max_len(1)
            .map(|index| self.branch(node, path, index, share))
            .try_reduce(Harvest::default, |first, next| Ok(first.followed_by(next)))
    }

    fn branch(&self, parent: &Node, path: &[u32], index: usize, share: f64) -> Result<Harvest> {
        let spare = self.idle().pop();
        let mut walker = spare.unwrap_or_else(|| Walker::new(self));
        if self.crop == Crop::Items {
            walker.extender.path.clear();
            walker.extender.path.try_reserve(path.len())?;
            walker.extender.path.extend_from_slice(path);
        }
        let goes_on = share <= MIN_PARALLEL_SHARE;
        let is_new = self.kernels.enter(
            #[inline(always)]
            || walker.walk(self, parent, index, goes_on),
        )?;
        walker.settle(self)?;
        let harvest = take(&mut walker.harvest);
        if goes_on || !is_new {
            self.idle().push(walker);
            self.control.advance(share);
            return Ok(harvest);
        }
        let (child, mut path) = (take(&mut walker.nodes[0]), take(&mut walker.extender.path));
        path.truncate(child.size as usize);
        self.idle().push(walker);
        Ok(harvest.followed_by(self.split(&child, &path, share)?))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Walker<K>>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A depth-first walk. Its stack is on the heap, since a tree can be as deep as the matrix is wide.
struct Walker<K> {
    extender: Extender<K>,
    /// The node at each depth.
    nodes: Vec<Node>,
    /// The branches still to take from each ancestor of the current node.
    pending: Vec<Range<usize>>,
    batch: Batch,
    harvest: Harvest,
}

impl<K: Kernels> Walker<K> {
    fn new(search: &Search<K>) -> Self {
        let extender = Extender::new(search.kernels, search.query, search.crop);
        let (pending, batch, harvest) = Default::default();
        Self { extender, nodes: vec![Node::default()], pending, batch, harvest }
    }

    /// Takes one branch of `top`, into `nodes[0]`, and returns whether it gave a new set.
    /// If it `goes_on`, it harvests all that lies below as well.
    #[inline(always)]
    fn walk(
        &mut self,
        search: &Search<K>,
        top: &Node,
        index: usize,
        goes_on: bool,
    ) -> Result<bool> {
        let min_size = search.query.min_size;
        let mut branches = index..index + 1;
        loop {
            let Some(index) = branches.next() else {
                match self.pending.pop() {
                    Some(rest) => branches = rest,
                    None => return Ok(true),
                }
                continue;
            };
            let depth = self.pending.len();
            let (above, below) = self.nodes.split_at_mut(depth);
            let (parent, child) = (above.last().unwrap_or(top), &mut below[0]);
            let is_new = self.extender.extend(parent, index, child)?;
            if is_new && child.size >= min_size {
                self.batch.n_sets += 1;
                match search.crop {
                    Crop::Count => {}
                    Crop::Items => self.batch.store(child.support, child.size, |items| {
                        let start = items.len();
                        items.extend_from_slice(&self.extender.path[..child.size as usize]);
                        items[start..].sort_unstable();
                    })?,
                    Crop::Rows => self.batch.store(child.size, child.support, |items| {
                        parent.for_each_row(index, |row| items.push(row));
                    })?,
                }
            }
            if !goes_on {
                return Ok(is_new);
            }
            let below = child.branches(min_size);
            if is_new && !below.is_empty() {
                self.pending.push(std::mem::replace(&mut branches, below));
                if self.nodes.len() == depth + 1 {
                    self.nodes.push(Node::default());
                }
            }
            if self.extender.work > BATCH_WORK || self.batch.bytes() > BATCH_BYTES {
                self.settle(search)?;
            }
        }
    }

    #[cold]
    fn settle(&mut self, search: &Search<K>) -> Result<()> {
        search.control.check()?;
        search.ledger.charge(&self.batch, take(&mut self.extender.work), search.limits)?;
        self.harvest.push(take(&mut self.batch));
        Ok(())
    }
}
