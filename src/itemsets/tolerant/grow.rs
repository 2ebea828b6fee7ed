//! Grows one closed set into a bicluster that meets both bounds.

use std::cmp::Reverse;

use super::tolerance::{SLACK, Tolerance};
use crate::itemsets::counter::Counter;
use crate::itemsets::query::Query;
use crate::itemsets::select::ranking::Bicluster;
use crate::matrix::{Axis, BinaryMatrix, for_common};
use crate::runtime::memory::collect;
use crate::runtime::{Control, Result};

/// Refitting the sides in turn can go round in circles.
const MAX_ROUNDS: usize = 12;
/// Fibers that lack one cell of a thin core would swamp it, were they this many times its own.
const MAX_NEWCOMERS: usize = 64;

pub(super) struct Grower<'a> {
    counter: Counter<'a>,
    /// The fewest rows and columns.
    minima: [u32; 2],
    tolerance: Tolerance,
    control: &'a Control,
}

impl<'a> Grower<'a> {
    pub fn new(
        fibers: [&'a BinaryMatrix; 2],
        query: Query,
        tolerance: Tolerance,
        control: &'a Control,
    ) -> Result<Self> {
        let minima = [query.min_support, query.min_size];
        Ok(Self { counter: Counter::new(fibers)?, minima, tolerance, control })
    }

    /// A closed set with `column`, and its support. It takes the column that keeps the most rows,
    /// until it has enough columns or would keep under half of the rows needed.
    pub fn core_from(&mut self, column: u32) -> Result<Option<(Vec<u32>, usize)>> {
        let (by_column, [min_support, min_size]) =
            (self.counter.fibers[Axis::Columns], self.minima);
        let mut rows = collect(by_column.row(column as usize).iter().copied())?;
        if (rows.len() as u32) < self.needed(Axis::Columns, min_support as usize) {
            return Ok(None);
        }
        loop {
            self.control.check()?;
            let support = rows.len() as u32;
            let mut counted = self.counter.count_ones(
                Axis::Columns,
                &rows,
                min_support.div_ceil(2).min(support),
            )?;
            let next = counted
                .iter()
                .filter(|count| count.1 < support)
                .min_by_key(|count| Reverse(count.1))
                .copied();
            counted.retain(|count| count.1 == support);
            let Some((next, _)) = next.filter(|_| (counted.len() as u32) < min_size) else {
                return Ok(Some((collect(counted.iter().map(|count| count.0))?, rows.len())));
            };
            rows.retain(|row| by_column.row(next as usize).binary_search(row).is_ok());
        }
    }

    /// A bicluster that stands for `core`, unless it is too small.
    pub fn grow(&mut self, core: &Bicluster) -> Result<Option<Bicluster>> {
        let copy = || -> Result<Bicluster> {
            Ok([collect(core[0].iter().copied())?, collect(core[1].iter().copied())?])
        };
        let area = |bicluster: &Option<Bicluster>| {
            bicluster.as_ref().map_or(0, |[rows, columns]| rows.len() * columns.len())
        };
        let alternated = self.alternate(copy()?, Axis::Rows)?;
        let mut best = self.finish(alternated, core)?;
        for axis in Axis::BOTH {
            if self.is_stuck(core, axis)? {
                let (mut bicluster, crossing) = (copy()?, &core[axis.other()]);
                let counted = self.counter.count_ones(axis, crossing, crossing.len() as u32 - 1)?;
                bicluster[axis] = collect(counted.iter().map(|count| count.0))?;
                let alternated = self.alternate(bicluster, axis.other())?;
                best = std::cmp::max_by_key(self.finish(alternated, core)?, best, area);
            }
        }
        if best.is_none() { self.finish(copy()?, core) } else { Ok(best) }
    }

    /// Whether the fibers of `axis` are so short that they may have no zero, and so need a push.
    fn is_stuck(&self, core: &Bicluster, axis: Axis) -> Result<bool> {
        let n_cells = core[axis.other()].len();
        if self.tolerance.0[axis] == 0.0
            || n_cells < 2
            || self.needed(axis, n_cells) < n_cells as u32
        {
            return Ok(false);
        }
        let second = self.counter.by_length(axis, &core[axis.other()])?[1];
        let most_newcomers = self.counter.fibers[axis.other()].row(second as usize).len();
        Ok(most_newcomers <= MAX_NEWCOMERS * core[axis].len().isqrt())
    }

    /// The fewest ones that a fiber of `axis` needs among `n_cells`.
    fn needed(&self, axis: Axis, n_cells: usize) -> u32 {
        let n_zeros = (self.tolerance.0[axis] * n_cells as f64 * (1.0 + SLACK)) as usize;
        n_cells.saturating_sub(n_zeros).max(1) as u32
    }

    /// Makes each side in turn, from `axis` on, all the fibers that meet their bound, until nothing
    /// changes. If that takes too long, fibers only leave.
    fn alternate(&mut self, mut bicluster: Bicluster, mut axis: Axis) -> Result<Bicluster> {
        for turn in 0.. {
            self.control.check()?;
            let crossing = &bicluster[axis.other()];
            let counted =
                self.counter.count_ones(axis, crossing, self.needed(axis, crossing.len()))?;
            let mut fibers = collect(counted.iter().map(|count| count.0))?;
            if turn >= 2 * MAX_ROUNDS {
                fibers.retain(|fiber| bicluster[axis].binary_search(fiber).is_ok());
            }
            if turn > 0 && fibers == bicluster[axis] {
                break;
            }
            (bicluster[axis], axis) = (fibers, axis.other());
        }
        Ok(bicluster)
    }

    /// The `bicluster` with all the fibers that it can take, if it is large and still stands for
    /// `core`.
    fn finish(&mut self, mut bicluster: Bicluster, core: &Bicluster) -> Result<Option<Bicluster>> {
        while self.extend(&mut bicluster, Axis::Rows)?
            | self.extend(&mut bicluster, Axis::Columns)?
        {}
        let share = |axis: Axis| {
            let mut n_kept = 0;
            for_common(&core[axis], &bicluster[axis], |_, _| n_kept += 1);
            f64::from(n_kept) / core[axis].len() as f64
        };
        let is_large =
            Axis::BOTH.into_iter().all(|axis| bicluster[axis].len() as u32 >= self.minima[axis]);
        let is_kept = is_large && share(Axis::Rows) * share(Axis::Columns) > self.tolerance.cover();
        Ok(is_kept.then_some(bicluster))
    }

    /// Adds fibers to one side, fullest first, while all the bounds hold. Returns whether it did.
    fn extend(&mut self, bicluster: &mut Bicluster, axis: Axis) -> Result<bool> {
        let (across, before) = (axis.other(), bicluster[axis].len());
        let mut counted = self.counter.count_ones(
            axis,
            &bicluster[across],
            self.needed(axis, bicluster[across].len()),
        )?;
        counted.retain(|count| bicluster[axis].binary_search(&count.0).is_err());
        if counted.is_empty() {
            return Ok(false);
        }
        counted.sort_by_key(|count| Reverse(count.1));
        let mut crossing =
            self.counter.count_ones(across, &bicluster[axis], self.needed(across, before))?;
        crossing.retain(|count| bicluster[across].binary_search(&count.0).is_ok());
        bicluster[axis].try_reserve(counted.len())?;
        for (fiber, _) in counted {
            self.control.check()?;
            let (needed, ones) = (
                self.needed(across, bicluster[axis].len() + 1),
                self.counter.fibers[axis].row(fiber as usize),
            );
            let has = |at: u32| ones.binary_search(&at).is_ok();
            if crossing.iter().all(|&(at, count)| count >= needed || has(at)) {
                crossing.iter_mut().for_each(|(at, count)| *count += u32::from(has(*at)));
                bicluster[axis].push(fiber);
            }
        }
        bicluster[axis].sort_unstable();
        Ok(bicluster[axis].len() > before)
    }
}
