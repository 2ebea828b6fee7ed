//! Expectation and maximisation for one shape of covariance.

use super::model::{Floors, Mixture, Shape};
use super::pass::{Moments, expect};
use super::plan::Plan;
use super::sample::Sample;
use super::scale::Scale;
use crate::matrix::Table;
use crate::runtime::{Control, Result};

/// Without guards, a variance below this share of its column's is singular.
const SINGULAR: f64 = 1e-26;
/// A component is empty below this share of the rows.
const EMPTY: f64 = 1e-12;

/// The rows to fit, the shape to fit them with, and the guards.
pub(super) struct Problem<'a> {
    pub sample: &'a Sample,
    pub shape: Shape,
    /// The variances by which starts measure distance.
    pub units: Vec<f64>,
    pub is_guarded: bool,
    floors: Vec<f64>,
    pub control: &'a Control,
    is_timed: bool,
}

/// A mixture, and its moments.
#[derive(Debug, Clone)]
pub(super) struct Run {
    pub mixture: Mixture,
    pub moments: Moments,
    /// The log-likelihood after each iteration of the latest stage.
    pub history: Vec<f64>,
    pub has_converged: bool,
}

/// A stretch of iterations.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stage {
    /// Whether each covariance is drawn, with the weight of one row, towards the pooled one.
    /// That keeps a few rows that happen to lie close from becoming a component.
    pub has_prior: bool,
    pub max_iter: usize,
    /// It has converged once the log-likelihood of the average row changes by less.
    pub tol: f64,
    /// It gives up once this log-likelihood is out of reach.
    pub goal: f64,
}

/// A goal is out of reach if this many more gains like the last would not meet it.
const MAX_PROJECTED_STEPS: f64 = 40.0;

impl<'a> Problem<'a> {
    pub fn new(
        sample: &'a Sample,
        scales: &[Scale],
        shape: Shape,
        plan: &Plan,
        control: &'a Control,
    ) -> Self {
        let (is_guarded, compares_counts) = (plan.is_guarded, plan.counts.len() > 1);
        let floor = |scale: &Scale| match is_guarded {
            true => scale.floor(compares_counts),
            false => SINGULAR * scale.variance,
        };
        let mut floors: Vec<f64> = scales.iter().map(floor).collect();
        let mut units: Vec<f64> = scales.iter().map(|scale| scale.variance).collect();
        if shape == Shape::Spherical {
            let varying = || scales.iter().filter(|scale| !scale.is_constant());
            let mean = varying().map(|scale| scale.variance).sum::<f64>() / scales.len() as f64;
            let least = varying().map(floor).reduce(f64::min).unwrap_or(floors[0]);
            floors.fill(least);
            units.fill(mean.max(least));
        }
        Self { sample, shape, units, is_guarded, floors, control, is_timed: !plan.effort.is_hasty }
    }

    pub fn is_late(&self) -> bool {
        self.is_timed && self.control.is_late()
    }

    /// None if a covariance is singular, and there are no guards to raise it.
    pub fn build(
        &self,
        weights: Vec<f64>,
        means: Table,
        covariances: Table,
        levels: Table,
    ) -> Result<Option<Mixture>> {
        self.build_as(self.shape, weights, means, covariances, levels)
    }

    pub fn build_as(
        &self,
        shape: Shape,
        weights: Vec<f64>,
        means: Table,
        covariances: Table,
        levels: Table,
    ) -> Result<Option<Mixture>> {
        let floors = if self.is_guarded {
            Floors::Raise(&self.floors)
        } else {
            Floors::Refuse(&self.floors)
        };
        let mixture = Mixture::floored(shape, weights, means, covariances, floors)?;
        Ok(mixture.map(|mixture| Mixture { levels, ..mixture }))
    }

