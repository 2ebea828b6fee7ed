//! Products with a sparse matrix, in time that follows its stored cells.

use std::ops::Range;
use std::sync::Mutex;

use super::binary::BinaryMatrix;
use super::moves::Moves;
use super::table::{Table, update_rows};
use crate::kernels::{Real, Simd, centre, combine, scatter_add};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Result, lock};

pub(super) struct Sparse<'a, T> {
    pub values: &'a [T],
    pub pattern: &'a BinaryMatrix,
    pub simd: Simd,
    pub control: &'a Control,
}

impl<T: Real> Sparse<'_, T> {
    /// Each fiber's sums over its positions, by each column of `weights`.
    pub fn gather(&self, weights: &Table) -> Result<Table> {
        let width = weights.width();
        let mut sums = Table::zeros(self.pattern.n_rows(), width)?;
        update_rows(&mut sums, grain(self.mean_len() * width), self.control, |fibers, sums| {
            self.simd.enter(
                #[inline(always)]
                || {
                    for (fiber, sums) in fibers.zip(sums.chunks_exact_mut(width)) {
                        combine(self.fiber(fiber), weights.values(), sums);
                    }
                },
            );
            Ok(())
        })?;
        Ok(sums)
    }

    /// Each position's sums over the fibers, by each column of `weights`.
    pub fn scatter(&self, weights: &Table) -> Result<Table> {
        self.sum_runs(self.pattern.n_rows(), 1, weights.width(), |fibers, part| {
            self.simd.enter(
                #[inline(always)]
                || {
                    for fiber in fibers {
                        scatter_add(self.fiber(fiber), &weights[fiber], part);
                    }
                },
            );
        })
    }

    /// Finding the moved positions takes a whole pass, so this always starts afresh.
    pub fn gather_by_label(&self, moves: &Moves, sums: &mut Table) -> Result<()> {
        let width = sums.width();
        update_rows(sums, grain(2 * self.mean_len()), self.control, |fibers, sums| {
            sums.fill(0.0);
            for (fiber, sums) in fibers.zip(sums.chunks_exact_mut(width)) {
                self.fiber(fiber).for_each(|(at, cell)| sums[moves.labels[at] as usize] += cell);
            }
            Ok(())
        })
    }

    pub fn scatter_by_label(&self, moves: &Moves, sums: &mut Table) -> Result<()> {
        let width = sums.width();
        let change = self.sum_runs(moves.moved.len(), width, width, |among_moved, part| {
            for &fiber in &moves.moved[among_moved] {
                for (cluster, sign) in moves.of(fiber) {
                    for (at, cell) in self.fiber(fiber as usize) {
                        part[at * width + cluster] += sign * cell;
                    }
                }
            }
        })?;
        let kept = f64::from(moves.earlier.is_some());
        for (sum, change) in sums.values_mut().iter_mut().zip(change.values()) {
            *sum = kept * *sum + change;
        }
        Ok(())
    }

    /// The sum of the tables that `add` fills for runs of `0..count`. A run must outweigh the
    /// making of its table, which costs each position as much as `overhead` cells.
    fn sum_runs(
        &self,
        count: usize,
        overhead: usize,
        width: usize,
        add: impl Fn(Range<usize>, &mut [f64]) + Sync,
    ) -> Result<Table> {
        let n_positions = self.pattern.n_columns();
        // Some hosts, such as Dask's workers, give each large allocation fresh pages, which is
        // slow.
        let spares = Mutex::new(Vec::new());
        let join = |mut total: Table, mut more: Table| {
            for (sum, value) in total.values_mut().iter_mut().zip(more.values_mut()) {
                *sum += std::mem::take(value);
            }
            lock(&spares).push(more);
            total
        };
        let part = |run| {
            let spare = lock(&spares).pop();
            let mut part = spare.map_or_else(|| Table::zeros(n_positions, width), Ok)?;
            add(run, part.values_mut());
            Ok(part)
        };
        let grain = grain(self.mean_len()).max(32 * overhead * n_positions / self.mean_len());
        reduce(0..count, grain, self.control, &part, &join)
    }

    #[inline(always)]
    fn fiber(&self, fiber: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let cells = self.pattern.row(fiber).iter().zip(&self.values[self.pattern.span(fiber)]);
        cells.map(|(&at, &cell)| (at as usize, centre(cell, 0.0)))
    }

    fn mean_len(&self) -> usize {
        self.values.len() / self.pattern.n_rows() + 1
    }
}
