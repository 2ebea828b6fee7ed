//! Weighted rows, laid out for the kernels, with their missing cells noted.

use std::ops::Range;

use super::levels::{Law, Levels};
use crate::kernels::Simd;
use crate::kernels::gaussian::{STRIP, Strip};
use crate::matrix::Table;
use crate::runtime::memory::{collect, zeros};
use crate::runtime::{Error, Result};

/// The groups of rows that the E and M steps take together, while they are in the cache.
pub(super) const CHUNK: usize = 8;

/// The rows of a chunk that lack the same columns.
pub(super) struct Gap {
    pub columns: Vec<usize>,
    /// Counted from the chunk's first row.
    pub rows: Vec<usize>,
}

/// Some columns of a table. They should be centred, and a missing cell is stored as 0.
pub(crate) struct Sample {
    pub(super) width: usize,
    pub(super) n_rows: usize,
    pub(super) total_weight: f64,
    /// The share of the weight of the cells that lies on known ones.
    pub(super) known_share: f64,
    pub(super) cells: Vec<Strip>,
    /// Zero for the rows that pad the last group.
    pub(super) weights: Vec<Strip>,
    /// For each chunk.
    pub(super) gaps: Vec<Vec<Gap>>,
    /// The columns that are not Gaussian. They count in neither the width nor the gaps.
    pub(super) levels: Levels,
    pub(super) simd: Simd,
}

impl Sample {
    /// Without `weights`, each row counts once.
    pub fn new(
        table: &Table,
        columns: &[usize],
        weights: Option<&[f64]>,
        simd: Simd,
    ) -> Result<Self> {
        Self::weighted(
            table,
            &Vec::from_iter(columns.iter().map(|&at| (at, &Law::Normal))),
            weights,
            simd,
        )
    }

    /// Columns of any laws, with the rows in another order. If all have levels, rows repeat each
    /// other, and are merged.
    pub fn mixed(table: &Table, columns: &[(usize, &Law)], simd: Simd) -> Result<Self> {
        let normal = Vec::from_iter(columns.iter().filter(|(_, law)| **law == Law::Normal));
        let lacks = |row: usize| normal.iter().map(move |column| table[row][column.0].is_nan());
        // Rows with the same gaps share their regression if they share a chunk.
        let mut order = collect(0..table.height())?;
        order.sort_by(|&a, &b| lacks(a).cmp(lacks(b)));
        let own = Table::from_fn(order.len(), columns.len(), |i, j| table[order[i]][columns[j].0])?;
        let laws = Vec::from_iter(columns.iter().map(|column| column.1).enumerate());
        if !normal.is_empty() {
            return Self::weighted(&own, &laws, None, simd);
        }
        let (distinct, weights) = merge(&own, order, |_| 1.0)?;
        Self::weighted(&distinct, &laws, Some(&weights), simd)
    }

    fn weighted(
        table: &Table,
        all_columns: &[(usize, &Law)],
        weights: Option<&[f64]>,
        simd: Simd,
    ) -> Result<Self> {
        let normal = all_columns.iter().filter(|(_, law)| **law == Law::Normal);
        let columns = &Vec::from_iter(normal.map(|column| column.0));
        let (width, n_rows) = (columns.len(), table.height());
        let n_groups = n_rows.div_ceil(STRIP);
        let mut sample = Self {
            width,
            n_rows,
            total_weight: weights.map_or(n_rows as f64, |weights| weights.iter().sum()),
            known_share: 1.0,
            cells: zeros(n_groups * width)?,
            weights: zeros(n_groups)?,
            gaps: collect((0..n_groups.div_ceil(CHUNK)).map(|_| Vec::new()))?,
            levels: Levels::new(table, all_columns, weights)?,
            simd,
        };
        let mut missing = Vec::new();
        for (row, values) in table.rows().enumerate() {
            let (group, lane) = (row / STRIP, row % STRIP);
            sample.weights[group].0[lane] = weights.map_or(1.0, |weights| weights[row]);
            let strips = &mut sample.cells[group * width..][..width];
            for (at, (strip, &column)) in strips.iter_mut().zip(columns).enumerate() {
                match values[column] {
                    value if value.is_nan() => missing.push(at),
                    value if value.is_infinite() => {
                        return Err(Error::Invalid("a mixture's cells must be finite".into()));
                    }
                    value => strip.0[lane] = value,
                }
            }
            if !missing.is_empty() {
                let share = sample.weights[group].0[lane] / sample.total_weight;
                sample.known_share -= share * missing.len() as f64 / width as f64;
                let (gaps, row) = (&mut sample.gaps[group / CHUNK], row % (CHUNK * STRIP));
                match gaps.iter_mut().find(|gap| gap.columns == missing) {
                    Some(gap) => gap.rows.push(row),
                    None => gaps.push(Gap { columns: missing.clone(), rows: vec![row] }),
                }
                missing.clear();
            }
        }
        Ok(sample)
    }

    pub(super) fn row(&self, row: usize) -> impl Iterator<Item = f64> {
        let group = &self.cells[row / STRIP * self.width..][..self.width];
        group.iter().map(move |strip| strip.0[row % STRIP])
    }

    pub(super) fn groups_of(&self, chunk: usize) -> Range<usize> {
        chunk * CHUNK..self.weights.len().min((chunk + 1) * CHUNK)
    }

    pub(super) fn rows_of(&self, chunk: usize) -> Range<usize> {
        chunk * CHUNK * STRIP..self.n_rows.min((chunk + 1) * CHUNK * STRIP)
    }

    pub(super) fn cells_of(&self, chunk: usize) -> &[Strip] {
        let groups = self.groups_of(chunk);
        &self.cells[groups.start * self.width..groups.end * self.width]
    }

    pub(super) fn is_complete(&self) -> bool {
        self.gaps.iter().all(Vec::is_empty)
    }
}

/// The distinct rows that have weight, sorted, and the total weight of each. A fit of these is
/// the same whatever the order of the rows, and whether a row is repeated or weighted.
pub(super) fn merge_rows(table: &Table, weights: &[f64]) -> Result<(Table, Vec<f64>)> {
    let mut order = collect(0..table.height())?;
    order.retain(|&row| weights[row] > 0.0 && table[row].iter().any(|value| !value.is_nan()));
    merge(table, order, |row| weights[row])
}

fn merge(
    table: &Table,
    mut order: Vec<usize>,
    weight: impl Fn(usize) -> f64,
) -> Result<(Table, Vec<f64>)> {
    let key = |value: &f64| if value.is_nan() { f64::INFINITY } else { value + 0.0 };
    let compare = |&a: &usize, &b: &usize| {
        table[a].iter().map(key).partial_cmp(table[b].iter().map(key)).expect("no key is NaN")
    };
    order.sort_unstable_by(compare);
    let runs: Vec<&[usize]> = order.chunk_by(|a, b| compare(a, b).is_eq()).collect();
    let distinct = table.take(&collect(runs.iter().map(|run| run[0]))?)?;
    Ok((distinct, collect(runs.iter().map(|run| run.iter().map(|&row| weight(row)).sum()))?))
}
