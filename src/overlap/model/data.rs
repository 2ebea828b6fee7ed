//! The cells, brought to units of their own so that the user's do not matter.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rand::RngExt;

use super::column_ties::ColumnTies;
use crate::kernels::Simd;
use crate::matrix::{Axis, Cells, Planes, Summary, Table, dot};
use crate::overlap::likelihood::{Kind, Likelihood, MAX_VALUE};
use crate::overlap::tuning::TUNING;
use crate::runtime::memory::collect;
use crate::runtime::rng::stream;
use crate::runtime::{Control, Error, Part, Result};

/// Time follows the cells, stored or not.
const MAX_CELLS: u64 = 1 << 32;
const SAMPLE: usize = 1 << 16;
/// The median absolute deviation of a normal variable is this many standard deviations.
const NORMAL_DEVIATION: f64 = 0.6745;
/// Noise of this many steps has a density of about one over the step at its peak. So it gives all
/// its probability to one value, and finer noise would give more than all.
const NOISE_PER_STEP: f64 = 0.4;

/// The search for blocks sees `(observed cell − centre) / unit`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    /// How cells are observed and coded.
    pub kind: Kind,
    /// The median cell.
    pub centre: f64,
    /// The usual distance from it, of the cells that differ from it.
    pub unit: f64,
    /// The share of the cells that have the commonest value, of the matrix or of their column.
    pub ties: f64,
    /// The least noise that a model may claim, in units. Below it, ties would pass for a pattern.
    pub resolution: f32,
}

impl Frame {
    pub(crate) fn measure(cells: Cells, summary: Summary, kind: Kind) -> Self {
        if summary.count == 0 || !kind.has_free_noise() {
            return Self {
                kind,
                centre: 0.0,
                unit: 1.0,
                ties: 1.0,
                resolution: NOISE_PER_STEP as f32,
            };
        }
        let [n_rows, n_columns] = Axis::BOTH.map(|axis| cells.len(axis));
        let (n_cells, mut rng) = (n_rows as u64 * n_columns as u64, stream(0, 0));
        let stride = n_cells.div_ceil(SAMPLE as u64);
        let mut sample: Vec<f64> = (0..n_cells / stride)
            .map(|run| run * stride + rng.random_range(0..stride))
            .map(|at| [at / n_columns as u64, at % n_columns as u64].map(|place| place as usize))
            .map(|place| kind.observe(cells.get(place)))
            .filter(|cell| !cell.is_nan())
            .collect();
        sample.sort_unstable_by(f64::total_cmp);
        let centre = sample.get(sample.len() / 2).copied().unwrap_or(kind.observe(summary.mean()));
        let (ties, step) = commonest(&sample);
        let ColumnTies { at_floor, equal_pairs } = ColumnTies::sample(cells);
        let ties = ties.max(at_floor).max(equal_pairs);
        sample.retain(|&cell| cell != centre);
        sample.iter_mut().for_each(|cell| *cell = (*cell - centre).abs());
        sample.sort_unstable_by(f64::total_cmp);
        let deviation = sample
            .get(sample.len() / 2)
            .copied()
            .unwrap_or(kind.observe(summary.max) - kind.observe(summary.min));
        let unit = if deviation > 0.0 { deviation / NORMAL_DEVIATION } else { 1.0 };
        // A value that stands alone, such as a floor, is given the step that its share would fill.
        let step =
            step.map_or((TUNING.step_per_share * ties).min(TUNING.widest_step), |step| step / unit);
        Self {
            kind,
            centre,
            unit,
            ties,
            resolution: (NOISE_PER_STEP * step.min(NORMAL_DEVIATION)) as f32,
        }
    }

    /// Whether some value is common, though the likelihood expects no ties.
    pub(crate) fn has_ties(&self) -> bool {
        self.kind.has_free_noise() && self.ties >= TUNING.common_share
    }

    /// Whether one value is so common that a fiber's variance says little about its noise.
    pub(crate) fn is_spiked(&self) -> bool {
        self.ties >= TUNING.spike_share
    }
}

