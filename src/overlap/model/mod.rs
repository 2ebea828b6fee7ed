//! What is fitted: a background, and layers over it.

pub(super) mod background;
pub(super) mod data;
pub(super) mod density;
pub(super) mod layer;
pub(super) mod student;
pub(super) mod ties;
pub(super) mod view;

/// A model of a matrix, in the units of its `frame`.
#[derive(Debug, Clone)]
pub struct Fitted {
    /// The units.
    pub frame: data::Frame,
    /// How the layers combine.
    pub overlap: view::Overlap,
    /// What lies under them.
    pub background: background::Background,
    /// From the bottom up.
    pub layers: Vec<layer::Layer>,
}
