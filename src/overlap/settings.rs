//! What to look for.

use super::model::layer::Pattern;
use super::model::view::Overlap;

/// What to look for.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The patterns that a layer may have. If there are none, all that suit the kind of cell.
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
