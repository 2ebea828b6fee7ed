//! How often each fiber repeats its commonest values.
//!
//! Fibers differ in how often they hit a floor or a point of a scale, and one pooled law of noise
//! cannot say so. A tight layer on the fibers that often do would earn its price by mending that.

use super::data::Data;
use crate::matrix::Axis;
use crate::overlap::tuning::TUNING;
use crate::runtime::Result;
use crate::runtime::memory::{collect, with_capacity};

/// One value of each fiber of an axis, and the share of the fiber's known cells that have it.
#[derive(Debug, Clone, PartialEq)]
pub struct Ties {
    /// In the units of the frame.
    pub values: Vec<f32>,
    /// 0 for a fiber that has no more repeated values.
    pub shares: Vec<f32>,
}

/// Each fiber's commonest values with their counts, descending, and its number of known cells.
pub(crate) struct Counts(Vec<(Vec<(f32, usize)>, usize)>);

impl Counts {
    pub fn new(data: &Data, axis: Axis) -> Result<Self> {
        let mut fibers = with_capacity(data.shape()[axis])?;
        for fiber in 0..data.shape()[axis] {
            data.control.check()?;
            let mut counts = data.planes.count_values(axis, fiber)?;
            let n_known = counts.iter().map(|(_, count)| count).sum::<usize>();
            counts.sort_by_key(|&(_, count)| !count);
            counts.truncate(TUNING.n_tied_values);
            counts.shrink_to_fit();
            fibers.push((counts, n_known));
        }
        Ok(Self(fibers))
    }

    /// The commonest repeated value of each fiber, then the second, and so on.
    pub fn to_ties(&self) -> Result<Vec<Ties>> {
        let is_repeated = |(_, count): &&(f32, usize)| *count > 1;
        let of_rank = |rank: usize| {
            let entries = || {
                self.0.iter().map(|(counts, n_known)| match counts.get(rank).filter(is_repeated) {
                    Some(&(value, count)) => (value, count as f32 / *n_known as f32),
                    None => (0.0, 0.0),
                })
            };
            Ok(Ties {
                values: collect(entries().map(|entry| entry.0))?,
                shares: collect(entries().map(|entry| entry.1))?,
            })
        };
        (0..self
            .0
            .iter()
            .map(|(counts, _)| counts.iter().filter(is_repeated).count())
            .max()
            .unwrap_or(0))
            .map(of_rank)
            .collect()
    }

    /// The nats saved by letting the share of one common value differ from fiber to fiber.
    ///
    /// It is the log likelihood ratio for overdispersion in Pearson's statistic, for the best
    /// value. If no value is common to the fibers, their ties are all their own, and it is
    /// infinite.
    pub fn heterogeneity(&self) -> f64 {
        let fibers = || self.0.iter().filter(|(_, n_known)| *n_known > 0);
        let n_cells = fibers().map(|(_, n_known)| *n_known as f64).sum::<f64>();
        let freedom = fibers().count() as f64 - 1.0;
        let mut sums = std::collections::BTreeMap::<u32, [f64; 2]>::new();
        for (counts, n_known) in fibers() {
            for &(value, count) in counts {
                let [total, squares] = sums.entry(value.to_bits()).or_default();
                *total += count as f64;
                *squares += (count as f64).powi(2) / *n_known as f64;
            }
        }
        let of_value = |[total, squares]: [f64; 2]| {
            let share = total / n_cells;
            let ratio = (squares - share * total) / (share * (1.0 - share) * freedom);
            let is_overdispersed = ratio > 1.0 && ratio.is_finite();
            if is_overdispersed { 0.5 * freedom * (ratio - 1.0 - ratio.ln()) } else { 0.0 }
        };
        let common = sums.into_values().filter(|sums| sums[0] >= TUNING.common_share * n_cells);
        common.map(of_value).reduce(f64::max).unwrap_or(f64::INFINITY)
    }
}
