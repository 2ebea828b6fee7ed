//! K-means: Lloyd's iterations, and greedy k-means++ seeding.

use rand::RngExt;
use rayon::prelude::*;

use crate::matrix::{Float, ROWS_PER_TASK, RowMajor, Table, dot, product};
use crate::runtime::memory::{collect, zeros};
use crate::runtime::rng::Rng;
use crate::runtime::{Control, Result};

/// [`kmeans`] fits a sample: this many points a cluster, and at least the next number.
const POINTS_PER_CLUSTER: usize = 100;
const LEAST_SAMPLE: usize = 500;
const MAX_ITERATIONS: usize = 20;
/// Distances are summed in this many lanes, and a draw skips runs of as many.
const RUN: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Metric {
    Euclidean,
    /// For points with a length of 1, which the centres then have too: spherical k-means.
    Cosine,
}

/// A label for each of the `points`: quick, and good enough to start from.
pub(crate) fn kmeans(
    points: &Table,
    n_clusters: usize,
    rng: &mut Rng,
    control: &Control,
) -> Result<Vec<u32>> {
    let size = (POINTS_PER_CLUSTER * n_clusters).max(LEAST_SAMPLE).min(points.height());
    let draw = |at| match size == points.height() {
        true => at,
        false => rng.random_range(0..points.height() as u32) as usize,
    };
    let sample = points.take(&collect((0..size).map(draw))?)?;
    let squares = collect(sample.rows().map(|point| dot(point, point)))?;
    let rounding = 1e-11 * largest(&squares);
    let measure = |seed: usize, distances: &mut [f64]| {
        for ((distance, point), square) in distances.iter_mut().zip(sample.rows()).zip(&squares) {
            let found = square + squares[seed] - 2.0 * dot(point, &sample[seed]);
            *distance = if found > rounding { found } else { 0.0 };
        }
    };
    let weights = collect(std::iter::repeat_n(1.0, size))?;
    let n_trials = 2 + n_clusters.ilog2() as usize / 2;
    let mut centres =
        sample.take(&choose_seeds(&weights, n_clusters, n_trials, measure, rng, control)?)?;
    lloyd(&sample, &mut centres, Metric::Euclidean, MAX_ITERATIONS, control)?;
    nearest(points, &centres, Metric::Euclidean, control)
}

/// The positions of `n_seeds` points. Each is the best of `n_trials`, which are drawn by their
/// `weights` times their squared distances from the seeds so far. `measure` writes the squared
/// distance of every point from one of them.
pub(crate) fn choose_seeds(
    weights: &[f64],
    n_seeds: usize,
    n_trials: usize,
    mut measure: impl FnMut(usize, &mut [f64]),
    rng: &mut Rng,
    control: &Control,
) -> Result<Vec<usize>> {
    let (mut seeds, mut costs) = (Vec::new(), collect(weights.iter().copied())?);
    let (mut trial, mut best) = (zeros::<f64>(weights.len())?, zeros::<f64>(weights.len())?);
    while seeds.len() < n_seeds {
        control.check()?;
        let (is_first, mut chosen) = (seeds.is_empty(), None);
        for _ in 0..if is_first { 1 } else { n_trials } {
            let drawn = draw(&costs, rng);
            measure(drawn, &mut trial);
            for ((cost, weight), &earlier) in trial.iter_mut().zip(weights).zip(&costs) {
                let own = *cost * weight;
                *cost = if is_first || own < earlier { own } else { earlier };
            }
            // The first of equals wins, so that rounding never chooses.
            let left = total(&trial);
            if chosen.is_none_or(|(least, _)| left < least * (1.0 - 1e-9)) {
                chosen = Some((left, drawn));
                std::mem::swap(&mut trial, &mut best);
            }
        }
        seeds.push(chosen.expect("there is a trial").1);
        std::mem::swap(&mut costs, &mut best);
    }
    Ok(seeds)
}

/// Labels the `points` and moves the `centres`, until no label changes or `max_iter` times.
pub(crate) fn lloyd<T: Float>(
    points: &RowMajor<T>,
    centres: &mut RowMajor<T>,
    metric: Metric,
    max_iter: usize,
    control: &Control,
) -> Result<Vec<u32>> {
    let mut labels = Vec::new();
    for _ in 0..max_iter {
        let earlier = std::mem::replace(&mut labels, nearest(points, centres, metric, control)?);
        if labels == earlier {
            break;
        }
        move_centres(points, &labels, centres, metric)?;
    }
    Ok(labels)
}

