//! A user's numeric matrix, dense or sparse, read where it lies.
//!
//! It is stored as *fibers* of *positions*: rows of columns or, if transposed, columns of rows.
//! NaN is a missing cell, and adds nothing to any sum.

use super::axis::Axis;
use super::binary::BinaryMatrix;
use super::dense::Dense;
use super::moves::Moves;
use super::sparse::Sparse;
use super::table::Table;
use crate::kernels::{Real, Simd};
use crate::runtime::{Control, Error, Result};

/// The stored cells, in their own type.
#[derive(Debug, Clone, Copy)]
pub enum Values<'a> {
    /// Single precision. Sums are still taken in double.
    F32(&'a [f32]),
    /// Double precision.
    F64(&'a [f64]),
}

/// Evaluates `$body` with `$values` bound to the slice, whatever its type.
macro_rules! with_values {
    ($source:expr, |$values:ident| $body:expr) => {
        match $source {
            $crate::matrix::cells::Values::F32($values) => $body,
            $crate::matrix::cells::Values::F64($values) => $body,
        }
    };
}
pub(super) use with_values;

/// Evaluates `$body` with `$storage` bound to a [`Dense`] or a [`Sparse`].
macro_rules! with_storage {
    ($cells:expr, $control:expr, |$storage:ident| $body:expr) => {{
        let (&Cells { fiber_len, shift, simd, .. }, control) = ($cells, $control);
        with_values!($cells.values, |values| match $cells.pattern {
            None => {
                let $storage = Dense { values, fiber_len, shift, simd, control };
                $body
            }
            Some(pattern) => {
                let $storage = Sparse { values, pattern, simd, control };
                $body
            }
        })
    }};
}

/// A borrowed matrix with at least one cell.
#[derive(Debug, Clone, Copy)]
pub struct Cells<'a> {
    pub(super) values: Values<'a>,
    /// Where a sparse matrix's values lie. Its other cells are zeros.
    pub(super) pattern: Option<&'a BinaryMatrix>,
    pub(super) n_fibers: usize,
    pub(super) fiber_len: usize,
    /// The axis whose members are the fibers.
    pub(super) major: Axis,
    pub(super) shift: f64,
    pub(crate) simd: Simd,
}

impl<'a> Cells<'a> {
    /// A dense matrix, row by row.
    pub fn dense(values: Values<'a>, n_columns: usize, simd: Simd) -> Result<Self> {
        let len = with_values!(values, |values| values.len());
        let n_rows = len.checked_div(n_columns).unwrap_or(0);
        Self::new(values, None, [n_rows, n_columns], n_rows * n_columns, simd)
    }

    /// A sparse matrix with a value for each one of `pattern`.
    pub fn sparse(values: Values<'a>, pattern: &'a BinaryMatrix, simd: Simd) -> Result<Self> {
        let shape = [pattern.n_rows(), pattern.n_columns()];
        Self::new(values, Some(pattern), shape, pattern.n_ones(), simd)
    }

    fn new(
        values: Values<'a>,
        pattern: Option<&'a BinaryMatrix>,
        shape: [usize; 2],
        n_stored: usize,
        simd: Simd,
    ) -> Result<Self> {
        let is_sized = shape.iter().all(|side| (1..=BinaryMatrix::MAX_SIDE).contains(side));
        if !is_sized || with_values!(values, |values| values.len()) != n_stored {
            return Err(Error::Invalid(format!("the values do not fill a matrix of {shape:?}")));
        }
        let [n_fibers, fiber_len] = shape;
        Ok(Self { values, pattern, n_fibers, fiber_len, major: Axis::Rows, shift: 0.0, simd })
    }

    pub(crate) fn of_table(table: &'a Table, simd: Simd) -> Result<Self> {
        Self::dense(Values::F64(table.values()), table.width(), simd)
    }

    /// The same values, with rows and columns swapped.
    pub fn transposed(self) -> Self {
        Self { major: self.major.other(), ..self }
    }

    /// The matrix less `shift` in every cell, which only a dense one can be.
    pub(crate) fn shifted(self, shift: f64) -> Result<Self> {
        if shift != 0.0 && self.is_sparse() {
            return Err(Error::Invalid("a sparse matrix cannot be centred".into()));
        }
        Ok(Self { shift, ..self })
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.pattern.is_some()
    }

    pub(crate) fn len(&self, axis: Axis) -> usize {
        if axis == self.major { self.n_fibers } else { self.fiber_len }
    }

    pub(crate) fn shape(&self) -> [usize; 2] {
        Axis::BOTH.map(|axis| self.len(axis))
    }

    pub(crate) fn n_stored(&self) -> usize {
        with_values!(self.values, |values| values.len())
    }

    /// One cell, before any shift.
    #[inline]
    pub(crate) fn get(&self, place: [usize; 2]) -> f64 {
        let (fiber, position) = (place[self.major], place[self.major.other()]);
        let at = match self.pattern {
            None => Some(fiber * self.fiber_len + position),
            Some(pattern) => {
                let found = pattern.row(fiber).binary_search(&(position as u32));
                found.ok().map(|at| pattern.span(fiber).start + at)
            }
        };
        at.map_or(0.0, |at| with_values!(self.values, |values| widen(values[at])))
    }

    /// X·W for the rows, or Xᵀ·W for the columns: a row for each member of `axis`.
    pub(crate) fn times(&self, axis: Axis, weights: &Table, control: &Control) -> Result<Table> {
        assert_eq!(weights.height(), self.len(axis.other()));
        with_storage!(self, control, |storage| match axis == self.major {
            true => storage.gather(weights),
            false => storage.scatter(weights),
        })
    }

    /// Makes `sums` each member of `axis`'s totals over the other axis's clusters, by `labels`.
    /// If `sums` holds the totals by `earlier` labels, only what has moved may need reading.
    pub(crate) fn sum_by_label(
        &self,
        axis: Axis,
        labels: &[u32],
        earlier: Option<&[u32]>,
        sums: &mut Table,
        control: &Control,
    ) -> Result<()> {
        let moves = Moves::between(earlier, labels)?;
        if moves.earlier.is_some() && moves.moved.is_empty() {
            return Ok(());
        }
        with_storage!(self, control, |storage| match axis == self.major {
            true => storage.gather_by_label(&moves, sums),
            false => storage.scatter_by_label(&moves, sums),
        })
    }
}

#[inline(always)]
pub(super) fn widen(cell: impl Real) -> f64 {
    cell.into()
}
