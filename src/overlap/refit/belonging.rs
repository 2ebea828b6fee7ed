//! How firmly each fiber belongs to each layer, for the fitted fibers and for new rows.

use rayon::prelude::*;

use super::background::{Sample, approach, fiber_sums};
use super::corrections::Prior;
use super::members::{Candidate, candidates};
use crate::matrix::Axis;
use crate::overlap::model::background::{Background, Margin};
use crate::overlap::model::blocks::Blocks;
use crate::overlap::model::data::Data;
use crate::overlap::model::layer::{Layer, Side, mean};
use crate::overlap::model::ties::Counts;
use crate::overlap::model::view::{Overlap, View};
use crate::overlap::objective::price::{LayerPrice, MemberPrice};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};

/// Keeps a fiber on the side of the threshold where the search has put it.
const LEAST_EVIDENCE: f64 = 1e-3;

/// Every fiber of one axis, as one layer sees it.
#[derive(Debug, Clone, Default)]
pub struct Belonging {
    /// The nats that a fiber saves by belonging, after its price. Members have more than 0.
    pub evidence: Vec<f64>,
    /// The layer's own members, and those that other layers hide.
    pub side: Side,
}

/// What joining a fitted layer takes.
struct Terms {
    price: MemberPrice,
    usual: [f32; 2],
    /// The mean square of the effect.
    power: f64,
}

/// The terms on which fibers of `axis` join each layer of `view`.
fn terms(view: &View, axis: Axis) -> Vec<Terms> {
    let of_layer = |layer: &&Layer| {
        let (price, side) = (LayerPrice::new(view, layer).of_member(axis), &layer.sides[axis]);
        Terms { price, usual: [mean(&side.shifts), mean(&side.slopes)], power: layer.power(axis) }
    };
    view.layers.iter().map(of_layer).collect()
}

impl Terms {
    /// The nats that a fiber saves. However cheap it is to name, its cells must save some.
    fn net(&self, candidate: &Candidate) -> f64 {
        let net = candidate.gain - self.price.on(candidate.shift, candidate.slope).max(0.0);
        if net.is_nan() { f64::MIN } else { net }
    }

    /// The fibers that would pay their way in `view`.
    fn admit(&self, view: &View, layer: &Layer, axis: Axis) -> Result<Side> {
        let mut side = Side::default();
        for candidate in candidates(view, layer, axis, &view.data.all_fibers[axis], self.usual)? {
            if self.net(&candidate) > 0.0 {
                side.push(candidate.fiber, candidate.shift, candidate.slope);
            }
        }
        Ok(side)
    }

    /// `view` holds the other layers.
    fn weigh(&self, view: &View, layer: &Layer, axis: Axis) -> Result<Belonging> {
        let (all_fibers, across) = (&view.data.all_fibers[axis], &layer.sides[axis.other()]);
        let mut fits = candidates(view, layer, axis, all_fibers, self.usual)?;
        let mut evidence = collect(fits.iter().map(|candidate| self.net(candidate)))?;
        let is_member = |fiber: usize| layer.members()[axis].binary_search(&(fiber as u32)).is_ok();
        for (fiber, net) in evidence.iter_mut().enumerate() {
            *net =
                if is_member(fiber) { net.max(LEAST_EVIDENCE) } else { net.min(-LEAST_EVIDENCE) };
        }
        // A shift near 0 is as much part of a pattern as any other, but a slope near 0 is not.
        if view.overlap == Overlap::Add && layer.pattern.has_slopes {
            for (net, candidate) in evidence.iter_mut().zip(&fits).filter(|(net, _)| **net > 0.0) {
                let share =
                    across.power(layer.level + candidate.shift, candidate.slope) / self.power;
                *net = if share < TUNING.faint_power {
                    share / TUNING.faint_power - 1.0
                } else {
                    *net
                };
            }
        }
        // The description has no need of a fiber whose cells other layers already account for. Yet
        // it belongs if this layer fits them, and fits them as well as those do.
        if view.overlap == Overlap::Replace && !view.layers.is_empty() {
            // Two equally good fits differ by about the root of the number of cells.
            let slack = 1.0 + (across.len() as f64).sqrt();
            let mut alone =
                candidates(&view.without_layers(), layer, axis, all_fibers, self.usual)?;
            alone.retain(|candidate| self.net(candidate) > 0.0);
            let fibers = collect(alone.iter().map(|candidate| candidate.fiber))?;
            let on_top = candidates(&view.at(view.layers.len()), layer, axis, &fibers, self.usual)?;
            for (alone, on_top) in alone.iter().zip(on_top) {
                let net = self.net(alone);
                let fiber = alone.fiber as usize;
                if on_top.gain > -slack && net > evidence[fiber] {
                    (evidence[fiber], fits[fiber]) = (net, *alone);
                }
            }
        }
        let (own, mut side) = (&layer.sides[axis], Side::default());
        for candidate in fits.iter().filter(|candidate| evidence[candidate.fiber as usize] > 0.0) {
            match own.members.binary_search(&candidate.fiber) {
                Ok(at) => side.push(candidate.fiber, own.shifts[at], own.slopes[at]),
                Err(_) => side.push(candidate.fiber, candidate.shift, candidate.slope),
            }
        }
        Ok(Belonging { evidence, side })
    }
}

