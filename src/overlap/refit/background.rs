//! Fits the background: which fibers get an offset or a scale, and the law of what is left.

use super::corrections::{Corrections, Estimate, Scope, choose};
use super::newton::ROUNDING;
use crate::kernels::lanes::{WIDTH, lanes};
use crate::matrix::Axis;
use crate::overlap::likelihood::student::SCALE_INFORMATION;
use crate::overlap::likelihood::{Kind, Likelihood, MAX_VALUE};
use crate::overlap::model::background::Background;
use crate::overlap::model::density::{Density, Histogram};
use crate::overlap::model::view::{Strip, View};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::collect;

/// Beyond this, the product of two fibers' weights would leave single precision.
const MAX_LOG_SCALE: f32 = 9.0;

/// Which cells the background is fitted to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Sample {
    /// Those in no layer. This frees an offset from a layer that has made up for it.
    Uncovered,
    /// Those in crossing fibers that belong to no layer. This also frees an offset that has kept
    /// its fiber out of one.
    Outside,
    All,
}

/// How to fit a background.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Plan {
    pub sample: Sample,
    /// The most passes over both axes.
    pub n_passes: usize,
    pub scope: Scope,
}

impl Plan {
    /// For a background that is nearly right already.
    pub fn update(sample: Sample) -> Self {
        Self { sample, n_passes: TUNING.n_update_passes, scope: Scope::Any }
    }

    /// For one that may be far off.
    pub fn afresh(sample: Sample, scope: Scope) -> Self {
        Self { sample, n_passes: TUNING.n_fresh_passes, scope }
    }
}

/// One fiber's sums for a step in its offset and in its scale.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct FiberSums {
    weight: f32,
    gradient: f32,
    squares: f32,
    inliers: f32,
    count: f32,
}

impl FiberSums {
    /// By Newton's step.
    pub fn offset(&self, current: f32) -> Estimate {
        Estimate { value: current + self.gradient / self.weight, information: self.weight }
    }

    pub fn log_scale(&self, current: f32) -> Estimate {
        if self.count < TUNING.short_fiber as f32 {
            return Estimate { value: 0.0, information: 0.0 };
        }
        let squares = (self.squares - self.gradient * self.gradient / self.weight)
            .max(ROUNDING * self.squares);
        let step =
            0.5 * (squares / self.inliers * self.count / (self.count - 1.0)).max(ROUNDING).ln();
        let value = (current + step).clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE);
        Estimate { value, information: SCALE_INFORMATION * self.count }
    }
}

pub(crate) fn fiber_sums(view: &View, axis: Axis, sample: Sample) -> Result<Vec<FiberSums>> {
    let skips_layers = sample != Sample::All;
    let all_fibers = &view.data.all_fibers[axis.other()];
    let outside = (sample == Sample::Outside).then(|| view.outsiders(axis.other())).transpose()?;
    let fibers = outside.as_ref().filter(|fibers| !fibers.is_empty()).unwrap_or(all_fibers);
    let of_tile = |strip: &Strip, places: &[u32]| {
        let mut sums = [[0.0; WIDTH]; 5];
        strip.scan(
            places,
            #[inline(always)]
            |_, cells| {
                let inverse_noise = cells.inverse_noise(view.background);
                let is_left_out = |k: usize| skips_layers && cells.inverse_layer_noise[k] > 0.0;
                let weight = lanes!(|k| if is_left_out(k) {
                    0.0
                } else {
                    inverse_noise[k] * inverse_noise[k]
                });
                let step =
                    view.data.frame.kind.reweight(&cells.x, &cells.model(), &weight, &[1.0; WIDTH]);
                let known = lanes!(|k| if weight[k] > 0.0 { 1.0 } else { 0.0 });
                let terms = [step.weight, step.gradient, step.squares, step.inliers, known];
                for (sum, term) in sums.iter_mut().zip(&terms) {
                    *sum = lanes!(|k| sum[k] + term[k]);
                }
            },
        );
        (0..places.len()).map(move |k| {
            let [weight, gradient, squares, inliers, count] = sums.each_ref().map(|sum| sum[k]);
            FiberSums { weight, gradient, squares, inliers, count }
        })
    };
    view.reduce(
        axis,
        fibers,
        |strip, places| places.chunks(WIDTH).flat_map(|places| of_tile(strip, places)).collect(),
        |mut first: Vec<_>, second| {
            first.extend(second);
            first
        },
    )
}

