//! Which mixtures to try, and how hard.

use super::model::Shape;
use crate::matrix::Table;

/// −2 ln L plus a penalty for each parameter. Lower is better.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Criterion {
    /// The penalty is ln N.
    Bic,
    /// The penalty is 2.
    Aic,
}

impl Criterion {
    pub(crate) fn penalty(self, n_rows: f64) -> f64 {
        if self == Self::Bic { n_rows.ln() } else { 2.0 }
    }
}

/// How hard to look for each count's best fit.
#[derive(Debug, Clone, Copy)]
pub struct Effort {
    pub(crate) n_starts: usize,
    /// Whether a wide covariance, whose every step is slow, gets fewer.
    pub(crate) spares_starts: bool,
    pub(crate) trial_iter: usize,
    pub(crate) n_finished: usize,
    pub(crate) max_iter: usize,
    pub(crate) tol: f64,
    /// Counts rise until this many in a row are no better.
    pub(crate) patience: usize,
    /// Whether a run stops early once it seems unable to beat a smaller count.
    pub(crate) stops_early: bool,
    /// Whether fits are so rough, and so short, that they go on after the job's deadline.
    pub(crate) is_hasty: bool,
}

impl Effort {
    /// Every count is fitted to convergence.
    pub fn thorough(n_starts: usize, max_iter: usize, tol: f64) -> Self {
        Self {
            n_starts,
            spares_starts: false,
            trial_iter: max_iter.min(12),
            n_finished: n_starts.div_ceil(8),
            max_iter,
            tol,
            patience: usize::MAX,
            stops_early: false,
            is_hasty: false,
        }
    }

    /// Gives a wide covariance fewer starts, if that is `allowed`.
    pub fn sparing_starts(self, allowed: bool) -> Self {
        Self { spares_starts: allowed, ..self }
    }

    /// Stops raising the count once `patience` in a row are no better.
    pub fn with_patience(self, patience: usize) -> Self {
        Self { patience, ..self }
    }
}

/// The mixtures to try, and how.
#[derive(Debug, Clone)]
pub struct Plan {
    /// Of equally good ones, the first is chosen.
    pub shapes: Vec<Shape>,
    /// The numbers of components, ascending.
    pub counts: Vec<usize>,
    /// What chooses among them.
    pub criterion: Criterion,
    /// Whether each start is annealed.
    pub anneals: bool,
    /// Whether variances have floors, starts have a prior and components have a least size.
    pub is_guarded: bool,
    /// Several components are admitted only if their criterion is below this.
    pub bar: f64,
    /// One shape's best beats another's only by this much for each component that it has more.
    pub parsimony: f64,
    /// The only start, for the count that it matches.
    pub means: Option<Table>,
    /// That start's probabilities, if there are columns of levels.
    pub levels: Option<Table>,
    /// The restarts and the stopping rules.
    pub effort: Effort,
    /// The seed of every draw.
    pub seed: u64,
}