/// How the fibers of `axis` belong to each of `layers`, which stand in for those of `view`.
fn weigh_all(view: &View, layers: &[Layer], terms: &[Terms], axis: Axis) -> Result<Vec<Belonging>> {
    let layers = layers.par_iter().zip(terms).enumerate();
    layers.map(|(at, (layer, terms))| terms.weigh(&view.without(at), layer, axis)).collect()
}

/// For each layer of `view`, its rows and its columns.
pub(crate) fn of_fitted(view: &View) -> Result<Vec<[Belonging; 2]>> {
    let mut layers: Vec<Layer> = view.layers.iter().copied().cloned().collect();
    let rows = weigh_all(view, &layers, &terms(view, Axis::Rows), Axis::Rows)?;
    // A hidden column must fit the hidden rows too.
    for (layer, rows) in layers.iter_mut().zip(&rows).filter(|_| view.overlap == Overlap::Replace) {
        layer.sides[Axis::Rows] = rows.side.clone();
    }
    let columns = weigh_all(view, &layers, &terms(view, Axis::Columns), Axis::Columns)?;
    Ok(rows.into_iter().zip(columns).map(<[_; 2]>::from).collect())
}

/// For each layer of `fitted`, the rows of `data`. No row's answer depends on the other rows.
pub(crate) fn of_new_rows(data: &Data, fitted: &Blocks) -> Result<Vec<Belonging>> {
    let (axis, overlap, old) = (Axis::Rows, fitted.overlap, &fitted.background);
    let terms = terms(&View::new(data, old, overlap, &fitted.layers), axis);
    let ties = if old.has_ties() { Counts::new(data, axis)?.to_ties()? } else { Vec::new() };
    let margins = [Margin::plain(data, axis, ties)?, old.margins[Axis::Columns].clone()];
    let mut background = Background::new(old.kind, old.level, margins, old.density.clone())?;
    let mut layers = fitted.layers.clone();
    layers.iter_mut().for_each(|layer| layer.sides[axis] = Side::default());
    for round in 0..TUNING.n_placement_rounds {
        let n_steps = if round == 0 { TUNING.n_fresh_passes } else { TUNING.n_update_passes };
        for _ in (0..n_steps).filter(|_| !old.margins[axis].is_plain()) {
            let view = View::new(data, &background, overlap, &layers);
            background = correct_rows(&view, &old.margins[axis])?;
        }
        for (at, terms) in terms.iter().enumerate() {
            let view = View::new(data, &background, overlap, &layers).without(at);
            layers[at].sides[axis] = terms.admit(&view, &layers[at], axis)?;
        }
    }
    weigh_all(&View::new(data, &background, overlap, &layers), &layers, &terms, axis)
}

/// The background after a step in each new row's offset and scale, under the priors of the `old`.
fn correct_rows(view: &View, old: &Margin) -> Result<Background> {
    let (kind, mut margins) = (view.background.kind, view.background.margins.clone());
    let sums = fiber_sums(view, Axis::Rows, Sample::All)?;
    let margin = &mut margins[Axis::Rows];
    let [mut offsets, mut log_scales] = [zeros(sums.len())?, zeros(sums.len())?];
    let [offset_prior, scale_prior] =
        [&old.offsets, &old.log_scales].map(|values| Prior::of(values));
    for (row, sums) in sums.iter().enumerate() {
        let aim = offset_prior.shrink(sums.offset(margin.offsets[row]));
        offsets[row] = if aim == 0.0 { 0.0 } else { approach(kind, margin.offsets[row], aim) };
        log_scales[row] = scale_prior.shrink(sums.log_scale(margin.log_scales[row]));
    }
    (margin.offsets, margin.log_scales) = (offsets, log_scales);
    Background::new(kind, view.background.level, margins, view.background.density.clone())
}
