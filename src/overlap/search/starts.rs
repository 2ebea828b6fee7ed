//! Models without layers, for a search to set out from.
//!
//! Offsets and scales can stand for a layer that is yet to be found, and then they hide it. So the
//! best background is seldom the best start.

use rand::RngExt;

use crate::matrix::Axis;
use crate::overlap::likelihood::Likelihood;
use crate::overlap::model::background::{Background, Margin};
use crate::overlap::model::data::Data;
use crate::overlap::model::density::Density;
use crate::overlap::model::layer::{Layer, Pattern};
use crate::overlap::model::view::Overlap;
use crate::overlap::moves::state::Model;
use crate::overlap::objective::length::{ties_that_pay, total_length};
use crate::overlap::objective::price::Moments;
use crate::overlap::refit::background;
use crate::overlap::refit::background::{Plan, Sample, fit_density};
use crate::overlap::refit::corrections::Scope;
use crate::overlap::refit::dispersion::level_and_dispersions;
use crate::overlap::seeds::sketch::Sketch;
use crate::overlap::seeds::submatrices;
use crate::overlap::settings::Settings;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::rng::Rng;

/// The model without layers, offsets or scales.
pub(crate) fn uncorrected<'a>(data: &'a Data, settings: &'a Settings) -> Result<Model<'a>> {
    let [rows, columns] = ties_that_pay(data)?;
    let mut margins =
        [Margin::plain(data, Axis::Rows, rows)?, Margin::plain(data, Axis::Columns, columns)?];
    let (kind, mut level) = (data.frame.kind, 0.0);
    if !kind.has_free_noise() {
        (level, margins[Axis::Columns].log_scales) = level_and_dispersions(data)?;
    }
    let model = Model {
        data,
        allowed: &settings.patterns,
        patterns: settings.patterns.clone(),
        factors: &[],
        max_layers: settings.max_layers,
        overlap: settings.overlap.unwrap_or(Overlap::Replace),
        background: Background::new(kind, level, margins, Density::student(1.0))?,
        layers: Vec::new(),
        history: Vec::new(),
    };
    model.moved_to(fit(&model, Scope::None)?)
}

/// The best model without layers, and the best that corrects fibers only where all need it.
pub(crate) fn empty<'a>(data: &'a Data, settings: &'a Settings) -> Result<[Model<'a>; 2]> {
    let mut lean = uncorrected(data, settings)?;
    let mut best = lean.clone();
    if best.try_background(fit(&lean, Scope::Any)?)? {
        lean.try_background(fit(&best, Scope::AllOrNone)?)?;
    }
    if lean.length() < best.length() {
        best = lean.clone();
    }
    Ok([best, lean].map(|model| Model { history: vec![model.length()], ..model }))
}

/// The `lean` model; the same without scales and slight offsets; if offsets are left, one whose
/// offsets come from the cells outside the seeds; and, if there are ties, one with a smooth law.
pub(super) fn variants<'a>(lean: Model<'a>, rng: &mut Rng) -> Result<Vec<Model<'a>>> {
    let mut starts = vec![lean];
    if let Some(background) = simplified(&starts[0].background)? {
        starts.push(on(&starts[0], background)?);
    }
    let last = starts.last().expect("there is a start").clone();
    if last.background.n_corrections() > 0 {
        starts.insert(0, on(&last, outside_seeds(&last, rng)?)?);
    }
    // A block of one value makes a spike in the histogram, which hides it as offsets would.
    if last.data.frame.has_ties() && !last.background.has_ties() {
        let density = Density::student(last.background.density.scale);
        starts.push(last.moved_to(Background { density, ..last.background.clone() })?);
    }
    Ok(starts)
}

/// `background` without scales, and without offsets that are slight beside the noise, if it has
/// any.
fn simplified(background: &Background) -> Result<Option<Background>> {
    let mut margins = background.margins.clone();
    for margin in margins.iter_mut().filter(|_| background.kind.has_free_noise()) {
        margin.log_scales.fill(0.0);
        let size = Moments::of_nonzero(&margin.offsets).variance().sqrt() as f32;
        if size < TUNING.slight_offsets * background.density.scale {
            margin.offsets.fill(0.0);
        }
    }
    (margins != background.margins)
        .then(|| {
            Background::new(background.kind, background.level, margins, background.density.clone())
        })
        .transpose()
}

fn outside_seeds(start: &Model, rng: &mut Rng) -> Result<Background> {
    let (data, mut draft) = (start.data, Model { overlap: Overlap::Add, ..start.clone() });
    // Only Student's law is robust. Under the others a block can make its fibers' offsets any size.
    if !data.frame.kind.has_free_noise() {
        draft.background = fit(start, Scope::None)?;
    }
    for _ in 0..TUNING.n_update_passes {
        let sketch = Sketch::new(&draft.view(), rng)?;
        for seed in submatrices::seeds(&sketch, TUNING.n_searches[0], rng.random(), data.control)? {
            if Axis::BOTH.iter().all(|&axis| 2 * seed[axis].len() <= data.shape()[axis]) {
                draft.layers.push(Layer::flat(
                    seed,
                    Pattern::CONSTANT,
                    draft.background.density.scale,
                ));
            }
        }
        draft.background =
            background::fit(&draft.view(), Plan::afresh(Sample::Outside, Scope::Any))?;
    }
    Ok(draft.background)
}

fn fit(model: &Model, scope: Scope) -> Result<Background> {
    background::fit(&model.view(), Plan::afresh(Sample::All, scope))
}

/// An empty `model` on another `background`, whose law of noise is fitted afresh.
fn on<'a>(model: &Model<'a>, background: Background) -> Result<Model<'a>> {
    let mut model = Model { background, ..model.clone() };
    model.background.density = fit_density(&model.view())?;
    model.history = vec![total_length(&model.view())?];
    Ok(model)
}
