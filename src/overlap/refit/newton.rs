//! A step of reweighted least squares in the coefficients of a tile's lanes.

use crate::cells::Axis;
use crate::kernels::lanes::{Lanes, at_least, at_most, lanes};
use crate::overlap::model::data::MAX_VALUE;
use crate::overlap::model::layer::Layer;
use crate::overlap::model::student::reweight;
use crate::overlap::model::view::View;
use crate::overlap::objective::tile::{Coefficients, Tile};

/// Added to a coefficient's weight, so that cells which say nothing leave it where it is.
pub(super) const RIDGE: f32 = 1e-20;
/// A difference of sums in single precision is rounding error below this share of them.
pub(super) const ROUNDING: f32 = 1e-4;

/// Each lane's normal equations, for a change in its coefficients. `v` is the other side's slope.
#[derive(Default)]
pub(super) struct Sums {
    pub weight: Lanes,
    pub weight_v: Lanes,
    pub weight_vv: Lanes,
    pub gradient: Lanes,
    pub gradient_v: Lanes,
    pub squares: Lanes,
    pub inliers: Lanes,
}

impl Sums {
    pub fn new(
        tile: &Tile,
        view: &View,
        layer: &Layer,
        axis: Axis,
        own: &Coefficients,
        precision: &Lanes,
    ) -> Self {
        let across = &layer.sides[axis.other()];
        view.data.simd.enter(
            #[inline(always)]
            || {
                let mut sums = Self::default();
                for (at, line) in tile.lines.iter().enumerate() {
                    let v = across.slopes[at];
                    let model = line.model(own, layer.level + across.shifts[at], v);
                    let terms = reweight(&line.x, &model, &line.weight, precision);
                    sums.weight = lanes!(|k| sums.weight[k] + terms.weight[k]);
                    sums.weight_v = lanes!(|k| sums.weight_v[k] + terms.weight[k] * v);
                    sums.weight_vv = lanes!(|k| sums.weight_vv[k] + terms.weight[k] * (v * v));
                    sums.gradient = lanes!(|k| sums.gradient[k] + terms.gradient[k]);
                    sums.gradient_v = lanes!(|k| sums.gradient_v[k] + terms.gradient[k] * v);
                    sums.squares = lanes!(|k| sums.squares[k] + terms.squares[k]);
                    sums.inliers = lanes!(|k| sums.inliers[k] + terms.inliers[k]);
                }
                sums
            },
        )
    }

    /// Moves `own` by a Newton step, and returns the weighted squares that are left in each lane.
    /// The level has just moved by `level_step`, which the sums do not yet know.
    pub fn solve(
        &self,
        view: &View,
        layer: &Layer,
        axis: Axis,
        level_step: f32,
        own: &mut Coefficients,
    ) -> Lanes {
        let [shifts, slopes] =
            [layer.pattern.has_shifts[axis], layer.pattern.has_slopes].map(f32::from);
        view.data.simd.enter(
            #[inline(always)]
            || {
                lanes!(|k| {
                    let gradient = self.gradient[k] - level_step * self.weight[k];
                    let gradient_v = self.gradient_v[k] - level_step * self.weight_v[k];
                    // The slope comes first, with whatever a shift could explain taken out.
                    let per_weight = shifts / (self.weight[k] + RIDGE);
                    let mean_v = self.weight_v[k] * per_weight;
                    let curvature =
                        (1.0 + ROUNDING) * self.weight_vv[k] - mean_v * self.weight_v[k] + RIDGE;
                    let slope = slopes * (gradient_v - mean_v * gradient) / curvature;
                    let shift = gradient * per_weight - slope * mean_v;
                    own.shifts[k] = at_most(at_least(own.shifts[k] + shift, -MAX_VALUE), MAX_VALUE);
                    own.slopes[k] = at_most(at_least(own.slopes[k] + slope, -MAX_VALUE), MAX_VALUE);
                    self.squares[k]
                        - level_step * (self.gradient[k] + gradient)
                        - shift * gradient
                        - slope * gradient_v
                })
            },
        )
    }
}
