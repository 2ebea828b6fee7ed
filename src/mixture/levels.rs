//! Columns of categories, ranks and small counts, which are independent within a component.
//!
//! All their levels are numbered as *slots*, and a component has a probability for each.

use std::ops::Range;

use crate::kernels::gaussian::{STRIP, Strip};
use crate::matrix::{Table, dot};
use crate::runtime::memory::{collect, with_capacity, zeros};
use crate::runtime::{Error, Result};

/// Each component is given this much of a usual row, so that no level is impossible in it.
const SMOOTHING: f64 = 0.05;
/// The components that share a register.
const BLOCK: usize = 4;
/// Sweeps over an ordered column in each M step. EM need only improve, and has many steps.
const N_SWEEPS: usize = 2;

/// The law of a column within a component.
#[derive(Debug, Clone, PartialEq)]
pub enum Law {
    /// Gaussian, jointly with the other such columns.
    Normal,
    /// The cells number so many levels from 0, and each level has a probability of its own.
    Categorical(usize),
    /// They number levels that have these scores. All components share a law of any shape, and each
    /// multiplies it by exp(θ · score). With counts as scores, that takes in Poisson's laws, and the
    /// negative binomial's of one size.
    Ordered(Vec<f64>),
}

/// Some rows' cells in such columns.
pub(super) struct Levels {
    columns: Vec<(Range<usize>, Law)>,
    /// Row by row. A missing cell has the slot after the last.
    slots: Vec<u32>,
    /// Each slot's share of its column.
    pub marginal: Vec<f64>,
}

/// For each block of components, a number for each slot and one for a missing cell.
pub(super) type BySlot = Vec<[f64; BLOCK]>;

