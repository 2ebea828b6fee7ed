//! Turns closed sets into biclusters: ranks them, drops near-copies and weighs the members.

mod kept;
pub(super) mod ranking;
mod row_sets;
pub(super) mod strength;
