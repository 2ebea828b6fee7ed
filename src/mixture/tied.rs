//! A pass for one wide covariance that all components share, at little more than the cost of one.
//!
//! Their densities differ by a linear term, and only the sum of their second moments is needed.

use super::model::{Mixture, Shape};
use super::sample::Sample;
use crate::kernels::gaussian::Strip;
use crate::matrix::{Table, dot};
use crate::runtime::Result;

/// Narrower covariances gain little, and keep the precision of moments about each own mean.
const LEAST_WIDTH: usize = 32;

/// For each component, its log density less the first's: a slope for each column, and a constant.
pub(super) fn find_slopes(sample: &Sample, mixture: &Mixture) -> Result<Option<Table>> {
    let width = sample.width;
    if mixture.shape != Shape::Tied || width < LEAST_WIDTH || !sample.is_complete() {
        return Ok(None);
    }
    let (mut slopes, first) = (Table::zeros(mixture.count(), width + 1)?, &mixture.offsets[0]);
    for (at, own) in slopes.rows_mut().enumerate() {
        let apart = Vec::from_iter(mixture.offsets[at].iter().zip(first).map(|(a, b)| a - b));
        for (row, step) in mixture.factors[0].chunks_exact(width).zip(&apart) {
            own.iter_mut().zip(row).for_each(|(slope, entry)| *slope += step * entry);
        }
        own[width] =
            mixture.peaks[at] - mixture.peaks[0] - dot(first, &apart) - 0.5 * dot(&apart, &apart);
    }
    Ok(Some(slopes))
}

/// Fills the other components' runs of `densities` from the first's.
#[inline(always)]
pub(super) fn add_slopes(cells: &[Strip], slopes: &Table, densities: &mut [Strip]) {
    let width = slopes.width() - 1;
    let (first, others) = densities.split_at_mut(cells.len() / width);
    for (run, own) in others.chunks_exact_mut(first.len()).zip(slopes.rows().skip(1)) {
        for ((out, first), group) in run.iter_mut().zip(&*first).zip(cells.chunks_exact(width)) {
            out.0 = first.0.map(|density| density + own[width]);
            for (strip, slope) in group.iter().zip(own) {
                out.0.iter_mut().zip(&strip.0).for_each(|(sum, cell)| *sum += slope * cell);
            }
        }
    }
}

/// The first row of `sums` has every row's second moments about the first mean. This moves each
/// component's part of them to its own mean.
pub(super) fn recentre(sums: &mut Table, means: &Table) {
    let width = means.width();
    for at in 1..means.height() {
        let (size, firsts) = (sums[at][0], sums[at][1..=width].to_vec());
        let apart = Vec::from_iter(means[at].iter().zip(&means[0]).map(|(a, b)| a - b));
        for (i, row) in sums[0][1 + width..].chunks_exact_mut(width).enumerate() {
            for (j, second) in row[..=i].iter_mut().enumerate() {
                *second -= apart[i] * (firsts[j] + size * apart[j]) + firsts[i] * apart[j];
            }
        }
    }
}
