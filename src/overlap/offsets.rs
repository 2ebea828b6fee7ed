//! Fits the background: which lines get an offset or a scale, and the law of what is left.

use super::background::{Background, SCALE_INFORMATION};
use super::corrections::{Corrections, Estimate, Reach, choose};
use super::density::{Density, Histogram};
use super::loss::Loss;
use super::scene::{Scene, Strip};
use super::tile::accumulate;
use crate::Result;
use crate::cells::Axis;
use crate::kernels::lanes::{WIDTH, lanes};
use crate::memory::collect;

/// A shorter line gets no scale of its own.
const MIN_CELLS_FOR_SCALE: f32 = 8.0;
const MAX_LOG_SCALE: f32 = 9.0;
/// The background's noise is at least this share of the cells' own spread.
const MIN_SPREAD: f32 = 1e-3;

/// The background resolves ties a little better than any layer may, so none gains by them alone.
const SHARPER: f32 = 0.75;

/// Which cells the background is fitted to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// Those in no layer. This frees an offset from a layer that has made up for it.
    Bare,
    /// Those in crossing lines that belong to no layer. This also frees an offset that has kept its
    /// line out of one.
    Outside,
    All,
}

/// How to fit a background.
#[derive(Debug, Clone, Copy)]
pub(super) struct Recipe {
    pub evidence: Evidence,
    /// The most passes over both axes.
    pub n_passes: usize,
    pub reach: Reach,
}

impl Recipe {
    pub const fn on(evidence: Evidence) -> Self {
        Self { evidence, n_passes: 2, reach: Reach::Any }
    }
}

/// How one line's cells pull on its offset and on its scale.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct LineSums {
    weight: f32,
    force: f32,
    strain: f32,
    trust: f32,
    count: f32,
}

impl LineSums {
    /// By Newton's step, which [`approach`] tempers.
    pub fn offset(&self, current: f32) -> Estimate {
        Estimate { value: current + self.force / self.weight, information: self.weight }
    }

    pub fn log_scale(&self, current: f32) -> Estimate {
        if self.count < MIN_CELLS_FOR_SCALE {
            return Estimate { value: 0.0, information: 0.0 };
        }
        let strain = (self.strain - self.force * self.force / self.weight).max(1e-4 * self.strain);
        let step = 0.5 * (strain / self.trust * self.count / (self.count - 1.0)).max(1e-4).ln();
        let value = (current + step).clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE);
        Estimate { value, information: SCALE_INFORMATION as f32 * self.count }
    }
}

pub(super) fn line_sums(scene: &Scene, axis: Axis, evidence: Evidence) -> Result<Vec<LineSums>> {
    let (loss, is_bare) = (scene.data.loss, evidence != Evidence::All);
    let everyone = &scene.data.everyone[axis.other()];
    let outside =
        (evidence == Evidence::Outside).then(|| scene.outsiders(axis.other())).transpose()?;
    let lines =
        outside.as_ref().filter(|lines| 5 * lines.len() >= everyone.len()).unwrap_or(everyone);
    let of_tile = |strip: &Strip, places: &[u32]| {
        let mut sums = [[0.0; WIDTH]; 5];
        scene.data.simd.enter(
            #[inline(always)]
            || {
                strip.scan(
                    places,
                    #[inline(always)]
                    |_, seen| {
                        let acuity = seen.acuity(scene.background);
                        let is_left_out = |k: usize| is_bare && seen.cover[k] > 0.0;
                        let weight =
                            lanes!(|k| if is_left_out(k) { 0.0 } else { acuity[k] * acuity[k] });
                        let pull = loss.pull(&seen.x, &seen.model(), &weight, &[1.0; WIDTH]);
                        let known = lanes!(|k| if weight[k] > 0.0 { 1.0 } else { 0.0 });
                        let terms = [pull.weight, pull.force, pull.strain, pull.trust, known];
                        for (sum, term) in sums.iter_mut().zip(&terms) {
                            *sum = lanes!(|k| sum[k] + term[k]);
                        }
                    },
                );
            },
        );
        (0..places.len()).map(move |k| {
            let [weight, force, strain, trust, count] = sums.each_ref().map(|sum| sum[k]);
            LineSums { weight, force, strain, trust, count }
        })
    };
    scene.sweep(
        axis,
        lines,
        |strip, places| places.chunks(WIDTH).flat_map(|places| of_tile(strip, places)).collect(),
        |mut first: Vec<_>, second| {
            first.extend(second);
            first
        },
    )
}

