//! The matrix on its likelihood's working scale, known only by its products.

use super::scale::{ColumnSums, Scale};
use super::store::{Products, Store};
use crate::matrix::{Axis, Cells, Table32};
use crate::numeric::svd::Operator;
use crate::overlap::likelihood::{CellStats, Kind, Likelihood};
use crate::overlap::tuning::TUNING;
use crate::runtime::memory::collect;
use crate::runtime::{Control, Result};

/// A matrix that is ready for any number of searches.
pub struct Prepared {
    pub(crate) scale: Scale,
    depths: Vec<f64>,
    products: Box<dyn Products>,
}

impl Prepared {
    /// `cells` must lie in the domain of the `divergence`, which by default is what they look like.
    pub fn new(cells: Cells, divergence: Option<&str>, control: &Control) -> Result<Self> {
        let stats = CellStats::new(cells, control)?;
        let kind = Kind::choose(divergence, &stats)?;
        let columns = ColumnSums::of_all(cells, kind, stats.row_len(), control)?;
        let scale = Scale::new(kind, &stats, &columns)?;
        let store = Store::new(cells, &scale, control)?;
        Self::of_parts(scale, &stats, Box::new(store))
    }

    pub(crate) fn of_parts(
        scale: Scale,
        stats: &CellStats,
        products: Box<dyn Products>,
    ) -> Result<Self> {
        let depths = collect(stats.row_totals.iter().map(|&total| scale.kind.depth(total)))?;
        Ok(Self { scale, depths, products })
    }

    /// Whether a search can afford to read every cell, stored or not, and so to look for blocks.
    pub fn is_full_enough(&self) -> bool {
        let n_cells = self.depths.len() as f64 * self.scale.means.len() as f64;
        n_cells <= (TUNING.cells_per_nonzero * self.scale.n_nonzero).max(TUNING.few_cells)
    }

    pub(crate) fn working<'a>(&'a self, control: &'a Control) -> Working<'a> {
        Working { scale: &self.scale, depths: &self.depths, products: &*self.products, control }
    }
}

/// A prepared matrix, as one search sees it.
pub(crate) struct Working<'a> {
    pub scale: &'a Scale,
    pub depths: &'a [f64],
    pub products: &'a dyn Products,
    pub control: &'a Control,
}

impl Operator<f32> for Working<'_> {
    fn shape(&self) -> [usize; 2] {
        [self.depths.len(), self.scale.means.len()]
    }

    fn times(&self, axis: Axis, weights: &Table32) -> Result<Table32> {
        match weights.width() {
            0 => Table32::zeros(self.shape()[axis], 0),
            _ => self.products.times(axis, weights, self.control),
        }
    }
}
