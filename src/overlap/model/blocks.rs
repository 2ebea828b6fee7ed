//! A whole model of blocks.

use super::background::Background;
use super::data::Frame;
use super::layer::Layer;
use super::view::Overlap;
use crate::matrix::Table;

/// A model of a matrix by blocks, in the units of its `frame`.
#[derive(Debug, Clone)]
pub struct Blocks {
    /// The units.
    pub frame: Frame,
    /// How the layers combine.
    pub overlap: Overlap,
    /// What lies under them.
    pub background: Background,
    /// What each column of the design adds to each column of the matrix, if there are covariates.
    pub covariate_effects: Option<Table>,
    /// From the bottom up.
    pub layers: Vec<Layer>,
}
