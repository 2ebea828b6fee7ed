//! How firmly each line belongs to each layer, for the fitted lines and for new rows.

use rayon::prelude::*;

use super::Fitted;
use super::background::{Background, Margin};
use super::data::Data;
use super::layer::{Layer, Side, mean};
use super::loss::Loss;
use super::offsets::{Estimate, Evidence, line_sums};
use super::price::{Bill, Spread, Toll};
use super::scene::{Overlap, Scene};
use super::step::offers;
use crate::Result;
use crate::cells::Axis;
use crate::memory::{collect, zeros};

/// New rows go through the layers this often.
const N_SWEEPS: usize = 3;

/// Every line of one axis, as one layer sees it.
#[derive(Debug, Clone, Default)]
pub struct Belonging {
    /// The nats that a line saves by belonging, after its price. Members have more than 0.
    pub evidence: Vec<f64>,
    /// The layer's own members, and those that other layers hide.
    pub side: Side,
}

/// What joining a fitted layer takes.
struct Terms {
    toll: Toll,
    usual: [f32; 2],
}

impl Terms {
    fn new(layer: &Layer, loss: Loss, background: &Background, axis: Axis) -> Self {
        let (toll, side) =
            (Bill::new(layer, loss, &background.weights).toll(axis), &layer.sides[axis]);
        Self { toll, usual: [mean(&side.shifts), mean(&side.slopes)] }
    }

    /// The lines that would pay their way in `scene`.
    fn admit(&self, scene: &Scene, layer: &Layer, axis: Axis) -> Result<Side> {
        let mut side = Side::default();
        for offer in offers(scene, layer, axis, &scene.data.everyone[axis], self.usual)? {
            if offer.gain > self.toll.on(offer.shift, offer.slope).max(0.0) {
                side.push(offer.line, offer.shift, offer.slope);
            }
        }
        Ok(side)
    }

    /// `scene` holds the other layers.
    fn weigh(&self, scene: &Scene, layer: &Layer, axis: Axis) -> Result<Belonging> {
        let (everyone, across) = (&scene.data.everyone[axis], &layer.sides[axis.other()]);
        let mut bids = offers(scene, layer, axis, everyone, self.usual)?;
        let mut evidence = collect(bids.iter().map(|offer| {
            let net = offer.gain - self.toll.on(offer.shift, offer.slope).max(0.0);
            if net.is_nan() { f64::MIN } else { net }
        }))?;
        let is_member = |line: usize| layer.members()[axis].binary_search(&(line as u32)).is_ok();
        for (line, net) in evidence.iter_mut().enumerate() {
            *net = if is_member(line) { net.max(1e-3) } else { net.min(-1e-3) };
        }
        // The description has no need of a line whose cells other layers already account for. Yet
        // it belongs if this layer fits them, and fits them as well as those do.
        if scene.overlap == Overlap::Replace && !scene.layers.is_empty() {
            let slack = 1.0 + (across.len() as f64).sqrt();
            let mut alone = offers(&scene.bare(), layer, axis, everyone, self.usual)?;
            alone.retain(|offer| offer.gain > self.toll.on(offer.shift, offer.slope).max(0.0));
            let lines = collect(alone.iter().map(|offer| offer.line))?;
            let on_top = offers(&scene.at(scene.layers.len()), layer, axis, &lines, self.usual)?;
            for (alone, on_top) in alone.iter().zip(on_top) {
                let net = alone.gain - self.toll.on(alone.shift, alone.slope).max(0.0);
                let line = alone.line as usize;
                if on_top.gain > -slack.min(0.25 * net) && net > evidence[line] {
                    (evidence[line], bids[line]) = (net, *alone);
                }
            }
        }
        let (own, mut side) = (&layer.sides[axis], Side::default());
        for offer in bids.iter().filter(|offer| evidence[offer.line as usize] > 0.0) {
            match own.members.binary_search(&offer.line) {
                Ok(at) => side.push(offer.line, own.shifts[at], own.slopes[at]),
                Err(_) => side.push(offer.line, offer.shift, offer.slope),
            }
        }
        Ok(Belonging { evidence, side })
    }
}

