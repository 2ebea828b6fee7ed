//! The sums from which each column's correlations with some activities of the rows follow.

use std::ops::Range;

use super::axis::Axis;
use super::cells::Cells;
use super::float::dot;
use super::table::{Table, update_rows};
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Error, Result};

/// An activity below this changes no correlation, and most soft memberships are.
const NEGLIGIBLE: f64 = 1e-12;

/// What stands for each cell in the sums.
#[derive(Debug, Clone, Copy)]
pub enum Transform<'a> {
    /// Its distance from its column's centre. A sparse matrix is not centred.
    Centred(&'a [f64]),
    /// The root of its share of its row's total, so that a few large counts do not rule.
    RootShare,
}

/// Sums over the cells of each column. Each table has a row for each column.
#[derive(Debug, Clone)]
pub struct Moments {
    /// The squares of its known cells, and then those cells times each term.
    pub known: Table,
    /// Each term, and then each term's square, over the rows in which it is missing.
    pub missing: Option<Table>,
}

impl Cells<'_> {
    /// `terms` has a row for each row of the matrix. `n_known` counts the cells that are not missing.
    pub fn moments(
        &self,
        terms: &Table,
        transform: Transform,
        n_known: u64,
        control: &Control,
    ) -> Result<Moments> {
        let [n_rows, n_columns] = self.shape();
        let suits = !matches!(transform, Transform::Centred(centres) if centres.len() != n_columns);
        if terms.height() != n_rows || !suits {
            return Err(Error::Invalid("the activities or centres do not suit the matrix".into()));
        }
        let known = match transform {
            Transform::Centred(_) if self.is_sparse() => self.sum(terms, |_, _, x| x, control),
            Transform::Centred(centres) => self.sum(terms, |_, j, x| x - centres[j], control),
            Transform::RootShare => {
                let ones = Table::from_fn(n_columns, 1, |_, _| 1.0)?;
                let totals = self.times(Axis::Rows, &ones, control)?;
                let shares =
                    collect(totals.values().iter().map(|total| total.max(1e-300).recip()))?;
                self.sum(terms, |i, _, x| (x * shares[i]).sqrt(), control)
            }
        }?;
        let has_holes = n_known < n_rows as u64 * n_columns as u64;
        let missing = has_holes.then(|| self.sum_missing(terms, control)).transpose()?;
        Ok(Moments { known, missing })
    }

    fn sum(
        &self,
        terms: &Table,
        change: impl Fn(usize, usize, f64) -> f64 + Sync,
        control: &Control,
    ) -> Result<Table> {
        let (n_columns, width) = (self.len(Axis::Columns), 1 + terms.width());
        let value = |i, j, cell: f64| if cell.is_nan() { 0.0 } else { change(i, j, cell) };
        if self.major == Axis::Columns {
            let (by_term, mut sums) = (terms.transposed()?, Table::zeros(n_columns, width)?);
            update_rows(&mut sums, grain(self.fiber_len), control, |columns, sums| {
                let mut column = zeros(self.fiber_len)?;
                for (j, sums) in columns.zip(sums.chunks_exact_mut(width)) {
                    column.fill(0.0);
                    self.visit_fiber(j, |i, cell| column[i] = value(i, j, cell));
                    let others = std::iter::once(&column[..]).chain(by_term.rows());
                    sums.iter_mut().zip(others).for_each(|(sum, other)| *sum = dot(&column, other));
                }
                Ok(())
            })?;
            return Ok(sums);
        }
        let part = |rows: Range<usize>| {
            let (mut sums, mut row) = (Table::zeros(width, n_columns)?, zeros(n_columns)?);
            self.simd.enter(
                #[inline(always)]
                || {
                    for i in rows {
                        let mut n_stored = 0;
                        self.visit_fiber(
                            i,
                            #[inline(always)]
                            |j, cell| {
                                row[if self.is_sparse() { n_stored } else { j }] =
                                    value(i, j, cell);
                                n_stored += 1;
                            },
                        );
                        let (row, places) = (&row[..n_stored], self.pattern.map(|own| own.row(i)));
                        add(&mut sums[0], row, places, |x| x * x);
                        for (k, &term) in terms[i].iter().enumerate() {
                            if term.abs() > NEGLIGIBLE {
                                add(&mut sums[1 + k], row, places, |x| term * x);
                            }
                        }
                    }
                },
            );
            Ok(sums)
        };
        // A run of rows must outweigh the making of its table.
        let per_row = self.n_stored() / self.n_fibers + 1;
        let grain = grain(per_row).max(16 * width * n_columns / per_row);
        reduce(0..self.n_fibers, grain, control, &part, &Table::plus)?.transposed()
    }

    fn sum_missing(&self, terms: &Table, control: &Control) -> Result<Table> {
        let ([_, holes], width) = (self.holes(control)?, terms.width());
        let mut sums = Table::zeros(holes.n_rows(), 2 * width)?;
        for (j, sums) in sums.rows_mut().enumerate() {
            control.check()?;
            for &i in holes.row(j) {
                for (k, term) in terms[i as usize].iter().enumerate() {
                    sums[k] += term;
                    sums[width + k] += term * term;
                }
            }
        }
        Ok(sums)
    }
}

/// Adds what `of` makes of each of the `values`, at its place among the `sums`.
#[inline(always)]
fn add(sums: &mut [f64], values: &[f64], places: Option<&[u32]>, of: impl Fn(f64) -> f64) {
    match places {
        None => sums.iter_mut().zip(values).for_each(|(sum, &x)| *sum += of(x)),
        Some(places) => places.iter().zip(values).for_each(|(&j, &x)| sums[j as usize] += of(x)),
    }
}
