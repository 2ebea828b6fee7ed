//! The walk over the tree of closed sets: its root, its steps, and how threads and processes share
//! it.

pub(super) mod closed;
mod orientation;
pub(super) mod parts;
mod queue;
mod reduce;
mod step;
pub(super) mod top;
mod tree;
mod walk;
