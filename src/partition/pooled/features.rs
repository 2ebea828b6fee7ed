//! Features as rows of a table, and how much a grouping of the samples explains of each.

use std::collections::HashMap;
use std::f64::consts::TAU;

use crate::kernels::{Simd, ln};
use crate::matrix::{Axis, Cells, Table};
use crate::mixture::Scale;
use crate::partition::settings::Settings;
use crate::runtime::{Control, Result};

/// Without guards, this floor on the variances only keeps their logarithms finite.
const UNGUARDED_FLOOR: f64 = 1e-12;

/// What all subsets of one table's features share.
#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    /// The price of a parameter.
    pub penalty: f64,
    pub least_size: usize,
    pub max_components: usize,
    pub simd: Simd,
    pub control: &'a Control,
}

#[derive(Clone, Copy)]
struct Feature {
    n_known: f64,
    floor: f64,
    /// Copies of a feature share one vote, as do the levels of one column, or their agreement
    /// would pass for a view.
    vote: f64,
}

/// A row for each standardised feature, and a column for each sample.
pub(super) struct Features<'a> {
    /// Zero where a cell is missing.
    pub values: Table,
    /// One where a cell is known, if any is not.
    pub known: Option<Table>,
    features: Vec<Feature>,
    pub rules: Rules<'a>,
}

/// Each sample's cluster. None is empty.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Grouping {
    pub labels: Vec<usize>,
    pub sizes: Vec<usize>,
}

/// A grouping, fitted to each feature.
pub(super) struct Explained {
    /// A column for each cluster.
    pub means: Table,
    pub variances: Vec<f64>,
    /// How much lower the feature's criterion is than with one cluster.
    pub gains: Vec<f64>,
}

impl Grouping {
    /// Clusters are renumbered in the order of their first samples.
    pub fn new(mut labels: Vec<usize>) -> Self {
        let (mut seen, mut sizes) = (Vec::new(), Vec::new());
        for label in &mut labels {
            *label = seen.iter().position(|old| old == label).unwrap_or_else(|| {
                seen.push(*label);
                sizes.push(0);
                seen.len() - 1
            });
            sizes[*label] += 1;
        }
        Self { labels, sizes }
    }

    /// With cluster `b` put in `a`.
    pub fn joined(&self, a: usize, b: usize) -> Self {
        Self::new(self.labels.iter().map(|&g| if g == b { a } else { g }).collect())
    }

    /// The price of naming each sample's cluster, and of the clusters' weights.
    pub fn cost(&self, penalty: f64) -> f64 {
        let of_size = |&size: &usize| size as f64 * (size as f64 / self.labels.len() as f64).ln();
        penalty * (self.sizes.len() - 1) as f64 - 2.0 * self.sizes.iter().map(of_size).sum::<f64>()
    }
}

impl<'a> Features<'a> {
    pub fn new(
        table: &Table,
        settings: &Settings,
        simd: Simd,
        control: &'a Control,
    ) -> Result<Self> {
        let mut values = table.transposed()?;
        let has_gaps = values.values().iter().any(|value| value.is_nan());
        let known = has_gaps.then(|| values.map(|value| f64::from(!value.is_nan()))).transpose()?;
        let describe = |((cells, scale), vote): ((&[f64], Scale), f64)| Feature {
            vote,
            n_known: cells.iter().filter(|value| !value.is_nan()).count() as f64,
            // Normal scores of tied values vary by less than 1, and the rest is within any cluster.
            floor: match settings.is_guarded && scale.variance > 0.999 {
                true => scale.floor(true),
                false => UNGUARDED_FLOOR,
            },
        };
        let scaled = values.rows().zip(Scale::of_columns(table, None)?);
        let n_parts = settings.features.iter().flat_map(|parts| parts.iter().map(|_| parts.len()));
        let votes = share_votes(&values).into_iter().zip(n_parts).map(|(vote, n)| vote / n as f64);
        let features = scaled.zip(votes).map(describe).collect();
        values
            .values_mut()
            .iter_mut()
            .filter(|value| value.is_nan())
            .for_each(|value| *value = 0.0);
        let rules = Rules {
            penalty: settings.criterion.penalty(table.height() as f64),
            least_size: if settings.is_guarded { (table.height() / 5).clamp(3, 5) } else { 1 },
            max_components: settings.max_components,
            simd,
            control,
        };
        Ok(Self { values, known, features, rules })
    }

