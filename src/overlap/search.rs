//! The order of the moves, and the race between adding and replacing.

use rayon::prelude::*;

use super::sketch::Sketch;
use super::{Settings, tiling};
use super::background::Background;
use super::birth::propose;
use super::data::Data;
use super::model::Model;
use super::offsets::{self, Evidence};
use super::recut::{Failures, recut};
use super::scene::Overlap;
use crate::Result;
use crate::random::{Generator, stream};

/// A search ends after this many rounds in a row that bring next to nothing.
const PATIENCE: usize = 2;
/// A round brings next to nothing if it adds no layer, and less than this share of the savings.
const TOLERANCE: f64 = 0.01;
/// A model that has all the layers it may have gets this many more rounds to trade them.
const N_FULL_ROUNDS: usize = 4;

/// One way of overlapping, and how its search stands.
struct Runner<'a> {
    model: Model<'a>,
    chance: Generator,
    failures: Failures,
    n_dry: usize,
    n_full: usize,
    n_rounds: usize,
}

pub(super) fn search<'a>(data: &'a Data, mean: f64, settings: &'a Settings) -> Result<Model<'a>> {
    let mut start = start(data, mean, settings)?;
    if data.shape().iter().any(|&len| len < 2) {
        return Ok(start);
    }
    if !matches!(settings.overlap, Some(Overlap::Add | Overlap::Replace)) {
        let chance = &mut stream(settings.seed, 2);
        let sketch = Sketch::new(&start.scene(), chance)?;
        let axis = match settings.overlap {
            Some(Overlap::Partition(axis)) => Some(axis),
            _ => tiling::crowded_axis(data, &sketch, settings.seed)?,
        };
    if super::step::knob("GATE", 0.0) > 0.0 { eprintln!("{axis:?}"); return Ok(start); }
        if let Some(axis) = axis {
            tiling::tile(&mut start, &sketch, axis, chance)?;
            return Ok(start);
        }
    }
    let overlaps =
        settings.overlap.map_or(vec![Overlap::Replace, Overlap::Add], |given| vec![given]);
    // An affine layer can half explain two others. So it is tried only once those have been found.
    let n_simple = settings.patterns.iter().filter(|pattern| !pattern.is_affine()).count().max(1);
    let runner = |overlap: Overlap| Runner {
model: Model { overlap, patterns: &settings.patterns[..n_simple], ..start.clone() },
failures: Failures::new(),
        chance: stream(settings.seed, u64::from(overlap == Overlap::Add)),
        n_dry: 0,
        n_full: 0,
        n_rounds: 0,
    };
    let mut runners: Vec<Runner> = overlaps.into_iter().map(runner).collect();
    while !runners.iter().all(Runner::is_done) {
        runners.par_iter_mut().filter(|runner| !runner.is_done()).try_for_each(Runner::round)?;
        data.control.advance(0.2 * (1.0 - data.control.progress()));
        if runners.len() > 1 {
            runners.retain(|runner| !is_pile(&runner.model));
        }
    }
    let models = runners.into_iter().map(|runner| runner.model);
    Ok(models.min_by(|a, b| a.length().total_cmp(&b.length())).expect("one runner is left"))
}

/// The best model without layers.
fn start<'a>(data: &'a Data, mean: f64, settings: &'a Settings) -> Result<Model<'a>> {
    let mut model = Model {
        data,
        allowed: &settings.patterns,
patterns: &settings.patterns,
        max_layers: settings.max_layers,
        overlap: settings.overlap.unwrap_or(Overlap::Replace),
        background: Background::plain(data, mean)?,
        layers: Vec::new(),
        history: Vec::new(),
    };
    let (plain, corrected) = rayon::join(
        || offsets::fit(&model.scene(), Evidence::All, 3, true),
        || offsets::fit(&model.scene(), Evidence::All, 12, false),
    );
    model.background = plain?;
    model.history.push(offsets::measure(&model.scene())?);
    model.try_background(corrected?)?;
    model.history = vec![model.length()];
    Ok(model)
}

/// Whether added layers lie so thickly on each other that they are factors and not co-clusters.
fn is_pile(model: &Model) -> bool {
    let (mut n_cells, mut n_shared) = (0, 0);
    for (at, layer) in model.layers.iter().enumerate() {
        n_cells += layer.n_cells();
        let shared =
            |other: &super::Layer| super::layer::n_shared_cells(layer.members(), other.members());
        n_shared += model.layers[..at].iter().map(shared).sum::<usize>();
    }
    model.overlap == Overlap::Add && model.layers.len() > 5 && 2 * n_shared > n_cells
}

impl Runner<'_> {
    fn is_done(&self) -> bool {
        self.n_dry >= PATIENCE
            || self.n_full > N_FULL_ROUNDS
            || self.n_rounds > 20 + self.model.max_layers / 2
    }

    fn round(&mut self) -> Result<()> {
        let model = &mut self.model;
        let (before, n_layers) = (model.length(), model.layers.len());
        let clock = std::time::Instant::now();
        let mut times = vec![];
        let proposals = propose(model, 1 + self.n_dry, &mut self.chance)?;
        times.push((clock.elapsed().as_millis(), model.length() as i64));
        let n_adopted = model.adopt(proposals)?;
        times.push((clock.elapsed().as_millis(), model.length() as i64));
        if !model.layers.is_empty() {
            model.rebase()?;
            times.push((clock.elapsed().as_millis(), model.length() as i64));
            model.sweep(true)?;
            times.push((clock.elapsed().as_millis(), model.length() as i64));
            model.restack()?;
            times.push((clock.elapsed().as_millis(), model.length() as i64));
            if recut(model, 12, &mut self.failures)? > 0 {
                model.sweep(false)?;
            }
            times.push((clock.elapsed().as_millis(), model.length() as i64));
        }
        if std::env::var("GDEBUG").is_ok() {
            eprintln!(
                "{:?} +{n_adopted} {times:?} corr {} spread {:.2} {:?}",
                model.overlap,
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
                        super::Pattern::NAMED
                            .iter()
                            .position(|p| p.1 == l.pattern)
                            .map(|i| ["k", "r", "c", "a", "m", "R", "C"][i])
                            .unwrap()
                    ))
                    .collect::<Vec<_>>()
                    .join(" ")
            );
        }
        let is_dry = model.layers.len() <= n_layers
            && before - model.length() <= TOLERANCE * (model.history[0] - model.length());
        self.n_dry = if is_dry { self.n_dry + 1 } else { 0 };
        if is_dry {
 model.patterns = model.allowed;
}
        self.n_full += usize::from(model.is_full());
        self.n_rounds += 1;
        Ok(())
    }
}
