//! Chooses a layer's members, one side at a time, until it saves no more.

use super::block::{Block, Scored};
use super::layer::{Layer, Pattern, Side, mean};
use super::loss::Loss;
use super::price::{Tally, Toll};
use super::scene::Scene;
use super::tile::{Guess, Tile};
use crate::Result;
use crate::cells::Axis;
use crate::kernels::lanes::{WIDTH, at_least, lanes};

/// One line alone would make any values a pattern.
const MIN_MEMBERS: usize = 2;

/// A line whose cells save less than this share of a usual member's only echoes the layer.
const FAINT: f64 = 0.1;

/// What a line would bring to a layer.
#[derive(Debug, Clone, Copy)]
pub(super) struct Offer {
    pub line: u32,
    pub shift: f32,
    pub slope: f32,
    /// The nats that its cells would save.
    pub gain: f64,
    /// How many of them are known and in sight.
    pub n_cells: f32,
}

impl Offer {
    /// Whether its cells save more than `bar` nats each.
    pub fn clears(&self, bar: f64) -> bool {
        self.gain > bar * f64::from(self.n_cells)
    }
}

/// The nats that a member's cells must save each, given the `offers` that pay their `toll`.
pub(super) fn bar(offers: &[Offer], toll: &Toll) -> f64 {
    let paying =
        offers.iter().filter(|offer| offer.gain > toll.on(offer.shift, offer.slope).max(0.0));
    let mut rates: Vec<(f64, f64)> =
        paying.map(|offer| (offer.gain / f64::from(offer.n_cells), offer.gain)).collect();
    rates.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    // The median goes by gain, so that a crowd of faint lines cannot lower it.
    let mut rest = 0.5 * rates.iter().map(|rate| rate.1).sum::<f64>();
    let median = rates.iter().find(|rate| {
        rest -= rate.1;
        rest <= 0.0
    });
    median.map_or(0.0, |rate| FAINT * rate.0)
}

/// Fits each of the `lines` of `axis` to the other side of `layer`, from the `usual` coefficients.
pub(super) fn offers(
    scene: &Scene,
    layer: &Layer,
    axis: Axis,
    lines: &[u32],
    usual: [f32; 2],
) -> Result<Vec<Offer>> {
    let (loss, strip) = (scene.data.loss, scene.strip(axis, layer.members()[axis.other()]));
    let n_passes = match (layer.pattern.n_free(axis), loss) {
        (0, _) => 0,
        (_, Loss::Student) => 3,
        _ => 4,
    };
    let tiles = strip.map_tiles(lines, |tile: &mut Tile, _, places| {
        tile.load(&strip, places)?;
        let mut guess = Guess { shifts: [usual[0]; WIDTH], slopes: [usual[1]; WIDTH] };
        let mut strictness = [0.0; WIDTH];
        for _ in 0..n_passes {
            let sums = tile.sums(scene, layer, axis, &guess, &strictness);
            let strain = sums.solve(scene, layer, axis, 0.0, &mut guess);
            // Strictness comes by degrees, or a line would settle on the few cells nearest to it.
            let finest = layer.noise * layer.noise;
            strictness = lanes!(|k| 1.0 / at_least(0.1 * strain[k] / sums.trust[k], finest));
        }
        Ok((guess, tile.gains(scene, layer, axis, &guess), tile.n_known))
    })?;
    crate::memory::collect(lines.iter().enumerate().map(|(at, &line)| {
        let ((guess, gains, n_known), lane) = (&tiles[at / WIDTH], at % WIDTH);
        Offer {
            line,
            shift: guess.shifts[lane],
            slope: guess.slopes[lane],
            gain: gains[lane],
            n_cells: n_known[lane],
        }
    }))
}

/// Gives `layer` the members of `axis` that save most, and at least `quota` of them.
pub(super) fn choose(scene: &Scene, layer: &mut Layer, axis: Axis, quota: usize) -> Result<()> {
    choose_among(scene, layer, axis, &scene.data.everyone[axis], quota)
}

