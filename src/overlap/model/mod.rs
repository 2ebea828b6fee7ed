//! What is fitted: a background and layers over it, which are blocks or factors.

pub(super) mod background;
pub(super) mod blocks;
pub(super) mod column_ties;
pub(super) mod data;
pub(super) mod density;
pub(super) mod factor;
pub(super) mod layer;
pub(super) mod low_rank;
pub(super) mod scale;
pub(super) mod standardised;
pub(super) mod store;
pub(super) mod ties;
pub(super) mod view;
pub(super) mod working;
