//! The order of the moves: several descents from different openings, of which the shortest wins.

use rand::RngExt;

use super::background::Background;
use super::birth::propose;
use super::corrections::Reach;
use super::data::Data;
use super::layer::{Layer, Pattern, n_shared, n_shared_cells};
use super::loss::Loss;
use super::model::{LEAST_SAVING, Model};
use super::offsets::{self, Evidence, Recipe};
use super::recut::{Failures, recut};
use super::scene::Overlap;
use super::sketch::Sketch;
use super::{Settings, tiling};
use crate::Result;
use crate::cells::Axis;
use crate::random::{Generator, stream};

/// A round is dry if it adds no layer, and less than this share of the savings.
const TOLERANCE: f64 = 0.01;
/// A model that has all the layers it may have gets this many more rounds to trade them.
const N_FULL_ROUNDS: usize = 2;
const N_OPENING_ROUNDS: usize = 4;
/// How often a tangle of layers is cleared and grown again, and the most layers in one.
const N_CLEARINGS: usize = 4;
const MAX_CLEARED: usize = 4;

/// How a descent begins. A free pattern can half explain several blocks, and then none of them is
/// found. So each descent keeps to some of the patterns until those bring no more.
const OPENINGS: [(Overlap, fn(Pattern) -> bool); 5] = [
    (Overlap::Replace, |pattern| !pattern.is_affine()),
    (Overlap::Add, |pattern| pattern == Pattern::CONSTANT),
    (Overlap::Add, |pattern| !pattern.has_slopes),
    (Overlap::Add, |pattern| !pattern.is_affine()),
    (Overlap::Replace, |pattern| pattern == Pattern::CONSTANT),
];

pub(super) fn search<'a>(data: &'a Data, mean: f64, settings: &'a Settings) -> Result<Model<'a>> {
    let (leans, mut best) = starts(data, mean, settings)?;
    let (baseline, chance) = (best.length(), &mut stream(settings.seed, 0));
    data.control.advance(0.05);
    if data.shape().iter().any(|&len| len < 2) || try_tiling(&mut best, settings, chance)? {
        return Ok(best);
    }
    if let Some(mut model) = race(leans, settings, chance)? {
        finish(&mut model, chance)?;
        for _ in (0..N_CLEARINGS).take_while(|_| !data.is_spent(3.0)) {
            regrow_tangle(&mut model, chance)?;
        }
        if model.length() < baseline && !model.layers.is_empty() {
            best = model;
        }
    }
    // The winner may have set out from a longer description than the best without layers.
    best.history.retain(|&length| length < baseline);
    best.history.insert(0, baseline);
    Ok(best)
}

/// One or two models without layers to set out from, and the best without layers.
///
/// Corrections may stand for a layer that is yet to be found, and would hide it. So the first start
/// corrects lines only where all need it, and the second goes without scales and slight offsets.
fn starts<'a>(
    data: &'a Data,
    mean: f64,
    settings: &'a Settings,
) -> Result<(Vec<Model<'a>>, Model<'a>)> {
    let mut model = Model {
        data,
        allowed: &settings.patterns,
        patterns: settings.patterns.clone(),
        max_layers: settings.max_layers,
        overlap: settings.overlap.unwrap_or(Overlap::Replace),
        background: Background::plain(data, mean)?,
        layers: Vec::new(),
        history: Vec::new(),
    };
    let fit = |model: &Model, n_passes, reach| {
        offsets::fit(&model.scene(), Recipe { n_passes, reach, ..Recipe::on(Evidence::All) })
    };
    let (plain, corrected) =
        rayon::join(|| fit(&model, 3, Reach::None), || fit(&model, 12, Reach::Any));
    model.background = plain?;
    model.history.push(offsets::measure(&model.scene())?);
    let mut best = model.clone();
    if best.try_background(corrected?)? {
        model.try_background(fit(&best, 3, Reach::AllOrNone)?)?;
    }
    if model.length() < best.length() {
        best = model.clone();
    }
    let mut leans = vec![model];
    if let Some(background) = leans[0].background.simplified(data.loss)? {
        let mut model = Model { background, ..leans[0].clone() };
        let n_passes = if data.loss == Loss::Student { 0 } else { 4 };
model.background = fit(&model, n_passes, Reach::None)?;
        model.history.push(offsets::measure(&model.scene())?);
        leans.push(model);
    }
    for model in leans.iter_mut().chain([&mut best]) {
        model.history = vec![model.length()];
    }
    Ok((leans, best))
}

