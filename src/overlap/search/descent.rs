//! The search for blocks: several descents from different strategies, of which the shortest wins.

use super::starts;
use crate::matrix::Axis;
use crate::overlap::likelihood::Likelihood;
use crate::overlap::model::data::Data;
use crate::overlap::model::layer::{Layer, Pattern, Rectangle, n_shared};
use crate::overlap::model::view::Overlap;
use crate::overlap::moves::births::{propose, propose_factors};
use crate::overlap::moves::exchanges::{Failures, split_and_merge};
use crate::overlap::moves::state::Model;
use crate::overlap::refit::background;
use crate::overlap::refit::background::{Plan, Sample};
use crate::overlap::settings::Settings;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::rng::Rng;

type Strategy = (Overlap, fn(Pattern) -> bool);

/// How a descent begins. A free pattern can half explain several blocks, and then none of them is
/// found. So each descent keeps to some of the patterns until those bring no more.
const STRATEGIES: [Strategy; 5] = [
    (Overlap::Replace, |pattern| !pattern.is_affine()),
    (Overlap::Add, |pattern| pattern == Pattern::CONSTANT),
    (Overlap::Add, |pattern| !pattern.has_slopes),
    (Overlap::Add, |pattern| !pattern.is_affine()),
    (Overlap::Replace, |pattern| pattern == Pattern::CONSTANT),
];

/// How well a model must explain the trends.
#[derive(Clone, Copy)]
pub(super) enum Bar {
    /// After one round, for the search to be worth going on with.
    Promising,
    /// For nothing plain to be left.
    Complete,
}

/// The best model found, and whether the budget ran out while rounds were still adding layers. None
/// if it `has_trial` and its first round is not promising, or if the time ran out before that round.
pub(super) fn search<'a>(
    data: &'a Data,
    settings: &'a Settings,
    factors: &'a [Rectangle],
    has_trial: bool,
    meets: impl Fn(&Model, Bar) -> Result<bool>,
    rng: &mut Rng,
) -> Result<Option<(Model<'a>, bool)>> {
    let (control, [n_rows, n_columns]) = (data.control, data.shape());
    let Some([mut best, lean]) = control.until_late(|| starts::empty(data, settings))? else {
        return Ok(None);
    };
    let (baseline, lean) = (best.length(), Model { factors, ..lean });
    control.advance(0.05);
    if n_rows.min(n_columns) < 2 {
        return Ok(Some((best, false)));
    }
    let first_round = |start: &Model<'a>, propose: &mut dyn FnMut(&Model) -> Result<_>| {
        let mut model = Model { overlap: Overlap::Add, ..start.clone() };
        let is_promising = control.until_late(|| {
            model.adopt(propose(&model)?)?;
            Ok(!has_trial || meets(&model, Bar::Promising)?)
        })?;
        Result::Ok((is_promising == Some(true)).then_some(model))
    };
    let (mut found, mut is_whole, mut is_cut_short) = (None, false, false);
    if n_rows * n_columns > TUNING.many_cells && !factors.is_empty() {
        let Some(mut model) = first_round(&lean, &mut propose_factors)? else { return Ok(None) };
        is_whole = polish(&mut model, settings, rng)? && meets(&model, Bar::Complete)?;
        found = Some(model);
    }
    if !is_whole && let Some(starts) = control.until_late(|| starts::variants(lean, rng))? {
        let needs_trial = has_trial && found.is_none();
        if needs_trial && first_round(&starts[0], &mut |model| propose(model, 1, rng))?.is_none() {
            return Ok(None);
        }
        let model = multistart(starts, settings, rng)?;
        let mut model = found.filter(|other| other.length() < model.length()).unwrap_or(model);
        is_cut_short = finish(&mut model, rng)?;
        found = Some(model);
    }
    let Some(model) = found else { return Ok(None) };
    if model.length() < baseline && !model.layers.is_empty() {
        best = model;
    }
    // The winner may have set out from a longer description than the best without layers.
    best.history.retain(|&length| length < baseline);
    best.history.insert(0, baseline);
    Ok(Some((best, is_cut_short)))
}