impl Levels {
    /// Those of the `columns` whose law is not normal.
    pub fn new(table: &Table, columns: &[(usize, &Law)], weights: Option<&[f64]>) -> Result<Self> {
        let (mut own, mut sources, mut n_slots) = (Vec::new(), Vec::new(), 0);
        for &(column, law) in columns {
            let len = match law {
                Law::Normal => continue,
                Law::Categorical(len) => *len,
                Law::Ordered(scores) => scores.len(),
            };
            own.push((n_slots..n_slots + len, law.clone()));
            sources.push(column);
            n_slots += len;
        }
        let mut slots = with_capacity(table.height() * own.len())?;
        let mut marginal = vec![f64::MIN_POSITIVE.sqrt(); n_slots + 1];
        for (at, row) in table.rows().enumerate() {
            for ((span, _), &column) in own.iter().zip(&sources) {
                let slot = match row[column] {
                    cell if cell.is_nan() => n_slots,
                    cell if (0.0..span.len() as f64).contains(&cell) => span.start + cell as usize,
                    _ => return Err(Error::Invalid("a cell is not one of its levels".into())),
                };
                marginal[slot] += weights.map_or(1.0, |weights| weights[at]);
                slots.push(slot as u32);
            }
        }
        marginal.pop();
        own.iter().for_each(|(span, _)| rescale(&mut marginal[span.clone()]));
        Ok(Self { columns: own, slots, marginal })
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn count_parameters(&self, n_components: usize) -> usize {
        let of_column = |(span, law): &(Range<usize>, Law)| match law {
            Law::Ordered(_) => span.len() + n_components - 2,
            _ => n_components * (span.len() - 1),
        };
        self.columns.iter().map(of_column).sum()
    }

    fn row(&self, row: usize) -> &[u32] {
        &self.slots[row * self.width()..][..self.width()]
    }

    /// In how many columns two rows differ.
    pub fn count_differences(&self, a: usize, b: usize) -> f64 {
        self.row(a).iter().zip(self.row(b)).filter(|(a, b)| a != b).count() as f64
    }

    /// The whole table's probabilities, for each of `count` components.
    pub fn usual(&self, count: usize) -> Result<Table> {
        Table::from_fn(count, self.marginal.len(), |_, slot| self.marginal[slot])
    }

    /// Moves a component's `probabilities` towards the levels of a `row`, or away if `pull` < 0.
    pub fn lean(&self, probabilities: &mut [f64], row: usize, pull: f64) {
        for ((span, law), &slot) in self.columns.iter().zip(self.row(row)) {
            let (own, level) = (&mut probabilities[span.clone()], slot as usize - span.start);
            match law {
                _ if level >= own.len() => continue,
                Law::Ordered(scores) => tilt(own, scores, 0.5 * pull * scores[level]),
                _ => own[level] *= pull.exp(),
            }
            rescale(own);
        }
    }

    pub fn zeros(&self, n_components: usize) -> Result<BySlot> {
        zeros(n_components.div_ceil(BLOCK) * (self.marginal.len() + 1))
    }

    pub fn logarithms(&self, probabilities: &Table) -> Result<BySlot> {
        let mut logarithms = self.zeros(probabilities.height())?;
        for (component, own) in probabilities.rows().enumerate() {
            let block = &mut logarithms[component / BLOCK * (own.len() + 1)..];
            block.iter_mut().zip(own).for_each(|(slot, p)| slot[component % BLOCK] = p.ln());
        }
        Ok(logarithms)
    }

    /// Adds to the log densities of some `rows`, which have a run of strips for each component.
    #[inline(always)]
    pub fn add_densities(&self, rows: Range<usize>, logarithms: &BySlot, densities: &mut [Strip]) {
        let n_groups = rows.len().div_ceil(STRIP);
        let blocks = logarithms.chunks_exact(self.marginal.len() + 1);
        for (block, densities) in blocks.zip(densities.chunks_mut(BLOCK * n_groups)) {
            for (at, row) in rows.clone().enumerate() {
                let mut sums = [0.0; BLOCK];
                for &slot in self.row(row) {
                    sums = add(sums, block[slot as usize]);
                }
                for (lane, sum) in sums.into_iter().enumerate() {
                    if let Some(strip) = densities.get_mut(lane * n_groups + at / STRIP) {
                        strip.0[at % STRIP] += sum;
                    }
                }
            }
        }
    }

    /// Adds the `shares` of some `rows`, laid out as their densities were, to their slots' counts.
    #[inline(always)]
    pub fn add_counts(&self, rows: Range<usize>, shares: &[Strip], counts: &mut BySlot) {
        let n_groups = rows.len().div_ceil(STRIP);
        let blocks = counts.chunks_exact_mut(self.marginal.len() + 1);
        for (block, shares) in blocks.zip(shares.chunks(BLOCK * n_groups)) {
            for (at, row) in rows.clone().enumerate() {
                let own: [f64; BLOCK] = std::array::from_fn(|lane| {
                    shares
                        .get(lane * n_groups + at / STRIP)
                        .map_or(0.0, |strip| strip.0[at % STRIP])
                });
                for &slot in self.row(row) {
                    block[slot as usize] = add(block[slot as usize], own);
                }
            }
        }
    }

    /// The M step: likelier probabilities than the `earlier` ones, for these `counts`.
    pub fn maximise(&self, earlier: &Table, counts: &BySlot) -> Result<Table> {
        let n_slots = self.marginal.len();
        let counts = Table::from_fn(earlier.height(), n_slots, |component, slot| {
            counts[component / BLOCK * (n_slots + 1) + slot][component % BLOCK]
                + SMOOTHING * self.marginal[slot]
        })?;
        let mut next = earlier.clone();
        for (span, law) in &self.columns {
            if let Law::Ordered(scores) = law {
                (0..N_SWEEPS).try_for_each(|_| sweep(&mut next, &counts, span, scores))?;
                continue;
            }
            for (own, counts) in next.rows_mut().zip(counts.rows()) {
                own[span.clone()].copy_from_slice(&counts[span.clone()]);
                rescale(&mut own[span.clone()]);
            }
        }
        Ok(next)
    }
}

/// A Newton step in each component's θ, and then one of proportional fitting in the shared law.
fn sweep(
    probabilities: &mut Table,
    counts: &Table,
    span: &Range<usize>,
    scores: &[f64],
) -> Result<()> {
    let sizes = collect(counts.rows().map(|row| row[span.clone()].iter().sum::<f64>()))?;
    // A step that would change the odds of the two ends by more is too long for Newton's method.
    let longest = 3.0 / (scores[scores.len() - 1] - scores[0]);
    for ((own, counts), size) in probabilities.rows_mut().zip(counts.rows()).zip(&sizes) {
        let own = &mut own[span.clone()];
        let mean = dot(own, scores);
        let variance: f64 = own.iter().zip(scores).map(|(p, s)| p * (s - mean).powi(2)).sum();
        let step = (dot(&counts[span.clone()], scores) / size - mean) / variance;
        tilt(own, scores, step.max(-longest).min(longest));
        rescale(own);
    }
    for slot in span.clone() {
        let seen: f64 = counts.rows().map(|row| row[slot]).sum();
        let expected: f64 = probabilities.rows().zip(&sizes).map(|(row, n)| n * row[slot]).sum();
        probabilities.rows_mut().for_each(|row| row[slot] *= seen / expected);
    }
    probabilities.rows_mut().for_each(|row| rescale(&mut row[span.clone()]));
    Ok(())
}

fn tilt(probabilities: &mut [f64], scores: &[f64], step: f64) {
    let factor = |score: &f64| (step * score).clamp(-30.0, 30.0).exp();
    probabilities.iter_mut().zip(scores).for_each(|(p, score)| *p *= factor(score));
}

/// Makes them sum to 1, with none so small that it would vanish.
fn rescale(probabilities: &mut [f64]) {
    let total: f64 = probabilities.iter().sum();
    probabilities.iter_mut().for_each(|p| *p = (*p / total).max(1e-200));
}

#[inline(always)]
pub(super) fn add(a: [f64; BLOCK], b: [f64; BLOCK]) -> [f64; BLOCK] {
    std::array::from_fn(|lane| a[lane] + b[lane])
}
