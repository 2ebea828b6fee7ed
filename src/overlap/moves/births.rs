//! Grows seeds into layers that a model might adopt.

use rand::RngExt;
use rayon::prelude::*;

use super::state::{Model, Proposal, weakest};
use crate::matrix::Axis;
use crate::numeric::distinct::keep_distinct;
use crate::overlap::model::layer::{Layer, Rectangle, jaccard};
use crate::overlap::model::view::{Overlap, View};
use crate::overlap::objective::submatrix::{Scored, Submatrix, saving};
use crate::overlap::refit::members::{choose, refit, settle, turn};
use crate::overlap::seeds::sketch::Sketch;
use crate::overlap::seeds::{coherent, fragments, submatrices, tied};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::rng::Rng;

/// New layers for `model`. A higher `effort` looks in more places.
pub(crate) fn propose(model: &Model, effort: usize, rng: &mut Rng) -> Result<Vec<Proposal>> {
    let (view, data, [least, most]) = (model.view(), model.data, TUNING.n_searches);
    let n_searches = effort * (data.shape()[data.longer_axis().other()] / 2).clamp(least, most);
    let sketch = Sketch::new(&view, rng)?;
    let mut rectangles = submatrices::seeds(&sketch, n_searches, rng.random(), data.control)?;
    rectangles.extend(fragments::seeds(&sketch, &rectangles, rng));
    drop(sketch);
    if model.layers.is_empty() {
        rectangles.extend_from_slice(model.factors);
    }
    if view.has_own_noise() && data.frame.has_ties() {
        rectangles.extend(tied::seeds(&view, effort * TUNING.n_seeds, rng)?);
    }
    let mut starts = rectangles
        .par_iter()
        .map(|rectangle| from_rectangle(model, &view, rectangle))
        .collect::<Result<Vec<_>>>()?;

    // Only a layer with its own noise gains by being tight.
    if view.has_own_noise() {
        for axis in Axis::BOTH {
            let seeds = coherent::seeds(&view, axis, effort, rng)?;
            let grown = seeds.into_par_iter().map(|seed| from_fibers(model, &view, seed, axis));
            starts.extend(grown.collect::<Result<Vec<_>>>()?);
        }
    }

    grow(model, &view, starts)
}

/// New layers for `model` from its factors alone, with no search among the cells.
pub(crate) fn propose_factors(model: &Model) -> Result<Vec<Proposal>> {
    let view = model.view();
    let starts = model.factors.par_iter().map(|rectangle| from_rectangle(model, &view, rectangle));
    grow(model, &view, starts.collect::<Result<_>>()?)
}

fn grow(model: &Model, view: &View, starts: Vec<Scored>) -> Result<Vec<Proposal>> {
    let (mut starts, shape) = (distinct(starts), model.data.shape());
    // Few of the starts that do not pay will come to, and the largest cost most to grow.
    let mut reads_left = TUNING.speculative_reads;
    starts.retain(|Scored { layer, saving }| {
        let of_turn = layer.sides[0].len() * shape[1] + layer.sides[1].len() * shape[0];
        reads_left = reads_left.saturating_sub(if *saving > 0.0 { 0 } else { of_turn });
        *saving > 0.0 || reads_left > 0
    });
    let grown = starts.into_par_iter().map(|start| settle(view, start, &model.patterns));
    let grown = distinct(grown.collect::<Result<_>>()?);
    let paying = grown.into_par_iter().filter(|scored| scored.saving > 0.0);
    paying.map(|scored| place(view, scored)).collect()
}

fn from_rectangle(model: &Model, view: &View, [rows, columns]: &Rectangle) -> Result<Scored> {
    Submatrix::new(view, [rows, columns])?.best(None, &model.patterns)
}

/// Grows a layer that has only two or three fibers of `axis`.
fn from_fibers(model: &Model, view: &View, mut layer: Layer, axis: Axis) -> Result<Scored> {
    choose(view, &mut layer, axis, TUNING.seed_size)?;
    let young = refit(view, &layer, &[])?;
    let older = turn(view, &young.layer, &[], true)?.layer;
    let is_allowed = model.allowed.contains(&older.pattern);
    Submatrix::new(view, older.members())?.best(is_allowed.then_some(&older), &model.patterns)
}

/// The best of each group of near-copies.
pub(crate) fn distinct(mut all: Vec<Scored>) -> Vec<Scored> {
    all.sort_by(|a, b| b.saving.total_cmp(&a.saving));
    keep_distinct(all, usize::MAX, |a, b| {
        jaccard(a.layer.members(), b.layer.members()) >= TUNING.same_layer
    })
}

/// Puts a layer that was grown on top under the others instead, if it saves more there.
pub(super) fn place(view: &View, scored: Scored) -> Result<Proposal> {
    if view.overlap == Overlap::Replace && !view.layers.is_empty() {
        let under = turn(&view.at(0), &scored.layer, &[], false)?;
        if under.saving > scored.saving {
            return Ok(Proposal { scored: under, is_on_top: false });
        }
    }
    Ok(Proposal { scored, is_on_top: true })
}

impl Model<'_> {
    /// Adds the `proposals` that still pay when their turn comes. A full model
    /// gives up its weakest layer for a stronger one.
    pub fn adopt(&mut self, mut proposals: Vec<Proposal>) -> Result<()> {
        // By savings alone, a layer that joins several blocks would come before them.
        let merit = |Proposal { scored, .. }: &Proposal| {
            scored.saving / (scored.layer.n_cells() as f64).sqrt()
        };
        proposals.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
        let mut savings = Vec::new();
        while let Some(Proposal { mut scored, is_on_top }) = proposals.pop() {
            let mut view = self.view();
            let (mut evicted, mut loss) = (None, 0.0);
            if self.is_full() {
                if savings.is_empty() {
                    savings = self.savings()?;
                }
                let (at, least) =
                    weakest(savings.iter().copied().enumerate()).expect("a full model has a layer");
                if scored.saving < least {
                    continue;
                }
                view = view.without(at);
                (evicted, loss) = (Some(at), saving(&view, &self.layers[at])?);
            }
            view = view.at_end(is_on_top);
            let expected = scored.saving;
            scored.saving = saving(&view, &scored.layer)?;
            // A candidate that has lost most of its saving is the remnant of a layer just adopted.
            if scored.saving < (loss + TUNING.least_saving).max(TUNING.remnant_share * expected) {
                continue;
            }
            let depth = view.depth;
            if let Some(at) = evicted {
                self.layers.remove(at);
                savings.remove(at);
                savings.insert(depth, scored.saving);
            }
            self.layers.insert(depth, scored.layer);
            self.record(scored.saving - loss);
        }
        Ok(())
    }
}
