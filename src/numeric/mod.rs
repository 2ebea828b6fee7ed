//! Numerical tools that know nothing of co-clusters.

pub(crate) mod cholesky;
pub(crate) mod cut;
mod decompositions;
pub(crate) mod distinct;
pub(crate) mod kmeans;
pub(crate) mod median;
pub(crate) mod special;
pub(crate) mod svd;
pub(crate) mod varimax;
pub(crate) mod ward;