/// A background for the layers of `view`, from the one that it has.
pub(crate) fn fit(view: &View, plan: Plan) -> Result<Background> {
    let Plan { sample, n_passes, scope } = plan;
    let (data, kind) = (view.data, view.data.frame.kind);
    let mut background = view.background.clone();
    for _ in 0..n_passes {
        let mut change = 0.0f32;
        for axis in Axis::BOTH {
            let sums = fiber_sums(&View { background: &background, ..view.clone() }, axis, sample)?;
            let information = background.information(axis, background.density.scale);
            let Background { mut level, mut margins, mut density, .. } = background;
            let margin = &mut margins[axis];

            let estimates =
                collect(sums.iter().zip(&margin.offsets).map(|(sums, &a)| sums.offset(a)))?;
            let Corrections { common: aim, mut values } =
                choose(&estimates, information[0], scope, |lack| lack * lack)?;
            let common = approach(kind, level, level + aim) - level;
            for (value, &old) in values.iter_mut().zip(&margin.offsets) {
                if *value != 0.0 {
                    *value = approach(kind, old, aim + *value) - common;
                }
            }
            change = change.max(mean_square_step(&estimates, &margin.offsets, common, &values));
            (level, margin.offsets) = (level + common, values);
            if !kind.has_free_noise() {
                background = Background::new(kind, level, margins, density)?;
                continue;
            }

            let estimates =
                collect(sums.iter().zip(&margin.log_scales).map(|(sums, &s)| sums.log_scale(s)))?;
            let Corrections { common, mut values } =
                choose(&estimates, information[1], scope, scale_misfit)?;
            // Ties shrink a fiber's variance, and under a small scale its other cells would be
            // outliers.
            if data.frame.is_spiked() {
                values.iter_mut().for_each(|log_scale| *log_scale = log_scale.max(0.0));
            }
            change = change.max(mean_square_step(&estimates, &margin.log_scales, common, &values));
            margin.log_scales = values;
            let least = TUNING.finest_background.max(data.frame.resolution);
            density.scale = (density.scale * common.exp()).max(least).min(MAX_VALUE);
            background = Background::new(kind, level, margins, density)?;
        }
        if change < TUNING.settled_step {
            break;
        }
    }
    background.density = fit_density(&View { background: &background, ..view.clone() })?;
    Ok(background)
}

/// A step from `old` towards where Newton's method `aims`.
pub(crate) fn approach(kind: Kind, old: f32, aims: f32) -> f32 {
    (old + kind.damp(aims - old)).clamp(-kind.bound(), kind.bound())
}

/// The law of the residuals that the background of `view` codes.
pub(crate) fn fit_density(view: &View) -> Result<Density> {
    let background = view.background;
    if !background.kind.has_free_noise() {
        return Ok(background.density.clone());
    }
    Ok(Density::smooth(
        &histogram(view)?,
        background.density.scale,
        background.least_noise(view.data),
    ))
}

/// The misfit of a scale that is too small by this logarithm. One that is too large costs only its
/// logarithm.
fn scale_misfit(lack: f32) -> f32 {
    if lack > 0.0 { lack * lack } else { 0.5 * (2.0 * lack).exp_m1() - lack }
}

/// The mean square of the steps that the fibers took, in standard errors.
fn mean_square_step(estimates: &[Estimate], before: &[f32], common: f32, after: &[f32]) -> f32 {
    let steps = before.iter().zip(after).map(|(before, after)| common + after - before);
    let squares = steps.zip(estimates).map(|(step, estimate)| step * step * estimate.information);
    squares.sum::<f32>() / estimates.len() as f32
}

fn histogram(view: &View) -> Result<Histogram> {
    let per_scale = view.background.density.scale.recip();
    let has_own_noise = view.has_own_noise();
    let part = |strip: &Strip, places: &[u32]| {
        let mut histogram = Histogram::new();
        for places in places.chunks(WIDTH) {
            strip.scan(
                places,
                #[inline(always)]
                |_, cells| {
                    let (model, inverse_scales) = (cells.model(), &cells.inverse_scales);
                    histogram.add(
                        &lanes!(|k| (cells.x[k] - model[k]) * inverse_scales[k] * per_scale),
                        &lanes!(|k| if has_own_noise && cells.inverse_layer_noise[k] > 0.0 {
                            0.0
                        } else {
                            inverse_scales[k]
                        }),
                    );
                },
            );
        }
        histogram
    };
    let axis = view.data.longer_axis();
    view.reduce(axis, &view.data.all_fibers[axis.other()], part, Histogram::join)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlap::model::layer::Pattern;
    use crate::overlap::model::view::Overlap;
    use crate::overlap::testing::{matrix, model};
    use crate::testing::normal;

    #[test]
    fn only_the_fibers_that_need_corrections_get_them() {
        let data = matrix([80, 60], |i, j, rng| {
            normal(rng) * if j == 7 { 5.0 } else { 1.0 } + if i == 3 { 4.0 } else { 0.0 }
        });
        let model = model(&data, Overlap::Add, Pattern::CONSTANT, &[]);
        let background = fit(&model.view(), Plan::afresh(Sample::All, Scope::Any)).unwrap();
        let [rows, columns] = &background.margins;
        assert_eq!(background.n_corrections(), 2);
        assert!((f64::from(rows.offsets[3]) * data.frame.unit - 4.0).abs() < 0.4);
        assert!((columns.log_scales[7] - 5f32.ln()).abs() < 0.25);
    }
}
