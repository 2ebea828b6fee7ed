//! The low-rank term: every trend that stands above the noise, with the share of it in every cell.

use super::standardised::Standardised;
use crate::matrix::{Axis, Table32};
use crate::numeric::svd::Svd;

pub(crate) struct LowRank<'a> {
    pub matrix: Standardised<'a>,
    /// Of that matrix. Its rank is 0 for noise.
    pub svd: Svd<f32>,
    /// For each trend, the part of its singular value that is signal.
    pub signals: Vec<f32>,
    /// Each row's coordinates on the right singular vectors, without its weight.
    pub scores: Table32,
    /// How many of the trends are strong beside the whole variance, and so worth clustering on.
    pub n_leading: usize,
    /// The sum of squares of each fiber, and of the part of it that the trends leave.
    pub squares: [Vec<f32>; 2],
    pub residual_squares: [Vec<f32>; 2],
    /// The variance of a cell about the trends.
    pub noise: f32,
    /// Whether the trends left out include one far above the noise.
    pub is_cut_short: bool,
}

impl LowRank<'_> {
    pub fn rank(&self) -> usize {
        self.svd.rank()
    }

    pub fn len(&self, axis: Axis) -> usize {
        self.squares[axis].len()
    }
}
