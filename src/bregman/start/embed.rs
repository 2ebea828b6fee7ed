//! A few coordinates for each row and column, from a randomised singular value decomposition.

use serde::{Deserialize, Serialize};

use crate::bregman::model::basis::Term;
use crate::bregman::model::problem::Problem;
use crate::kernels::combine;
use crate::matrix::{Axis, Cells, Table, update_rows};
use crate::numeric::svd::{Operator, Svd};
use crate::runtime::Result;
use crate::runtime::parallel::grain;
use crate::runtime::rng::Rng;

const MAX_COORDINATES: usize = 32;
const SPARE_VECTORS: usize = 6;
const POWER_STEPS: usize = 3;
/// A singular value below this share of the largest is rounding error.
const ROUNDING: f64 = 1e-6;

/// What is decomposed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Scaling {
    /// The matrix less the row and column effects that the basis fits anyway.
    Residual,
    /// The matrix, raised to be non-negative, less the product of its margins and divided by their
    /// square roots (Dhillon, 2001). Only the directions of the points count.
    Graph,
}

/// diag(scales) · (X − baselines · baselinesᵀ) · diag(scales), with zeros in the holes.
pub(crate) struct ScaledMatrix<'a> {
    problem: &'a Problem<'a>,
    baselines: [Table; 2],
    scales: [Table; 2],
}

/// [`embed`], with the whole matrix at hand.
pub(crate) fn embed_here(
    problem: &Problem,
    scaling: Scaling,
    n_clusters: [usize; 2],
    rng: &mut Rng,
) -> Result<[Table; 2]> {
    let means = [problem.fiber_means(Axis::Rows)?, problem.fiber_means(Axis::Columns)?];
    embed(problem, &ScaledMatrix::new(problem, scaling, &means)?, scaling, n_clusters, rng)
}

pub(crate) fn embed(
    problem: &Problem,
    operator: &dyn Operator<f64>,
    scaling: Scaling,
    n_clusters: [usize; 2],
    rng: &mut Rng,
) -> Result<[Table; 2]> {
    let shorter = problem.shape[0].min(problem.shape[1]);
    let wanted = n_clusters[0].max(n_clusters[1]).clamp(2, MAX_COORDINATES).min(shorter);
    let Svd { mut values, vectors: [left, right] } =
        Svd::new(operator, wanted + SPARE_VECTORS, None, POWER_STEPS, rng, problem.control)?;
    values.truncate(wanted);
    let least = ROUNDING * values[0];
    values.iter_mut().filter(|value| **value < least).for_each(|value| *value = 0.0);
    let mut points = [left.scaled_columns(&values)?, right.scaled_columns(&values)?];
    if scaling == Scaling::Graph {
        points.iter_mut().for_each(keep_directions);
    }
    Ok(points)
}

/// Scales points to unit length, except those so short that their direction is rounding error.
fn keep_directions(points: &mut Table) {
    let length = |point: &[f64]| point.iter().map(|x| x * x).sum::<f64>().sqrt();
    for point in points.rows_mut() {
        let scale = 1.0 / length(point).max(1e-7);
        point.iter_mut().for_each(|x| *x *= scale);
    }
}

impl<'a> ScaledMatrix<'a> {
    /// `means` are those of the rows at hand, and of the whole columns.
    pub fn new(problem: &'a Problem<'a>, scaling: Scaling, means: &[Table; 2]) -> Result<Self> {
        let mean = problem.mean();
        let low = problem.summary.min.min(0.0) - problem.frame.shift;
        let excess = if mean > low { mean - low } else { 1.0 };
        let of_side = |axis: Axis| -> Result<(Table, Table)> {
            let (means, length) = (&means[axis], problem.shape[axis.other()] as f64);
            let has_effects = f64::from(problem.term(axis) != Term::Absent);
            let baseline = |fiber: usize| match (scaling, axis) {
                (Scaling::Residual, Axis::Rows) => {
                    [mean + has_effects * (means[fiber][0] - mean), 1.0]
                }
                (Scaling::Residual, Axis::Columns) => [1.0, has_effects * (means[fiber][0] - mean)],
                (Scaling::Graph, Axis::Rows) => [low, (means[fiber][0] - low) / excess],
                (Scaling::Graph, Axis::Columns) => [1.0, means[fiber][0] - low],
            };
            // A little weight on every fiber keeps the rarest from taking the leading vectors.
            let scale = |fiber: usize| match scaling {
                Scaling::Residual => 1.0,
                Scaling::Graph => (length * (means[fiber][0] - low + 0.25 * excess)).sqrt().recip(),
            };
            let baselines = Table::from_fn(means.height(), 2, |fiber, at| baseline(fiber)[at])?;
            Ok((baselines, Table::from_fn(means.height(), 1, |fiber, _| scale(fiber))?))
        };
        let (rows, columns) = (of_side(Axis::Rows)?, of_side(Axis::Columns)?);
        Ok(Self { problem, baselines: [rows.0, columns.0], scales: [rows.1, columns.1] })
    }

    /// [`Operator::times`], which scales the `vectors` in place.
    pub fn apply(&self, axis: Axis, mut vectors: Table) -> Result<Table> {
        let (cells, control) = (self.problem.cells(), self.problem.control);
        let (near, far, width) = (axis as usize, axis.other() as usize, vectors.width());
        for (vector, scale) in vectors.rows_mut().zip(self.scales[far].values()) {
            vector.iter_mut().for_each(|x| *x *= scale);
        }
        let far_baselines = Cells::of_table(&self.baselines[far], cells.simd)?;
        let overlaps = far_baselines.times(Axis::Columns, &vectors, control)?;
        let mut product = cells.times(axis, &vectors, control)?;
        update_rows(&mut product, grain(8 * width), control, |fibers, rows| {
            for (fiber, row) in fibers.zip(rows.chunks_exact_mut(width)) {
                let baseline = &self.baselines[near][fiber];
                combine(baseline.iter().map(|x| -x).enumerate(), overlaps.values(), row);
                let holes = self.problem.holes_of(axis, fiber).iter().map(|&hole| {
                    let across = &self.baselines[far][hole as usize];
                    (hole as usize, baseline[0] * across[0] + baseline[1] * across[1])
                });
                combine(holes, vectors.values(), row);
                row.iter_mut().for_each(|x| *x *= self.scales[near][fiber][0]);
            }
            Ok(())
        })?;
        Ok(product)
    }
}

impl Operator<f64> for ScaledMatrix<'_> {
    fn shape(&self) -> [usize; 2] {
        self.problem.shape
    }

    fn times(&self, axis: Axis, weights: &Table) -> Result<Table> {
        self.apply(axis, weights.slice(0..weights.height())?)
    }

    fn gram_times(&self, axis: Axis, weights: &Table) -> Result<Table> {
        self.apply(axis, self.times(axis.other(), weights)?)
    }
}
