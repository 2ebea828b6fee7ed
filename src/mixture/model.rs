//! A mixture's parameters, with the factors that its densities need.

use std::f64::consts::TAU;

use crate::matrix::{Table, dot};
use crate::numeric::cholesky::invert_cholesky;
use crate::runtime::{Error, Result};

/// Below this share of its own variance, what a column adds to the earlier ones is rounding.
const ROUNDING: f64 = 1e-12;

/// The form of the covariances.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Any matrix for each component.
    Full,
    /// One matrix for all.
    Tied,
    /// A variance for each column in each component.
    Diagonal,
    /// One variance for each component.
    Spherical,
}

impl Shape {
    /// The shape that scikit-learn calls `name`.
    pub fn named(name: &str) -> Result<Self> {
        let shapes = [Self::Full, Self::Tied, Self::Diagonal, Self::Spherical];
        let found = shapes.into_iter().find(|shape| shape.name() == name);
        found.ok_or_else(|| Error::Invalid(format!("there is no covariance type '{name}'")))
    }

    /// The name that [`Self::named`] takes.
    pub fn name(self) -> &'static str {
        ["full", "tied", "diag", "spherical"][self as usize]
    }

    pub(crate) fn has_correlations(self) -> bool {
        matches!(self, Self::Full | Self::Tied)
    }

    /// How many values are stored for a covariance: a square, or its diagonal.
    pub(super) fn stored(self, width: usize) -> usize {
        if self.has_correlations() { width * width } else { width }
    }

    /// The distance between stored variances.
    pub(super) fn stride(self, width: usize) -> usize {
        if self.has_correlations() { width + 1 } else { 1 }
    }

    pub(super) fn count_parameters(self, width: usize, n_components: usize) -> usize {
        let of_covariances = match self {
            Self::Full => n_components * width * (width + 1) / 2,
            Self::Tied => width * (width + 1) / 2,
            Self::Diagonal => n_components * width,
            Self::Spherical => n_components,
        };
        n_components * (width + 1) - 1 + of_covariances
    }

    /// The fewest rows that the guards allow a component.
    pub(crate) fn least_size(self, width: usize) -> f64 {
        if self == Self::Full { width as f64 + 4.0 } else { 5.0 }
    }
}

/// What becomes of a covariance that is nearly singular.
#[derive(Debug, Clone, Copy)]
pub(super) enum Floors<'a> {
    /// Each column's variance, given the earlier columns, is raised to this.
    Raise(&'a [f64]),
    /// The mixture is refused if one is below this.
    Refuse(&'a [f64]),
}

/// Gaussian components. Each table has a row for each, even where they share a covariance.
#[derive(Debug, Clone)]
pub struct Mixture {
    /// The form of the covariances.
    pub shape: Shape,
    /// They sum to 1.
    pub weights: Vec<f64>,
    /// The centres.
    pub means: Table,
    /// Squares if the shape has correlations, and otherwise diagonals.
    pub covariances: Table,
    /// The lower triangular P for which PᵀP inverts the covariance, stored in the same way.
    pub factors: Table,
    /// The probability of each level of each column that has levels.
    pub levels: Table,
    /// P times the mean.
    pub(super) offsets: Table,
    /// The logarithm of the weight times the density at the mean.
    pub(super) peaks: Vec<f64>,
}

impl Mixture {
    /// A mixture from its parameters, whose covariances must be positive definite.
    pub fn new(shape: Shape, weights: Vec<f64>, means: Table, covariances: Table) -> Result<Self> {
        let (count, width) = (means.height(), means.width());
        let fits = covariances.height() == count && covariances.width() == shape.stored(width);
        if !fits || weights.len() != count || !weights.iter().all(|&weight| weight > 0.0) {
            return Err(Error::Invalid("the weights, means and covariances do not match".into()));
        }
        Self::floored(shape, weights, means, covariances, Floors::Raise(&vec![0.0; width]))?
            .filter(|mixture| mixture.peaks.iter().all(|peak| peak.is_finite()))
            .ok_or_else(|| Error::Invalid("a covariance is not positive definite".into()))
    }

    /// Only the lower triangles of `covariances` are read.
    pub(super) fn floored(
        shape: Shape,
        weights: Vec<f64>,
        means: Table,
        mut covariances: Table,
        floors: Floors,
    ) -> Result<Option<Self>> {
        let (count, width) = (means.height(), means.width());
        let mut factors = Table::zeros(count, shape.stored(width))?;
        let (mut offsets, mut peaks) = (Table::zeros(count, width)?, Vec::with_capacity(count));
        let pivot = |column: usize, given_earlier: f64, own: f64| match floors {
            Floors::Raise(floors) => Some(given_earlier.max(floors[column]).max(ROUNDING * own)),
            Floors::Refuse(floors) => {
                let least = floors[column].max(0.01 * ROUNDING * own);
                (given_earlier > least).then_some(given_earlier)
            }
        };
        for at in 0..count {
            let is_copy = shape == Shape::Tied && at > 0;
            for table in [&mut covariances, &mut factors].into_iter().filter(|_| is_copy) {
                table.values_mut().copy_within(..width * width, at * width * width);
            }
            let (covariance, factor) = (&mut covariances[at], &mut factors[at]);
            if shape.has_correlations() {
                if !is_copy && !invert_cholesky(covariance, factor, width, pivot) {
                    return Ok(None);
                }
                for (offset, row) in offsets[at].iter_mut().zip(factor.chunks_exact(width)) {
                    *offset = dot(row, &means[at]);
                }
            } else {
                for (column, variance) in covariance.iter_mut().enumerate() {
                    let Some(kept) = pivot(column, *variance, *variance) else { return Ok(None) };
                    (*variance, factor[column]) = (kept, kept.sqrt().recip());
                    offsets[at][column] = factor[column] * means[at][column];
                }
            }
            let log_root: f64 = factor.iter().step_by(shape.stride(width)).map(|x| x.ln()).sum();
            peaks.push(weights[at].ln() + log_root - 0.5 * width as f64 * TAU.ln());
        }
        let levels = Table::zeros(count, 0)?;
        Ok(Some(Self { levels, shape, weights, means, covariances, factors, offsets, peaks }))
    }

    pub(crate) fn count(&self) -> usize {
        self.weights.len()
    }
}
