//! The searches on made-up scores, against the enumeration of all partitions.

use std::collections::HashMap;

use rand::RngExt;

use super::chain::{propose, run_chain};
use super::exact::search_all;
use super::polish::descend;
use super::scores::Score;
use super::settings::Schedule;
use super::subset::{Subset, Views};
use crate::runtime::rng::stream;
use crate::runtime::{Control, Result};

const TEMPERATURE: f64 = 2.0;

struct Drawn(u64);

impl Score for Drawn {
    fn of_subset(&self, subset: Subset) -> Result<f64> {
        Ok(f64::from(subset.count_ones()) * stream(self.0, subset as u64).random::<f64>())
    }
}

struct Listed(Vec<f64>);

impl Score for Listed {
    fn of_subset(&self, subset: Subset) -> Result<f64> {
        Ok(self.0[subset as usize])
    }
}

fn all_partitions(n_features: u32) -> Vec<Views> {
    let mut all = vec![vec![]];
    for _ in 0..n_features {
        let extend = |labels: Vec<u32>| {
            let n_views = labels.iter().max().map_or(0, |last| last + 1);
            (0..=n_views).map(move |label| [&labels[..], &[label]].concat())
        };
        all = all.into_iter().flat_map(extend).collect();
    }
    all.iter().map(|labels| Views::from_labels(labels)).collect()
}

/// The total variation between a chain's visits and the Boltzmann distribution.
fn sampling_error(n_features: u32, split_merge: f64, keeps_ratio: bool) -> f64 {
    let score = Listed((0..1 << n_features).map(|at| Drawn(7).of_subset(at).unwrap()).collect());
    let n_steps = 200_000;
    let schedule = Schedule {
        temperature: TEMPERATURE,
        cooling: 1.0,
        n_steps,
        split_merge,
        polishes: false,
        refits: false,
    };
    let (all, mut visits) = (all_partitions(n_features), HashMap::new());
    let counting = |views: &Views, rng: &mut _| {
        *visits.entry(views.clone()).or_insert(0.0) += 1.0 / n_steps as f64;
        let (change, log_ratio) = propose(views, split_merge, rng)?;
        Some((change, if keeps_ratio { log_ratio } else { 0.0 }))
    };
    run_chain(all[0].clone(), schedule, &score, counting, &mut stream(0, 0), || Ok(())).unwrap();
    let odds = |views| (-score.of_views(views).unwrap() / TEMPERATURE).exp();
    let total: f64 = all.iter().map(odds).sum();
    all.iter()
        .map(|views| (odds(views) / total - visits.get(views).unwrap_or(&0.0)).abs() / 2.0)
        .sum()
}

#[test]
fn the_chain_visits_partitions_as_enumeration_says() {
    for (n_features, split_merge) in [(4, 0.5), (5, 0.0), (5, 0.2), (5, 1.0)] {
        let error = sampling_error(n_features, split_merge, true);
        assert!(error < 0.02, "{error} at {n_features} features and a share of {split_merge}");
    }
}

#[test]
fn without_the_proposal_ratio_it_does_not() {
    for (n_features, split_merge) in [(4, 0.5), (5, 0.2), (5, 1.0)] {
        assert!(sampling_error(n_features, split_merge, false) > 0.04);
    }
}

#[test]
fn the_exact_search_agrees_with_enumeration() {
    for (seed, n_features) in (1..=7).enumerate() {
        let score = Drawn(seed as u64);
        let total = |views: &Views| score.of_views(views).unwrap();
        let best =
            all_partitions(n_features).into_iter().min_by(|a, b| total(a).total_cmp(&total(b)));
        assert_eq!(search_all(n_features as usize, &score, &Control::default()).ok(), best);
    }
}

#[test]
fn the_polish_parts_views_that_no_single_feature_would_leave() {
    let halves: [Subset; 2] = [0b0101_0101, 0b1010_1010];
    let of_subset = |subset: Subset| {
        let [a, b] = halves.map(|half| f64::from((subset & half).count_ones()));
        0.1 * a * b - a * a - b * b
    };
    let score = &Listed((0..256).map(of_subset).collect());
    assert_eq!(descend(Views::new(vec![255]), score, 0.0, score), Ok(Views::new(halves.into())));
}
