//! What to fit, and how.

use crate::mixture::{Criterion, Law, Shape};
use crate::runtime::rng::{Rng, stream};

/// How the chains run.
#[derive(Debug, Clone, Copy)]
pub struct Schedule {
    /// That of the first step, in the units of J.
    pub temperature: f64,
    /// What multiplies it at each step.
    pub cooling: f64,
    /// Above this temperature, a step cools as much as `stride` steps do below it.
    pub hot: f64,
    /// See `hot`.
    pub stride: i32,
    /// The length of a chain.
    pub n_steps: usize,
    /// The share of the steps that propose a split or a merge.
    pub split_merge: f64,
    /// Whether a greedy descent follows each chain.
    pub polishes: bool,
    /// Whether a second descent follows, on careful fits.
    pub refits: bool,
}

/// The model, and the search that goes with it.
#[derive(Debug, Clone, Copy)]
pub enum Search {
    /// Annealed chains.
    Anneal(Schedule),
    /// Every partition.
    Exact,
    /// For thousands of features: each has one variance for all of its view's components.
    Pooled,
}

/// What to fit, and how.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The kind of search.
    pub search: Search,
    /// For each feature, its columns of the table with their laws. One with a spike has two.
    pub features: Vec<Vec<(usize, Law)>>,
    /// The shapes that a view chooses from, unless the model is pooled.
    pub shapes: Vec<Shape>,
    /// The most components in a view.
    pub max_components: usize,
    /// What scores a view.
    pub criterion: Criterion,
    /// Whether EM is annealed.
    pub anneals: bool,
    /// Whether the mixtures' guards are on.
    pub is_guarded: bool,
    /// For each chain, the first view of each feature.
    pub starts: Vec<Vec<u32>>,
    /// The seed of the chains.
    pub seed: u64,
    /// The number of the first of these chains, where those before it run elsewhere.
    pub first_chain: usize,
}

impl Settings {
    pub(super) fn rng(&self, chain: usize) -> Rng {
        stream(self.seed, 1 + (self.first_chain + chain) as u64)
    }
}
