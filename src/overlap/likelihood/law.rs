//! What every kind of cell provides.

use crate::kernels::lanes::Lanes;
use crate::overlap::tuning::TUNING;

/// Squares of anything larger, times the largest weight, would leave single precision.
pub(crate) const MAX_VALUE: f32 = 1e7;

/// Some cells' terms in a step of iteratively reweighted least squares.
pub(crate) struct Reweighted {
    pub weight: Lanes,
    /// The weight times the residual.
    pub gradient: Lanes,
    /// The weight times the squared residual.
    pub squares: Lanes,
    /// From 1 for a cell that fits to 0 for one that is an outlier or missing.
    pub inliers: Lanes,
}

/// The law of a cell, given the model's value for it. The defaults are those of continuous noise.
pub(crate) trait Likelihood {
    /// Whether the noise has a scale and a shape to be learnt, or follows from the model's value.
    fn has_free_noise(&self) -> bool {
        true
    }

    /// The number that [`Self::cost`] codes.
    fn observe(&self, cell: f64) -> f64 {
        cell
    }

    /// How deeply a row with this `total` was sampled, beside a usual one.
    fn depth(&self, _total: f64) -> f64 {
        1.0
    }

    /// A `cell` of a row of the usual depth, on the working scale.
    #[inline(always)]
    fn to_working(&self, cell: f64) -> f64 {
        self.observe(cell)
    }

    /// Brings the non-zero `cells` of one row to the working scale.
    #[inline(always)]
    fn convert_row(&self, cells: &mut [f64]) {
        cells.iter_mut().for_each(|cell| *cell = self.to_working(*cell));
    }

    /// The mean on the working scale of a cell with this `value` on the link scale.
    fn working_mean(&self, value: f64, _depth: f64) -> f64 {
        value
    }

    /// The value on the link scale of `n_cells` with this `mean` on the working scale.
    fn link(&self, mean: f64, _n_cells: usize) -> f64 {
        mean
    }

    /// Nats for each cell, less a term that no layer changes. `precision` is one over the square of
    /// the noise's scale.
    fn cost(&self, x: &Lanes, model: &Lanes, precision: &Lanes) -> Lanes;

    /// `weight` is the precision of the cell's fibers, or 0 if it is missing. Outliers are judged
    /// at `precision` times that, or not at all at 0.
    fn reweight(&self, x: &Lanes, model: &Lanes, weight: &Lanes, precision: &Lanes) -> Reweighted;

    /// The Fisher information in a cell with this `value` and this `precision`.
    fn information(&self, _value: f64, precision: f64) -> f64 {
        precision
    }

    /// Newton's `step`, shortened where it would overshoot.
    #[inline(always)]
    fn damp(&self, step: f32) -> f32 {
        step
    }

    /// No coefficient is larger, or single precision would overflow.
    fn bound(&self) -> f32 {
        if self.has_free_noise() { MAX_VALUE } else { MAX_VALUE.ln() }
    }

    /// Added to a coefficient's weight, so that cells which say nothing leave it where it is.
    fn ridge(&self) -> f32 {
        if self.has_free_noise() { 1e-20 } else { TUNING.annealing }
    }
}
