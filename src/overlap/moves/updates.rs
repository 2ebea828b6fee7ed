//! Updates each layer where it stands: its members, its pattern and its place in the order.

use rayon::prelude::*;

use super::state::{Model, Proposal};
use crate::overlap::model::layer::Layer;
use crate::overlap::model::view::Overlap;
use crate::overlap::objective::submatrix::{Submatrix, saving};
use crate::overlap::refit::members::{settle, turn};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;

impl Model<'_> {
    /// Gives each layer a turn, and drops those that do not pay. Turns are worked out side by side,
    /// and each is then judged in the model as it has become.
    pub fn sweep(&mut self, tries_patterns: bool) -> Result<()> {
        let (view, patterns) = (self.view(), if tries_patterns { &self.patterns[..] } else { &[] });
        let turns = self.layers.par_iter().enumerate();
        let turns = turns.map(|(at, layer)| turn(&view.without(at), layer, patterns, false));
        for (at, next) in turns.collect::<Result<Vec<_>>>()?.into_iter().enumerate().rev() {
            let view = self.view().without(at);
            let (before, after) =
                rayon::join(|| saving(&view, &self.layers[at]), || saving(&view, &next.layer));
            let (before, after) = (before?, after?);
            if before.max(after) < 0.0 {
                self.layers.remove(at);
                self.record(-before);
            } else if after > before + TUNING.least_saving {
                self.layers[at] = next.layer;
                self.record(after - before);
            }
        }
        Ok(())
    }

    /// Lets each tight layer choose its members under the freest patterns. A simpler one may be
    /// best for the members that it has, and yet keep the others out.
    pub fn widen(&mut self) -> Result<()> {
        if self.overlap != Overlap::Replace {
            return Ok(());
        }
        for at in 0..self.layers.len() {
            let (others, layer) = (self.view().without(at), &self.layers[at]);
            if layer.noise > TUNING.tight_noise * others.usual_noise() {
                continue;
            }
            let before = saving(&others, layer)?;
            let submatrix = Submatrix::new(&others, layer.members())?;
            let free = self.patterns.par_iter().filter(|pattern| pattern.is_affine());
            let grown = free.map(|&pattern| {
                let wider = turn(&others, &submatrix.best(None, &[pattern])?.layer, &[], true)?;
                settle(&others, wider, &self.patterns)
            });
            let best = grown
                .collect::<Result<Vec<_>>>()?
                .into_iter()
                .max_by(|a, b| a.saving.total_cmp(&b.saving));
            if let Some(best) = best.filter(|best| best.saving > before + TUNING.least_saving) {
                self.layers[at] = best.layer;
                self.record(best.saving - before);
            }
        }
        Ok(())
    }

    /// Tries each layer over all the others and under them.
    pub fn reorder(&mut self) -> Result<()> {
        if self.overlap != Overlap::Replace {
            return Ok(());
        }
        let view = self.view();
        let try_layer = |(at, layer): (usize, &Layer)| -> Result<Option<(Layer, Proposal)>> {
            let others = view.without(at);
            let (mut to_beat, mut best) = (saving(&others, layer)? + TUNING.least_saving, None);
            let (below, above) = others.layers.split_at(at);
            for (is_on_top, passed) in [(false, below), (true, above)] {
                if passed.iter().any(|other| other.meets(layer)) {
                    let depth = if is_on_top { others.layers.len() } else { 0 };
                    let scored = turn(&others.at(depth), layer, &[], false)?;
                    if scored.saving > to_beat {
                        (to_beat, best) = (scored.saving, Some(Proposal { scored, is_on_top }));
                    }
                }
            }
            Ok(best.map(|best| (layer.clone(), best)))
        };
        let moves =
            self.layers.par_iter().enumerate().map(try_layer).collect::<Result<Vec<_>>>()?;
        for (old, proposal) in moves.into_iter().flatten() {
            self.exchange(&[old], vec![proposal])?;
        }
        Ok(())
    }
}
