//! What a fit hands back.

use super::model::{Mixture, Shape};

/// The best fit of one shape and count.
#[derive(Debug, Clone, Copy)]
pub struct Candidate {
    /// The form of its covariances.
    pub shape: Shape,
    /// Its count.
    pub n_components: usize,
    /// Of all the rows, by their weights.
    pub log_likelihood: f64,
    /// The free ones.
    pub n_parameters: usize,
    /// Lower is better.
    pub criterion: f64,
    /// Whether its components have the rows that the guards ask. Those that do are preferred.
    pub is_admitted: bool,
    /// Whether EM met its tolerance.
    pub has_converged: bool,
}

/// The chosen mixture, and those that it was chosen from.
#[derive(Debug, Clone)]
pub struct Fit {
    /// A maximum of the likelihood, within the floors. No prior bears on it.
    pub mixture: Mixture,
    /// Its scores.
    pub chosen: Candidate,
    /// Its log-likelihood after each of the last iterations, which had no prior.
    pub history: Vec<f64>,
    /// All that were fitted.
    pub candidates: Vec<Candidate>,
}
