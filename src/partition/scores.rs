//! The criterion of a set of features: that of its best mixture.

use std::collections::HashMap;
use std::sync::Mutex;

use rayon::prelude::*;

use super::settings::Settings;
use super::subset::{Move, Subset, Views, members};
use crate::kernels::Simd;
use crate::matrix::Table;
use crate::mixture::{Criterion, Effort, Fit, Law, Plan, Sample, Scale, Shape, select};
use crate::numeric::special::ln_binomial;
use crate::runtime::{Control, Result};

/// Enough to steer a chain. Such a fit now and then misses its optimum by far.
pub(super) const QUICK: Effort = Effort {
    n_starts: 2,
    spares_starts: false,
    trial_iter: 4,
    n_finished: 1,
    max_iter: 20,
    tol: 1e-3,
    patience: 2,
    stops_early: true,
    is_hasty: true,
};
pub(super) const CAREFUL: Effort = Effort {
    n_starts: 20,
    spares_starts: false,
    trial_iter: 10,
    n_finished: 3,
    max_iter: 500,
    tol: 1e-6,
    patience: 3,
    stops_early: true,
    is_hasty: false,
};
/// A set that no mixture fits costs this times its size squared, so that any cut of it gains.
const UNFIT: f64 = 1e9;
/// A view whose features are independent has the criterion of them all apart. This keeps them so.
const TIE_BREAK: f64 = 1e-3;
/// Unrelated features may share a set for this much each, keeping their own mixtures. A chain passes
/// through such sets on its way to features that are related only in threes.
const LOOSE_PRICE: f64 = 4.0;
/// Odds of twenty to one, in the units of the BIC.
const STRONG_EVIDENCE: f64 = 6.0;
/// A guess counts this share of what pairs of features gain, to stay short of the truth.
const GUESSED_SHARE: f64 = 0.5;

/// A criterion that adds up over views.
pub(super) trait Score: Sync {
    /// It may be infinite once the time is up.
    fn of_subset(&self, subset: Subset) -> Result<f64>;

    fn is_late(&self) -> bool {
        false
    }

    /// The criterion of some `features`, each by itself.
    fn of_each(&self, features: &[usize]) -> Result<f64> {
        features.iter().map(|&feature| self.of_subset(1 << feature)).sum()
    }

    /// Roughly how far a set's criterion lies below that of its features apart, by the best tree of
    /// pairs among them (Chow and Liu, 1968). Pairs are few, and quick to fit.
    fn guess_gain(&self, subset: Subset) -> Result<f64> {
        let mut waiting = Vec::from_iter(members(subset).map(|feature| (feature, 0.0f64)));
        let mut total = 0.0;
        while let Some((joined, gain)) = waiting.pop() {
            total += gain;
            for (other, best) in &mut waiting {
                let pair = self.of_subset(1 << joined | 1 << *other)?;
                *best = best.max(self.of_each(&[joined, *other])? - pair);
            }
            waiting.sort_by(|a, b| a.1.total_cmp(&b.1));
        }
        Ok(GUESSED_SHARE * total)
    }

    /// A guess at [`Self::of_move`].
    fn guess_move(&self, change: Move) -> Result<f64> {
        let of_pair = |[a, b]: [Subset; 2]| Result::Ok(self.guess_gain(a)? + self.guess_gain(b)?);
        Ok(of_pair(change.before())? - of_pair(change.after())?)
    }

    fn of_views(&self, views: &Views) -> Result<f64> {
        views.subsets().iter().map(|&view| self.of_subset(view)).sum()
    }

    /// What a move adds to the criterion.
    fn of_move(&self, change: Move) -> Result<f64> {
        let of_pair = |[a, b]: [Subset; 2]| Result::Ok(self.of_subset(a)? + self.of_subset(b)?);
        Ok(of_pair(change.after())? - of_pair(change.before())?)
    }

    /// [`Self::of_move`] for each, with no set fitted twice. Once the time is up, none gains.
    fn of_moves(&self, moves: &[Move]) -> Result<Vec<f64>> {
        let mut needed: Vec<_> =
            moves.iter().flat_map(|m| [m.before(), m.after()]).flatten().collect();
        needed.sort_unstable();
        needed.dedup();
        needed
            .par_iter()
            .with_max_len(1)
            .filter(|_| !self.is_late())
            .try_for_each(|&subset| self.of_subset(subset).map(drop))?;
        if self.is_late() {
            return Ok(vec![f64::INFINITY; moves.len()]);
        }
        moves.iter().map(|&change| self.of_move(change)).collect()
    }
}

/// Scores that all chains share. A fit is seeded by its set alone, so it does not matter who asks
/// first, and two threads that ask at once need not wait for each other.
pub(super) struct Scores<'a> {
    pub table: &'a Table,
    pub scales: &'a [Scale],
    pub settings: &'a Settings,
    pub effort: Effort,
    pub simd: Simd,
    pub control: &'a Control,
    pub cache: Mutex<HashMap<Subset, f64>>,
}

