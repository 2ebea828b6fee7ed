//! What a fit hands back.

use super::problem::Frame;
use crate::matrix::Table;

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