/// A background for the layers of `scene`, from the one that it has.
pub(super) fn fit(scene: &Scene, recipe: Recipe) -> Result<Background> {
    let Recipe { evidence, n_passes, reach } = recipe;
    let (data, loss) = (scene.data, scene.data.loss);
    let mut background = scene.background.clone();
    for _ in 0..n_passes {
        let mut change = 0.0f32;
        for axis in Axis::BOTH {
            let sums =
                line_sums(&Scene { background: &background, ..scene.clone() }, axis, evidence)?;
            let information = background.information(loss, axis);
            let Background { mut level, mut margins, mut density, .. } = background;
            let margin = &mut margins[axis];

            let estimates =
                collect(sums.iter().zip(&margin.offsets).map(|(sums, &a)| sums.offset(a)))?;
            let Corrections { common, mut values } =
                choose(&estimates, information[0], reach, |lack| lack * lack)?;
            let lift = approach(loss, level, level + common) - level;
            for (value, &old) in
                values.iter_mut().zip(&margin.offsets).filter(|(value, _)| **value != 0.0)
            {
                *value = approach(loss, old, common + *value) - lift;
            }
            change = change.max(unrest(&estimates, &margin.offsets, lift, &values));
            (level, margin.offsets) = (level + lift, values);

            if loss == Loss::Student {
                let estimates = collect(
                    sums.iter().zip(&margin.log_scales).map(|(sums, &s)| sums.log_scale(s)),
                )?;
                // A scale that is too large costs only its logarithm.
                let misfit = |excess: f32| {
                    if excess > 0.0 {
                        excess * excess
                    } else {
                        0.5 * (2.0 * excess).exp_m1() - excess
                    }
                };
                let reach = if data.frame.is_spiked() { Reach::None } else { reach };
                let Corrections { common, values: log_scales } =
                    choose(&estimates, information[1], reach, misfit)?;
                change = change.max(unrest(&estimates, &margin.log_scales, common, &log_scales));
                margin.log_scales = log_scales;
                density.spread = (density.spread * common.exp())
                    .max(MIN_SPREAD.max(data.frame.grain()))
                    .min(1e7);
            }
            background = Background::new(loss, level, margins, density)?;
        }
        if change < 0.1 {
            break;
        }
    }
    if loss == Loss::Student {
        let histogram = histogram(&Scene { background: &background, ..scene.clone() })?;
        background.density = Density::smooth(
            &histogram,
            background.density.spread,
            SHARPER * background.floor(data),
        );
    }
    Ok(background)
}

/// A step from `old` towards where Newton's method `aims`.
pub(super) fn approach(loss: Loss, old: f32, aims: f32) -> f32 {
    (old + loss.damp(aims - old)).clamp(-loss.bound(), loss.bound())
}

/// The mean square of the steps that the lines took, in standard errors.
fn unrest(estimates: &[Estimate], before: &[f32], common: f32, after: &[f32]) -> f32 {
    let steps = before.iter().zip(after).map(|(before, after)| common + after - before);
    let squares = steps.zip(estimates).map(|(step, estimate)| step * step * estimate.information);
    squares.sum::<f32>() / estimates.len() as f32
}

fn histogram(scene: &Scene) -> Result<Histogram> {
    let per_spread = scene.background.density.spread.recip();
    let has_own_noise = scene.has_own_noise();
    let part = |strip: &Strip, places: &[u32]| {
        let mut histogram = Histogram::new();
        for places in places.chunks(WIDTH) {
            scene.data.simd.enter(
                #[inline(always)]
                || {
                    strip.scan(
                        places,
                        #[inline(always)]
                        |_, seen| {
                            let (model, sharpness) = (seen.model(), &seen.sharpness);
                            histogram.add(
                                &lanes!(|k| (seen.x[k] - model[k]) * sharpness[k] * per_spread),
                                &lanes!(|k| if has_own_noise && seen.cover[k] > 0.0 {
                                    0.0
                                } else {
                                    sharpness[k]
                                }),
                            );
                        },
                    );
                },
            );
        }
        histogram
    };
    let axis = scene.data.longer_axis();
    scene.sweep(axis, &scene.data.everyone[axis.other()], part, Histogram::join)
}

/// The whole description length, in nats, worked out afresh.
pub(super) fn measure(scene: &Scene) -> Result<f64> {
    let axis = scene.data.longer_axis();
    let log_scales = scene.background.margins.each_ref().map(|margin| &margin.log_scales);
    let of_tile = |strip: &Strip, places: &[u32]| {
        let mut sums = [0.0; WIDTH];
        let own = crate::kernels::lanes::gather(log_scales[axis], places, 0.0);
        scene.data.simd.enter(
            #[inline(always)]
            || {
                strip.scan(
                    places,
                    #[inline(always)]
                    |line, seen| {
                        let (cost, across) = (seen.cost(scene), log_scales[axis.other()][line]);
                        let scaled = lanes!(|k| cost[k] + own[k] + across);
                        accumulate(
                            &mut sums,
                            &lanes!(|k| if seen.sharpness[k] > 0.0 { scaled[k] } else { 0.0 }),
                        );
                    },
                );
            },
        );
        sums.iter().sum::<f64>()
    };
    let part = |strip: &Strip, places: &[u32]| -> f64 {
        places.chunks(WIDTH).map(|places| of_tile(strip, places)).sum()
    };
    let (mut beneath, mut layers) = (scene.bare(), 0.0);
    for &layer in &scene.layers {
        layers += beneath.bill(layer).total();
        beneath.layers.push(layer);
    }
    Ok(scene.sweep(axis, &scene.data.everyone[axis.other()], part, |a, b| a + b)?
        + layers
        + scene.background.price(scene.data.loss))
}