/// Refits the added layers that the factors gave, and lets them replace each other if that is
/// shorter. Returns whether a search among the cells then finds nothing that they missed.
fn polish(model: &mut Model, settings: &Settings, rng: &mut Rng) -> Result<bool> {
    let control = model.data.control;
    control.until_late(|| {
        model.refit_background()?;
        if settings.overlap.is_none() {
            let other = converted(model, Overlap::Replace)?;
            if other.length() < model.length() {
                *model = other;
            }
        }
        Ok(())
    })?;
    let (n_layers, failures) = (model.layers.len(), &mut Failures::new());
    for _ in (0..TUNING.n_warm_up_rounds).take_while(|_| !control.is_late()) {
        if !round(model, 1, failures, rng)? {
            return Ok(control.until_late(|| model.widen())?.is_some());
        }
        if model.layers.len() > n_layers {
            break;
        }
    }
    model.prune()?;
    Ok(false)
}

/// The layers that were `found`, refitted to another way of overlapping.
fn converted<'a>(found: &Model<'a>, overlap: Overlap) -> Result<Model<'a>> {
    let other = Model { overlap, ..found.clone() };
    let mut model =
        other.moved_to(background::fit(&other.view(), Plan::update(Sample::Uncovered))?)?;
    model.history.insert(0, found.history[0].max(model.length()));
    model.sweep(true)?;
    Ok(model)
}

/// The shortest model that the strategies reach. The first is tried from all the `starts`, and the
/// rest from whichever served it best.
fn multistart<'a>(
    mut starts: Vec<Model<'a>>,
    settings: &Settings,
    rng: &mut Rng,
) -> Result<Model<'a>> {
    let (data, mut best) = (starts[0].data, None::<Model>);
    let mut tried: Vec<(Overlap, Vec<Pattern>)> = Vec::new();
    // Replacing goes first for the sake of tight blocks, and counts and bits have none.
    let mut strategies = STRATEGIES;
    strategies.rotate_left(usize::from(!data.frame.kind.has_free_noise()));
    for (overlap, is_early) in strategies {
        let mut patterns = settings.patterns.clone();
        patterns.retain(|&pattern| is_early(pattern));
        let strategy =
            (overlap, if patterns.is_empty() { settings.patterns.clone() } else { patterns });
        if settings.overlap.is_some_and(|given| given != overlap) || tried.contains(&strategy) {
            continue;
        }
        // Layers that were found as replacing each other are often nearly right as added ones.
        if let Some(found) =
            best.as_mut().filter(|found| tried.len() == 1 && found.overlap != overlap)
        {
            let early = Model { patterns: tried[0].1.clone(), ..found.clone() };
            let Some(mut model) = data.control.until_late(|| converted(&early, overlap))? else {
                break;
            };
            warm_up(&mut model, Some(found.length()), rng)?;
            if model.length() < found.length() {
                *found = model;
            }
        }
        let mut winner = 0;
        for (at, start) in starts.iter().enumerate() {
            if best.is_some() && data.control.is_late() {
                break;
            }
            let mut model = Model { overlap, patterns: strategy.1.clone(), ..start.clone() };
            let to_beat = best.as_ref().map(Model::length);
            warm_up(&mut model, to_beat, rng)?;
            if to_beat.is_none_or(|to_beat| model.length() < to_beat) {
                (best, winner) = (Some(model), at);
            }
        }
        starts = vec![starts.swap_remove(winner)];
        tried.push(strategy);
        data.control.advance(0.12);
        let is_plain = best.as_ref().is_some_and(|best| are_apart(&best.layers));
        if is_plain
            || tried.len() >= 2 && data.is_spent(TUNING.multistart_budget)
            || data.control.is_late()
        {
            break;
        }
    }
    Ok(best.expect("each way of overlapping has a strategy"))
}

/// Whether no layer shares enough with another to have been misled by it.
fn are_apart(layers: &[Layer]) -> bool {
    let is_apart = |a: &Layer, b: &Layer| {
        let [rows, columns] = Axis::BOTH.map(|axis| {
            let (a, b) = (a.members()[axis], b.members()[axis]);
            n_shared(a, b) as f64 / a.len().min(b.len()) as f64
        });
        rows.max(columns) <= TUNING.shared_side && rows * columns <= TUNING.shared_cells
    };
    layers.iter().enumerate().all(|(at, a)| layers[..at].iter().all(|b| is_apart(a, b)))
}

