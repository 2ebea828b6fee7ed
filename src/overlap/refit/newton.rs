//! A step of reweighted least squares in the coefficients of a tile's lanes.

use crate::kernels::lanes::{Lanes, WIDTH, at_least, at_most, lanes};
use crate::matrix::Axis;
use crate::overlap::likelihood::Likelihood;
use crate::overlap::model::layer::Layer;
use crate::overlap::model::view::View;
use crate::overlap::objective::tile::{Coefficients, Tile};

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
        let (across, kind) = (&layer.sides[axis.other()], view.data.frame.kind);
        view.data.simd.enter(
            #[inline(always)]
            || {
                let mut sums = Self::default();
                for (at, fiber) in tile.fibers.iter().enumerate() {
                    let v = across.slopes[at];
                    let model = fiber.model(own, layer.level + across.shifts[at], v);
                    let terms = kind.reweight(&fiber.x, &model, &fiber.weight, precision);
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
        let kind = view.data.frame.kind;
        let (ridge, bound) = (kind.ridge(), kind.bound());
        view.data.simd.enter(
            #[inline(always)]
            || {
                let (mut shift_steps, mut slope_steps) = ([0.0; WIDTH], [0.0; WIDTH]);
                let left = lanes!(|k| {
                    let gradient = self.gradient[k] - level_step * self.weight[k];
                    let gradient_v = self.gradient_v[k] - level_step * self.weight_v[k];
                    // The slope comes first, with whatever a shift could explain taken out.
                    let per_weight = shifts / (self.weight[k] + ridge);
                    let mean_v = self.weight_v[k] * per_weight;
                    let curvature =
                        (1.0 + ROUNDING) * self.weight_vv[k] - mean_v * self.weight_v[k] + ridge;
                    let slope = slopes * (gradient_v - mean_v * gradient) / curvature;
                    let shift = gradient * per_weight - slope * mean_v;
                    (shift_steps[k], slope_steps[k]) = (shift, slope);
                    self.squares[k]
                        - level_step * (self.gradient[k] + gradient)
                        - shift * gradient
                        - slope * gradient_v
                });
                if !kind.has_free_noise() {
                    shift_steps = lanes!(|k| kind.damp(shift_steps[k]));
                    // A slope raises some cells and lowers others, so it is damped alike both ways.
                    slope_steps =
                        lanes!(|k| kind.damp(slope_steps[k].abs()).copysign(slope_steps[k]));
                }
                own.shifts =
                    lanes!(|k| at_most(at_least(own.shifts[k] + shift_steps[k], -bound), bound));
                own.slopes =
                    lanes!(|k| at_most(at_least(own.slopes[k] + slope_steps[k], -bound), bound));
                left
            },
        )
    }
}
