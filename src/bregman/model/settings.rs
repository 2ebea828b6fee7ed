//! What to fit, and how.

use super::basis::Basis;

/// When iterating ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// Once no more than `tol` of either side's membership moves.
    Memberships,
    /// Once F falls by no more than `tol` of the inertia.
    Objective,
}

/// What to fit, and how. Pairs are for the rows and then the columns.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The statistics to preserve.
    pub basis: Basis,
    /// How many clusters.
    pub n_clusters: [usize; 2],
    /// None chooses them from the hard fit.
    pub temperatures: Option<[f64; 2]>,
    /// The kind of first labels.
    pub start: Start,
    /// How many hard fits to choose the best of.
    pub n_starts: usize,
    /// The most iterations of each hard fit, and of the soft one.
    pub max_iter: usize,
    /// The stopping rule.
    pub stop: Stop,
    /// The rule's tolerance.
    pub tol: f64,
    /// The seed of every draw.
    pub seed: u64,
}

/// The kind of first labels.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Start {
    /// One-way k-means of each side, on its leading principal components.
    KMeans,
    /// K-means on the directions of the normalised bipartite graph's leading singular vectors.
    Spectral,
    /// Labels drawn evenly.
    Random,
    /// These labels of the rows and of the columns, once.
    Given([Vec<u32>; 2]),
}