/// Partitions the matrix if that was asked for, or if it is crowded. Returns whether it did.
fn try_tiling(model: &mut Model, settings: &Settings, chance: &mut Generator) -> Result<bool> {
    if matches!(settings.overlap, Some(Overlap::Add | Overlap::Replace)) {
        return Ok(false);
    }
    let sketch = Sketch::new(&model.scene(), chance)?;
    let axis = match settings.overlap {
        Some(Overlap::Partition(axis)) => Some(axis),
        _ => tiling::crowded_axis(model.data, &sketch, chance.random())?,
    };
    axis.map_or(Ok(false), |axis| tiling::tile(model, &sketch, axis, chance).map(|()| true))
}

/// The shortest model that the openings reach. The first is tried from all the `starts`, and the
/// rest from whichever served it best.
fn race<'a>(
    mut starts: Vec<Model<'a>>,
    settings: &Settings,
    chance: &mut Generator,
) -> Result<Option<Model<'a>>> {
    let (data, mut tried, mut best) = (starts[0].data, Vec::new(), None::<Model>);
    for (overlap, is_early) in OPENINGS {
        let mut patterns = settings.patterns.clone();
        patterns.retain(|&pattern| is_early(pattern));
        let opening =
            (overlap, if patterns.is_empty() { settings.patterns.clone() } else { patterns });
        if settings.overlap.is_some_and(|given| given != overlap) || tried.contains(&opening) {
            continue;
        }
        let mut winner = 0;
        for (at, start) in starts.iter().enumerate() {
            let mut model = Model { overlap, patterns: opening.1.clone(), ..start.clone() };
            let rival = best.as_ref().map(Model::length);
            open(&mut model, rival, chance)?;
            if rival.is_none_or(|rival| model.length() < rival)
                && (settings.overlap.is_some() || !is_pile(&model))
            {
                (best, winner) = (Some(model), at);
            }
        }
        starts = vec![starts.swap_remove(winner)];
        tried.push(opening);
        data.control.advance(0.12);
        let is_plain = best.as_ref().is_some_and(|best| tangles(&best.layers).is_empty());
        if is_plain || tried.len() >= 2 && data.is_spent(1.5) {
            break;
        }
    }
    Ok(best)
}

