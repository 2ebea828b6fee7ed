//! Bregman co-clustering with soft memberships (Gupta and Chandola, 2006, section 2).
//!
//! With memberships U and V, each of whose rows sums to 1, it minimises
//!
//! ```text
//! F = Σ_uv Σ_gh U_ug V_vh d(z_uv, ẑ_uv^gh) + T_r Σ U ln U + T_c Σ V ln V
//! ```
//!
//! over the known cells. A half-step gives one side U_ug ∝ exp(−D_ug / T), and then refits ẑ, so F
//! never rises. At T = 0 this is the hard algorithm of Banerjee et al. ẑ is never built: bases 1 to
//! 5 need only X·V and Xᵀ·U, and basis 6 one more product a side.
//!
//! ```
//! use gingham::bregman::{Basis, Settings, Start, Stop, fit};
//! use gingham::{Cells, Simd, Values, runtime::Control};
//!
//! let values = [5.0, 5.0, 0.0, 5.0, 5.0, 0.0, 1.0, 1.0, 3.0];
//! let (cells, control) = (Cells::dense(Values::F64(&values), 3, Simd::best())?, Control::default());
//! let settings = Settings {
//!     basis: Basis::new(2)?,
//!     n_clusters: [2, 2],
//!     temperatures: Some([0.0; 2]),
//!     start: Start::KMeans,
//!     n_starts: 3,
//!     max_iter: 100,
//!     stop: Stop::Memberships,
//!     tol: 0.0,
//!     seed: 0,
//! };
//! assert!(fit("euclidean", cells, cells.survey(&control)?, &settings, &control)?.inertia < 1e-9);
//! # Ok::<(), gingham::Error>(())
//! ```

mod assign;
mod contrast;
mod divergence;
mod effects;
mod embed;
mod fit;
mod kmeans;
mod known;
mod predict;
mod problem;
mod refit;
mod side;
pub mod spread;
mod start;
mod state;

pub use effects::Basis;
pub use problem::Frame;
pub use start::Start;

use crate::runtime::Control;
use crate::{Cells, Result, Survey, Table};
use divergence::with_divergence;
use fit::fit as fit_with;
use predict::predict as predict_with;

/// When iterating ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// Once no more than `tol` of either side's membership moves.
    Memberships,
    /// Once F falls by no more than `tol` of the inertia.
    Objective,
}

/// What to fit, and how. Pairs are for the rows and then the columns.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The statistics to preserve.
    pub basis: Basis,
    /// How many clusters.
    pub n_clusters: [usize; 2],
    /// None chooses them from the hard fit.
    pub temperatures: Option<[f64; 2]>,
    /// The kind of first labels.
    pub start: Start,
    /// How many hard fits to choose the best of.
    pub n_starts: usize,
    /// The most iterations of each hard fit, and of the soft one.
    pub max_iter: usize,
    /// The stopping rule.
    pub stop: Stop,
    /// The rule's tolerance.
    pub tol: f64,
    /// The seed of every draw.
    pub seed: u64,
}

/// All that new rows need.
#[derive(Debug, Clone)]
pub struct Model {
    /// The shift and the floor.
    pub frame: Frame,
    /// The rows' temperature.
    pub temperature: f64,
    /// Each block's value. ẑ is this joined with a row effect and a column effect, plus the shift.
    pub blocks: Table,
    /// V.
    pub column_memberships: Table,
    /// Each column's effect or, in basis 6, its effect in each row cluster.
    pub column_effects: Table,
}

/// A fitted co-clustering.
#[derive(Debug, Clone)]
pub struct Fit {
    /// The columns and the blocks.
    pub model: Model,
    /// U.
    pub row_memberships: Table,
    /// Each row's effect or, in basis 6, its effect in each column cluster.
    pub row_effects: Table,
    /// The mean of each block's known cells.
    pub block_means: Table,
    /// How far each block lies above (positive) or below what its rows and columns would give.
    pub contrasts: Table,
    /// The temperatures that were used.
    pub temperatures: [f64; 2],
    /// F after each iteration at those temperatures.
    pub history: Vec<f64>,
    /// F without its entropies.
    pub inertia: f64,
    /// Whether the stopping rule was met.
    pub has_converged: bool,
}

/// Fits `cells`, which must lie in the domain of the `divergence`. `survey` is theirs.
pub fn fit(
    divergence: &str,
    cells: Cells,
    survey: Survey,
    settings: &Settings,
    control: &Control,
) -> Result<Fit> {
    with_divergence!(divergence, fit_with(cells, survey, settings, control))
}

/// The memberships of new rows, and their inertia.
pub fn predict(
    divergence: &str,
    cells: Cells,
    survey: Survey,
    basis: Basis,
    model: Model,
    control: &Control,
) -> Result<(Table, f64)> {
    with_divergence!(divergence, predict_with(cells, survey, basis, model, control))
}
