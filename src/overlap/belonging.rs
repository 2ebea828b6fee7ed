//! How firmly each line belongs to each layer, for the fitted lines and for new rows.

use rayon::prelude::*;

use super::Fitted;
use super::background::{Background, Margin};
use super::corrections::Law;
use super::data::Data;
use super::layer::{Layer, Side, mean};
use super::offsets::{Evidence, approach, line_sums};
use super::price::Toll;
use super::scene::{Overlap, Scene};
use super::step::{Offer, offers};
use crate::Result;
use crate::cells::Axis;
use crate::memory::{collect, zeros};

/// New rows go through the layers three times, each after this many steps on their background.
const BACKGROUND_STEPS: [usize; 3] = [6, 2, 2];

/// Keeps a line on the side of the threshold where the search has put it.
const LEAST_EVIDENCE: f64 = 1e-3;

/// A line whose squared effect is below this share of the usual only echoes an added layer.
const ECHO: f64 = 0.04;

/// In a partition, a layer suits a line nearly as well as another if it saves less by at most this
/// many nats, times the root of the line's length.
const NEARLY: f64 = 0.3;

/// Every line of one axis, as one layer sees it.
#[derive(Debug, Clone, Default)]
pub struct Belonging {
    /// The nats that a line saves by belonging, after its price. Members have more than 0.
    pub evidence: Vec<f64>,
    /// The layer's own members, and those that other layers hide.
    pub side: Side,
}

/// What joining a fitted layer takes.
pub(super) struct Terms {
    toll: Toll,
    usual: [f32; 2],
    /// The mean square of the effect.
    power: f64,
}

/// The terms on which lines of `axis` join each layer of `scene`.
pub(super) fn terms(scene: &Scene, axis: Axis) -> Vec<Terms> {
    let of_layer = |(at, layer): (usize, &&Layer)| {
        let (toll, side) = (scene.without(at).bill(layer).toll(axis), &layer.sides[axis]);
        Terms { toll, usual: [mean(&side.shifts), mean(&side.slopes)], power: layer.power(axis) }
    };
    scene.layers.iter().enumerate().map(of_layer).collect()
}

/// For each layer, every line's offer to it on the bare background, after what that would net.
pub(super) fn bids(scene: &Scene, terms: &[Terms], axis: Axis) -> Result<Vec<Vec<(f64, Offer)>>> {
    let of_layer = |(layer, terms): (&&Layer, &Terms)| {
        let offers = offers(&scene.bare(), layer, axis, &scene.data.everyone[axis], terms.usual)?;
        collect(offers.into_iter().map(|offer| (terms.net(&offer), offer)))
    };
    scene.layers.par_iter().zip(terms).map(of_layer).collect()
}

/// Where layers partition `axis`, a line belongs to each that suits it nearly as well as any.
fn share_out(scene: &Scene, terms: &[Terms], axis: Axis) -> Result<Vec<Belonging>> {
    let bids = bids(scene, terms, axis)?;
    let slack = NEARLY * (scene.data.shape()[axis.other()] as f64).sqrt();
    let mut found = vec![Belonging::default(); bids.len()];
    for &line in &scene.data.everyone[axis] {
        let best = bids.iter().map(|bids| bids[line as usize].0).fold(f64::MIN, f64::max);
        for ((Belonging { evidence, side }, bids), layer) in
            found.iter_mut().zip(&bids).zip(&scene.layers)
        {
            let (net, offer) = bids[line as usize];
            let mut margin = net - (best - slack).max(0.0);
            if layer.members()[axis].binary_search(&line).is_ok() {
                margin = margin.max(LEAST_EVIDENCE);
            }
            evidence.push(margin);
            if margin > 0.0 {
                side.push(line, offer.shift, offer.slope);
            }
        }
    }
    Ok(found)
}

impl Terms {
    /// The nats that a line saves. However cheap it is to name, its cells must save some.
    fn net(&self, offer: &Offer) -> f64 {
        let net = offer.gain - self.toll.on(offer.shift, offer.slope).max(0.0);
        if net.is_nan() { f64::MIN } else { net }
    }

    /// The lines that would pay their way in `scene`.
    fn admit(&self, scene: &Scene, layer: &Layer, axis: Axis) -> Result<Side> {
        let mut side = Side::default();
        for offer in offers(scene, layer, axis, &scene.data.everyone[axis], self.usual)? {
            if self.net(&offer) > 0.0 {
                side.push(offer.line, offer.shift, offer.slope);
            }
        }
        Ok(side)
    }

