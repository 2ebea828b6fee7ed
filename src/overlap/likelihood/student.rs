//! Student's law, which a layer's own noise follows and by which continuous cells are fitted.

use crate::kernels::lanes::ln;
use crate::overlap::tuning::TUNING;

/// Minus the logarithm of the density's peak, at a scale of 1.
pub(crate) const PEAK_COST: f32 = 0.960_418_3;
/// The Fisher information in a cell about the logarithm of its scale.
pub(crate) const SCALE_INFORMATION: f32 = 2.0 * FREEDOM / (FREEDOM + 3.0);
const FREEDOM: f32 = TUNING.degrees_of_freedom;

/// The nats beyond the peak's, for a residual with this `square` in units of the scale.
#[inline(always)]
pub(crate) fn cost(square: f32) -> f32 {
    0.5 * (FREEDOM + 1.0) * ln(discount(square))
}

/// What a residual with this `square` has its weight divided by.
#[inline(always)]
pub(super) fn discount(square: f32) -> f32 {
    1.0 + square * (1.0 / FREEDOM)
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
