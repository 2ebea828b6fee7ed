//! Products with a dense matrix.

use std::ops::Range;

use super::moves::Moves;
use super::table::{Table, update_rows};
use crate::kernels::{
    Kernels, Patch, Real, Simd, add_fibers, centre, combine, dispatch, dot_fibers,
};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Result};

/// Positions go by in stripes, so that their weights or their sums stay in cache.
const STRIPE: usize = 2048;
/// Fibers shorter than this do not fill the registers of a dot product.
const SHORT_FIBER: usize = 48;
/// Reading a scattered cell costs about this many of a product's multiplications.
const SCATTERED_COST: usize = 40;

pub(super) struct Dense<'a, T> {
    pub values: &'a [T],
    pub fiber_len: usize,
    pub shift: f64,
    pub simd: Simd,
    pub control: &'a Control,
}

impl<T: Real> Dense<'_, T> {
    /// Each fiber's sums over its positions, by each column of `weights`.
    pub fn gather(&self, weights: &Table) -> Result<Table> {
        let width = weights.width();
        let mut sums = Table::zeros(self.n_fibers(), width)?;
        let grain = grain(self.fiber_len * width / 4).next_multiple_of(16);
        if self.fiber_len < SHORT_FIBER {
            update_rows(&mut sums, grain, self.control, |fibers, sums| {
                self.simd.enter(
                    #[inline(always)]
                    || {
                        for (fiber, sums) in fibers.zip(sums.chunks_exact_mut(width)) {
                            let cells = self.fiber(fiber).iter().map(|&x| centre(x, self.shift));
                            combine(cells.enumerate(), weights.values(), sums);
                        }
                    },
                );
                Ok(())
            })?;
            return Ok(sums);
        }
        let by_cluster = weights.transposed()?;
        update_rows(&mut sums, grain, self.control, |fibers, sums| {
            for positions in self.stripes() {
                let patch = self.patch(fibers.clone(), positions);
                dispatch!(self.simd, |kernels| kernels.enter(
                    #[inline(always)]
                    || dot_fibers(kernels, &patch, by_cluster.values(), sums)
                ));
            }
            Ok(())
        })?;
        Ok(sums)
    }

    /// Each position's sums over the fibers, by each column of `weights`.
    pub fn scatter(&self, weights: &Table) -> Result<Table> {
        let mut sums = Table::zeros(self.fiber_len, weights.width())?;
        self.add_by_stripe(self.n_fibers(), STRIPE, &mut sums, |fibers, positions, part| {
            let patch = self.patch(fibers, positions);
            dispatch!(self.simd, |kernels| kernels.enter(
                #[inline(always)]
                || add_fibers(kernels, &patch, weights.values(), part.values_mut())
            ));
        })?;
        Ok(sums)
    }

    pub fn gather_by_label(&self, moves: &Moves, sums: &mut Table) -> Result<()> {
        let width = sums.width();
        if moves.moved.len() * SCATTERED_COST > self.fiber_len * width.max(10) {
            let is_in = |at: usize, cluster| f64::from(moves.labels[at] as usize == cluster);
            *sums = self.gather(&Table::from_fn(self.fiber_len, width, is_in)?)?;
            return Ok(());
        }
        update_rows(sums, grain(4 * moves.moved.len()), self.control, |fibers, sums| {
            if moves.earlier.is_none() {
                sums.fill(0.0);
            }
            for (fiber, sums) in fibers.zip(sums.chunks_exact_mut(width)) {
                let cells = self.fiber(fiber);
                for &position in &moves.moved {
                    let cell = centre(cells[position as usize], self.shift);
                    moves.of(position).for_each(|(cluster, sign)| sums[cluster] += sign * cell);
                }
            }
            Ok(())
        })
    }

    pub fn scatter_by_label(&self, moves: &Moves, sums: &mut Table) -> Result<()> {
        if moves.earlier.is_none() {
            sums.values_mut().fill(0.0);
        }
        // Few fibers may have moved, so narrower stripes are what gives every thread work.
        self.add_by_stripe(moves.moved.len(), STRIPE / 2, sums, |among_moved, positions, part| {
            self.simd.enter(
                #[inline(always)]
                || {
                    for &fiber in &moves.moved[among_moved] {
                        let cells = &self.fiber(fiber as usize)[positions.clone()];
                        for (cluster, sign) in moves.of(fiber) {
                            for (sum, &cell) in part[cluster].iter_mut().zip(cells) {
                                *sum += sign * centre(cell, self.shift);
                            }
                        }
                    }
                },
            );
        })
    }

    /// Adds to `sums` what `add` makes of each run of `0..count` in each stripe. `add` fills a
    /// table with a row for each cluster, in which a fiber's cells lie side by side.
    fn add_by_stripe(
        &self,
        count: usize,
        stripe: usize,
        sums: &mut Table,
        add: impl Fn(Range<usize>, Range<usize>, &mut Table) + Sync,
    ) -> Result<()> {
        let width = sums.width();
        update_rows(sums, stripe, self.control, |positions, sums| {
            let part = |run| {
                let mut part = Table::zeros(width, positions.len())?;
                add(run, positions.clone(), &mut part);
                Ok(part)
            };
            let grain = grain(positions.len()).max(64 * width).min(16 * STRIPE);
            let total = reduce(0..count, grain, self.control, &part, &Table::plus)?;
            for (at, sums) in sums.chunks_exact_mut(width).enumerate() {
                sums.iter_mut().zip(total.rows()).for_each(|(sum, row)| *sum += row[at]);
            }
            Ok(())
        })
    }

    fn n_fibers(&self) -> usize {
        self.values.len() / self.fiber_len
    }

    #[inline(always)]
    fn fiber(&self, fiber: usize) -> &[T] {
        &self.values[fiber * self.fiber_len..][..self.fiber_len]
    }

    fn stripes(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.fiber_len).step_by(STRIPE).map(|start| start..self.fiber_len.min(start + STRIPE))
    }

    fn patch(&self, fibers: Range<usize>, positions: Range<usize>) -> Patch<'_, T> {
        Patch {
            values: self.values,
            fiber_len: self.fiber_len,
            fibers,
            positions,
            shift: self.shift,
        }
    }
}
