//! Takes one or two layers away, and looks for others that cover their cells better.
//!
//! Splits and merges say which to take, and where to look.

use rayon::prelude::*;

use super::births::{distinct, place};
use super::state::{Model, Proposal, weakest};
use super::trial::Trial;
use super::{merges, splits};
use crate::matrix::Axis;
use crate::overlap::model::layer::{Layer, Rectangle};
use crate::overlap::model::view::Overlap;
use crate::overlap::objective::submatrix::{Scored, Submatrix, saving};
use crate::overlap::refit::members::{choose, refit, settle};
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;

/// The rectangles of the layers of each trial that has failed.
pub(crate) type Failures = std::collections::HashSet<Vec<Rectangle>>;

/// Makes a few trials, the most promising first, and returns how many succeeded.
pub(crate) fn split_and_merge(model: &mut Model, failures: &mut Failures) -> Result<usize> {
    let key = |trial: &Trial| trial.old.iter().map(Layer::rectangle).collect::<Vec<_>>();
    let mut trials = merges::trials(&model.layers);
    trials.extend(model.layers.iter().filter_map(splits::trial));
    trials.sort_by(|a, b| b.priority.total_cmp(&a.priority));
    trials.retain(|trial| !failures.contains(&key(trial)));
    trials.truncate(TUNING.n_trials);

    let outcomes =
        trials.par_iter().map(|trial| successors(model, trial)).collect::<Result<Vec<_>>>()?;
    let mut n_changed = 0;
    for (trial, new) in trials.iter().zip(outcomes) {
        if new.is_empty() {
            failures.insert(key(trial));
        } else {
            n_changed += usize::from(model.exchange(&trial.old, new)?);
        }
    }
    Ok(n_changed)
}

/// The successors of a trial's layers, or none if they would save less.
fn successors(model: &Model, trial: &Trial) -> Result<Vec<Proposal>> {
    let (view, loss) = model.without(&trial.old)?.expect("the trial's layers are in the model");
    let (patterns, mut grown) = (&model.patterns, Vec::new());
    for [rows, columns] in &trial.rectangles {
        let mut start = Submatrix::new(&view, [rows, columns])?.best(None, patterns)?;
        if let [old] = &trial.old[..] {
            // The side that was not cut goes first, or it would call the other half back.
            let is_whole = rows.len() == old.sides[Axis::Rows].len();
            choose(&view, &mut start.layer, if is_whole { Axis::Rows } else { Axis::Columns }, 0)?;
            start = refit(&view, &start.layer, patterns)?;
        }
        grown.push(settle(&view, start, patterns)?);
    }
    let grown = distinct(grown);
    let (mut to_beat, mut best) = (loss + TUNING.least_saving, Vec::new());
    // Pieces whose links lie under other layers fit as one only from beneath.
    if let ([first, second], Overlap::Replace) = (&trial.old[..], view.overlap) {
        let ([rows, columns], beneath) = (first.union(second), view.at(0));
        let scored = Submatrix::new(&beneath, [&rows, &columns])?.best(None, &[first.pattern])?;
        if scored.saving > to_beat {
            (to_beat, best) = (scored.saving, vec![Proposal { scored, is_on_top: false }]);
        }
    }
    for (at, first) in grown
        .iter()
        .enumerate()
        .take(2)
        .filter(|(_, first)| first.saving > TUNING.remnant_share * loss)
    {
        let first = place(&view, first.clone())?;
        let with_first = view.with(&first.scored.layer, first.is_on_top);
        let mut second: Option<Scored> = None;
        for other in &grown[at + 1..] {
            let other = refit(&with_first, &other.layer, &[])?;
            second = second.filter(|second| second.saving >= other.saving).or(Some(other));
        }
        let second = second.map(|second| settle(&with_first, second, &[]));
        let second = second.map(|second| place(&with_first, second?)).transpose()?;
        let mut new = vec![first.clone()];
        new.extend(second.filter(|second| second.scored.saving > 0.0));
        let total: f64 = new.iter().map(|proposal| proposal.scored.saving).sum();
        if total > to_beat {
            (to_beat, best) = (total, new);
        }
    }
    Ok(best)
}

impl Model<'_> {
    /// Puts `new` layers in the place of `old` ones, if that is shorter. Weak ones make room.
    pub fn exchange(&mut self, old: &[Layer], new: Vec<Proposal>) -> Result<bool> {
        let mut old = old.to_vec();
        if self.layers.len() + new.len() > self.max_layers.saturating_add(old.len()) {
            let others =
                self.layers.iter().zip(self.savings()?).filter(|(layer, _)| !old.contains(layer));
            let Some((evicted, _)) = weakest(others) else { return Ok(false) };
            old.push(evicted.clone());
        }
        let Some((mut view, loss)) = self.without(&old)? else { return Ok(false) };
        let mut gain = -loss;
        for proposal in &new {
            gain += saving(&view.at_end(proposal.is_on_top), &proposal.scored.layer)?;
            view = view.with(&proposal.scored.layer, proposal.is_on_top);
        }
        if gain > TUNING.least_saving {
            self.layers = view.layers.into_iter().cloned().collect();
            self.record(gain);
        }
        Ok(gain > TUNING.least_saving)
    }
}