/// Takes a few rounds with the strategy's patterns, and then with all, while there is hope of
/// getting below the length `to_beat`.
fn warm_up(model: &mut Model, to_beat: Option<f64>, rng: &mut Rng) -> Result<()> {
    let (data, failures) = (model.data, &mut Failures::new());
    let limit = data.work_done() + TUNING.warm_up_budget;
    for is_free in [false, true] {
        for _ in (0..TUNING.n_warm_up_rounds)
            .take_while(|&at| at == 0 && !is_free || !data.is_spent(limit))
        {
            let before = model.length();
            let has_progressed = round(model, 1, failures, rng)?;
            let projected =
                model.length() - TUNING.n_warm_up_rounds as f64 * (before - model.length());
            if to_beat.is_some_and(|to_beat| projected > to_beat) {
                return Ok(());
            }
            if !has_progressed || model.is_full() {
                break;
            }
        }
        if model.layers.is_empty() {
            break;
        }
        model.patterns = model.allowed.to_vec();
        failures.clear();
    }
    Ok(())
}

/// Takes rounds until even a harder look brings no more. Returns whether the budget ended them
/// while they were still adding layers.
fn finish(model: &mut Model, rng: &mut Rng) -> Result<bool> {
    model.patterns = model.allowed.to_vec();
    let (data, failures) = (model.data, &mut Failures::new());
    let (mut effort, mut n_full, mut is_cut_short) = (TUNING.last_effort, 0, false);
    while n_full < TUNING.n_full_rounds && !data.control.is_late() {
        let n_layers = model.layers.len();
        let has_progressed = round(model, effort, failures, rng)?;
        data.control.advance(0.2 * (1.0 - data.control.progress()));
        if data.work_done() > 1.0 {
            is_cut_short = model.layers.len() > n_layers && !model.is_full();
            break;
        }
        if !has_progressed && effort == TUNING.last_effort {
            break;
        }
        effort = if has_progressed { 1 } else { TUNING.last_effort };
        n_full += usize::from(model.is_full());
    }
    // A search that was cut short may hold layers that no longer pay.
    model.prune()?;
    Ok(is_cut_short)
}

/// Every kind of move once. Returns whether that brought enough to go on. A move changes the model
/// only when it is complete, so the deadline may end one anywhere.
fn round(model: &mut Model, effort: usize, failures: &mut Failures, rng: &mut Rng) -> Result<bool> {
    let control = model.data.control;
    Ok(control.until_late(|| make_moves(model, effort, failures, rng))? == Some(true))
}

fn make_moves(
    model: &mut Model,
    effort: usize,
    failures: &mut Failures,
    rng: &mut Rng,
) -> Result<bool> {
    let (before, n_layers) = (model.length(), model.layers.len());
    model.adopt(propose(model, effort, rng)?)?;
    model.absorb()?;
    model.refit_background()?;
    model.refit_from_outside()?;
    model.sweep(true)?;
    if effort == TUNING.last_effort {
        model.widen()?;
    }
    model.reorder()?;
    if split_and_merge(model, failures)? > 0 {
        model.sweep(false)?;
    }
    let is_shorter = TUNING.is_progress(before - model.length(), model.history[0] - model.length());
    Ok(model.layers.len() > n_layers || is_shorter)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlap::testing::{SETTINGS, model, planted};
    use crate::runtime::rng::stream;

    #[test]
    fn a_search_is_cut_short_only_if_its_last_round_added_layers() {
        for (height, is_cut_short) in [(3.0, true), (0.0, false)] {
            let data = planted(&[(0..20, 0..15, height)]);
            let found = search(&data, &SETTINGS, &[], false, |_, _| Ok(true), &mut stream(0, 0));
            assert!(!found.unwrap().unwrap().1);
            data.count_reads(TUNING.least_reads as usize);
            let mut model = model(&data, Overlap::Add, Pattern::CONSTANT, &[]);
            assert_eq!(finish(&mut model, &mut stream(0, 0)).unwrap(), is_cut_short);
        }
    }
}
