//! Products with a dense matrix.

use std::ops::Range;

use super::moves::Moves;
use super::table::{Table, update_rows};
use crate::kernels::{Kernels, Patch, Real, Simd, add_lines, centre, combine, dispatch, dot_lines};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Result};

/// Positions go by in stripes, so that their weights or their sums stay in cache.
const STRIPE: usize = 2048;
/// Lines shorter than this do not fill the registers of a dot product.
const SHORT_LINE: usize = 48;
/// Reading a scattered cell costs about this many of a product's multiplications.
const SCATTERED_COST: usize = 40;

pub(super) struct Dense<'a, T> {
    pub values: &'a [T],
    pub line_len: usize,
    pub shift: f64,
    pub simd: Simd,
    pub control: &'a Control,
}

impl<T: Real> Dense<'_, T> {
    /// Each line's sums over its positions, by each column of `weights`.
    pub fn gather(&self, weights: &Table) -> Result<Table> {
        let width = weights.width();
        let mut sums = Table::zeros(self.n_lines(), width)?;
        let grain = grain(self.line_len * width / 4).next_multiple_of(16);
        if self.line_len < SHORT_LINE {
            update_rows(&mut sums, grain, self.control, |lines, sums| {
                self.simd.enter(
                    #[inline(always)]
                    || {
                        for (line, sums) in lines.zip(sums.chunks_exact_mut(width)) {
                            let cells = self.line(line).iter().map(|&x| centre(x, self.shift));
                            combine(cells.enumerate(), weights.values(), sums);
                        }
                    },
                );
                Ok(())
            })?;
            return Ok(sums);
        }
        let by_cluster = weights.transposed()?;
        update_rows(&mut sums, grain, self.control, |lines, sums| {
            for positions in self.stripes() {
                let patch = self.patch(lines.clone(), positions);
                dispatch!(self.simd, |kernels| kernels.enter(
                    #[inline(always)]
                    || dot_lines(kernels, &patch, by_cluster.values(), sums)
                ));
            }
            Ok(())
        })?;
        Ok(sums)
    }

    /// Each position's sums over the lines, by each column of `weights`.
    pub fn scatter(&self, weights: &Table) -> Result<Table> {
        let mut sums = Table::zeros(self.line_len, weights.width())?;
        self.add_by_stripe(self.n_lines(), STRIPE, &mut sums, |lines, positions, part| {
            let patch = self.patch(lines, positions);
            dispatch!(self.simd, |kernels| kernels.enter(
                #[inline(always)]
                || add_lines(kernels, &patch, weights.values(), part.values_mut())
            ));
        })?;
        Ok(sums)
    }

    pub fn gather_by_label(&self, moves: &Moves, sums: &mut Table) -> Result<()> {
        let width = sums.width();
        if moves.moved.len() * SCATTERED_COST > self.line_len * width.max(10) {
            let is_in = |at: usize, cluster| f64::from(moves.labels[at] as usize == cluster);
            *sums = self.gather(&Table::from_fn(self.line_len, width, is_in)?)?;
            return Ok(());
        }
        update_rows(sums, grain(4 * moves.moved.len()), self.control, |lines, sums| {
            if moves.earlier.is_none() {
                sums.fill(0.0);
            }
            for (line, sums) in lines.zip(sums.chunks_exact_mut(width)) {
                let cells = self.line(line);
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
        // Few lines may have moved, so narrower stripes are what gives every thread work.
        self.add_by_stripe(moves.moved.len(), STRIPE / 2, sums, |among_moved, positions, part| {
            self.simd.enter(
                #[inline(always)]
                || {
                    for &line in &moves.moved[among_moved] {
                        let cells = &self.line(line as usize)[positions.clone()];
                        for (cluster, sign) in moves.of(line) {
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
    /// table with a row for each cluster, in which a line's cells lie side by side.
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

    fn n_lines(&self) -> usize {
        self.values.len() / self.line_len
    }

    #[inline(always)]
    fn line(&self, line: usize) -> &[T] {
        &self.values[line * self.line_len..][..self.line_len]
    }

    fn stripes(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.line_len).step_by(STRIPE).map(|start| start..self.line_len.min(start + STRIPE))
    }

    fn patch(&self, lines: Range<usize>, positions: Range<usize>) -> Patch<'_, T> {
        Patch { values: self.values, line_len: self.line_len, lines, positions, shift: self.shift }
    }
}
