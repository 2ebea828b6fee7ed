//! Student's law, which a layer's own noise follows and by which every coefficient is fitted.

use crate::kernels::lanes::{Lanes, lanes, ln};
use crate::overlap::TUNING;

/// Minus the logarithm of the density's peak, at a scale of 1.
pub(crate) const PEAK_COST: f32 = 0.960_418_3;
/// The Fisher information in a cell about the logarithm of its scale.
pub(crate) const SCALE_INFORMATION: f32 = 2.0 * FREEDOM / (FREEDOM + 3.0);
const FREEDOM: f32 = TUNING.degrees_of_freedom;

/// The nats beyond the peak's, for a residual with this `square` in units of the scale.
#[inline(always)]
pub(crate) fn cost(square: f32) -> f32 {
    0.5 * (FREEDOM + 1.0) * ln(1.0 + square * (1.0 / FREEDOM))
}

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

/// `weight` is 0 for a missing cell. `precision` is one over the square of the noise's scale, or 0
/// for plain least squares.
#[inline(always)]
pub(crate) fn reweight(x: &Lanes, model: &Lanes, weight: &Lanes, precision: &Lanes) -> Reweighted {
    let known = lanes!(|k| if weight[k] > 0.0 { 1.0 } else { 0.0 });
    let residual = lanes!(|k| x[k] - model[k]);
    let square = lanes!(|k| residual[k] * residual[k] * weight[k]);
    let inliers = lanes!(|k| known[k] / (1.0 + square[k] * precision[k] * (1.0 / FREEDOM)));
    let weight = lanes!(|k| weight[k] * inliers[k]);
    let gradient = lanes!(|k| weight[k] * residual[k]);
    Reweighted { weight, gradient, squares: lanes!(|k| square[k] * inliers[k]), inliers }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_density_has_an_area_of_one() {
        let heights =
            (-20_000..20_000).map(|at| (-PEAK_COST - cost((0.005 * at as f32).powi(2))).exp());
        assert!((0.005 * heights.map(f64::from).sum::<f64>() - 1.0).abs() < 1e-4);
    }
}
