//! The matrix and what is known of it: all that the restarts share.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::basis::{Basis, Term};
use super::divergence::Divergence;
use super::effects::Effects;
use crate::kernels::Simd;
use crate::matrix::{Axis, BinaryMatrix, Cells, Summary, Table};
use crate::runtime::{Control, Error, Result};

/// Statistics stay above this share of the mean, or a block of zeros would give NaN.
const FLOOR: f64 = 1e-12;
/// Past this ratio among positive cells, taking a large one out of a sum ruins the small ones.
const MAX_RUNNING_RATIO: f64 = 1e6;

/// The numbers that tie a model to its data's units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// What is subtracted from every cell, so that squares keep their precision far from zero.
    pub shift: f64,
    /// The least that a mean may be, where zero has no finite gradient.
    pub floor: f64,
}

/// What holds for the whole matrix, however much of it is at hand.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Metadata {
    pub shape: [usize; 2],
    pub basis: Basis,
    pub frame: Frame,
    pub summary: Summary,
    /// Σφ(z) over the known cells.
    pub generators: f64,
    /// Differences in the objective below this are rounding error.
    pub noise: f64,
}

impl Metadata {
    /// `frame` is a fitted model's, or None to suit the cells. The generators are still to be set.
    pub fn new<D: Divergence>(
        shape: [usize; 2],
        summary: Summary,
        is_sparse: bool,
        basis: Basis,
        frame: Option<Frame>,
    ) -> Result<Self> {
        if D::EFFECTS == Effects::None && !basis.is_block_average() {
            return Err(Error::Invalid("this divergence has only basis 2".into()));
        }
        let frame = frame.unwrap_or_else(|| choose_frame::<D>(is_sparse, &summary));
        Ok(Self { shape, basis, frame, summary, generators: 0.0, noise: 0.0 })
    }

    pub fn set_generators<D: Divergence>(&mut self, generators: f64) {
        let mean = D::interior(self.summary.mean() - self.frame.shift, self.frame.floor);
        self.generators = generators;
        self.noise =
            1e-12 * (generators.abs() + self.summary.count as f64 * D::conjugate(mean).abs());
    }

    pub fn term(&self, axis: Axis) -> Term {
        self.basis.terms()[axis as usize]
    }

    pub fn has_holes(&self) -> bool {
        self.summary.count < self.shape[0] as u64 * self.shape[1] as u64
    }

    /// The mean of the shifted cells.
    pub fn mean(&self) -> f64 {
        if self.summary.count == 0 { 0.0 } else { self.summary.mean() - self.frame.shift }
    }

    /// The mean of each fiber of [`Problem::fiber_totals`], or of the whole matrix if it has no
    /// cell.
    pub fn means_of(&self, totals: &Table) -> Result<Table> {
        Table::from_fn(totals.height(), 1, |fiber, _| match totals[fiber][1] {
            0.0 => self.mean(),
            count => totals[fiber][0] / count,
        })
    }

    /// Whether sums may be updated by what moved, and not made afresh.
    pub fn allows_running_sums(&self) -> bool {
        self.summary.min <= 0.0 || self.summary.max <= MAX_RUNNING_RATIO * self.summary.min
    }
}

pub(crate) struct Problem<'a> {
    pub metadata: Metadata,
    /// The shifted rows that are at hand: all, one shard, or none.
    cells: Option<Cells<'a>>,
    /// The missing cells of each of their rows and columns, if there are any.
    holes: Option<[BinaryMatrix; 2]>,
    pub simd: Simd,
    pub control: &'a Control,
}

impl Deref for Problem<'_> {
    type Target = Metadata;

    fn deref(&self) -> &Metadata {
        &self.metadata
    }
}

impl<'a> Problem<'a> {
    /// With the whole matrix at hand.
    pub fn new<D: Divergence>(
        cells: Cells<'a>,
        summary: Summary,
        basis: Basis,
        frame: Option<Frame>,
        control: &'a Control,
    ) -> Result<Self> {
        let metadata = Metadata::new::<D>(cells.shape(), summary, cells.is_sparse(), basis, frame)?;
        let mut problem = Self::of_shard(cells, summary, metadata, control)?;
        let generators = problem.cells().sum_of(D::generator, control)?;
        problem.metadata.set_generators::<D>(generators);
        Ok(problem)
    }

    /// With some rows at hand. `summary` is theirs.
    pub fn of_shard(
        cells: Cells<'a>,
        summary: Summary,
        metadata: Metadata,
        control: &'a Control,
    ) -> Result<Self> {
        let cells = cells.shifted(metadata.frame.shift)?;
        let n_cells = cells.shape().iter().map(|&len| len as u64).product();
        let holes = (summary.count < n_cells).then(|| cells.holes(control)).transpose()?;
        Ok(Self { metadata, cells: Some(cells), holes, simd: cells.simd, control })
    }

    /// With no row at hand.
    pub fn without_cells(metadata: Metadata, simd: Simd, control: &'a Control) -> Self {
        Self { metadata, cells: None, holes: None, simd, control }
    }

    pub fn cells(&self) -> &Cells<'a> {
        self.cells.as_ref().expect("a leader leaves the cells to its blocks")
    }

    #[inline(always)]
    pub fn holes_of(&self, axis: Axis, fiber: usize) -> &[u32] {
        self.holes.as_ref().map_or(&[], |holes| holes[axis as usize].row(fiber))
    }

    /// The sum and the count of each fiber's shifted cells.
    pub fn fiber_totals(&self, axis: Axis) -> Result<Table> {
        let length = self.cells().len(axis.other());
        let ones = Table::from_fn(length, 1, |_, _| 1.0)?;
        let sums = self.cells().times(axis, &ones, self.control)?;
        Table::from_fn(sums.height(), 2, |fiber, at| {
            [sums[fiber][0], (length - self.holes_of(axis, fiber).len()) as f64][at]
        })
    }

    pub fn fiber_means(&self, axis: Axis) -> Result<Table> {
        self.means_of(&self.fiber_totals(axis)?)
    }
}

fn choose_frame<D: Divergence>(is_sparse: bool, summary: &Summary) -> Frame {
    let mean = summary.mean();
    // The mean then exceeds two standard deviations.
    let is_far = mean * summary.sum > 0.8 * summary.squares;
    let shifts = is_far && D::EFFECTS == Effects::Added && !is_sparse;
    let floor = FLOOR * if mean > 0.0 { mean } else { 1.0 };
    Frame {
        shift: if shifts { mean } else { 0.0 },
        floor: if summary.min > 0.0 { floor.min(summary.min) } else { floor },
    }
}
