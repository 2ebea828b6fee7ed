//! What it costs to write a cell down, given the model's value for it, and which way it pulls.

use crate::kernels::lanes::{Lanes, at_least, at_most, exp, lanes, ln};
use crate::{Error, Result};

/// Student's degrees of freedom: nearly squared error, but one wild cell cannot wreck a layer.
pub(super) const FREEDOM: f32 = 6.0;
/// Minus the logarithm of that density's peak.
pub(super) const PEAK_COST: f32 = 0.960_418_3;

/// How cells scatter about the model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// Any numbers. The model gives the centre.
    Student,
    /// Counts. The model gives the logarithm of the mean.
    Poisson,
    /// Numbers from 0 to 1. The model gives the log odds.
    Bernoulli,
}

/// What some cells ask of the model's values, as a weighted least-squares problem.
pub(super) struct Pull {
    pub weight: Lanes,
    /// The weight times the residual.
    pub force: Lanes,
    /// The weight times the squared residual.
    pub strain: Lanes,
    /// From 1 for a cell that fits to 0 for one that is wild or missing.
    pub trust: Lanes,
}

impl Loss {
    /// The loss of one of the library's divergences.
    pub fn named(divergence: &str) -> Result<Self> {
        match divergence {
            "euclidean" => Ok(Self::Student),
            "kl" => Ok(Self::Poisson),
            "bernoulli" => Ok(Self::Bernoulli),
            _ => Err(Error::Invalid(format!("there is no divergence '{divergence}'"))),
        }
    }

    /// Nats for each cell, less the terms of the noise's scale alone. `precision` is one over the
    /// square of that scale, and only Student's loss reads it.
    #[inline(always)]
    pub(super) fn cost(self, x: &Lanes, model: &Lanes, precision: &Lanes) -> Lanes {
        match self {
            Self::Student => lanes!(|k| {
                let residual = x[k] - model[k];
                let square = residual * residual * precision[k];
                0.5 * (FREEDOM + 1.0) * ln(1.0 + square * (1.0 / FREEDOM))
            }),
            Self::Poisson => lanes!(|k| {
                // As a function of the log ratio, large counts do not cancel.
                let count = if x[k] > 1e-12 { x[k] } else { 1.0 };
                let excess = model[k] - ln(count);
                count * (exp(excess) - if x[k] > 1e-12 { 1.0 + excess } else { 0.0 })
            }),
            Self::Bernoulli => lanes!(|k| {
                at_least(model[k], 0.0) - x[k] * model[k] + ln(1.0 + exp(-model[k].abs()))
            }),
        }
    }

    /// `weight` is 0 for a missing cell. Student's loss discounts a residual by `strictness`,
    /// which is one over the square of the noise's scale, or 0 for least squares.
    #[inline(always)]
    pub(super) fn pull(self, x: &Lanes, model: &Lanes, weight: &Lanes, strictness: &Lanes) -> Pull {
        let known = lanes!(|k| if weight[k] > 0.0 { 1.0 } else { 0.0 });
        if self == Self::Student {
            let residual = lanes!(|k| x[k] - model[k]);
            let square = lanes!(|k| residual[k] * residual[k] * weight[k]);
            let trust = lanes!(|k| known[k] / (1.0 + square[k] * strictness[k] * (1.0 / FREEDOM)));
            let weight = lanes!(|k| weight[k] * trust[k]);
            let force = lanes!(|k| weight[k] * residual[k]);
            return Pull { weight, force, strain: lanes!(|k| square[k] * trust[k]), trust };
        }
        let odds = lanes!(|k| exp(at_most(model[k], 25.0)));
        let rest = match self {
            Self::Bernoulli => lanes!(|k| 1.0 / (1.0 + odds[k])),
            _ => known,
        };
        let weight = lanes!(|k| known[k] * odds[k] * rest[k] * rest[k]);
        let force = lanes!(|k| known[k] * (x[k] - odds[k] * rest[k]));
        Pull { weight, force, strain: known, trust: known }
    }

    /// Newton's `step`, shortened where the exponential would make it overshoot.
    #[inline(always)]
    pub(super) fn damp(self, step: f32) -> f32 {
        match self {
            Self::Student => step,
            Self::Poisson => ln(at_least(1.0 + step, 0.2)),
            Self::Bernoulli => ln(1.0 + step.abs()).copysign(step),
        }
    }

    /// No coefficient is larger.
    pub(super) fn bound(self) -> f32 {
        if self == Self::Student { 1e7 } else { 20.0 }
    }

    /// Added to a coefficient's weight, so that cells which say nothing leave it where it is.
    pub(super) fn inertia(self) -> f32 {
        if self == Self::Student { 1e-20 } else { 0.1 }
    }
}
