//! Marginalises missing cells.
//!
//! A row's known cells have the density of the whole row, filled with its conditional means, over
//! the conditional density at those means. So the kernels need only a filled copy of the chunk.

use std::f64::consts::TAU;

use super::model::Mixture;
use super::sample::Gap;
use crate::kernels::gaussian::{STRIP, Strip};
use crate::matrix::{Table, dot};
use crate::numeric::cholesky::invert_cholesky;
use crate::runtime::Result;

/// Each component's inverse covariance, for shapes that have correlations.
pub(super) fn find_precisions(mixture: &Mixture) -> Result<Table> {
    let width = mixture.means.width();
    Table::from_fn(mixture.count(), width * width, |component, at| {
        let (i, j) = (at / width, at % width);
        let rows = mixture.factors[component].chunks_exact(width).skip(i.max(j));
        rows.map(|row| row[i] * row[j]).sum()
    })
}

/// One component's view of one chunk's gaps. Each vector runs gap by gap.
#[derive(Default, Clone)]
pub(super) struct Filling {
    /// The conditional means, row by row.
    values: Vec<f64>,
    /// The conditional covariances: squares or diagonals.
    covariances: Vec<f64>,
    /// What to add to the filled rows' log densities.
    lifts: Vec<f64>,
}

impl Filling {
    pub fn find(
        &mut self,
        mixture: &Mixture,
        component: usize,
        precisions: Option<&Table>,
        cells: &[Strip],
        gaps: &[Gap],
    ) {
        let mean = &mixture.means[component];
        for part in [&mut self.values, &mut self.covariances, &mut self.lifts] {
            part.clear();
        }
        let mut scratch = Vec::new();
        for gap in gaps {
            let log_root = match precisions {
                Some(all) => self.regress(mean, &all[component], cells, gap, &mut scratch),
                None => {
                    let means = gap.columns.iter().map(|&column| mean[column]);
                    gap.rows.iter().for_each(|_| self.values.extend(means.clone()));
                    let variances =
                        gap.columns.iter().map(|&at| mixture.covariances[component][at]);
                    self.covariances.extend(variances.clone());
                    -0.5 * variances.map(f64::ln).sum::<f64>()
                }
            };
            self.lifts.push(0.5 * gap.columns.len() as f64 * TAU.ln() - log_root);
        }
    }

    /// Fills a gap from its known cells. Returns half the log determinant of its precision.
    fn regress(
        &mut self,
        mean: &[f64],
        precision: &[f64],
        cells: &[Strip],
        Gap { columns, rows }: &Gap,
        scratch: &mut Vec<f64>,
    ) -> f64 {
        let (width, count) = (mean.len(), columns.len());
        scratch.resize(2 * count * count + width + count, 0.0);
        let (own, rest) = scratch.split_at_mut(count * count);
        let (inverse, rest) = rest.split_at_mut(count * count);
        let (centred, pulls) = rest.split_at_mut(width);
        for (row, &i) in own.chunks_exact_mut(count).zip(columns) {
            row.iter_mut().zip(columns).for_each(|(entry, &j)| *entry = precision[i * width + j]);
        }
        invert_cholesky(own, inverse, count, |_, pivot, whole| Some(pivot.max(1e-15 * whole)));

        let first = self.covariances.len();
        self.covariances.resize(first + count * count, 0.0);
        let covariance = &mut self.covariances[first..];
        for (k, row) in inverse.chunks_exact(count).enumerate() {
            for (sums, a) in covariance.chunks_exact_mut(count).zip(&row[..=k]) {
                sums.iter_mut().zip(&row[..=k]).for_each(|(sum, b)| *sum += a * b);
            }
        }
        for &row in rows {
            let group = &cells[row / STRIP * width..][..width];
            for ((centred, strip), mean) in centred.iter_mut().zip(group).zip(mean) {
                *centred = strip.0[row % STRIP] - mean;
            }
            columns.iter().for_each(|&column| centred[column] = 0.0);
            for (pull, &column) in pulls.iter_mut().zip(columns) {
                *pull = dot(&precision[column * width..][..width], centred);
            }
            let pairs = covariance.chunks_exact(count).zip(columns);
            self.values.extend(pairs.map(|(row, &column)| mean[column] - dot(row, pulls)));
        }
        -inverse.iter().step_by(count + 1).map(|x| x.ln()).sum::<f64>()
    }

    pub fn fill(&self, cells: &mut [Strip], width: usize, gaps: &[Gap]) {
        let mut values = self.values.iter();
        for Gap { columns, rows } in gaps {
            for &row in rows {
                for (&column, &value) in columns.iter().zip(&mut values) {
                    cells[row / STRIP * width + column].0[row % STRIP] = value;
                }
            }
        }
    }

    pub fn lift(&self, densities: &mut [Strip], gaps: &[Gap]) {
        for (gap, lift) in gaps.iter().zip(&self.lifts) {
            gap.rows.iter().for_each(|&row| densities[row / STRIP].0[row % STRIP] += lift);
        }
    }

    /// Adds to the second moments what the filled values leave out.
    pub fn add_covariances(
        &self,
        shares: &[Strip],
        width: usize,
        gaps: &[Gap],
        seconds: &mut [f64],
    ) {
        let (is_diagonal, mut covariances) = (seconds.len() == width, self.covariances.iter());
        for Gap { columns, rows } in gaps {
            let size: f64 = rows.iter().map(|&row| shares[row / STRIP].0[row % STRIP]).sum();
            for &row in if is_diagonal { &[0][..] } else { columns } {
                for (&column, covariance) in columns.iter().zip(&mut covariances) {
                    seconds[row * width + column] += size * covariance;
                }
            }
        }
    }
}