    pub fn take(&self, features: &[usize]) -> Result<Self> {
        Ok(Self {
            values: self.values.take(features)?,
            known: self.known.as_ref().map(|known| known.take(features)).transpose()?,
            features: features.iter().map(|&feature| self.features[feature]).collect(),
            rules: self.rules,
        })
    }

    pub fn n_features(&self) -> usize {
        self.values.height()
    }

    pub fn n_samples(&self) -> usize {
        self.values.width()
    }

    /// A feature's criterion as one Gaussian.
    pub fn unclustered(&self, feature: usize) -> f64 {
        self.deviance(feature, 1.0) + 2.0 * self.rules.penalty
    }

    /// −2 ln L of a feature whose residuals have this `variance`.
    pub fn deviance(&self, feature: usize, variance: f64) -> f64 {
        self.features[feature].n_known * ((TAU * variance).ln() + 1.0)
    }

    /// For each feature, its `cells` summed by each column of `weights`, which are the samples'.
    pub fn by_feature(&self, cells: &Table, weights: &Table) -> Result<Table> {
        Cells::of_table(cells, self.rules.simd)?.times(Axis::Rows, weights, self.rules.control)
    }

    /// For each sample, its `cells` summed by each column of `weights`, which are the features'.
    pub fn by_sample(&self, cells: &Table, weights: &Table) -> Result<Table> {
        Cells::of_table(cells, self.rules.simd)?.times(Axis::Columns, weights, self.rules.control)
    }

    pub fn explain(&self, grouping: &Grouping) -> Result<Explained> {
        let count = grouping.sizes.len();
        let members =
            Table::from_fn(self.n_samples(), count, |u, g| f64::from(grouping.labels[u] == g))?;
        let mut means = self.by_feature(&self.values, &members)?;
        let counts =
            self.known.as_ref().map(|known| self.by_feature(known, &members)).transpose()?;
        let inverses: Vec<f64> = grouping.sizes.iter().map(|&size| (size as f64).recip()).collect();
        let (mut variances, mut gains) = (Vec::new(), Vec::new());
        for (at, (means, feature)) in means.rows_mut().zip(&self.features).enumerate() {
            let mut between = 0.0;
            for (g, sum) in means.iter_mut().enumerate() {
                let mean =
                    *sum * counts.as_ref().map_or(inverses[g], |all| all[at][g].max(1.0).recip());
                between += mean * *sum;
                *sum = mean;
            }
            let within = (1.0 - between / feature.n_known).max(0.0);
            let variance = within.max(feature.floor);
            variances.push(variance);
            // The Bayes factor of a unit-information prior on the means. It tends to the BIC's
            // gain, which with few samples is so large that noise would grow views.
            let unexplained = variance + (1.0 - variance) / (feature.n_known + 1.0);
            let fit = -(feature.n_known - 1.0) * ln(unexplained);
            gains.push(feature.vote * (fit - self.rules.penalty * (count - 1) as f64));
        }
        Ok(Explained { means, variances, gains })
    }
}

/// One over the number of features that are the same as each, but for their units and signs.
fn share_votes(values: &Table) -> Vec<f64> {
    // Different features all but never agree on a sum with such irregular weights.
    let weights = Vec::from_iter((1..=values.width()).map(|at| (at as f64).sin()));
    let mark = |cells: &[f64]| {
        let terms = cells.iter().zip(&weights).map(|(cell, weight)| cell * weight);
        (terms.filter(|term| !term.is_nan()).sum::<f64>().abs() * 1e9).round() as u64
    };
    let (marks, mut counts) = (Vec::from_iter(values.rows().map(mark)), HashMap::new());
    marks.iter().for_each(|mark| *counts.entry(mark).or_insert(0.0) += 1.0);
    marks.iter().map(|mark| 1.0 / counts[mark]).collect()
}
