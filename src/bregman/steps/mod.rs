//! The state of a fit, and the half-steps that improve it.

pub(super) mod assign;
pub(super) mod contrast;
pub(super) mod known;
pub(super) mod refit;
pub(super) mod side;
pub(super) mod solver;
pub(super) mod state;
