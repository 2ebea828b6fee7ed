//! Cells that are 0 or 1, by Bernoulli's law.

use serde::{Deserialize, Serialize};

use super::law::{Likelihood, Reweighted};
use super::stats::CellStats;
use crate::kernels::lanes::{Lanes, at_least, exp, lanes, ln};

/// The model gives the log odds. The working scale is the cell itself.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Binary;

impl Binary {
    pub(super) fn suits(stats: &CellStats) -> bool {
        !stats.has_negative && stats.least.0 == 1.0 && stats.greatest.0 == 1.0
    }
}

impl Likelihood for Binary {
    fn has_free_noise(&self) -> bool {
        false
    }

    fn working_mean(&self, value: f64, _depth: f64) -> f64 {
        (1.0 + (-value).exp()).recip()
    }

    fn link(&self, mean: f64, n_cells: usize) -> f64 {
        let (share, half_cell) = (mean.clamp(0.0, 1.0), 0.5 / n_cells as f64);
        ((share + half_cell) / (1.0 - share + half_cell)).ln()
    }

    #[inline(always)]
    fn cost(&self, x: &Lanes, model: &Lanes, _: &Lanes) -> Lanes {
        lanes!(|k| at_least(model[k], 0.0) - x[k] * model[k] + ln(1.0 + exp(-model[k].abs())))
    }

    #[inline(always)]
    fn reweight(&self, x: &Lanes, model: &Lanes, weight: &Lanes, _: &Lanes) -> Reweighted {
        let known = lanes!(|k| if weight[k] > 0.0 { 1.0 } else { 0.0 });
        let odds = lanes!(|k| exp(model[k]));
        let rest = lanes!(|k| 1.0 / (1.0 + odds[k]));
        Reweighted {
            weight: lanes!(|k| known[k] * (odds[k] * rest[k]) * rest[k]),
            gradient: lanes!(|k| known[k] * (x[k] - odds[k] * rest[k])),
            squares: known,
            inliers: known,
        }
    }

    fn information(&self, value: f64, _precision: f64) -> f64 {
        0.5 / (1.0 + value.cosh())
    }

    #[inline(always)]
    fn damp(&self, step: f32) -> f32 {
        ln(1.0 + step.abs()).copysign(step)
    }
}