    /// `scene` holds the other layers.
    fn weigh(&self, scene: &Scene, layer: &Layer, axis: Axis) -> Result<Belonging> {
        let (everyone, across) = (&scene.data.everyone[axis], &layer.sides[axis.other()]);
        let mut bids = offers(scene, layer, axis, everyone, self.usual)?;
        let mut evidence = collect(bids.iter().map(|offer| self.net(offer)))?;
        let is_member = |line: usize| layer.members()[axis].binary_search(&(line as u32)).is_ok();
        for (line, net) in evidence.iter_mut().enumerate() {
            *net = if is_member(line) { net.max(LEAST_EVIDENCE) } else { net.min(-LEAST_EVIDENCE) };
        }
        // A shift near 0 is as much part of a pattern as any other, but a slope near 0 is not.
        if scene.overlap == Overlap::Add && layer.pattern.has_slopes {
            for (net, offer) in evidence.iter_mut().zip(&bids).filter(|(net, _)| **net > 0.0) {
                let loudness = across.power(layer.level + offer.shift, offer.slope) / self.power;
                *net = if loudness < ECHO { loudness / ECHO - 1.0 } else { *net };
            }
        }
        // The description has no need of a line whose cells other layers already account for. Yet
        // it belongs if this layer fits them, and fits them as well as those do.
        if scene.overlap == Overlap::Replace && !scene.layers.is_empty() {
            let slack = 1.0 + (across.len() as f64).sqrt();
            let mut alone = offers(&scene.bare(), layer, axis, everyone, self.usual)?;
            alone.retain(|offer| self.net(offer) > 0.0);
            let lines = collect(alone.iter().map(|offer| offer.line))?;
            let on_top = offers(&scene.at(scene.layers.len()), layer, axis, &lines, self.usual)?;
            for (alone, on_top) in alone.iter().zip(on_top) {
                let net = self.net(alone);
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

/// How the lines of `axis` belong to each of `layers`, which stand in for those of `scene`.
fn weigh_all(
    scene: &Scene,
    layers: &[Layer],
    terms: &[Terms],
    axis: Axis,
) -> Result<Vec<Belonging>> {
    if scene.overlap == Overlap::Partition(axis) {
        return share_out(scene, terms, axis);
    }
    let layers = layers.par_iter().zip(terms).enumerate();
    layers.map(|(at, (layer, terms))| terms.weigh(&scene.without(at), layer, axis)).collect()
}

/// For each layer of `scene`, its rows and its columns.
pub(super) fn of_fitted(scene: &Scene) -> Result<Vec<[Belonging; 2]>> {
    let mut layers: Vec<Layer> = scene.layers.iter().copied().cloned().collect();
    let rows = weigh_all(scene, &layers, &terms(scene, Axis::Rows), Axis::Rows)?;
    // A hidden column must fit the hidden rows too.
    for (layer, rows) in layers.iter_mut().zip(&rows).filter(|_| scene.overlap == Overlap::Replace)
    {
        layer.sides[Axis::Rows] = rows.side.clone();
    }
    let columns = weigh_all(scene, &layers, &terms(scene, Axis::Columns), Axis::Columns)?;
    Ok(rows.into_iter().zip(columns).map(<[_; 2]>::from).collect())
}

/// For each layer of `fitted`, the rows of `data`. No row's answer depends on the other rows.
pub(super) fn of_new_rows(data: &Data, fitted: &Fitted) -> Result<Vec<Belonging>> {
    let (axis, overlap, old) = (Axis::Rows, fitted.overlap, &fitted.background);
    let terms = terms(&Scene::new(data, old, overlap, &fitted.layers), axis);
    let margins = [Margin::plain(data, axis)?, old.margins[Axis::Columns].clone()];
    let mut background = Background::new(data.loss, old.level, margins, old.density.clone())?;
    let mut layers = fitted.layers.clone();
    layers.iter_mut().for_each(|layer| layer.sides[axis] = Side::default());
    let is_partition = overlap == Overlap::Partition(axis);
    for &n_steps in &BACKGROUND_STEPS[..if is_partition { 1 } else { BACKGROUND_STEPS.len() }] {
        for _ in (0..n_steps).filter(|_| !old.margins[axis].is_plain()) {
            let scene = Scene::new(data, &background, overlap, &layers);
            background = correct_rows(&scene, &old.margins[axis])?;
        }
        for (at, terms) in terms.iter().enumerate().filter(|_| !is_partition) {
            let scene = Scene::new(data, &background, overlap, &layers).without(at);
            layers[at].sides[axis] = terms.admit(&scene, &layers[at], axis)?;
        }
    }
    weigh_all(&Scene::new(data, &background, overlap, &layers), &layers, &terms, axis)
}

/// The background after a step in each new row's offset and scale, under the laws of the `old`.
fn correct_rows(scene: &Scene, old: &Margin) -> Result<Background> {
    let (loss, mut margins) = (scene.data.loss, scene.background.margins.clone());
    let sums = line_sums(scene, Axis::Rows, Evidence::All)?;
    let margin = &mut margins[Axis::Rows];
    let [mut offsets, mut log_scales] = [zeros(sums.len())?, zeros(sums.len())?];
    let [offset_law, scale_law] = [&old.offsets, &old.log_scales].map(|values| Law::of(values));
    for (row, sums) in sums.iter().enumerate() {
        let aim = offset_law.shrink(sums.offset(margin.offsets[row]));
        offsets[row] = if aim == 0.0 { 0.0 } else { approach(loss, margin.offsets[row], aim) };
        log_scales[row] = scale_law.shrink(sums.log_scale(margin.log_scales[row]));
    }
    (margin.offsets, margin.log_scales) = (offsets, log_scales);
    Background::new(loss, scene.background.level, margins, scene.background.density.clone())
}