/// Moves each centre to the mean of its points. That of an empty cluster stays where it is or,
/// since it has no direction, becomes zeros under the cosine.
pub(crate) fn move_centres<T: Float>(
    points: &RowMajor<T>,
    labels: &[u32],
    centres: &mut RowMajor<T>,
    metric: Metric,
) -> Result<()> {
    let mut sums = RowMajor::<T>::zeros(centres.height(), centres.width())?;
    let mut sizes = zeros::<f64>(centres.height())?;
    for (point, &label) in points.rows().zip(labels) {
        sums[label as usize].iter_mut().zip(point).for_each(|(sum, &x)| *sum += x);
        sizes[label as usize] += 1.0;
    }
    if metric == Metric::Cosine {
        sums.normalise_rows();
        *centres = sums;
        return Ok(());
    }
    for (cluster, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0.0) {
        let means = sums[cluster].iter().map(|&sum| sum / T::rounded(size));
        centres[cluster].iter_mut().zip(means).for_each(|(x, mean)| *x = mean);
    }
    Ok(())
}

fn nearest<T: Float>(
    points: &RowMajor<T>,
    centres: &RowMajor<T>,
    metric: Metric,
    control: &Control,
) -> Result<Vec<u32>> {
    let squares: Vec<f64> = collect(centres.rows().map(|centre| dot(centre, centre).into()))?;
    let tie = 1e-9 * largest(&squares);
    let choose = |products: &[T]| match metric {
        // Of centres that only rounding tells apart, the first wins.
        Metric::Euclidean => {
            let costs = products.iter().zip(&squares).map(|(&x, square)| square - 2.0 * x.into());
            let better =
                |best: (u32, f64), own: (u32, f64)| if own.1 < best.1 - tie { own } else { best };
            (0..).zip(costs).fold((0, f64::INFINITY), better).0
        }
        Metric::Cosine => {
            let better = |best: (u32, T), (at, &own)| if own >= best.1 { (at, own) } else { best };
            (0..).zip(products).fold((0, products[0]), better).0
        }
    };
    let mut labels = zeros(points.height())?;
    labels.par_chunks_mut(ROWS_PER_TASK).enumerate().try_for_each(|(task, labels)| {
        let rows = points.view().subrows(task * ROWS_PER_TASK, labels.len());
        let products = product(rows, centres.view().transpose(), control)?;
        labels.iter_mut().zip(products.rows()).for_each(|(label, row)| *label = choose(row));
        Result::Ok(())
    })?;
    Ok(labels)
}

fn largest(squares: &[f64]) -> f64 {
    squares.iter().fold(0.0, |most, &square| most.max(square))
}

fn total(costs: &[f64]) -> f64 {
    let mut sums = [0.0; RUN];
    for run in costs.chunks(RUN) {
        sums.iter_mut().zip(run).for_each(|(sum, cost)| *sum += cost);
    }
    sums.iter().sum()
}

/// A position, in proportion to its cost. The first, if all are zero.
fn draw(costs: &[f64], rng: &mut Rng) -> usize {
    let mut rest = rng.random::<f64>() * total(costs);
    let mut falls_in = |cost: f64| {
        let is_in = rest < cost;
        rest -= if is_in { 0.0 } else { cost };
        is_in
    };
    let of_run = |run: &[f64]| dot(run, &[1.0; RUN][..run.len()]);
    let first = RUN * costs.chunks(RUN).position(|run| falls_in(of_run(run))).unwrap_or(0);
    first + costs[first..].iter().position(|&cost| falls_in(cost)).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::rng::stream;

    #[test]
    fn distant_groups_get_a_label_each_though_only_a_sample_is_fitted() {
        let cell = |i: usize, j: usize| 10.0 * f64::from(i % 3 == j) + ((i * (j + 1)) as f64).sin();
        let points = Table::from_fn(3000, 3, cell).unwrap();
        let labels = kmeans(&points, 3, &mut stream(0, 0), &Control::default()).unwrap();
        assert!(labels.iter().zip(&labels[3..]).all(|(a, b)| a == b));
        assert_eq!(labels[..3].iter().fold(0, |seen, label| seen | 1 << label), 0b111);
    }

    #[test]
    fn no_seed_is_weightless_or_lies_on_an_earlier_one() {
        // Five places, each taken by many points. Those at the last have no weight.
        let weights = Vec::from_iter((0..100).map(|at| f64::from(at % 5 < 4)));
        let measure = |seed: usize, distances: &mut [f64]| {
            (0..100).for_each(|at| distances[at] = (at % 5).abs_diff(seed % 5).pow(2) as f64);
        };
        for seed in 0..20 {
            let seeds =
                choose_seeds(&weights, 4, 2, measure, &mut stream(seed, 0), &Control::default());
            assert_eq!(seeds.unwrap().iter().fold(0, |seen, at| seen | 1 << (at % 5)), 0b1111);
        }
    }

    #[test]
    fn centres_end_at_the_means_and_an_empty_one_stays() {
        let points = Table::new(vec![0.0, 2.0, 9.0, 11.0], 1).unwrap();
        let mut centres = Table::new(vec![0.0, 1.0, 99.0], 1).unwrap();
        let labels = lloyd(&points, &mut centres, Metric::Euclidean, 9, &Control::default());
        assert_eq!((labels.unwrap(), centres.values()), (vec![0, 0, 1, 1], &[1.0, 10.0, 99.0][..]));
    }
}
