//! Chooses a layer's members, one side at a time, until it saves no more.

use super::newton::Sums;
use crate::kernels::lanes::{WIDTH, at_least, lanes};
use crate::matrix::Axis;
use crate::overlap::model::layer::{Layer, Pattern, Side, mean};
use crate::overlap::model::view::View;
use crate::overlap::objective::price::{LayerPrice, MemberPrice, SideMoments};
use crate::overlap::objective::submatrix::{Scored, Submatrix};
use crate::overlap::objective::tile::{Coefficients, Tile};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::collect;

/// One fiber alone would make any values a pattern.
pub(crate) const MIN_MEMBERS: usize = 2;
/// Ranks a faint fiber after all others, and still in the order of its loss.
const LAST: f64 = 1e9;

/// What a fiber would bring to a layer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub fiber: u32,
    pub shift: f32,
    pub slope: f32,
    /// The nats that its cells would save.
    pub gain: f64,
    /// How many of them are known and visible.
    pub n_cells: f32,
}

impl Candidate {
    /// Whether its cells save more than `rate_needed` nats each.
    fn exceeds(&self, rate_needed: f64) -> bool {
        self.gain > rate_needed * f64::from(self.n_cells)
    }
}

/// The nats that a member's cells must save each, given the `candidates` that pay their `price`.
fn least_rate(candidates: &[Candidate], price: &MemberPrice) -> f64 {
    let paying = candidates
        .iter()
        .filter(|candidate| candidate.gain > price.on(candidate.shift, candidate.slope).max(0.0));
    let mut rates: Vec<(f64, f64)> = paying
        .map(|candidate| (candidate.gain / f64::from(candidate.n_cells), candidate.gain))
        .collect();
    rates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    // The median goes by gain, so that many faint fibers cannot lower it.
    let mut rest = 0.5 * rates.iter().map(|rate| rate.1).sum::<f64>();
    let median = rates.iter().find(|rate| {
        rest -= rate.1;
        rest <= 0.0
    });
    median.map_or(0.0, |rate| TUNING.faint_gain * rate.0)
}

/// Fits each of the `fibers` of `axis` to the other side of `layer`, from the `usual` coefficients.
pub(crate) fn candidates(
    view: &View,
    layer: &Layer,
    axis: Axis,
    fibers: &[u32],
    usual: [f32; 2],
) -> Result<Vec<Candidate>> {
    let strip = view.strip(axis, layer.members()[axis.other()]);
    // The first pass is by plain least squares.
    let n_passes = if layer.pattern.n_free(axis) == 0 { 0 } else { 1 + TUNING.n_newton_steps };
    let tiles = strip.map_tiles(fibers, |tile: &mut Tile, _, places| {
        tile.load(&strip, places)?;
        let mut own = Coefficients { shifts: [usual[0]; WIDTH], slopes: [usual[1]; WIDTH] };
        let mut precision = [0.0; WIDTH];
        for _ in 0..n_passes {
            let sums = Sums::new(tile, view, layer, axis, &own, &precision);
            let squares = sums.solve(view, layer, axis, 0.0, &mut own);
            // Precision rises by degrees, or a fiber would settle on the few cells nearest to it.
            let finest = layer.noise * layer.noise;
            precision =
                lanes!(|k| 1.0 / at_least(TUNING.annealing * squares[k] / sums.inliers[k], finest));
        }
        Ok((own, tile.gains(view, layer, axis, &own), tile.n_known))
    })?;
    collect(fibers.iter().enumerate().map(|(at, &fiber)| {
        let ((own, gains, n_known), lane) = (&tiles[at / WIDTH], at % WIDTH);
        Candidate {
            fiber,
            shift: own.shifts[lane],
            slope: own.slopes[lane],
            gain: gains[lane],
            n_cells: n_known[lane],
        }
    }))
}

