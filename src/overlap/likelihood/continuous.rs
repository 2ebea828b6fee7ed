//! Any numbers, on their own scale.

use serde::{Deserialize, Serialize};

use super::law::{Likelihood, Reweighted};
use super::student;
use crate::kernels::lanes::{Lanes, lanes};

/// Cells that scatter about the model's value by Student's law.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Continuous;

impl Likelihood for Continuous {
    #[inline(always)]
    fn cost(&self, x: &Lanes, model: &Lanes, precision: &Lanes) -> Lanes {
        lanes!(|k| student::cost((x[k] - model[k]) * (x[k] - model[k]) * precision[k]))
    }

    #[inline(always)]
    fn reweight(&self, x: &Lanes, model: &Lanes, weight: &Lanes, precision: &Lanes) -> Reweighted {
        let residual = lanes!(|k| x[k] - model[k]);
        let square = lanes!(|k| residual[k] * residual[k] * weight[k]);
        let known = lanes!(|k| if weight[k] > 0.0 { 1.0 } else { 0.0 });
        let inliers = lanes!(|k| known[k] / student::discount(square[k] * precision[k]));
        let weight = lanes!(|k| weight[k] * inliers[k]);
        let gradient = lanes!(|k| weight[k] * residual[k]);
        Reweighted { weight, gradient, squares: lanes!(|k| square[k] * inliers[k]), inliers }
    }
}
