//! Finishes the last candidates of a node of masks at once, in a table with a cell for each subset.
//!
//! Each row is entered at the subset that it has, and then every cell passes its contents on to its
//! own subsets. That leaves in each cell the weight of the rows that hold it, and the entries that
//! any of them lacks. A subset is closed if those are all the entries outside it.

use super::node::Node;
use super::space::{Database, Space};
use super::storage::{CHUNK_BITS, Chunk, LANES, SubsetTable};
use crate::itemsets::output::Batch;
use crate::kernels::Kernels;
use crate::runtime::Result;
use crate::runtime::memory::slots;

/// For each lane, all ones in the lanes of its subsets.
static SUBSETS: [Chunk; LANES] = {
    let (mut table, mut at) = ([Chunk([0; LANES]); LANES], 0);
    while at < LANES * LANES {
        let (set, subset) = (at / LANES, at % LANES);
        table[set].0[subset] = if subset & !set == 0 { u32::MAX } else { 0 };
        at += 1;
    }
    table
};

/// Emits all the sets that the tabled candidates of `node` add to `path`.
#[inline(always)]
pub fn emit_table<K: Kernels>(
    node: &Node,
    path: &[u32],
    space: &mut Space<K>,
    batch: &mut Batch,
) -> Result<()> {
    let (kernels, plan, first) = (space.kernels, space.plan, node.n_entries - node.n_tabled);
    let (tabled, n_chunks) =
        (node.masks.bits(first..node.n_entries), 1 << node.n_tabled.saturating_sub(CHUNK_BITS));
    let mut table = std::mem::take(&mut space.table);
    space.work += table.fill(kernels, node, n_chunks)?;
    if plan.stores {
        let bit = |index: usize| 1 << (tabled & ((1 << node.masks.places[index]) - 1)).count_ones();
        node.list_items(path, bit, &mut table.items)?;
    }
    let all = u64::MAX >> (64 - node.n_entries);
    for at in 0..n_chunks {
        let weights = &table.weights[at].0;
        if weights[0] < plan.query.min_support {
            continue;
        }
        let mut lacks = table.lacks[0][at].0;
        if node.n_entries > 32 {
            for (low, high) in lacks.iter_mut().zip(table.lacks[1][at].0) {
                *low = if high == (all >> 32) as u32 { *low } else { 0 };
            }
        }
        let (size, mut found) = (node.size + at.count_ones(), 0u32);
        for lane in 0..LANES {
            let is_closed = lacks[lane] | (at * LANES + lane) as u32 == all as u32;
            let is_wanted = plan.query.admits(weights[lane], size + lane.count_ones());
            found |= u32::from(
                (is_closed | !plan.query.is_closed)
                    & is_wanted
                    & (at * LANES + lane < 1 << node.n_tabled),
            ) << lane;
        }
        // The empty subset is the node itself.
        found &= !u32::from(at == 0);
        if !plan.stores && !plan.query.is_maximal {
            batch.n_sets += u64::from(found.count_ones());
            continue;
        }
        while found != 0 {
            let subset = at * LANES + found.trailing_zeros() as usize;
            found &= found - 1;
            if plan.query.is_maximal && !table.is_maximal(subset, tabled, node, space)? {
                continue;
            }
            batch.n_sets += 1;
            if plan.stores {
                let items =
                    table.items.iter().map(|&(item, bit)| (item, bit & !subset as u32 == 0));
                batch.store_chosen(table.weight(subset), items)?;
            }
        }
    }
    space.table = table;
    Ok(())
}

impl SubsetTable {
    /// Returns the work done.
    #[inline(always)]
    fn fill<K: Kernels>(&mut self, kernels: K, node: &Node, n_chunks: usize) -> Result<u64> {
        let first = node.n_entries - node.n_tabled;
        let (tabled, others) = (node.masks.bits(first..node.n_entries), node.masks.bits(0..first));
        let (rows, weights) = node.masks.rows().parts();
        let cells = slots(&mut self.cells, rows.len())?;
        for (cell, &row) in cells.iter_mut().zip(rows) {
            *cell = kernels.extract(row, tabled) as u32;
        }
        zeta_transform(
            slots(&mut self.weights, n_chunks)?,
            cells,
            #[inline(always)]
            |at| weights[at],
            u32::wrapping_add,
        );
        let (n_planes, own) = (node.n_entries.div_ceil(32), (1 << node.n_tabled) - 1);
        for (plane, lacks) in self.lacks[..n_planes].iter_mut().enumerate() {
            zeta_transform(
                slots(lacks, n_chunks)?,
                cells,
                #[inline(always)]
                |at| {
                    let lacked = kernels.extract(!rows[at], others) << node.n_tabled
                        | u64::from(!cells[at] & own);
                    (lacked >> (32 * plane)) as u32
                },
                |a, b| a | b,
            );
        }
        Ok(((1 + n_planes) * (3 * rows.len() + n_chunks * node.n_tabled)) as u64)
    }

    #[inline(always)]
    fn weight(&self, subset: usize) -> u32 {
        self.weights[subset / LANES].0[subset % LANES]
    }

    /// Whether no entry can join `subset` and leave it frequent.
    #[inline(always)]
    fn is_maximal<K: Kernels>(
        &self,
        subset: usize,
        tabled: u64,
        node: &Node,
        space: &mut Space<K>,
    ) -> Result<bool> {
        let (mut rest, mut wanted) = (tabled, 0);
        for bit in (0..node.n_tabled).map(|place| 1 << place) {
            if subset & bit != 0 {
                wanted |= 1 << rest.trailing_zeros();
            } else if self.weight(subset | bit) >= space.plan.query.min_support {
                return Ok(false);
            }
            rest &= rest - 1;
        }
        node.masks.weigh(wanted, space)?;
        Ok(node.masks.scan_earlier(node.n_entries - node.n_tabled, space) == 0)
    }
}

/// Leaves in each cell of `chunks` the `join` of the values of all the rows that hold its subset.
#[inline(always)]
fn zeta_transform(
    chunks: &mut [Chunk],
    cells: &[u32],
    value: impl Fn(usize) -> u32,
    join: impl Fn(u32, u32) -> u32,
) {
    let join = |a: Chunk, b: Chunk| Chunk(std::array::from_fn(|lane| join(a.0[lane], b.0[lane])));
    chunks.fill(Chunk::default());
    for (at, &cell) in cells.iter().enumerate() {
        let (chunk, value) = (&mut chunks[cell as usize / LANES], value(at));
        *chunk = join(*chunk, Chunk(SUBSETS[cell as usize % LANES].0.map(|lane| lane & value)));
    }
    // Two candidates to a pass halve the traffic with the cache.
    let mut step = 1;
    while 4 * step <= chunks.len() {
        for run in chunks.chunks_exact_mut(4 * step) {
            let (low, high) = run.split_at_mut(2 * step);
            let ((neither, first), (second, both)) =
                (low.split_at_mut(step), high.split_at_mut(step));
            for (((neither, first), second), both) in
                neither.iter_mut().zip(first).zip(second).zip(both)
            {
                *second = join(*second, *both);
                *neither = join(join(*neither, *first), *second);
                *first = join(*first, *both);
            }
        }
        step *= 4;
    }
    let (without, with) = chunks.split_at_mut(step);
    without.iter_mut().zip(with).for_each(|(without, with)| *without = join(*without, *with));
}
