//! Fits one part of a model, given the rest.

pub(super) mod background;
pub(super) mod belonging;
mod coefficients;
pub(super) mod corrections;
pub(super) mod covariates;
pub(super) mod dispersion;
pub(super) mod factors;
pub(super) mod low_rank;
pub(super) mod members;
mod newton;
