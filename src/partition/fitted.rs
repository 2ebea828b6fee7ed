//! What a search hands back.

use crate::mixture::Fit;

/// Some features, and their mixture.
#[derive(Debug, Clone)]
pub struct View {
    /// Ascending.
    pub columns: Vec<usize>,
    /// Its mixture on those columns.
    pub fit: Fit,
    /// The criterion of its features, each by itself. Infinite if there was no time for that.
    pub alone: f64,
}

/// What one chain did.
#[derive(Debug, Clone)]
pub struct Chain {
    /// Each feature's view in the end, or −1 if the pooled model left it unclustered.
    pub labels: Vec<i64>,
    /// J after each step.
    pub trace: Vec<f64>,
    /// What chains are compared by. Lower is better.
    pub cost: f64,
}

/// The position of the least of the chains' `costs`. Of those equal but for rounding, the first
/// wins.
pub fn choose_chain(costs: &[f64]) -> usize {
    let is_better = |cost: f64, best: f64| cost < best - 1e-10 * best.abs();
    (0..costs.len()).fold(0, |best, at| if is_better(costs[at], costs[best]) { at } else { best })
}

/// The best partition that was found.
#[derive(Debug, Clone)]
pub struct Partition {
    /// The pooled model leaves out the unclustered features.
    pub views: Vec<View>,
    /// J.
    pub criterion: f64,
    /// None for the exact search.
    pub chains: Vec<Chain>,
}