/// For each layer of `scene`, its rows and its columns.
pub(super) fn of_fitted(scene: &Scene) -> Result<Vec<[Belonging; 2]>> {
    let of_layer = |(at, layer): (usize, &&Layer)| {
        let weigh = |axis: Axis| {
            Terms::new(layer, scene.data.loss, scene.background, axis).weigh(
                &scene.without(at),
                layer,
                axis,
            )
        };
        Ok([weigh(Axis::Rows)?, weigh(Axis::Columns)?])
    };
    scene.layers.par_iter().enumerate().map(of_layer).collect()
}

/// For each layer of `fitted`, the rows of `data`. No row's answer depends on the other rows.
pub(super) fn of_new_rows(data: &Data, fitted: &Fitted) -> Result<Vec<Belonging>> {
    let (axis, overlap, old) = (Axis::Rows, fitted.overlap, &fitted.background);
    let terms: Vec<_> =
        fitted.layers.iter().map(|layer| Terms::new(layer, data.loss, old, axis)).collect();
    let margins = [Margin::plain(data, axis)?, old.margins[Axis::Columns].clone()];
    let mut background = Background::new(data.loss, old.level, margins, old.density.clone())?;
    let mut layers = fitted.layers.clone();
    layers.iter_mut().for_each(|layer| layer.sides[axis] = Side::default());
    for sweep in 0..N_SWEEPS {
        for _ in 0..if old.margins[axis].is_plain() {
            0
        } else if sweep == 0 {
            6
        } else {
            2
        } {
            background =
                correct_rows(&Scene::new(data, &background, overlap, &layers), &old.margins[axis])?;
        }
        for (at, terms) in terms.iter().enumerate() {
            let scene = Scene::new(data, &background, overlap, &layers).without(at);
            layers[at].sides[axis] = terms.admit(&scene, &layers[at], axis)?;
        }
    }
    let scene = Scene::new(data, &background, overlap, &layers);
    let layers = layers.par_iter().zip(&terms).enumerate();
    layers.map(|(at, (layer, terms))| terms.weigh(&scene.without(at), layer, axis)).collect()
}

/// The background after a step in each new row's offset and scale, under the laws of the `old`.
fn correct_rows(scene: &Scene, old: &Margin) -> Result<Background> {
    let (loss, mut margins) = (scene.data.loss, scene.background.margins.clone());
    let sums = line_sums(scene, Axis::Rows, Evidence::All)?;
    let margin = &mut margins[Axis::Rows];
    let [mut offsets, mut log_scales] = [zeros(sums.len())?, zeros(sums.len())?];
    let [offset_law, scale_law] = [&old.offsets, &old.log_scales].map(|values| Law::of(values));
    for (row, sums) in sums.iter().enumerate() {
        offsets[row] = offset_law.shrink(sums.offset(loss, margin.offsets[row]));
        log_scales[row] = scale_law.shrink(sums.log_scale(margin.log_scales[row]));
    }
    (margin.offsets, margin.log_scales) = (offsets, log_scales);
    Background::new(loss, scene.background.level, margins, scene.background.density.clone())
}

/// How often the fitted rows had a correction, and how large.
struct Law {
    share: f32,
    mean: f32,
    variance: f32,
}

impl Law {
    fn of(values: &[f32]) -> Self {
        let spread = Spread::of_nonzero(values);
        let share = spread.len() as f32 / values.len() as f32;
        Self { share, mean: spread.mean() as f32, variance: spread.variance() as f32 }
    }

    /// The likelier of no correction, and of the estimate drawn towards the usual one.
    fn shrink(&self, Estimate { value, information }: Estimate) -> f32 {
        // A few fitted corrections do not show how far another may lie.
        let signal = (self.variance + 0.25 * self.mean * self.mean) * information;
        let stray = (value - self.mean).powi(2) * information / (1.0 + signal) + signal.ln_1p();
        let log_odds =
            (self.share / (1.0 - self.share)).ln() + 0.5 * (value * value * information - stray);
        if log_odds > 0.0 { self.mean + (value - self.mean) * signal / (1.0 + signal) } else { 0.0 }
    }
}
