//! The matrix and what is known of it: all that the restarts share.

use super::divergence::Divergence;
use super::effects::{Basis, Effects, Term};
use crate::cells::Axis;
use crate::runtime::Control;
use crate::{BinaryMatrix, Cells, Error, Result, Survey, Table};

/// Statistics stay above this share of the mean, or a block of zeros would give NaN.
const FLOOR: f64 = 1e-12;
/// Past this ratio among positive cells, taking a large one out of a sum ruins the small ones.
const MAX_RUNNING_RATIO: f64 = 1e6;

/// The numbers that tie a model to its data's units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    /// What is subtracted from every cell, so that squares keep their precision far from zero.
    pub shift: f64,
    /// The least that a mean may be, where zero has no finite gradient.
    pub floor: f64,
}

pub(super) struct Problem<'a> {
    /// The shifted matrix.
    pub cells: Cells<'a>,
    pub basis: Basis,
    pub frame: Frame,
    pub survey: Survey,
    /// The missing cells of each row and of each column, if there are any.
    pub holes: Option<[BinaryMatrix; 2]>,
    /// Σφ(z) over the known cells.
    pub generators: f64,
    /// Differences in the objective below this are rounding error.
    pub noise: f64,
    pub control: &'a Control,
}

impl<'a> Problem<'a> {
    /// `frame` is a fitted model's, or None to suit the cells.
    pub fn new<D: Divergence>(
        cells: Cells<'a>,
        survey: Survey,
        basis: Basis,
        frame: Option<Frame>,
        control: &'a Control,
    ) -> Result<Self> {
        if D::EFFECTS == Effects::None && !basis.is_block_average() {
            return Err(Error::Invalid("this divergence has only basis 2".into()));
        }
        let frame = frame.unwrap_or_else(|| choose_frame::<D>(&cells, &survey));
        let cells = cells.shifted(frame.shift)?;
        let n_cells = Axis::BOTH.map(|axis| cells.len(axis) as u64).iter().product();
        let holes = (survey.count < n_cells).then(|| cells.holes(control)).transpose()?;
        let generators = cells.sum_of(D::generator, control)?;
        let mean = D::interior(survey.mean() - frame.shift, frame.floor);
        let noise = 1e-12 * (generators.abs() + survey.count as f64 * D::conjugate(mean).abs());
        Ok(Self { cells, basis, frame, survey, holes, generators, noise, control })
    }

    pub fn term(&self, axis: Axis) -> Term {
        self.basis.terms()[axis as usize]
    }

    #[inline(always)]
    pub fn holes_of(&self, axis: Axis, line: usize) -> &[u32] {
        self.holes.as_ref().map_or(&[], |holes| holes[axis as usize].row(line))
    }

    /// The mean of the shifted cells.
    pub fn mean(&self) -> f64 {
        if self.survey.count == 0 { 0.0 } else { self.survey.mean() - self.frame.shift }
    }

    /// The mean of each line's shifted cells, or of the whole matrix for a line that has none.
    pub fn line_means(&self, axis: Axis) -> Result<Table> {
        let length = self.cells.len(axis.other());
        let ones = Table::from_fn(length, 1, |_, _| 1.0)?;
        let sums = self.cells.times(axis, &ones, self.control)?;
        Table::from_fn(sums.height(), 1, |line, _| match length - self.holes_of(axis, line).len() {
            0 => self.mean(),
            known => sums[line][0] / known as f64,
        })
    }

    /// Whether sums may be updated by what moved, and not made afresh.
    pub fn allows_running_sums(&self) -> bool {
        self.survey.min <= 0.0 || self.survey.max <= MAX_RUNNING_RATIO * self.survey.min
    }
}

fn choose_frame<D: Divergence>(cells: &Cells, survey: &Survey) -> Frame {
    let mean = survey.mean();
    // The mean then exceeds two standard deviations.
    let is_far = mean * survey.sum > 0.8 * survey.squares;
    let shifts = is_far && D::EFFECTS == Effects::Added && !cells.is_sparse();
    let floor = FLOOR * if mean > 0.0 { mean } else { 1.0 };
    Frame {
        shift: if shifts { mean } else { 0.0 },
        floor: if survey.min > 0.0 { floor.min(survey.min) } else { floor },
    }
}
