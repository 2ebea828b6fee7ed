//! The first labels of a restart.

pub(super) mod embed;
pub(super) mod labels;
