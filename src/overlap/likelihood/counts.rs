//! Counts, by the negative binomial law. A cell's precision is the law's size: its variance is
//! μ + μ² / size.

use serde::{Deserialize, Serialize};

use super::law::{Likelihood, Reweighted};
use super::stats::CellStats;
use crate::kernels;
use crate::kernels::lanes::{Lanes, at_least, exp, lanes, ln};
use crate::numeric::median::median;
use crate::overlap::tuning::TUNING;

/// The model gives the logarithm of the mean. The working scale is `ln(1 + count / depth)`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub(super) usual_total: f64,
}

impl Counts {
    /// Whether the cells are whole numbers that vary as counts do. A rating scale has many cells at
    /// its top, and clipped intensities have many at a floor above 1.
    pub(super) fn suits(stats: &CellStats) -> bool {
        let is_common = |count: f64| count > (TUNING.rare_share * stats.n_positive).max(1.0);
        let is_clipped = stats.least.0 > 1.0 && is_common(stats.least.1);
        let mean = stats.row_totals.iter().sum::<f64>() / stats.n_known;
        let variance = stats.squares / stats.n_known - mean * mean;
        stats.is_whole
            && !(stats.has_negative || is_clipped || is_common(stats.greatest.1))
            && 2.0 * variance > mean
    }

    pub(super) fn new(stats: &CellStats) -> Self {
        let mut totals = stats.row_totals.clone();
        totals.retain(|&total| total > 0.0);
        Self { usual_total: if totals.is_empty() { 1.0 } else { median(&mut totals) } }
    }
}

impl Likelihood for Counts {
    fn has_free_noise(&self) -> bool {
        false
    }

    fn depth(&self, total: f64) -> f64 {
        if total > 0.0 { total / self.usual_total } else { 1.0 }
    }

    /// The last term gives back what the sum rounded away, and keeps a missing cell missing.
    #[inline(always)]
    fn to_working(&self, cell: f64) -> f64 {
        let sum = 1.0 + cell;
        kernels::ln(sum) + (cell - (sum - 1.0)) / sum
    }

    #[inline(always)]
    fn convert_row(&self, cells: &mut [f64]) {
        let depth = self.depth(cells.iter().filter(|&&cell| cell > 0.0).sum());
        for cell in cells {
            *cell = self.to_working(*cell / depth);
        }
    }

    /// As if every count above zero had the mean of those.
    fn working_mean(&self, value: f64, depth: f64) -> f64 {
        let mean = value.clamp(-100.0, 100.0).exp();
        let nonzero = -(-mean).exp_m1();
        nonzero * self.to_working(mean / nonzero / depth)
    }

    fn link(&self, mean: f64, n_cells: usize) -> f64 {
        (mean.max(0.0).exp_m1() + 0.5 / n_cells as f64).ln()
    }

    /// Half the deviance, which unlike the log likelihood does not cancel at large counts.
    #[inline(always)]
    fn cost(&self, x: &Lanes, model: &Lanes, precision: &Lanes) -> Lanes {
        lanes!(|k| {
            let (mean, size) = (exp(model[k]), at_least(precision[k], f32::EPSILON));
            let count = at_least(x[k], 1e-20);
            let ratio = (mean + size) / (count + size);
            size * ln(ratio) + x[k] * ln(at_least(ratio * (count / mean), f32::MIN_POSITIVE))
        })
    }

    #[inline(always)]
    fn reweight(&self, x: &Lanes, model: &Lanes, weight: &Lanes, _: &Lanes) -> Reweighted {
        let mean = lanes!(|k| exp(model[k]));
        let share = lanes!(|k| weight[k] / (weight[k] + mean[k]));
        let known = lanes!(|k| if weight[k] > 0.0 { 1.0 } else { 0.0 });
        Reweighted {
            weight: lanes!(|k| share[k] * mean[k]),
            gradient: lanes!(|k| share[k] * (x[k] - mean[k])),
            squares: known,
            inliers: known,
        }
    }

    fn information(&self, value: f64, precision: f64) -> f64 {
        ((-value).exp() + precision.recip()).recip()
    }

    #[inline(always)]
    fn damp(&self, step: f32) -> f32 {
        ln(at_least(1.0 + step, TUNING.annealing))
    }
}
