//! Skewed positive numbers, such as fluorescence or TPM, whose logarithms are continuous.

use serde::{Deserialize, Serialize};

use super::continuous::Continuous;
use super::law::{Likelihood, Reweighted};
use super::stats::CellStats;
use crate::kernels::lanes::Lanes;
use crate::overlap::tuning::TUNING;

/// A cell is seen as the logarithm of `(cell + pseudocount) / floor`, or as 0 below the floor.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Intensities {
    pub(super) floor: f64,
    pub(super) pseudocount: f64,
}

impl Intensities {
    /// Whether the cells above any floor have a long right tail.
    pub(super) fn suits(stats: &CellStats) -> bool {
        let [middle, top] =
            [0.5, 1.0 - TUNING.rare_share / 2.0].map(|share| stats.quantile(share, stats.least.1));
        !stats.has_negative && top > TUNING.long_tail * middle
    }

    pub(super) fn new(stats: &CellStats) -> Self {
        if stats.n_positive == 0.0 {
            Self { floor: 1.0, pseudocount: 1.0 }
        } else if stats.n_positive < stats.n_known {
            let low = stats.quantile(TUNING.rare_share, 0.0);
            Self { floor: low, pseudocount: low }
        } else {
            Self { floor: stats.least.0, pseudocount: 0.0 }
        }
    }
}

impl Likelihood for Intensities {
    fn observe(&self, cell: f64) -> f64 {
        let ratio = (cell + self.pseudocount) / self.floor;
        if ratio < 1.0 { 0.0 } else { ratio.ln() }
    }

    #[inline(always)]
    fn cost(&self, x: &Lanes, model: &Lanes, precision: &Lanes) -> Lanes {
        Continuous.cost(x, model, precision)
    }

    #[inline(always)]
    fn reweight(&self, x: &Lanes, model: &Lanes, weight: &Lanes, precision: &Lanes) -> Reweighted {
        Continuous.reweight(x, model, weight, precision)
    }
}
