//! Overlapping co-clusters, as the layers that shorten a matrix's description.
//!
//! A cell is its [`Background`], plus the layers that it lies in, plus their echoes, plus noise. A
//! layer has its own rows and columns, and stays only if it saves more than it costs to state. So
//! nothing sets the number of layers, and noise has none.
//!
//! In real data every fiber shares a little in every trend. Those echoes make up a low-rank term,
//! and a layer is a *factor*: a direction in that term, whose members stand apart from the other
//! fibers. Factors are fitted by products, in time that follows the stored cells. Where the echoes
//! are nil, layers are *blocks*, which are refitted cell by cell, each with its [`Pattern`].
//!
//! Each of `likelihood`, `model`, `objective`, `refit`, `seeds`, `moves`, `search` and `findings`
//! imports only from those before it, and from `tuning` and `settings`.
//!
//! ```
//! use gingham::overlap::{Pattern, Prepared, Settings, fit};
//! use gingham::kernels::Simd;
//! use gingham::matrix::{Cells, Table, Values};
//! use gingham::runtime::Control;
//!
//! let cell = |at: usize| f64::from(at / 30 < 8 && at % 30 < 6);
//! let values: Vec<f64> = (0..40 * 30).map(cell).collect();
//! let (cells, control) = (Cells::dense(Values::F64(&values), 30, Simd::best())?, Control::default());
//! let (patterns, design) = (vec![Pattern::named("constant")?], Table::new(vec![0.025f64.sqrt(); 40], 1)?);
//! let settings = Settings { patterns, overlap: None, max_layers: 9, seed: 0, restart: 0 };
//! let (prepared, summary) = (Prepared::new(cells, None, &control)?, cells.summarise(&control)?);
//! let found = fit(&prepared, Some((cells, summary)), &design, &settings, &control)?;
//! assert_eq!((found.kind.name(), found.findings.len()), ("bernoulli", 1));
//! assert_eq!(found.findings[0].layer.sides[1].members, [0, 1, 2, 3, 4, 5]);
//! # Ok::<(), gingham::runtime::Error>(())
//! ```

pub mod distributed;
mod findings;
mod likelihood;
mod model;
mod moves;
mod objective;
mod refit;
mod search;
mod seeds;
mod settings;
#[cfg(test)]
mod testing;
mod tuning;

pub use findings::factors::{Discriminant, Factors};
pub use findings::finding::Finding;
pub use findings::projection::project;
pub use likelihood::Kind;
pub use model::background::{Background, Margin};
pub use model::blocks::Blocks;
pub use model::data::Frame;
pub use model::density::Density;
pub use model::layer::{Layer, Pattern, Side};
pub use model::ties::Ties;
pub use model::view::Overlap;
pub use model::working::Prepared;
pub use settings::Settings;

use crate::matrix::{Axis, Cells, Summary, Table};
use crate::numeric::svd::Operator;
use crate::runtime::memory::collect;
use crate::runtime::rng::stream;
use crate::runtime::{Control, Error, Result};
use likelihood::Likelihood;
use model::data::Data;
use tuning::TUNING;

/// What the layers are.
#[derive(Debug, Clone)]
pub enum Fitted {
    /// They have no echoes.
    Blocks(Box<Blocks>),
    /// They have.
    Factors(Box<Factors>),
}

/// A model, and what the search learned of it.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The kind of cell.
    pub kind: Kind,
    /// Of each column, on the working scale.
    pub means: Vec<f64>,
    /// The model.
    pub fitted: Fitted,
    /// One for each layer, in the model's order.
    pub findings: Vec<Finding>,
    /// Their positions, best first.
    pub ranking: Vec<usize>,
    /// The description length in nats: without layers, and after each move.
    pub history: Vec<f64>,
    /// Whether the budget of work ended the search while there was more to find.
    pub is_cut_short: bool,
}

/// Finds the co-clusters of a `prepared` matrix. Blocks are sought only if its `cells` are given.
///
/// The `design` has orthonormal columns: a constant, and then any covariates of the rows.
pub fn fit(
    prepared: &Prepared,
    cells: Option<(Cells, Summary)>,
    design: &Table,
    settings: &Settings,
    control: &Control,
) -> Result<Fit> {
    let (working, kind) = (prepared.working(control), prepared.scale.kind);
    if settings.max_layers == 0 || design.height() != working.shape()[Axis::Rows] {
        return Err(Error::Invalid("a search needs room for a layer, and a design".into()));
    }
    let mut settings = settings.clone();
    if settings.patterns.is_empty() {
        // On a logarithmic link a shift already multiplies.
        settings.patterns = Pattern::NAMED.map(|named| named.1).to_vec();
        settings.patterns.retain(|pattern| kind.has_free_noise() || !pattern.has_slopes);
    }
    let rng = &mut stream(settings.seed, settings.restart);
    let low_rank =
        control.within(TUNING.time_for_trends, || refit::low_rank::fit(&working, design, rng))?;
    control.advance(0.2);
    let selection = search::find_factors(&low_rank, &settings, rng)?;
    control.advance(0.1);
    let means = collect(working.scale.means.iter().copied())?;

    let is_worth_reading = prepared.is_full_enough() || settings.overlap == Some(Overlap::Replace);
    if let Some(cells) = cells.filter(|_| is_worth_reading)
        && let Some(found) =
            search::find_blocks(cells, design, &low_rank, &selection, &settings, rng)?
    {
        let search::FoundBlocks { blocks, savings, belongings, history, is_cut_short } = found;
        let findings =
            findings::blocks::report(&low_rank, design, &blocks.layers, belongings, &savings)?;
        let mut ranking: Vec<usize> = (0..savings.len()).collect();
        ranking.sort_by(|&a, &b| savings[b].total_cmp(&savings[a]));
        let fitted = Fitted::Blocks(Box::new(blocks));
        return Ok(Fit { kind, means, fitted, findings, ranking, history, is_cut_short });
    }
    let moves::selection::Selection { factors, ranking, history } = selection;
    let is_cut_short = low_rank.is_cut_short && factors.len() < settings.max_layers;
    let (findings, discriminants) =
        findings::factors::report(&low_rank, design, factors, &settings.patterns)?;
    let fitted = Fitted::Factors(Box::new(Factors::new(&low_rank, design, discriminants)?));
    Ok(Fit { kind, means, fitted, findings, ranking, history, is_cut_short })
}

/// The log odds that each row of `cells`, which has the fitted columns, belongs to each block.
pub fn place_rows(
    cells: Cells,
    design: &Table,
    blocks: &Blocks,
    control: &Control,
) -> Result<Vec<Vec<f64>>> {
    let n_columns = blocks.background.margins[Axis::Columns].offsets.len();
    if cells.shape() != [design.height(), n_columns] {
        return Err(Error::Invalid("the rows do not have the fitted columns".into()));
    }
    let mut data = Data::new(cells, blocks.frame, control)?;
    if let Some(effects) = &blocks.covariate_effects {
        data.add_covariates(design, effects)?;
    }
    let placed = refit::belonging::of_new_rows(&data, blocks)?;
    Ok(placed.into_iter().map(|rows| rows.evidence).collect())
}
