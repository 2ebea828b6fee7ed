//! The description length: what cells cost, and every price. Nothing else decides what is kept.

pub(super) mod echoes;
pub(super) mod factors;
pub(super) mod length;
pub(super) mod price;
pub(super) mod rank;
pub(super) mod submatrix;
pub(super) mod tile;