/// The share of the commonest of some `sorted` values, and its distance to the next common one.
fn commonest(sorted: &[f64]) -> (f64, Option<f64>) {
    let runs = || sorted.chunk_by(|a, b| a == b);
    let share = |run: &[f64]| (run.len() - 1) as f64 / sorted.len() as f64;
    let Some(mode) = runs().max_by_key(|run| run.len()) else { return (0.0, None) };
    let others = runs().filter(|run| run[0] != mode[0] && share(run) >= TUNING.common_share);
    (share(mode), others.map(|run| (run[0] - mode[0]).abs()).reduce(f64::min))
}

/// What every step of a fit reads.
pub(crate) struct Data<'a> {
    pub planes: Planes,
    /// What the covariates add to each cell.
    pub covariates: Option<Planes>,
    pub frame: Frame,
    /// All the fibers of each axis.
    pub all_fibers: [Vec<u32>; 2],
    pub simd: Simd,
    pub control: &'a Control,
    /// Work is measured in cells read, which unlike time is the same in every run.
    n_reads: AtomicU64,
}

impl<'a> Data<'a> {
    pub fn new(cells: Cells, frame: Frame, control: &'a Control) -> Result<Self> {
        let [n_rows, n_columns] = Axis::BOTH.map(|axis| cells.len(axis));
        if n_rows as u64 * n_columns as u64 > MAX_CELLS {
            return Err(Error::Limit(vec![
                Part::text(format!("X has {n_rows} × {n_columns} cells, and ")),
                Part::Choice("overlap", "replace"),
                Part::text(format!(
                    " reads every one, stored or not; keep at most {MAX_CELLS}, or use "
                )),
                Part::Choice("overlap", "auto"),
            ]));
        }
        let (per_unit, most) = (frame.unit.recip(), f64::from(MAX_VALUE));
        let convert =
            |cell: f64| ((frame.kind.observe(cell) - frame.centre) * per_unit).clamp(-most, most);
        Ok(Self {
            planes: Planes::new(cells, |cell| convert(cell) as f32, control)?,
            covariates: None,
            frame,
            all_fibers: [collect(0..n_rows as u32)?, collect(0..n_columns as u32)?],
            simd: cells.simd,
            control,
            n_reads: AtomicU64::new(0),
        })
    }

    /// Gives each cell the product of its row of the `design` and its column's row of `effects`.
    pub fn add_covariates(&mut self, design: &Table, effects: &Table) -> Result<()> {
        let [n_rows, n_columns] = self.shape();
        let sums = Table::from_fn(n_rows, n_columns, |i, j| dot(&design[i], &effects[j]))?;
        let cells = Cells::of_table(&sums, self.simd)?;
        self.covariates = Some(Planes::new(cells, |sum| sum as f32, self.control)?);
        Ok(())
    }

    pub fn count_reads(&self, n_cells: usize) {
        self.n_reads.fetch_add(n_cells as u64, Relaxed);
    }

    /// The share of the budget that has been spent.
    pub fn work_done(&self) -> f64 {
        let n_cells = self.shape()[0] as f64 * self.shape()[1] as f64;
        self.n_reads.load(Relaxed) as f64
            / (TUNING.reads_per_cell * n_cells).max(TUNING.least_reads)
    }

    pub fn is_spent(&self, share: f64) -> bool {
        self.work_done() > share || self.control.is_late()
    }

    pub fn longer_axis(&self) -> Axis {
        if self.shape()[0] >= self.shape()[1] { Axis::Rows } else { Axis::Columns }
    }

    pub fn shape(&self) -> [usize; 2] {
        self.planes.shape
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::overlap::testing::matrix;
    use crate::testing::normal;

    #[test]
    fn the_resolution_follows_the_step_between_values() {
        let digits = matrix([30, 30], |_, _, rng| f64::from(rng.random_range(0..10u8)) * 7.0).frame;
        assert!((f64::from(digits.resolution) * digits.unit / 7.0 - NOISE_PER_STEP).abs() < 1e-6);
        assert_eq!(matrix([30, 30], |_, _, rng| normal(rng)).frame.resolution, 0.0);
    }
}
