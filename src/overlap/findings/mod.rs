//! Turns fitted layers into what is reported.

pub(super) mod blocks;
pub(super) mod factors;
pub(super) mod finding;
pub(super) mod projection;