/// Gives `layer` the members of `axis` that save most, and at least `quota` of them.
pub(crate) fn choose(view: &View, layer: &mut Layer, axis: Axis, quota: usize) -> Result<()> {
    let mut layer_price = LayerPrice::new(view, layer);
    let (price, weights) = (layer_price.of_member(axis), &view.background.weights[axis]);
    let fibers = &view.data.all_fibers[axis];
    let side = &layer.sides[axis];
    let candidates =
        candidates(view, layer, axis, fibers, [mean(&side.shifts), mean(&side.slopes)])?;
    let rate_needed = least_rate(&candidates, &price);
    let mut ranked: Vec<(f64, Candidate)> = candidates
        .into_iter()
        .map(|candidate| (candidate.gain - price.on(candidate.shift, candidate.slope), candidate))
        .map(|(net, candidate)| {
            (if candidate.exceeds(rate_needed) { net } else { net.min(0.0) - LAST }, candidate)
        })
        // A fiber with no cell visible has nothing to add, however cheap it is to name.
        .map(|(net, candidate)| {
            (if candidate.n_cells == 0.0 || net.is_nan() { f64::MIN } else { net }, candidate)
        })
        .collect();
    let quota = quota.max(MIN_MEMBERS).min(ranked.len());
    let by_net = |a: &(f64, Candidate), b: &(f64, Candidate)| {
        b.0.total_cmp(&a.0).then(a.1.fiber.cmp(&b.1.fiber))
    };
    ranked.select_nth_unstable_by(quota - 1, by_net);
    let least = ranked[quota - 1].0;
    ranked.retain(|(net, candidate)| *net >= least || candidate.exceeds(rate_needed));
    ranked.sort_unstable_by(by_net);

    layer_price.sides[axis] = SideMoments::default();
    let (mut gain, mut best) = (0.0, (f64::NEG_INFINITY, quota));
    for (count, (net, candidate)) in (1..).zip(&ranked) {
        layer_price.sides[axis].add(
            weights[candidate.fiber as usize],
            candidate.shift,
            candidate.slope,
        );
        gain += candidate.gain;
        // The exact price is slow, so long lists are cut only where fibers stop paying and at
        // intervals.
        let is_last_to_pay = ranked.get(count).is_none_or(|next| next.0 <= 0.0 && *net > 0.0);
        if count >= quota && (is_last_to_pay || TUNING.is_cut_point(count)) {
            let saving = gain - layer_price.total();
            best = if saving > best.0 { (saving, count) } else { best };
        }
    }
    ranked.truncate(best.1);
    ranked.sort_unstable_by_key(|(_, candidate)| candidate.fiber);
    layer.sides[axis] = Side::default();
    ranked.iter().for_each(|(_, candidate)| {
        layer.sides[axis].push(candidate.fiber, candidate.shift, candidate.slope)
    });
    Ok(())
}

/// Refits `layer` on its members, and tries the other `patterns` there.
pub(crate) fn refit(view: &View, layer: &Layer, patterns: &[Pattern]) -> Result<Scored> {
    Submatrix::new(view, layer.members())?.best(Some(layer), patterns)
}

/// One turn for each side. A layer that `is_young` may lose only half of a side, even at a loss.
pub(crate) fn turn(
    view: &View,
    layer: &Layer,
    patterns: &[Pattern],
    is_young: bool,
) -> Result<Scored> {
    let mut layer = layer.clone();
    // The longer side says most about who belongs on the other.
    let first =
        if layer.sides[0].len() < layer.sides[1].len() { Axis::Rows } else { Axis::Columns };
    for axis in [first, first.other()] {
        let quota = if is_young { layer.sides[axis].len() / 2 } else { 0 };
        choose(view, &mut layer, axis, quota)?;
    }
    refit(view, &layer, patterns)
}

/// Takes turns while they help, and returns the best layer on the way.
pub(crate) fn settle(view: &View, start: Scored, patterns: &[Pattern]) -> Result<Scored> {
    let mut best = start;
    for at in 0..TUNING.n_turns {
        let patterns = if at % 2 == 0 { patterns } else { &[] };
        let next =
            turn(view, &best.layer, patterns, best.saving < 0.0 && at < TUNING.n_young_turns)?;
        let is_still = next.layer.members() == best.layer.members()
            && next.layer.pattern == best.layer.pattern;
        let is_done = is_still || !TUNING.is_progress(next.saving - best.saving, best.saving);
        if next.saving > best.saving {
            best = next;
        }
        if is_done {
            break;
        }
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlap::model::view::Overlap;
    use crate::overlap::testing::{model, planted, rectangle};

    #[test]
    fn a_misplaced_layer_settles_on_its_block() {
        let data = planted(&[(0..20, 0..15, 3.0)]);
        let model = model(&data, Overlap::Add, Pattern::CONSTANT, &[rectangle(10..24, 5..18)]);
        let view = model.view().without(0);
        let settled = settle(&view, refit(&view, &model.layers[0], &[]).unwrap(), &[]).unwrap();
        assert_eq!(settled.layer.rectangle(), rectangle(0..20, 0..15));
    }
}
