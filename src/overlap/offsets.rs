//! Fits the background: which lines get an offset or a scale, and the law of what is left.

use super::background::{Background, SCALE_INFORMATION, price_corrections};
use super::density::{Density, Histogram};
use super::loss::Loss;
use super::price::Spread;
use super::scene::{Scene, Strip};
use super::tile::accumulate;
use crate::Result;
use crate::cells::Axis;
use crate::kernels::lanes::{WIDTH, lanes};
use crate::memory::{collect, zeros};

/// A shorter line gets no scale of its own.
const MIN_CELLS_FOR_SCALE: f32 = 8.0;
const MAX_LOG_SCALE: f32 = 9.0;
/// The background's noise is at least this share of the cells' own spread.
const MIN_SPREAD: f32 = 1e-3;

/// Which cells the background is fitted to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// Those in no layer. This frees an offset from a layer that has made up for it.
    Bare,
    All,
}

/// How to fit a background.
#[derive(Debug, Clone, Copy)]
pub(super) struct Recipe {
    pub evidence: Evidence,
    /// The most passes over both axes.
    pub n_passes: usize,
    /// No line of an axis gets an offset, or a scale, unless this share of them do.
    pub least_share: f64,
}

impl Recipe {
    pub const fn on(evidence: Evidence) -> Self {
        Self { evidence, n_passes: 2, least_share: 0.0 }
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

/// A line's best correction, and the information on it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Estimate {
    pub value: f32,
    pub information: f32,
}

impl LineSums {
    pub fn offset(&self, loss: Loss, current: f32) -> Estimate {
        let step = loss.damp(self.force / (self.weight + loss.inertia()));
        Estimate {
            value: (current + step).clamp(-loss.bound(), loss.bound()),
            information: self.weight,
        }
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
    let (loss, is_bare) = (scene.data.loss, evidence == Evidence::Bare);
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
        |strip, places| places.chunks(WIDTH).flat_map(|places| of_tile(strip, places)).collect(),
        |mut first: Vec<_>, second| {
            first.extend(second);
            first
        },
    )
}

/// A background for the layers of `scene`, from the one that it has.
pub(super) fn fit(scene: &Scene, recipe: Recipe) -> Result<Background> {
    let Recipe { evidence, n_passes, least_share } = recipe;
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
                collect(sums.iter().zip(&margin.offsets).map(|(sums, &a)| sums.offset(loss, a)))?;
            let (common, offsets) =
                correct(&estimates, information[0], least_share, |excess| excess * excess)?;
            change = change.max(unrest(&estimates, &margin.offsets, common, &offsets));
            (level, margin.offsets) =
                ((level + common).clamp(-loss.bound(), loss.bound()), offsets);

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
                let least_share = if data.frame.is_spiked() { f64::INFINITY } else { least_share };
                let (common, log_scales) = correct(&estimates, information[1], least_share, misfit)?;
                change = change.max(unrest(&estimates, &margin.log_scales, common, &log_scales));
                margin.log_scales = log_scales;
                density.spread = (density.spread * common.exp())
                    .max(MIN_SPREAD.max(data.frame.grain()))
                    .min(1e7);
            }
            background = Background::new(loss, level, margins, density)?;
        }
        if change < 0.5 {
            break;
        }
    }
    if loss == Loss::Student {
        let histogram = histogram(&Scene { background: &background, ..scene.clone() })?;
        background.density =
            Density::smooth(&histogram, background.density.spread, background.floor(data));
    }
    Ok(background)
}

/// The mean square of the steps that the lines took, in standard errors.
fn unrest(estimates: &[Estimate], before: &[f32], common: f32, after: &[f32]) -> f32 {
    let steps = before.iter().zip(after).map(|(before, after)| common + after - before);
    let squares = steps.zip(estimates).map(|(step, estimate)| step * step * estimate.information);
    squares.sum::<f32>() / estimates.len() as f32
}

/// Splits `estimates` into what is common to the lines, and the corrections that earn their price.
/// A line that goes without loses half its information times the `misfit` of its excess.
fn correct(
    estimates: &[Estimate],
    information: f64,
    least_share: f64,
    misfit: impl Fn(f32) -> f32,
) -> Result<(f32, Vec<f32>)> {
    let mut corrections = zeros(estimates.len())?;
    let mut lines = collect(0..estimates.len())?;
    lines.retain(|&line| estimates[line].information > 0.0 && estimates[line].value.is_finite());
    if lines.is_empty() {
        return Ok((0.0, corrections));
    }
    let half = lines.len() / 2;
    lines.select_nth_unstable_by(half, |&a, &b| estimates[a].value.total_cmp(&estimates[b].value));
    let median = estimates[lines[half]].value;
    let excess = |line: usize| estimates[line].value - median;
    let gain = |line: usize| f64::from(0.5 * estimates[line].information * misfit(excess(line)));
    let mut ranked = collect(lines.iter().map(|&line| (gain(line), line)))?;
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));

    let (mut spread, mut total, mut best) = (Spread::default(), 0.0, (0.0, Spread::default()));
    for &(gain, line) in ranked.iter().take_while(|_| least_share <= 1.0) {
        spread.add(excess(line));
        total += gain;
        let saving = total - price_corrections(&spread, estimates.len(), information);
        best = if saving > best.0 { (saving, spread) } else { best };
    }
    if (best.1.len() as f64) < least_share * ranked.len() as f64 {
        best.1 = Spread::default();
    }
    let (chosen, others) = ranked.split_at(best.1.len());
    let (mut sum, mut weight) = (0.0, f32::MIN_POSITIVE);
    for &(_, line) in others {
        sum += estimates[line].information * excess(line);
        weight += estimates[line].information;
    }
    // A few lines left over would move everything to their own chance values.
    let drift = if others.len() > chosen.len() { sum / weight } else { 0.0 };
    let (usual, variance) =
        (best.1.mean() as f32, (best.1.width(information) / information) as f32);
    for &(_, line) in chosen {
        let signal = variance * estimates[line].information;
        corrections[line] = usual + (excess(line) - usual) * signal / (1.0 + signal) - drift;
    }
    Ok((median + drift, corrections))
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
&lanes!(|k| if has_own_noise && seen.cover[k] > 0.0 { 0.0 } else { sharpness[k] }),
                            );
                        },
                    );
                },
            );
        }
        histogram
    };
    scene.sweep(scene.data.longer_axis(), part, Histogram::join)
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
    Ok(scene.sweep(axis, part, |a, b| a + b)? + layers + scene.background.price(scene.data.loss))
}
