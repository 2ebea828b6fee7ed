//! The searches on made-up scores, against the enumeration of all partitions.

use std::collections::HashMap;

use rand::RngExt;

use super::chain::{Proposal, propose, run_chain};
use super::exact::search_all;
use super::polish::descend;
use super::scores::{QUICK, Score, Scores};
use super::settings::{Schedule, Search, Settings};
use super::subset::{Subset, Views};
use crate::kernels::Simd;
use crate::matrix::Table;
use crate::mixture::{Criterion, Law, Scale, Shape};
use crate::runtime::rng::stream;
use crate::runtime::{Control, Result};
use crate::testing::normal;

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
    error_under(&Drawn(7), n_features, split_merge, keeps_ratio)
}

fn error_under(score: &impl Score, n_features: u32, split_merge: f64, keeps_ratio: bool) -> f64 {
    let score = Listed((0..1 << n_features).map(|at| score.of_subset(at).unwrap()).collect());
    let n_steps = 200_000;
    let schedule = Schedule {
        temperature: TEMPERATURE,
        cooling: 1.0,
        hot: f64::INFINITY,
        stride: 1,
        n_steps,
        split_merge,
        polishes: false,
        refits: false,
    };
    let (all, mut visits) = (all_partitions(n_features), HashMap::new());
    let counting = |views: &Views, rng: &mut _| {
        *visits.entry(views.clone()).or_insert(0.0) += 1.0 / n_steps as f64;
        let proposal = propose(views, split_merge, rng)?;
        Some(Proposal { log_ratio: f64::from(keeps_ratio) * proposal.log_ratio, ..proposal })
    };
    run_chain(all[0].clone(), schedule, &score, counting, &mut stream(0, 0), || Ok(())).unwrap();
    let first = score.of_views(&all[0]).unwrap();
    let odds = |views| ((first - score.of_views(views).unwrap()) / TEMPERATURE).exp();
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
fn so_it_does_on_a_mixed_table() {
    let rng = &mut stream(0, 0);
    // So few rows, and so weak a grouping, leave many partitions in play.
    let cell = |i: usize, j: usize| match (0.9 * (i % 2) as f64 + normal(rng), j) {
        _ if (i + j).is_multiple_of(11) => f64::NAN,
        (value, 0 | 1) => value,
        (value, _) => value.round().clamp(0.0, 2.0),
    };
    let table = &Table::from_fn(40, 4, cell).unwrap();
    let laws = [Law::Normal, Law::Normal, Law::Categorical(3), Law::Ordered(vec![-1.0, 0.0, 1.0])];
    let settings = &Settings {
        search: Search::Exact,
        features: laws.into_iter().enumerate().map(|column| vec![column]).collect(),
        shapes: vec![Shape::Full, Shape::Tied, Shape::Diagonal],
        max_components: 3,
        criterion: Criterion::Aic,
        anneals: false,
        is_guarded: true,
        starts: Vec::new(),
        seed: 0,
        first_chain: 0,
    };
    let (scales, control) = (&Scale::of_columns(table, None).unwrap(), &Control::default());
    let (simd, cache) = (Simd::best(), Default::default());
    let scores = Scores { table, scales, settings, effort: QUICK, simd, control, cache };
    assert!(error_under(&scores, 4, 0.5, true) < 0.02);
    assert!(error_under(&scores, 4, 0.5, false) > 0.04);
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
