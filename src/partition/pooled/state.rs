//! Which view each feature is in, given every view's grouping of the samples.

use std::sync::Arc;

use super::features::{Features, Grouping};
use super::rows::LEAST_GAIN;
use crate::runtime::Result;

/// Among thousands of features, a handful will now and then agree on a grouping by chance.
const ODDS_AGAINST_A_VIEW: f64 = 1000.0;

/// A grouping, and what each feature of the whole table would gain from it.
pub(super) struct ScoredGrouping {
    pub grouping: Grouping,
    pub gains: Vec<f64>,
    pub cost: f64,
}

impl ScoredGrouping {
    pub fn new(data: &Features, grouping: Grouping) -> Result<Arc<Self>> {
        let gains = data.explain(&grouping)?.gains;
        // Cutting up one feature of any shape about repays the labels, so that much does not count.
        let of_one = gains.iter().copied().fold(0.0, f64::max).min(grouping.cost(0.0));
        let cost = grouping.cost(data.rules.penalty) + of_one + 2.0 * ODDS_AGAINST_A_VIEW.ln();
        Ok(Arc::new(Self { grouping, gains, cost }))
    }
}

#[derive(Clone)]
pub(super) struct State {
    pub views: Vec<Arc<ScoredGrouping>>,
    /// None for an unclustered feature.
    pub owners: Vec<Option<usize>>,
}

impl State {
    pub fn members(&self, view: usize) -> Vec<usize> {
        (0..self.owners.len()).filter(|&feature| self.owners[feature] == Some(view)).collect()
    }

    pub fn gain_of(&self, feature: usize) -> f64 {
        self.owners[feature].map_or(0.0, |view| self.views[view].gains[feature])
    }

    /// What the features of a view of this `size` pay, together, to name it.
    pub fn naming_cost(&self, size: usize) -> f64 {
        -2.0 * size as f64 * (size.max(1) as f64 / self.owners.len() as f64).ln()
    }

    /// How much lower the criterion is than with every feature unclustered.
    pub fn merit(&self) -> f64 {
        let prices = self
            .views
            .iter()
            .zip(self.sizes())
            .map(|(view, size)| view.cost + self.naming_cost(size));
        (0..self.owners.len()).map(|feature| self.gain_of(feature)).sum::<f64>()
            - prices.sum::<f64>()
    }

    /// The features that would rather be in a new view with these `gains`, if they went together.
    pub fn recruit(&self, gains: &[f64]) -> Vec<usize> {
        let prices = self.entry_prices(&self.sizes());
        let margin =
            |f: usize| gains[f] - self.gain_of(f) + self.owners[f].map_or(0.0, |view| prices[view]);
        let mut joining: Vec<usize> =
            (0..gains.len()).filter(|&feature| margin(feature) > 0.0).collect();
        loop {
            let (before, price) =
                (joining.len(), self.naming_cost(joining.len()) / joining.len() as f64);
            joining.retain(|&feature| margin(feature) > price);
            if joining.len() == before {
                return joining;
            }
        }
    }

    pub fn add(&mut self, view: Arc<ScoredGrouping>, members: &[usize]) {
        members.iter().for_each(|&feature| self.owners[feature] = Some(self.views.len()));
        self.views.push(view);
    }

    /// Its features are left unclustered.
    pub fn remove(&mut self, view: usize) {
        self.views.remove(view);
        for owner in &mut self.owners {
            *owner = owner.filter(|&old| old != view).map(|old| old - usize::from(old > view));
        }
    }

    /// Moves features, and removes views that do not pay, until neither gains.
    pub fn settle(&mut self) {
        self.move_features();
        while let Some(view) = self.find_needless() {
            let mut without = self.clone();
            without.remove(view);
            without.move_features();
            if without.merit() <= self.merit() {
                break;
            }
            *self = without;
        }
    }

    fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.views.len()];
        self.owners.iter().flatten().for_each(|&view| sizes[view] += 1);
        sizes
    }

    /// What one more feature adds to the cost of naming a view of this `size`.
    fn entry_price(&self, size: usize) -> f64 {
        self.naming_cost(size + 1) - self.naming_cost(size)
    }

    fn entry_prices(&self, sizes: &[usize]) -> Vec<f64> {
        sizes.iter().map(|&size| self.entry_price(size)).collect()
    }

    /// Each feature's best place but its own, and what it would gain there.
    fn list_alternatives(&self, prices: &[f64]) -> Vec<(Option<usize>, f64)> {
        let mut best = vec![(None, 0.0); self.owners.len()];
        for (at, (view, price)) in self.views.iter().zip(prices).enumerate() {
            for ((best, gain), owner) in best.iter_mut().zip(&view.gains).zip(&self.owners) {
                if gain - price > best.1 + LEAST_GAIN && *owner != Some(at) {
                    *best = (Some(at), gain - price);
                }
            }
        }
        best
    }

    fn move_features(&mut self) {
        let (mut sizes, mut has_moved) = (self.sizes(), true);
        while std::mem::take(&mut has_moved) {
            let mut entries = self.entry_prices(&sizes);
            let mut exits =
                Vec::from_iter(sizes.iter().map(|size| self.entry_price(size.max(&1) - 1)));
            for (feature, (to, _)) in self.list_alternatives(&entries).into_iter().enumerate() {
                let from = self.owners[feature];
                let net = |view: Option<usize>, prices: &[f64]| {
                    view.map_or(0.0, |view| self.views[view].gains[feature] - prices[view])
                };
                if net(to, &entries) > net(from, &exits) + LEAST_GAIN {
                    (self.owners[feature], has_moved) = (to, true);
                    for view in from.into_iter().chain(to) {
                        sizes[view] =
                            if Some(view) == to { sizes[view] + 1 } else { sizes[view] - 1 };
                        entries[view] = self.entry_price(sizes[view]);
                        exits[view] = self.entry_price(sizes[view].max(1) - 1);
                    }
                }
            }
        }
    }

    /// The view that earns least, if it earns less than it costs.
    fn find_needless(&self) -> Option<usize> {
        let sizes = self.sizes();
        let mut earnings = Vec::from_iter(
            self.views.iter().zip(&sizes).map(|(view, &size)| -view.cost - self.naming_cost(size)),
        );
        for (feature, (_, elsewhere)) in
            self.list_alternatives(&self.entry_prices(&sizes)).into_iter().enumerate()
        {
            if let Some(view) = self.owners[feature] {
                earnings[view] += self.gain_of(feature) - elsewhere;
            }
        }
        (0..earnings.len())
            .filter(|&view| earnings[view] < 0.0)
            .min_by(|&a, &b| earnings[a].total_cmp(&earnings[b]))
    }
}
