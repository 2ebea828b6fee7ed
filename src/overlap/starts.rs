//! Models without layers, for a search to set out from.
//!
//! Offsets and scales can stand for a layer that is yet to be found, and then they hide it. So the
//! best background is seldom the best start.

use rand::RngExt;

use super::background::Background;
use super::corrections::Reach;
use super::data::Data;
use super::layer::{Layer, Pattern};
use super::loss::Loss;
use super::model::Model;
use super::offsets::{self, Evidence, Recipe};
use super::scene::Overlap;
use super::sketch::Sketch;
use super::{Settings, bright};
use crate::Result;
use crate::cells::Axis;
use crate::random::Generator;

/// The best model without layers, and the best that corrects lines only where all need it.
pub(super) fn empty<'a>(
    data: &'a Data,
    mean: f64,
    settings: &'a Settings,
) -> Result<[Model<'a>; 2]> {
    let mut lean = Model {
        data,
        allowed: &settings.patterns,
        patterns: settings.patterns.clone(),
        max_layers: settings.max_layers,
        overlap: settings.overlap.unwrap_or(Overlap::Replace),
        background: Background::plain(data, mean)?,
        layers: Vec::new(),
        history: Vec::new(),
    };
    let (plain, corrected) =
        rayon::join(|| fit(&lean, 3, Reach::None), || fit(&lean, 12, Reach::Any));
    lean = on(&lean, plain?)?;
    let mut best = lean.clone();
    if best.try_background(corrected?)? {
        lean.try_background(fit(&best, 3, Reach::AllOrNone)?)?;
    }
    if lean.length() < best.length() {
        best = lean.clone();
    }
    Ok([best, lean].map(|model| Model { history: vec![model.length()], ..model }))
}

/// The `lean` model; the same without scales and slight offsets; and, if offsets are left, one
/// whose offsets come from the cells outside the brightest blocks.
pub(super) fn variants<'a>(lean: Model<'a>, chance: &mut Generator) -> Result<Vec<Model<'a>>> {
    let mut starts = vec![lean];
    if let Some(background) = starts[0].background.simplified(starts[0].data.loss)? {
        starts.push(on(&starts[0], background)?);
    }
    let last = starts.last().expect("there is a start");
    if last.background.n_corrections() > 0 {
        starts.insert(0, on(last, without_bright_cells(last, chance)?)?);
    }
    Ok(starts)
}

fn without_bright_cells(start: &Model, chance: &mut Generator) -> Result<Background> {
    let (data, mut draft) = (start.data, Model { overlap: Overlap::Add, ..start.clone() });
    // These losses are not robust, so a block can make the offsets of its lines any size.
    if data.loss != Loss::Student {
        draft.background = fit(start, 4, Reach::None)?;
    }
    for _ in 0..2 {
        let sketch = Sketch::new(&draft.scene(), chance)?;
        for seed in bright::seeds(&sketch, 64, 16, chance.random(), data.control)? {
            let is_small = |axis: Axis| 2 * seed.rectangle[axis].len() <= data.shape()[axis];
            if Axis::BOTH.into_iter().all(is_small) {
                draft.layers.push(Layer::flat(
                    seed.rectangle,
                    Pattern::CONSTANT,
                    draft.background.density.spread,
                ));
            }
        }
        draft.background =
            offsets::fit(&draft.scene(), Recipe { n_passes: 8, ..Recipe::on(Evidence::Outside) })?;
    }
    Ok(draft.background)
}

fn fit(model: &Model, n_passes: usize, reach: Reach) -> Result<Background> {
    offsets::fit(&model.scene(), Recipe { n_passes, reach, ..Recipe::on(Evidence::All) })
}

/// An empty `model` on another `background`, whose law of noise is fitted afresh.
fn on<'a>(model: &Model<'a>, background: Background) -> Result<Model<'a>> {
    let mut model = Model { background, ..model.clone() };
    model.background = fit(&model, 0, Reach::None)?;
    model.history = vec![offsets::measure(&model.scene())?];
    Ok(model)
}
