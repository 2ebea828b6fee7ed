//! What is reported of a layer, in one form for blocks and for factors.

use rayon::prelude::*;

use crate::matrix::{Axis, Table, Table32, dot, product};
use crate::numeric::svd::Operator;
use crate::overlap::model::layer::Layer;
use crate::overlap::model::working::Working;
use crate::runtime::Result;
use crate::runtime::memory::collect;

/// A co-cluster.
#[derive(Debug, Clone)]
pub struct Finding {
    /// Its members, and its effect on their cells: a block's in the units of its frame.
    pub layer: Layer,
    /// The nats that it saves.
    pub saving: f64,
    /// The log odds that each row, and each column, is a member. Members have more than 0.
    pub evidence: [Vec<f64>; 2],
    /// For each member column, its mean in the member rows less that in the others.
    pub differences: Vec<f64>,
    /// How strongly it acts in every row: about 1 in a usual member, and 0 in the others.
    pub activities: Vec<f32>,
    /// Every column's weight, in standard deviations of the column's noise.
    pub weights: Vec<f32>,
    /// An activity is [`crate::overlap::project`] by this, less the row's design times `baseline`.
    pub projection: Vec<f64>,
    /// See `projection`.
    pub baseline: Vec<f64>,
}

/// Fills in the differences and baselines, and brings the projections to the working scale's units.
pub(super) fn complete(findings: &mut [Finding], working: &Working, design: &Table) -> Result<()> {
    let ([n_rows, n_columns], control) = (working.shape(), working.control);
    let basis = Table32::from_fn(n_rows, design.width(), |i, k| design[i][k] as f32)?;
    let is_member = |i: usize, at: usize| f32::from(findings[at].evidence[0][i] > 0.0);
    let mut contrasts = Table32::par_from_fn(n_rows, findings.len(), is_member)?;
    contrasts.project_out(&basis, control)?;
    let sums = working.times(Axis::Columns, &contrasts)?;
    let projections =
        Table32::par_from_fn(n_columns, findings.len(), |j, at| findings[at].projection[j] as f32)?;
    // The design's share of X·P is (Xᵀ·design)ᵀ·P, which needs only a thin product.
    let effects = working.times(Axis::Columns, &basis)?;
    let baselines = product(projections.view().transpose(), effects.view(), control)?;
    let totals = design.weighted_sum(std::iter::repeat(1.0));
    findings.par_iter_mut().enumerate().try_for_each(|(at, finding)| {
        let (scale, contrast) = (working.scale, contrasts.column(at)?);
        let per_sum = scale.unit / f64::from(dot(&contrast, &contrast).max(f32::EPSILON));
        let columns = finding.layer.members()[1].iter();
        finding.differences = collect(columns.map(|&j| per_sum * f64::from(sums[j as usize][at])))?;
        finding.projection.iter_mut().for_each(|weight| *weight /= scale.unit);
        let of_column = |(j, weight): (usize, &f64)| (scale.centre(j) - scale.means[j]) * weight;
        let shift: f64 = finding.projection.iter().enumerate().map(of_column).sum();
        let own = design.weighted_sum(finding.activities.iter().copied().map(f64::from));
        let baseline = |k: usize| f64::from(baselines[at][k]) + shift * totals[k] - own[k];
        finding.baseline = (0..design.width()).map(baseline).collect();
        Ok(())
    })
}