impl Scores<'_> {
    /// None if the set has too few rows for its width, or is singular and unguarded.
    pub fn fit(&self, subset: Subset) -> Result<Option<Fit>> {
        Ok(self.select(subset, None)?.filter(|fit| fit.chosen.is_admitted))
    }

    /// The model that some of the rows chose, fitted to all of them from where it stands.
    pub fn extend(&self, subset: Subset, of_sample: Fit) -> Result<Option<Fit>> {
        self.select(subset, Some(of_sample))
    }

    fn has_bar(&self) -> bool {
        self.settings.is_guarded && self.settings.criterion == Criterion::Bic
    }

    fn select(&self, subset: Subset, start: Option<Fit>) -> Result<Option<Fit>> {
        let (settings, features) = (self.settings, Vec::from_iter(members(subset)));
        let columns = features.iter().flat_map(|&feature| &settings.features[feature]);
        let columns = Vec::from_iter(columns.map(|(column, law)| (*column, law)));
        let sample = Sample::mixed(self.table, &columns, self.simd)?;
        let normal = columns.iter().filter(|(_, law)| **law == Law::Normal);
        let scales = Vec::from_iter(normal.map(|&(column, _)| self.scales[column]));
        let shapes = match (scales.len(), &settings.shapes[..]) {
            (0, _) => vec![Shape::Diagonal],
            // One column has no correlations to do without.
            (1, [first, second, ..]) => vec![*first, *second],
            (_, shapes) => shapes.to_vec(),
        };
        // Annealing is slow, and is meant to need no restarts.
        let n_starts = if settings.anneals { self.effort.n_finished } else { self.effort.n_starts };
        let mut plan = Plan {
            shapes: shapes[..1].to_vec(),
            counts: vec![1],
            criterion: settings.criterion,
            anneals: settings.anneals,
            is_guarded: settings.is_guarded,
            bar: f64::INFINITY,
            parsimony: 0.0,
            means: None,
            levels: None,
            effort: Effort { n_starts, ..self.effort },
            seed: subset as u64 ^ ((subset >> 64) as u64).rotate_left(32),
        };
        let select = |plan: &Plan| select(&sample, &scales, plan, &|_| (), self.control);
        if let Some(Fit { chosen, mixture, .. }) = start {
            (plan.shapes, plan.counts) = (vec![chosen.shape], vec![chosen.n_components]);
            (plan.means, plan.levels) = (Some(mixture.means), Some(mixture.levels));
            return select(&plan);
        }
        // One column of levels can have any law already.
        if scales.is_empty() && columns.len() == 1 {
            return select(&plan);
        }
        if self.has_bar() {
            // Components that only mend each column's own shape do no better than the columns apart.
            let alone = if features.len() > 1 { self.of_each(&features)? } else { f64::INFINITY };
            let one = select(&plan)?.map_or(f64::INFINITY, |fit| fit.chosen.criterion);
            plan.bar =
                one.min(alone) - multiplicity_margin(settings.features.len(), features.len());
            // A plainer shape can stand in for a full one by cutting its clusters up.
            plan.parsimony = STRONG_EVIDENCE;
        }
        select(&Plan { shapes, counts: (1..=settings.max_components).collect(), ..plan })
    }
}

/// The search picks its sets among many, and some will look clustered by chance. So a set's
/// clusters must repay the price of naming it among all sets of its size, and more.
fn multiplicity_margin(n_features: usize, size: usize) -> f64 {
    2.0 * ln_binomial(n_features, size) + STRONG_EVIDENCE
}

impl Score for Scores<'_> {
    fn is_late(&self) -> bool {
        self.control.is_late()
    }

    fn of_subset(&self, subset: Subset) -> Result<f64> {
        let cache = || self.cache.lock().expect("nothing panics under the lock");
        let known = if subset == 0 { Some(0.0) } else { cache().get(&subset).copied() };
        if let Some(score) = known {
            return Ok(score);
        }
        let unfit = UNFIT * f64::from(subset.count_ones().pow(2));
        let mut score = self.fit(subset)?.map_or(unfit, |Fit { chosen, mixture, .. }| {
            let has_loose_columns = mixture.levels.width() > 0 || !chosen.shape.has_correlations();
            let n_ties = u32::from(chosen.n_components == 1 && has_loose_columns)
                * (subset.count_ones() - 1);
            chosen.criterion + TIE_BREAK * f64::from(n_ties)
        });
        if self.has_bar() && subset.count_ones() > 1 {
            let apart = self.of_each(&Vec::from_iter(members(subset)))?;
            score = score.min(apart + LOOSE_PRICE * f64::from(subset.count_ones() - 1));
        }
        // A fit that was cut short cannot be compared with the others.
        if !self.effort.is_hasty && self.is_late() {
            return Ok(f64::INFINITY);
        }
        cache().insert(subset, score);
        Ok(score)
    }
}