/// Takes a few rounds with the opening's patterns, and then with all, while there is hope of
/// beating a `rival` length.
fn open(model: &mut Model, rival: Option<f64>, chance: &mut Generator) -> Result<()> {
    let (data, failures) = (model.data, &mut Failures::new());
    let limit = data.work_done() + 0.5;
    for is_free in [false, true] {
        for _ in
            (0..N_OPENING_ROUNDS).take_while(|&at| at == 0 && !is_free || !data.is_spent(limit))
        {
            let before = model.length();
            let is_fruitful = round(model, 1, failures, chance)?;
            // Freer patterns may yet make up some of the way.
            let is_hopeless = rival.is_some_and(|rival| {
                let grace = if is_free { 0.0 } else { 0.1 * (model.history[0] - rival) };
                model.length() - 3.0 * (before - model.length()) - grace > rival
            });
            if is_hopeless {
                return Ok(());
            }
            if !is_fruitful || model.is_full() {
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

/// Takes rounds until even a harder look brings no more.
fn finish(model: &mut Model, chance: &mut Generator) -> Result<()> {
    model.patterns = model.allowed.to_vec();
    let (failures, mut effort, mut n_full) = (&mut Failures::new(), 2, 0);
    while n_full < N_FULL_ROUNDS {
        let is_fruitful = round(model, effort, failures, chance)?;
        model.data.control.advance(0.2 * (1.0 - model.data.control.progress()));
        if !is_fruitful && effort == 2 || model.data.is_spent(4.0) {
            break;
        }
        effort = if is_fruitful { 1 } else { 2 };
        n_full += usize::from(model.is_full());
    }
    // A search that was cut short may hold layers that no longer pay.
    model.prune()
}

/// Every kind of move once. Returns whether that brought enough to go on.
fn round(
    model: &mut Model,
    effort: usize,
    failures: &mut Failures,
    chance: &mut Generator,
) -> Result<bool> {
    let (before, n_layers) = (model.length(), model.layers.len());
    let clock = std::time::Instant::now();
    let n_adopted = model.adopt(propose(model, effort, chance)?)?;
    let t1 = clock.elapsed().as_millis();
    model.rebase()?;
    let t2 = clock.elapsed().as_millis();
    model.sweep(true)?;
    model.restack()?;
    // While layers are still pouring in, re-cutting would soon be out of date.
    let n_trials = if n_adopted > 3 || model.data.is_spent(1.0) { 4 } else { 12 };
    let t3 = clock.elapsed().as_millis();
    if recut(model, n_trials, failures)? > 0 {
        model.sweep(false)?;
    }
    if std::env::var("GDEBUG").is_ok() {
        eprintln!(
            "{:?} {} +{n_adopted} {:.0} [{t1} {t2} {t3} {}] {}M corr {} spread {:.2} {}",
            model.overlap,
            model.patterns.len(),
            model.length(),
            clock.elapsed().as_millis(),
            model.data.work_done() as f32,
            model.background.n_corrections(),
            model.background.density.spread,
            model
                .layers
                .iter()
                .take(14)
                .map(|l| format!(
                    "{}x{}{}",
                    l.sides[0].len(),
                    l.sides[1].len(),
                    Pattern::NAMED
                        .iter()
                        .position(|p| p.1 == l.pattern)
                        .map(|i| ["k", "r", "c", "a", "m", "R", "C"][i])
                        .unwrap()
                ))
                .collect::<Vec<_>>()
                .join(" ")
        );
    }
    let least = TOLERANCE * (model.history[0] - model.length()) + 1.0;
    Ok(model.layers.len() > n_layers || before - model.length() > least)
}

/// Clears a few layers that are tangled with one another, and keeps what grows back if it is better.
fn regrow_tangle(model: &mut Model, chance: &mut Generator) -> Result<()> {
    let mut tangles = tangles(&model.layers);
    if tangles.is_empty() {
        return Ok(());
    }
    let mut cleared = tangles.swap_remove(chance.random_range(0..tangles.len()));
    while cleared.len() > MAX_CLEARED {
        cleared.swap_remove(chance.random_range(1..cleared.len()));
    }
    let old: Vec<Layer> = cleared.iter().map(|&at| model.layers[at].clone()).collect();
    let (_, loss) = model.without(&old)?.expect("the layers are in the model");
    let mut draft = model.clone();
    draft.layers.retain(|layer| !old.contains(layer));
    draft.record(-loss);
    draft.patterns = old.iter().map(|layer| layer.pattern).take(1).collect();
    for _ in 0..2 {
        draft.adopt(propose(&draft, 1, chance)?)?;
        draft.patterns = draft.allowed.to_vec();
        draft.sweep(true)?;
    }
    if draft.length() < model.length() - 20.0 * LEAST_SAVING {
        draft.restack()?;
        draft.prune()?;
        model.history.push(draft.length());
        model.layers = draft.layers;
    }
    Ok(())
}

/// For each layer that meets others, or shares most of a side: its place, and then theirs.
fn tangles(layers: &[Layer]) -> Vec<Vec<usize>> {
    let are_tangled = |a: &Layer, b: &Layer| {
        let shares = Axis::BOTH.map(|axis| {
            let (a, b) = (a.members()[axis], b.members()[axis]);
            n_shared(a, b) as f64 / a.len().min(b.len()) as f64
        });
        shares[0].max(shares[1]) > 0.5 || shares[0] * shares[1] > 0.005
    };
    let around = |at: usize| {
        let others = (0..layers.len())
            .filter(|&other| other != at && are_tangled(&layers[at], &layers[other]));
        std::iter::once(at).chain(others).collect::<Vec<_>>()
    };
    (0..layers.len()).map(around).filter(|tangle| tangle.len() > 1).collect()
}

/// Whether added layers lie so thickly on each other that they are factors and not co-clusters.
fn is_pile(model: &Model) -> bool {
    let (mut n_cells, mut n_shared) = (0, 0);
    for (at, layer) in model.layers.iter().enumerate() {
        let shared = |other: &Layer| n_shared_cells(layer.members(), other.members());
        n_cells += layer.n_cells();
        n_shared += model.layers[..at].iter().map(shared).sum::<usize>();
    }
    model.overlap == Overlap::Add && n_shared > n_cells
}
