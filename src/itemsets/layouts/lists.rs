//! Occurrence lists, for nodes so sparse that bitmaps would be mostly zeros.
//!
//! Rows are short and uneven, so a loop over each would mostly mispredict its end. A step copies
//! its rows end to end, and then runs flat loops without branches.

use std::mem::take;

use super::bitmaps::settle;
use super::choice::{WORDS_PER_MEMBER, cheapest_layout};
use super::node::{Entry, Node};
use super::space::{Database, Space};
use super::storage::{ListScratch, Lists};
use crate::itemsets::query::{Layout, Plan};
use crate::kernels::{Hit, Kernels, in_runs, prefetch};
use crate::runtime::Result;
use crate::runtime::memory::slots;

/// Rows are copied in runs of this many members, so buffers have as many to spare.
const RUN: usize = 16;
/// A row is fetched while so many earlier ones are copied.
const ROWS_AHEAD: usize = 12;
/// Sweeping this many counts costs as much as looking one up.
const SWEEP: usize = 8;

impl Lists {
    #[inline(always)]
    fn fill(&mut self, of_node: &[Entry], n_rows: usize, ones: impl Ones) -> Result<()> {
        let (spans, mut room, mut len) = (slots(&mut self.spans, of_node.len())?, 0, 0);
        for (span, entry) in spans.iter_mut().zip(of_node) {
            *span = [room; 2];
            room += entry.support as usize;
        }
        let (entries, rows) = (slots(&mut self.entries, room + RUN)?, slots(&mut self.rows, room)?);
        let starts = slots(&mut self.row_starts, n_rows + 1)?;
        starts.fill(0);
        ones.for_each(
            #[inline(always)]
            |row, entry| {
                let end = &mut spans[entry][1];
                prefetch(rows, *end + RUN);
                (rows[*end], entries[len]) = (row as u32, entry as u32);
                *end += 1;
                len += 1;
                starts[row + 1] = len;
            },
        );
        for row in 0..n_rows {
            starts[row + 1] = starts[row + 1].max(starts[row]);
        }
        Ok(())
    }

    #[inline(always)]
    fn copy_rows(&self, index: usize, scratch: &mut ListScratch) -> Result<()> {
        let (rows, mut len) = (self.rows(index), 0);
        let span = |row: u32| self.row_starts[row as usize]..self.row_starts[row as usize + 1];
        scratch.n_ones = rows.iter().map(|&row| span(row).len()).sum();
        let entries = slots(&mut scratch.entries, scratch.n_ones + RUN)?;
        let owners = slots(&mut scratch.owners, scratch.n_ones + RUN)?;
        for (owner, &row) in rows.iter().enumerate() {
            if let Some(&later) = rows.get(owner + ROWS_AHEAD) {
                let start = self.row_starts[later as usize];
                prefetch(&self.entries, start);
                prefetch(&self.entries, start + RUN - 1);
            }
            let span = span(row);
            for (from, to) in span.clone().step_by(RUN).zip((len..).step_by(RUN)) {
                entries[to..to + RUN].copy_from_slice(&self.entries[from..from + RUN]);
                owners[to..to + RUN].fill(owner as u32);
            }
            len += span.len();
        }
        Ok(())
    }
}

