//! Numerical tools that know nothing of co-clusters.

pub(crate) mod clustering;
pub(crate) mod linear;
pub(crate) mod panel;
pub(crate) mod svd;
pub(crate) mod varimax;
