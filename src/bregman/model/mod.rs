//! What is fitted: the divergence, the basis, the matrix and the settings.

pub(super) mod basis;
pub(super) mod divergence;
pub(super) mod effects;
pub(super) mod fitted;
pub(super) mod problem;
pub(super) mod settings;
