//! Overlapping co-clusters, as the layers that give a matrix its shortest description.
//!
//! A cell that lies in no layer is noise about the [`Background`]. A [`Layer`] has its own rows and
//! columns, and codes their cells by a [`Pattern`]. It stays only if that saves more than it costs
//! to name its members and to state its coefficients. So nothing sets the number of layers, and
//! noise has none.
//!
//! Each of `model`, `objective`, `refit`, `seeds`, `moves` and `search` imports only from those before
//! it, and from `search::tuning`.
//!
//! ```
//! use gingham::overlap::{Pattern, Settings, fit};
//! use gingham::{Cells, Simd, Values, runtime::Control};
//!
//! let cell = |at: usize| f64::from(at / 30 < 8 && at % 30 < 6);
//! let values: Vec<f64> = (0..40 * 30).map(cell).collect();
//! let (cells, control) = (Cells::dense(Values::F64(&values), 30, Simd::best())?, Control::default());
//! let patterns = vec![Pattern::named("constant")?];
//! let settings = Settings { patterns, overlap: None, max_layers: 9, seed: 0, restart: 0 };
//! let layers = fit(cells, cells.survey(&control)?, &settings, &control)?.fitted.layers;
//! assert_eq!(layers.len(), 1);
//! assert_eq!(layers[0].sides[1].members, [0, 1, 2, 3, 4, 5]);
//! # Ok::<(), gingham::Error>(())
//! ```

mod model;
mod moves;
mod objective;
mod refit;
mod search;
mod seeds;
#[cfg(test)]
mod testing;

pub use model::Fitted;
pub use model::background::{Background, Margin};
pub use model::data::Frame;
pub use model::density::Density;
pub use model::layer::{Layer, Pattern, Side};
pub use model::ties::Ties;
pub use model::view::Overlap;
pub use refit::belonging::Belonging;

use crate::cells::Axis;
use crate::runtime::Control;
use crate::{Cells, Error, Result, Survey};
use model::data::Data;
use refit::belonging;
use search::tuning::TUNING;

/// What to look for.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The patterns that a layer may have.
    pub patterns: Vec<Pattern>,
    /// By default, whichever gives the shorter description.
    pub overlap: Option<Overlap>,
    /// The most layers.
    pub max_layers: usize,
    /// Seeds the search.
    pub seed: u64,
    /// Which of that seed's independent searches this is.
    pub restart: u64,
}

/// A model, and what the search learned of it.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The model.
    pub fitted: Fitted,
    /// The nats that each layer saves, given the others.
    pub savings: Vec<f64>,
    /// For each layer, its rows and its columns.
    pub belongings: Vec<[Belonging; 2]>,
    /// The description length in nats: without layers, and after each move.
    pub history: Vec<f64>,
    /// Whether the budget of work ended the search while it was still adding layers.
    pub is_cut_short: bool,
}

/// Searches for the shortest description of `cells`.
pub fn fit(cells: Cells, survey: Survey, settings: &Settings, control: &Control) -> Result<Fit> {
    if settings.patterns.is_empty() || settings.max_layers == 0 {
        return Err(Error::Invalid("a search needs a pattern, and room for a layer".into()));
    }
    let frame = Frame::measure(cells, survey);
    let data = Data::new(cells, frame, control)?;
    let (model, is_cut_short) = search::search(&data, settings)?;
    let (savings, belongings) = (model.savings()?, belonging::of_fitted(&model.view())?);
    let moves::state::Model { overlap, background, layers, history, .. } = model;
    let fitted = Fitted { frame, overlap, background, layers };
    Ok(Fit { fitted, savings, belongings, history, is_cut_short })
}

/// How the rows of `cells`, which have the fitted columns, belong to each layer.
pub fn place_rows(cells: Cells, fitted: &Fitted, control: &Control) -> Result<Vec<Belonging>> {
    if cells.len(Axis::Columns) != fitted.background.margins[Axis::Columns].offsets.len() {
        return Err(Error::Invalid("the rows do not have the fitted columns".into()));
    }
    belonging::of_new_rows(&Data::new(cells, fitted.frame, control)?, fitted)
}
