//! Where EM begins: k-means++ seeds, a split of a smaller mixture, or deterministic annealing.

use rand::RngExt;

use super::em::Problem;
use super::model::{Mixture, Shape};
use super::pass::expect;
use crate::kernels::gaussian::{STRIP, Strip, diagonal_densities};
use crate::kernels::{Kernels, dispatch};
use crate::matrix::{Table, dot};
use crate::numeric::kmeans::choose_seeds;
use crate::runtime::Result;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::rng::Rng;

/// Densities raised to this power give each row wholly to its nearest mean.
const HARD: f64 = 1e30;
/// And to this power, mostly to it.
const FIRM: f64 = 2.0;
/// A start gives a seed's levels e to this power times their usual odds.
const SEED_PULL: f64 = 1.5;
/// The paper's annealing: the temperature falls from 4 to 1, by this factor at each step.
const FIRST_TEMPERATURE: f64 = 4.0;
const COOLING: f64 = 0.998;
/// Annealed components collapse onto each other unless their means are jittered, by this many sd.
const JITTER: f64 = 0.1;
/// A split puts its halves this many sd from the mean: where the halves of a Gaussian lie.
const HALF_MEAN: f64 = 0.8;

impl Problem<'_> {
    /// Groups the rows around `means`, by as many `rounds` of hard EM, and fits each group. That is
    /// k-means which honours the rows' weights and their missing cells.
    pub fn start_around(
        &self,
        mut means: Table,
        mut levels: Table,
        rounds: usize,
    ) -> Result<Option<Mixture>> {
        let (count, width) = (means.height(), means.width());
        for round in 1.. {
            // Only the last round needs the columns' products, which take most of the time.
            let shape = if round >= rounds { self.shape } else { Shape::Diagonal };
            let mut covariances = Table::zeros(count, shape.stored(width))?;
            for covariance in covariances.rows_mut() {
                let variances = covariance.iter_mut().step_by(shape.stride(width));
                variances.zip(&self.units).for_each(|(variance, unit)| *variance = *unit);
            }
            let weights = vec![1.0 / count as f64; count];
            let Some(spheres) =
                self.build_as(shape, weights, means.clone(), covariances, levels)?
            else {
                break;
            };
            // Levels that are shared out wholly would become impossible elsewhere, and stay so.
            let power = if self.sample.levels.width() > 0 { FIRM } else { HARD };
            let moments = expect(self.sample, &spheres, power, self.control)?;
            if round >= rounds {
                return self.maximise(&spheres, &moments, true);
            }
            for (mean, sums) in means.rows_mut().zip(moments.sums.rows()) {
                mean.iter_mut().zip(&sums[1..]).for_each(|(mean, first)| *mean += first / sums[0]);
            }
            levels = self.sample.levels.maximise(&spheres.levels, &moments.counts)?;
        }
        Ok(None)
    }

    /// Means and levels at `count` rows that lie far apart, each the best of `n_trials`.
    pub fn draw_seeds(&self, count: usize, n_trials: usize, rng: &mut Rng) -> Result<[Table; 2]> {
        let (sample, mut densities) = (self.sample, zeros::<Strip>(self.sample.weights.len())?);
        let factor: Vec<f64> = self.units.iter().map(|unit| unit.sqrt().recip()).collect();
        // Minus a log density is half a squared distance.
        let measure = |seed: usize, distances: &mut [f64]| {
            let offsets: Vec<f64> = sample.row(seed).zip(&factor).map(|(x, s)| x * s).collect();
            if sample.width > 0 {
                dispatch!(sample.simd, |kernels| kernels.enter(
                    #[inline(always)]
                    || diagonal_densities(
                        kernels,
                        &sample.cells,
                        &factor,
                        &offsets,
                        0.0,
                        &mut densities
                    )
                ));
            }
            for (run, strip) in distances.as_chunks_mut::<STRIP>().0.iter_mut().zip(&densities) {
                *run = strip.0.map(|density| -density);
            }
            for row in (0..sample.n_rows).take_while(|_| sample.levels.width() > 0) {
                distances[row] += sample.levels.count_differences(row, seed);
            }
        };
        let weights = collect(sample.weights.iter().map(|strip| strip.0))?;
        let seeds =
            choose_seeds(weights.as_flattened(), count, n_trials, measure, rng, self.control)?;
        let (mut means, mut levels) =
            (Table::zeros(count, sample.width)?, sample.levels.usual(count)?);
        for (at, &seed) in seeds.iter().enumerate() {
            means[at].iter_mut().zip(sample.row(seed)).for_each(|(mean, cell)| *mean = cell);
            sample.levels.lean(&mut levels[at], seed, SEED_PULL);
        }
        Ok([means, levels])
    }

    /// `smaller`, with its `rank`-th broadest component cut across a direction of large variance.
    pub fn split(&self, smaller: &Mixture, rank: usize, rng: &mut Rng) -> Result<Option<Mixture>> {
        let (width, count, stride) =
            (self.sample.width, smaller.count(), self.shape.stride(self.sample.width));
        let breadth = |at: usize| {
            let variances = smaller.covariances[at].iter().step_by(stride).zip(&self.units);
            let spread: f64 = variances.map(|(variance, unit)| variance / unit).sum();
            smaller.weights[at] * (spread + self.sample.levels.width() as f64)
        };
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by(|&a, &b| breadth(b).total_cmp(&breadth(a)));
        let (parent, step) =
            (order[rank % count], self.find_axis(smaller, order[rank % count], rng));

        let source = |at: usize| if at == count { parent } else { at };
        let side = |at: usize| f64::from(at == count) - f64::from(at == parent);
        let weights = (0..=count).map(|at| smaller.weights[source(at)] / (1.0 + side(at).abs()));
        let means = Table::from_fn(count + 1, width, |at, j| {
            smaller.means[source(at)][j] + side(at) * step[j]
        })?;
        let narrows = f64::from(self.shape == Shape::Full);
        let covariances = Table::from_fn(count + 1, smaller.covariances.width(), |at, j| {
            let along = narrows * side(at).abs() * step[j / width] * step[j % width];
            smaller.covariances[source(at)][j] - along
        })?;
        let mut levels = Table::from_fn(count + 1, smaller.levels.width(), |at, j| {
            smaller.levels[source(at)][j]
        })?;
        for half in [parent, count].into_iter().filter(|_| self.sample.levels.width() > 0) {
            let row = rng.random_range(0..self.sample.n_rows as u64) as usize;
            self.sample.levels.lean(&mut levels[half], row, SEED_PULL);
        }
        self.build(weights.collect(), means, covariances, levels)
    }

    /// How far a half of the component lies from its mean. Few power iterations keep it random.
    fn find_axis(&self, mixture: &Mixture, component: usize, rng: &mut Rng) -> Vec<f64> {
        let (covariance, mut axis) = (&mixture.covariances[component], self.draw_difference(rng));
        for _ in 0..rng.random_range(1..=6u32) {
            let pull: Vec<f64> = axis.iter().zip(&self.units).map(|(x, unit)| x / unit).collect();
            for (i, x) in axis.iter_mut().enumerate() {
                *x = match self.shape.has_correlations() {
                    true => dot(&covariance[i * pull.len()..][..pull.len()], &pull),
                    false => covariance[i] * pull[i],
                };
            }
            let scale = HALF_MEAN / dot(&axis, &pull).max(f64::MIN_POSITIVE).sqrt();
            axis.iter_mut().for_each(|x| *x *= scale);
        }
        axis
    }

    /// The deterministic annealing of Ueda and Nakano, on the paper's schedule.
    pub fn anneal(&self, mut mixture: Mixture, rng: &mut Rng) -> Result<Option<Mixture>> {
        let mut temperature = FIRST_TEMPERATURE;
        while temperature > 1.0 && !self.is_late() {
            let Mixture { weights, mut means, covariances, levels, .. } = mixture;
            for mean in means.rows_mut() {
                let jitter = self.draw_difference(rng);
                mean.iter_mut().zip(jitter).for_each(|(x, by)| *x += JITTER * by / 2f64.sqrt());
            }
            let Some(jittered) = self.build(weights, means, covariances, levels)? else {
                return Ok(None);
            };
            let moments = expect(self.sample, &jittered, temperature.recip(), self.control)?;
            let Some(next) = self.maximise(&jittered, &moments, self.is_guarded)? else {
                return Ok(None);
            };
            (mixture, temperature) = (next, temperature * COOLING);
        }
        Ok(Some(mixture))
    }

    /// The difference of two rows: a random direction that follows the columns' units and signs.
    fn draw_difference(&self, rng: &mut Rng) -> Vec<f64> {
        let n_rows = self.sample.n_rows as u64;
        let first = rng.random_range(0..n_rows);
        let second = (first + rng.random_range(1..n_rows.max(2))) % n_rows;
        self.sample
            .row(first as usize)
            .zip(self.sample.row(second as usize))
            .map(|(a, b)| a - b)
            .collect()
    }
}