impl Database for Lists {
    #[inline(always)]
    fn scan_later<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
    ) -> Result<Option<usize>> {
        let (scratch, min_support) = (&mut space.lists, space.plan.query.min_support);
        self.copy_rows(index, scratch)?;
        space.work += scratch.n_ones as u64 * WORDS_PER_MEMBER;
        let counts = slots(&mut scratch.counts, node.n_entries)?;
        let ones = &scratch.entries[..scratch.n_ones];
        in_runs(ones, |entry| counts[entry as usize] += 1);
        let support = node.entries[index].support;
        let (mut n_earlier, mut n_later) = (0, 0);
        if counts.len() < SWEEP * ones.len() {
            let kernels = space.kernels;
            n_earlier = kernels.at_least(&counts[..index], 0, min_support, &mut space.chosen);
            n_later =
                kernels.at_least(&counts[index + 1..], index + 1, min_support, &mut space.later);
            counts.fill(0);
        } else {
            counts[index] = 0;
            in_runs(ones, |entry| {
                let hit = Hit::new(take(&mut counts[entry as usize]), entry as usize);
                if hit.count() >= min_support {
                    (space.chosen[n_earlier], space.later[n_later]) = (hit, hit);
                    n_earlier += usize::from(hit.position() < index);
                    n_later += usize::from(hit.position() > index);
                }
            });
        }
        let is_covered = space.plan.query.is_closed
            && space.chosen[..n_earlier].iter().any(|hit| hit.count() == support);
        scratch.n_earlier = n_earlier;
        Ok((!is_covered).then_some(n_later))
    }

    #[inline(always)]
    fn scan_earlier<K: Kernels>(&self, _: usize, space: &mut Space<K>) -> usize {
        space.lists.n_earlier
    }

    #[inline(always)]
    fn narrow<K: Kernels>(
        &self,
        node: &Node,
        index: usize,
        space: &mut Space<K>,
        child: &mut Node,
    ) -> Result<()> {
        let (chosen, rows) = (&space.chosen[..child.n_entries], self.rows(index));
        space.work += space.lists.n_ones as u64 * WORDS_PER_MEMBER;
        space.lists.keep_entries(space.kernels, chosen);
        // Where rows have several candidates each, too few have none to be worth finding.
        let of_candidates: usize =
            chosen[child.n_excluded..].iter().map(|hit| hit.count() as usize).sum();
        let n_excluded = if of_candidates > 2 * rows.len() { 0 } else { child.n_excluded as u32 };
        let n_rows = space.lists.keep_rows(space.kernels, rows.len(), n_excluded)?;
        let ListScratch { n_ones, row_numbers, .. } = &space.lists;
        space.work += *n_ones as u64 * WORDS_PER_MEMBER;
        if space.plan.needs_rows() {
            child.row_ids.clear();
            child.row_ids.try_reserve(n_rows)?;
            let kept = rows.iter().zip(row_numbers).filter(|(_, new)| **new > 0);
            child.row_ids.extend(kept.map(|(&row, _)| node.row_ids[row as usize]));
        }
        fill(child, n_rows, &space.lists, &space.plan)?;
        settle(child, rows.len() as u32, space)
    }
}

impl ListScratch {
    /// Keeps the ones of the `chosen` entries, and numbers those from 0.
    #[inline(always)]
    fn keep_entries(&mut self, kernels: impl Kernels, chosen: &[Hit]) {
        let (entries, owners) = (&mut self.entries[..self.n_ones], &mut self.owners[..self.n_ones]);
        (1..).zip(chosen).for_each(|(number, hit)| self.counts[hit.position()] = number);
        self.n_ones = kernels.renumber(entries, owners, &self.counts);
        chosen.iter().for_each(|hit| self.counts[hit.position()] = 0);
    }

    /// Keeps the rows that have a candidate, as no others hold a set below. Returns how many.
    #[inline(always)]
    fn keep_rows(
        &mut self,
        kernels: impl Kernels,
        n_rows: usize,
        n_excluded: u32,
    ) -> Result<usize> {
        let (entries, owners) = (&mut self.entries[..self.n_ones], &mut self.owners[..self.n_ones]);
        let (numbers, mut n_kept) = (slots(&mut self.row_numbers, n_rows + 1)?, 0);
        if n_rows <= 64 || n_excluded == 0 {
            numbers.fill(1);
            return Ok(n_rows);
        }
        numbers.fill(0);
        let marked = slots(&mut self.marked, entries.len())?;
        for (marked, (&entry, &owner)) in marked.iter_mut().zip(entries.iter().zip(&*owners)) {
            *marked = if entry >= n_excluded { owner } else { n_rows as u32 };
        }
        in_runs(marked, |owner| numbers[owner as usize] = 1);
        for number in &mut numbers[..n_rows] {
            n_kept += *number;
            *number *= n_kept;
        }
        self.n_ones = kernels.renumber(owners, entries, numbers);
        Ok(n_kept as usize)
    }
}

/// A source of ones, in order of row.
pub trait Ones {
    /// Calls `visit` with the row and the entry of each.
    fn for_each(self, visit: impl FnMut(usize, usize));
}

impl Ones for &ListScratch {
    #[inline(always)]
    fn for_each(self, mut visit: impl FnMut(usize, usize)) {
        for (&row, &entry) in self.owners[..self.n_ones].iter().zip(&self.entries) {
            visit(row as usize, entry as usize);
        }
    }
}

/// Gives `node` its `ones`, in the layout that suits them.
#[inline(always)]
pub fn fill(node: &mut Node, n_rows: usize, ones: impl Ones, plan: &Plan) -> Result<()> {
    node.layout = cheapest_layout(node, n_rows, plan);
    if node.layout == Layout::Lists {
        return node.lists.fill(&node.entries[..node.n_entries], n_rows, ones);
    }
    let mut set = node.bitmaps.clear(node.n_entries, n_rows)?;
    if node.layout == Layout::Crossed {
        let mut set_across = node.crossed.clear(n_rows, node.n_entries)?;
        ones.for_each(
            #[inline(always)]
            |row, entry| {
                set(entry, row);
                set_across(row, entry);
            },
        );
    } else {
        ones.for_each(
            #[inline(always)]
            |row, entry| set(entry, row),
        );
    }
    Ok(())
}
