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
//! use gingham::kernels::Simd;
//! use gingham::matrix::{Cells, Values};
//! use gingham::runtime::Control;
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
//! assert!(fit("euclidean", cells, cells.summarise(&control)?, &settings, &control)?.inertia < 1e-9);
//! # Ok::<(), gingham::runtime::Error>(())
//! ```

pub mod distributed;
mod fit;
mod model;
mod predict;
mod start;
mod steps;
#[cfg(test)]
mod tests;

pub use model::basis::Basis;
pub use model::fitted::{Fit, Model};
pub use model::problem::Frame;
pub use model::settings::{Settings, Start, Stop};

use crate::matrix::{Cells, Summary, Table};
use crate::runtime::{Control, Result};
use fit::fit as fit_with;
use model::divergence::with_divergence;
use predict::predict as predict_with;

/// Fits `cells`, which must lie in the domain of the `divergence`. `summary` is theirs.
pub fn fit(
    divergence: &str,
    cells: Cells,
    summary: Summary,
    settings: &Settings,
    control: &Control,
) -> Result<Fit> {
    with_divergence!(divergence, fit_with(cells, summary, settings, control))
}

/// The memberships of new rows, and their inertia.
pub fn predict(
    divergence: &str,
    cells: Cells,
    summary: Summary,
    basis: Basis,
    model: Model,
    control: &Control,
) -> Result<(Table, f64)> {
    with_divergence!(divergence, predict_with(cells, summary, basis, model, control))
}
