//! Grows one closed set into a block that meets both bounds.

use std::cmp::Reverse;

use super::tally::Tally;
use super::tolerance::{SLACK, Tolerance};
use crate::itemsets::query::Query;
use crate::itemsets::select::ranking::Block;
use crate::matrix::{Axis, BinaryMatrix, for_common};
use crate::runtime::memory::collect;
use crate::runtime::{Control, Result};

/// Refitting the sides in turn can go round in circles.
const MAX_ROUNDS: usize = 12;
/// Lines that lack one cell of a thin core would swamp it, were they this many times its own.
const MAX_NEWCOMERS: usize = 64;

pub(super) struct Grower<'a> {
    tally: Tally<'a>,
    /// The fewest rows and columns.
    minima: [u32; 2],
    tolerance: Tolerance,
    control: &'a Control,
}

impl<'a> Grower<'a> {
    pub fn new(
        lines: [&'a BinaryMatrix; 2],
        query: Query,
        tolerance: Tolerance,
        control: &'a Control,
    ) -> Result<Self> {
        let minima = [query.min_support, query.min_size];
        Ok(Self { tally: Tally::new(lines)?, minima, tolerance, control })
    }

    /// A closed set with `column`, and its support. It takes the column that keeps the most rows,
    /// until it has enough columns or would keep under half of the rows needed.
    pub fn core_from(&mut self, column: u32) -> Result<Option<(Vec<u32>, usize)>> {
        let (by_column, [min_support, min_size]) = (self.tally.lines[Axis::Columns], self.minima);
        let mut rows = collect(by_column.row(column as usize).iter().copied())?;
        if (rows.len() as u32) < self.needed(Axis::Columns, min_support as usize) {
            return Ok(None);
        }
        loop {
            self.control.check()?;
            let support = rows.len() as u32;
            let mut offers =
                self.tally.offers(Axis::Columns, &rows, min_support.div_ceil(2).min(support))?;
            let next = offers
                .iter()
                .filter(|offer| offer.1 < support)
                .min_by_key(|offer| Reverse(offer.1))
                .copied();
            offers.retain(|offer| offer.1 == support);
            let Some((next, _)) = next.filter(|_| (offers.len() as u32) < min_size) else {
                return Ok(Some((collect(offers.iter().map(|offer| offer.0))?, rows.len())));
            };
            rows.retain(|row| by_column.row(next as usize).binary_search(row).is_ok());
        }
    }

    /// A block that stands for `core`, unless it is too small.
    pub fn grow(&mut self, core: &Block) -> Result<Option<Block>> {
        let copy = || -> Result<Block> {
            Ok([collect(core[0].iter().copied())?, collect(core[1].iter().copied())?])
        };
        let area = |block: &Option<Block>| {
            block.as_ref().map_or(0, |[rows, columns]| rows.len() * columns.len())
        };
        let roamed = self.roam(copy()?, Axis::Rows)?;
        let mut best = self.finish(roamed, core)?;
        for axis in Axis::BOTH {
            if self.is_stuck(core, axis)? {
                let (mut block, crossing) = (copy()?, &core[axis.other()]);
                let offers = self.tally.offers(axis, crossing, crossing.len() as u32 - 1)?;
                block[axis] = collect(offers.iter().map(|offer| offer.0))?;
                let roamed = self.roam(block, axis.other())?;
                best = std::cmp::max_by_key(self.finish(roamed, core)?, best, area);
            }
        }
        if best.is_none() { self.finish(copy()?, core) } else { Ok(best) }
    }

    /// Whether the lines of `axis` are so short that they may have no zero, and so need a push.
    fn is_stuck(&self, core: &Block, axis: Axis) -> Result<bool> {
        let n_cells = core[axis.other()].len();
        if self.tolerance.0[axis] == 0.0
            || n_cells < 2
            || self.needed(axis, n_cells) < n_cells as u32
        {
            return Ok(false);
        }
        let second = self.tally.by_length(axis, &core[axis.other()])?[1];
        let most_newcomers = self.tally.lines[axis.other()].row(second as usize).len();
        Ok(most_newcomers <= MAX_NEWCOMERS * core[axis].len().isqrt())
    }

    /// The fewest ones that a line of `axis` needs among `n_cells`.
    fn needed(&self, axis: Axis, n_cells: usize) -> u32 {
        let n_zeros = (self.tolerance.0[axis] * n_cells as f64 * (1.0 + SLACK)) as usize;
        n_cells.saturating_sub(n_zeros).max(1) as u32
    }

    /// Makes each side in turn, from `axis` on, all the lines that meet their bound, until nothing
    /// changes. If that takes too long, lines only leave.
    fn roam(&mut self, mut block: Block, mut axis: Axis) -> Result<Block> {
        for turn in 0.. {
            self.control.check()?;
            let crossing = &block[axis.other()];
            let offers = self.tally.offers(axis, crossing, self.needed(axis, crossing.len()))?;
            let mut lines = collect(offers.iter().map(|offer| offer.0))?;
            if turn >= 2 * MAX_ROUNDS {
                lines.retain(|line| block[axis].binary_search(line).is_ok());
            }
            if turn > 0 && lines == block[axis] {
                break;
            }
            (block[axis], axis) = (lines, axis.other());
        }
        Ok(block)
    }

    /// The `block` with all the lines that it can take, if it is large and still stands for `core`.
    fn finish(&mut self, mut block: Block, core: &Block) -> Result<Option<Block>> {
        while self.extend(&mut block, Axis::Rows)? | self.extend(&mut block, Axis::Columns)? {}
        let share = |axis: Axis| {
            let mut n_kept = 0;
            for_common(&core[axis], &block[axis], |_, _| n_kept += 1);
            f64::from(n_kept) / core[axis].len() as f64
        };
        let is_large =
            Axis::BOTH.into_iter().all(|axis| block[axis].len() as u32 >= self.minima[axis]);
        let is_kept = is_large && share(Axis::Rows) * share(Axis::Columns) > self.tolerance.cover();
        Ok(is_kept.then_some(block))
    }

    /// Adds lines to one side, fullest first, while all the bounds hold. Returns whether it did.
    fn extend(&mut self, block: &mut Block, axis: Axis) -> Result<bool> {
        let (across, before) = (axis.other(), block[axis].len());
        let mut offers =
            self.tally.offers(axis, &block[across], self.needed(axis, block[across].len()))?;
        offers.retain(|offer| block[axis].binary_search(&offer.0).is_err());
        if offers.is_empty() {
            return Ok(false);
        }
        offers.sort_by_key(|offer| Reverse(offer.1));
        let mut crossing = self.tally.offers(across, &block[axis], self.needed(across, before))?;
        crossing.retain(|offer| block[across].binary_search(&offer.0).is_ok());
        block[axis].try_reserve(offers.len())?;
        for (line, _) in offers {
            self.control.check()?;
            let (needed, ones) = (
                self.needed(across, block[axis].len() + 1),
                self.tally.lines[axis].row(line as usize),
            );
            let has = |at: u32| ones.binary_search(&at).is_ok();
            if crossing.iter().all(|&(at, count)| count >= needed || has(at)) {
                crossing.iter_mut().for_each(|(at, count)| *count += u32::from(has(*at)));
                block[axis].push(line);
            }
        }
        block[axis].sort_unstable();
        Ok(block[axis].len() > before)
    }
}
