//! The matrix and what is known of it: all that the restarts share.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::basis::{Basis, Term};
use super::divergence::Divergence;
use super::effects::Effects;
use crate::kernels::Simd;
use crate::matrix::{Axis, BinaryMatrix, Cells, Survey, Table};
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
pub(crate) struct Facts {
    pub shape: [usize; 2],
    pub basis: Basis,
    pub frame: Frame,
    pub survey: Survey,
    /// Σφ(z) over the known cells.
    pub generators: f64,
    /// Differences in the objective below this are rounding error.
    pub noise: f64,
}

impl Facts {
    /// `frame` is a fitted model's, or None to suit the cells. The generators are still to be set.
    pub fn new<D: Divergence>(
        shape: [usize; 2],
        survey: Survey,
        is_sparse: bool,
        basis: Basis,
        frame: Option<Frame>,
    ) -> Result<Self> {
        if D::EFFECTS == Effects::None && !basis.is_block_average() {
            return Err(Error::Invalid("this divergence has only basis 2".into()));
        }
        let frame = frame.unwrap_or_else(|| choose_frame::<D>(is_sparse, &survey));
        Ok(Self { shape, basis, frame, survey, generators: 0.0, noise: 0.0 })
    }

    pub fn set_generators<D: Divergence>(&mut self, generators: f64) {
        let mean = D::interior(self.survey.mean() - self.frame.shift, self.frame.floor);
        self.generators = generators;
        self.noise =
            1e-12 * (generators.abs() + self.survey.count as f64 * D::conjugate(mean).abs());
    }

    pub fn term(&self, axis: Axis) -> Term {
        self.basis.terms()[axis as usize]
    }

    pub fn has_holes(&self) -> bool {
        self.survey.count < self.shape[0] as u64 * self.shape[1] as u64
    }

    /// The mean of the shifted cells.
    pub fn mean(&self) -> f64 {
        if self.survey.count == 0 { 0.0 } else { self.survey.mean() - self.frame.shift }
    }

    /// The mean of each line of [`Problem::line_totals`], or of the whole matrix if it has no cell.
    pub fn means_of(&self, totals: &Table) -> Result<Table> {
        Table::from_fn(totals.height(), 1, |line, _| match totals[line][1] {
            0.0 => self.mean(),
            count => totals[line][0] / count,
        })
    }

    /// Whether sums may be updated by what moved, and not made afresh.
    pub fn allows_running_sums(&self) -> bool {
        self.survey.min <= 0.0 || self.survey.max <= MAX_RUNNING_RATIO * self.survey.min
    }
}

pub(crate) struct Problem<'a> {
    pub facts: Facts,
    /// The shifted rows that are at hand: all, one block, or none.
    cells: Option<Cells<'a>>,
    /// The missing cells of each of their rows and columns, if there are any.
    holes: Option<[BinaryMatrix; 2]>,
    pub simd: Simd,
    pub control: &'a Control,
}

impl Deref for Problem<'_> {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

impl<'a> Problem<'a> {
    /// With the whole matrix at hand.
    pub fn new<D: Divergence>(
        cells: Cells<'a>,
        survey: Survey,
        basis: Basis,
        frame: Option<Frame>,
        control: &'a Control,
    ) -> Result<Self> {
        let facts = Facts::new::<D>(cells.shape(), survey, cells.is_sparse(), basis, frame)?;
        let mut problem = Self::of_block(cells, survey, facts, control)?;
        let generators = problem.cells().sum_of(D::generator, control)?;
        problem.facts.set_generators::<D>(generators);
        Ok(problem)
    }

    /// With some rows at hand. `survey` is theirs.
    pub fn of_block(
        cells: Cells<'a>,
        survey: Survey,
        facts: Facts,
        control: &'a Control,
    ) -> Result<Self> {
        let cells = cells.shifted(facts.frame.shift)?;
        let n_cells = cells.shape().iter().map(|&len| len as u64).product();
        let holes = (survey.count < n_cells).then(|| cells.holes(control)).transpose()?;
        Ok(Self { facts, cells: Some(cells), holes, simd: cells.simd, control })
    }

    /// With no row at hand.
    pub fn far(facts: Facts, simd: Simd, control: &'a Control) -> Self {
        Self { facts, cells: None, holes: None, simd, control }
    }

    pub fn cells(&self) -> &Cells<'a> {
        self.cells.as_ref().expect("a leader leaves the cells to its blocks")
    }

    #[inline(always)]
    pub fn holes_of(&self, axis: Axis, line: usize) -> &[u32] {
        self.holes.as_ref().map_or(&[], |holes| holes[axis as usize].row(line))
    }

    /// The sum and the count of each line's shifted cells.
    pub fn line_totals(&self, axis: Axis) -> Result<Table> {
        let length = self.cells().len(axis.other());
        let ones = Table::from_fn(length, 1, |_, _| 1.0)?;
        let sums = self.cells().times(axis, &ones, self.control)?;
        Table::from_fn(sums.height(), 2, |line, at| {
            [sums[line][0], (length - self.holes_of(axis, line).len()) as f64][at]
        })
    }

    pub fn line_means(&self, axis: Axis) -> Result<Table> {
        self.means_of(&self.line_totals(axis)?)
    }
}

fn choose_frame<D: Divergence>(is_sparse: bool, survey: &Survey) -> Frame {
    let mean = survey.mean();
    // The mean then exceeds two standard deviations.
    let is_far = mean * survey.sum > 0.8 * survey.squares;
    let shifts = is_far && D::EFFECTS == Effects::Added && !is_sparse;
    let floor = FLOOR * if mean > 0.0 { mean } else { 1.0 };
    Frame {
        shift: if shifts { mean } else { 0.0 },
        floor: if survey.min > 0.0 { floor.min(survey.min) } else { floor },
    }
}
