//! What a split or a merge proposes.

use crate::overlap::model::layer::{Layer, Rectangle};

/// Some layers to take away, and where to look for their successors.
pub(super) struct Trial {
    pub priority: f64,
    pub old: Vec<Layer>,
    pub rectangles: Vec<Rectangle>,
}
