//! Gaussian mixtures by EM, with the shape and the number of components chosen by a criterion.
//!
//! Missing cells, which are NaN, are marginalised. Columns should come centred. For the
//! feature partitions, a mixture may also have columns of levels.
//!
//! ```
//! use gingham::mixture::{Criterion, Effort, Plan, Shape, fit};
//! use gingham::kernels::Simd;
//! use gingham::matrix::Table;
//! use gingham::runtime::Control;
//!
//! let values = (0..40).map(|row| f64::from(row % 2) * 20.0 - 10.0 + f64::from(row).sin());
//! let plan = Plan {
//!     shapes: vec![Shape::Full],
//!     counts: vec![1, 2],
//!     criterion: Criterion::Bic,
//!     anneals: false,
//!     is_guarded: true,
//!     bar: f64::INFINITY,
//!     parsimony: 0.0,
//!     means: None,
//!     levels: None,
//!     effort: Effort::thorough(4, 100, 1e-6),
//!     seed: 0,
//! };
//! let table = Table::new(values.collect(), 1)?;
//! let found = fit(&table, &[1.0; 40], &plan, Simd::best(), &Control::default())?;
//! assert_eq!(found.unwrap().mixture.weights, [0.5, 0.5]);
//! # Ok::<(), gingham::runtime::Error>(())
//! ```

mod em;
mod fitted;
mod gaps;
mod levels;
mod model;
mod pass;
mod plan;
mod sample;
mod scale;
mod select;
mod start;
#[cfg(test)]
mod tests;
mod tied;

pub use fitted::{Candidate, Fit};
pub use levels::Law;
pub use model::{Mixture, Shape};
pub use plan::{Criterion, Effort, Plan};
pub(crate) use sample::Sample;
pub(crate) use scale::Scale;
pub(crate) use select::select;

use crate::kernels::Simd;
use crate::matrix::Table;
use crate::runtime::{Control, Error, Result};

/// Fits the rows of `table`, each counted as often as its weight says. None if every run emptied a
/// component or turned singular.
pub fn fit(
    table: &Table,
    weights: &[f64],
    plan: &Plan,
    simd: Simd,
    control: &Control,
) -> Result<Option<Fit>> {
    let has_other_width = |means: &Table| means.width() != table.width();
    if weights.len() != table.height() || plan.means.as_ref().is_some_and(has_other_width) {
        return Err(Error::Invalid("the weights and the means must match the table".into()));
    }
    let (distinct, weights) = sample::merge_rows(table, weights)?;
    let scales = Scale::of_columns(&distinct, Some(&weights))?;
    let sample = Sample::new(&distinct, &Vec::from_iter(0..table.width()), Some(&weights), simd)?;
    drop(distinct);
    let select = |plan| select(&sample, &scales, plan, &|share| control.advance(share), control);
    if plan.shapes.len() * plan.counts.len() <= 1 {
        return select(plan);
    }
    match control.strictly(|| select(plan))? {
        // Some answer is due, however late, and the smallest model is the quickest.
        None if control.was_late() => {
            let shapes = plan.shapes[plan.shapes.len() - 1..].to_vec();
            select(&Plan { shapes, counts: plan.counts[..1].to_vec(), ..plan.clone() })
        }
        found => Ok(found),
    }
}

/// For each row, its probability in each component and then its log density.
pub fn place(table: &Table, mixture: &Mixture, simd: Simd, control: &Control) -> Result<Table> {
    if table.width() != mixture.means.width() {
        return Err(Error::Invalid("the table must have the mixture's columns".into()));
    }
    let sample = Sample::new(table, &Vec::from_iter(0..table.width()), None, simd)?;
    pass::place(&sample, mixture, control)
}