    /// The M step. None if a component is empty or singular.
    pub fn maximise(
        &self,
        mixture: &Mixture,
        moments: &Moments,
        has_prior: bool,
    ) -> Result<Option<Mixture>> {
        let (width, total) = (self.sample.width, self.sample.total_weight);
        let sizes: Vec<f64> = moments.sums.rows().map(|sums| sums[0]).collect();
        if !sizes.iter().all(|&size| size > EMPTY * total) {
            return Ok(None);
        }
        let mut means = mixture.means.clone();
        let mut scatters = Table::zeros(sizes.len(), self.shape.stored(width))?;
        let mut pooled = vec![0.0; scatters.width()];
        for ((sums, mean), scatter) in
            moments.sums.rows().zip(means.rows_mut()).zip(scatters.rows_mut())
        {
            let (firsts, seconds) = sums[1..].split_at(width);
            for (i, (mean, first)) in mean.iter_mut().zip(firsts).enumerate() {
                let shift = first / sums[0];
                *mean += shift;
                let (row, columns) = if self.shape.has_correlations() {
                    (i * width, 0..i + 1)
                } else {
                    (0, i..i + 1)
                };
                columns.for_each(|j| scatter[row + j] = seconds[row + j] - shift * firsts[j]);
            }
            if self.shape == Shape::Spherical {
                scatter.fill(scatter.iter().sum::<f64>() / width as f64);
            }
            pooled.iter_mut().zip(&*scatter).for_each(|(sum, part)| *sum += part / total);
        }
        let prior = f64::from(has_prior);
        for (scatter, size) in scatters.rows_mut().zip(&sizes) {
            let share = (size + prior).recip();
            let (own, common) =
                if self.shape == Shape::Tied { (0.0, 1.0) } else { (share, prior * share) };
            scatter.iter_mut().zip(&pooled).for_each(|(x, pooled)| *x = own * *x + common * pooled);
        }
        let levels = self.sample.levels.maximise(&mixture.levels, &moments.counts)?;
        self.build(sizes.iter().map(|size| size / total).collect(), means, scatters, levels)
    }

    pub fn begin(&self, mixture: Mixture) -> Result<Run> {
        let moments = expect(self.sample, &mixture, 1.0, self.control)?;
        Ok(Run { mixture, moments, history: Vec::new(), has_converged: false })
    }

    /// None if a component empties or turns singular on the way.
    pub fn iterate(&self, mut run: Run, stage: Stage) -> Result<Option<Run>> {
        (run.history, run.has_converged) = (Vec::new(), false);
        while run.history.len() < stage.max_iter && !run.has_converged {
            let Some(mixture) = self.maximise(&run.mixture, &run.moments, stage.has_prior)? else {
                return Ok(None);
            };
            let moments = expect(self.sample, &mixture, 1.0, self.control)?;
            let reached = moments.log_likelihood;
            let change = (reached - run.moments.log_likelihood).abs();
            (run.mixture, run.moments) = (mixture, moments);
            run.history.push(reached);
            run.has_converged = change < stage.tol * self.sample.total_weight;
            if reached + MAX_PROJECTED_STEPS * change < stage.goal
                || !run.has_converged && self.is_late()
            {
                break;
            }
        }
        Ok(run.moments.log_likelihood.is_finite().then_some(run))
    }

    /// Whether there are rows enough for the guards to admit `count` components.
    pub fn has_room(&self, count: usize) -> bool {
        let Sample { width, total_weight, .. } = *self.sample;
        // With gaps, the means of a few components can lay the few whole rows in a plane.
        let usable = self.sample.known_share.powi(if count > 1 { 5 } else { 0 });
        let for_shared = f64::from(self.shape == Shape::Tied) * (width + count + 3) as f64 / usable;
        let needed = match (count, self.shape.has_correlations() && width > 1) {
            (1, false) => 0.0,
            _ => for_shared.max(count as f64 * self.shape.least_size(width)),
        };
        !self.is_guarded || total_weight >= needed
    }

    /// Whether the guards admit the run.
    pub fn admits(&self, run: &Run) -> bool {
        // A component goes flat once few of its rows know two or three columns together.
        let together = if self.shape == Shape::Full { self.sample.width.min(3) } else { 1 };
        let usable = self.sample.known_share.powi(together as i32);
        let least = self.shape.least_size(self.sample.width) / usable - 0.5;
        let (count, mut sums) = (run.mixture.count(), run.moments.sums.rows());
        self.has_room(count)
            && (!self.is_guarded || count == 1 || sums.all(|sums| sums[0] >= least))
    }
}