/// Like [`choose`], but only some `lines` may belong.
pub(super) fn choose_among(
    scene: &Scene,
    layer: &mut Layer,
    axis: Axis,
    lines: &[u32],
    quota: usize,
) -> Result<()> {
    let mut bill = scene.bill(layer);
    let (toll, weights) = (bill.toll(axis), &scene.background.weights[axis]);
    let side = &layer.sides[axis];
    let offers = offers(scene, layer, axis, lines, [mean(&side.shifts), mean(&side.slopes)])?;
    let bar = bar(&offers, &toll);
    let mut ranked: Vec<(f64, Offer)> = offers
        .into_iter()
        .map(|offer| (offer.gain - toll.on(offer.shift, offer.slope), offer))
        .map(|(net, offer)| (if offer.clears(bar) { net } else { net.min(0.0) - 1e9 }, offer))
        // A line with no cell in sight has nothing to offer, however cheap it is to name.
        .map(|(net, offer)| {
            (if offer.n_cells == 0.0 || net.is_nan() { f64::MIN } else { net }, offer)
        })
        .collect();
    let quota = quota.max(MIN_MEMBERS).min(ranked.len());
    let by_net =
        |a: &(f64, Offer), b: &(f64, Offer)| b.0.total_cmp(&a.0).then(a.1.line.cmp(&b.1.line));
    ranked.select_nth_unstable_by(quota - 1, by_net);
    let least = ranked[quota - 1].0;
    ranked.retain(|(net, offer)| *net >= least || offer.clears(bar));
    ranked.sort_unstable_by(by_net);

    bill.tallies[axis] = Tally::default();
    let (mut gain, mut best) = (0.0, (f64::NEG_INFINITY, quota));
    for (count, (net, offer)) in (1..).zip(&ranked) {
        bill.tallies[axis].add(weights[offer.line as usize], offer.shift, offer.slope);
        gain += offer.gain;
        // The exact price is slow, so long lists are cut only near the toll and at intervals.
        let is_last_to_pay = ranked.get(count).is_none_or(|next| next.0 <= 0.0 && *net > 0.0);
        if count >= quota && (is_last_to_pay || count % (1 << (count / 32).max(1).ilog2()) == 0) {
            let saving = gain - bill.total();
            best = if saving > best.0 { (saving, count) } else { best };
        }
    }
    ranked.truncate(best.1);
    ranked.sort_unstable_by_key(|(_, offer)| offer.line);
    layer.sides[axis] = Side::default();
    ranked
        .iter()
        .for_each(|(_, offer)| layer.sides[axis].push(offer.line, offer.shift, offer.slope));
    Ok(())
}

/// Refits `layer` on its members, and tries the other `patterns` there.
pub(super) fn refit(scene: &Scene, layer: &Layer, patterns: &[Pattern]) -> Result<Scored> {
    Block::new(scene, layer.members())?.best(Some(layer), patterns)
}

/// One turn for each side. A `is_young` layer may lose only half of a side, even at a loss.
pub(super) fn turn(
    scene: &Scene,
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
        choose(scene, &mut layer, axis, quota)?;
    }
    refit(scene, &layer, patterns)
}

/// Takes up to `n_turns`, while they help, and returns the best layer on the way.
pub(super) fn settle(
    scene: &Scene,
    start: Scored,
    patterns: &[Pattern],
    n_turns: usize,
) -> Result<Scored> {
    let mut best = start;
    for at in 0..n_turns {
        let patterns = if at % 2 == 0 { patterns } else { &[] };
        let next = turn(scene, &best.layer, patterns, best.saving < 0.0 && at < 2)?;
        let is_still = next.layer.members() == best.layer.members()
            && next.layer.pattern == best.layer.pattern;
        let is_done = is_still || next.saving < best.saving + 0.5 + 0.005 * best.saving.abs();
        if next.saving > best.saving {
            best = next;
        }
        if is_done {
            break;
        }
    }
    Ok(best)
}
