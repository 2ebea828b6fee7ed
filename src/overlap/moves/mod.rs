//! The moves that change a model. None lengthens the description.

mod background;
pub(super) mod births;
mod deaths;
pub(super) mod exchanges;
mod merges;
pub(super) mod regrowth;
mod splits;
pub(super) mod state;
mod updates;
