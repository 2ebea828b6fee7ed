//! Small groups of correlated features, from which views are born.

use rand::RngExt;
use rayon::prelude::*;

use super::features::Features;
use crate::runtime::Result;
use crate::runtime::rng::Rng;

/// More features than this are sampled, so that the time grows only as their number.
const MAX_SEEDS: usize = 1000;
const NEIGHBOURS: usize = 24;
/// A seed keeps this many features however weak their correlations, itself among them.
const LEAST_NEIGHBOURS: usize = 3;
const SEEDS_AT_ONCE: usize = 20;

pub(super) struct Seed {
    pub feature: usize,
    /// The features that it predicts best, each with about what it would gain from that.
    pub neighbours: Vec<(usize, f64)>,
}

pub(super) fn find_seeds(data: &Features, rng: &mut Rng) -> Result<Vec<Seed>> {
    let (n_features, n_samples) = (data.n_features(), data.n_samples() as f64);
    let probability = MAX_SEEDS as f64 / n_features as f64;
    let drawn: Vec<usize> = (0..n_features).filter(|_| rng.random::<f64>() < probability).collect();
    // Noise passes this in about one of every feature's pairs.
    let noise_gain = 1.5 * (n_features as f64).ln();

    let of_batch = |batch: &[usize]| {
        let products = data.by_feature(&data.values, &data.values.take(batch)?.transposed()?)?;
        let mut order = Vec::with_capacity(n_features);
        let of_seed = |(at, &feature): (usize, &usize)| {
            order.clear();
            // Single precision, so that rounding seldom reorders features that are copies.
            order.extend(products.rows().map(|row| !(row[at].abs() as f32).to_bits()).zip(0..));
            let count = NEIGHBOURS.min(n_features);
            order.select_nth_unstable(count - 1);
            order[..count].sort_unstable();
            let gain = |other: usize| {
                let explained = (products[other][at] / n_samples).powi(2).min(0.99);
                -n_samples * (1.0 - explained).ln() - noise_gain
            };
            let ranked = order[..count].iter().map(|&(_, other)| (other, gain(other))).enumerate();
            let kept =
                ranked.take_while(|(rank, (_, gain))| *rank < LEAST_NEIGHBOURS || *gain > 0.0);
            Seed { feature, neighbours: kept.map(|(_, neighbour)| neighbour).collect() }
        };
        Ok(batch.iter().enumerate().map(of_seed).collect::<Vec<_>>())
    };
    let batches = drawn.par_chunks(SEEDS_AT_ONCE).filter(|_| !data.rules.control.is_late());
    let batches = batches.map(of_batch).collect::<Result<Vec<_>>>()?;
    Ok(batches.into_iter().flatten().collect())
}
