//! The working values in single precision, and the few sums that the low-rank term needs of them.

use std::ops::Range;

use rayon::prelude::*;

use super::scale::{Scale, read_working};
use crate::matrix::{Axis, Bands, Cells, Entry, Table32, join_margins, product};
use crate::runtime::memory::{collect, zeros};
use crate::runtime::parallel::{grain, reduce};
use crate::runtime::{Control, Result};

/// What is done to a product X·W between its two passes: `weights · X·W − basis · coordinates`, and
/// then the weights again.
#[derive(Clone, Copy)]
pub(crate) struct Centring<'a> {
    pub weights: &'a [f32],
    pub basis: &'a Table32,
    pub coordinates: &'a Table32,
}

/// A working matrix X, here or elsewhere.
pub(crate) trait Products: Send + Sync {
    /// X·W for the rows, or Xᵀ·W for the columns: a row for each member of `axis`.
    fn times(&self, axis: Axis, weights: &Table32, control: &Control) -> Result<Table32>;

    /// Each fiber's sum of squares, once its cells are multiplied by the crossing fibers' `weights`.
    fn squares(&self, weights: [&[f32]; 2], control: &Control) -> Result<[Vec<f64>; 2]>;

    /// Xᵀ times the centred X·W.
    fn gram_times(&self, weights: &Table32, rows: Centring, control: &Control) -> Result<Table32> {
        let mut image = self.times(Axis::Rows, weights, control)?;
        image.scale_rows(rows.weights);
        image.subtract_product(rows.basis, rows.coordinates);
        image.scale_rows(rows.weights);
        self.times(Axis::Columns, &image, control)
    }
}

pub(crate) enum Store {
    Dense(Table32),
    Sparse(Bands),
}

impl Store {
    pub fn new(cells: Cells, scale: &Scale, control: &Control) -> Result<Self> {
        let [n_rows, n_columns] = cells.shape();
        if scale.is_sparse {
            let read = |rows: Range<usize>, entries: &mut Vec<Entry>| {
                read_working(cells, scale.kind, rows.clone(), control, |row, columns, values| {
                    entries.try_reserve(columns.len())?;
                    let (place, cells) = ((row - rows.start) as u8, columns.iter().zip(values));
                    entries.extend(cells.map(|(&j, &x)| (place, j, scale.hold(j as usize, x))));
                    Ok(())
                })
            };
            return Bands::new(cells.shape(), cells.simd, read).map(Self::Sparse);
        }
        let of_zeros = collect((0..n_columns).map(|column| scale.hold(column, 0.0)))?;
        let (mut table, grain) = (Table32::zeros(n_rows, n_columns)?, grain(n_columns));
        let tasks = table.values_mut().par_chunks_mut(grain * n_columns).enumerate();
        tasks.try_for_each(|(task, held)| {
            let rows = task * grain..n_rows.min((task + 1) * grain);
            read_working(cells, scale.kind, rows, control, |row, columns, values| {
                let held = &mut held[row % grain * n_columns..][..n_columns];
                held.copy_from_slice(&of_zeros);
                for (&column, &value) in columns.iter().zip(values) {
                    held[column as usize] = scale.hold(column as usize, value);
                }
                Ok(())
            })
        })?;
        Ok(Self::Dense(table))
    }
}

impl Products for Store {
    fn times(&self, axis: Axis, weights: &Table32, control: &Control) -> Result<Table32> {
        match self {
            Self::Dense(table) => {
                let view = if axis == Axis::Rows { table.view() } else { table.view().transpose() };
                product(view, weights.view(), control)
            }
            Self::Sparse(bands) => bands.times(axis, weights, control),
        }
    }

    fn squares(&self, weights: [&[f32]; 2], control: &Control) -> Result<[Vec<f64>; 2]> {
        let table = match self {
            Self::Dense(table) => table,
            Self::Sparse(bands) => return bands.squares(weights, control),
        };
        let part = |rows: Range<usize>| {
            let mut columns = zeros::<f64>(table.width())?;
            let of_row = |row: usize| {
                let mut total = 0.0;
                for ((sum, &x), weight) in columns.iter_mut().zip(&table[row]).zip(weights[1]) {
                    *sum += f64::from(x * weights[0][row]).powi(2);
                    total += f64::from(x * weight).powi(2);
                }
                total
            };
            Ok([collect(rows.map(of_row))?, columns])
        };
        reduce(0..table.height(), grain(table.width()).max(32), control, &part, &join_margins)
    }
}
