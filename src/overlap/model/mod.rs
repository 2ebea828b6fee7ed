//! What is fitted: a background and layers over it, which are blocks or factors.

pub(super) mod background;
pub(super) mod data;
pub(super) mod density;
pub(super) mod factor;
pub(super) mod layer;
pub(super) mod low_rank;
pub(super) mod standardised;
pub(super) mod ties;
pub(super) mod view;
pub(super) mod working;

/// A model of a matrix by blocks, in the units of its `frame`.
#[derive(Debug, Clone)]
pub struct Blocks {
    /// The units.
    pub frame: data::Frame,
    /// How the layers combine.
    pub overlap: view::Overlap,
    /// What lies under them.
    pub background: background::Background,
    /// What each column of the design adds to each column of the matrix, if there are covariates.
    pub covariate_effects: Option<crate::Table>,
    /// From the bottom up.
    pub layers: Vec<layer::Layer>,
}
