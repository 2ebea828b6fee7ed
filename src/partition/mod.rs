//! Partitions of the features into views, each with its own mixture over the rows
//! (Namkoong, Joo and Dankel, 2010).
//!
//! The criterion J is the sum of the views' BIC or AIC. Gaussian columns must come standardised,
//! and none may be constant. Missing cells are NaN.

mod chain;
mod exact;
mod fitted;
mod polish;
mod pooled;
mod scores;
mod search;
mod settings;
mod subset;
#[cfg(test)]
mod tests;

pub use fitted::{Chain, Partition, View, choose_chain};
pub use settings::{Schedule, Search, Settings};

use crate::kernels::Simd;
use crate::matrix::Table;
use crate::runtime::{Control, Error, Part, Result};

/// The most features for a chain, which holds a view as one mask.
pub const MAX_CHAIN_FEATURES: usize = subset::Subset::BITS as usize;
/// The most features for the exact search.
pub const MAX_EXACT_FEATURES: usize = 16;

/// Partitions the columns of `table`.
pub fn fit(table: &Table, settings: &Settings, simd: Simd, control: &Control) -> Result<Partition> {
    let columns = settings.features.iter().flatten().map(|column| column.0);
    if !columns.eq(0..table.width()) || settings.features.iter().any(Vec::is_empty) {
        return Err(Error::Invalid("the features must hold the table's columns, in order".into()));
    }
    // The pooled model places each column by itself.
    let is_pooled = matches!(settings.search, Search::Pooled);
    let width = if is_pooled { table.width() } else { settings.features.len() };
    let fits =
        |start: &Vec<u32>| start.len() == width && start.iter().all(|&at| (at as usize) < width);
    if settings.starts.is_empty() || !settings.starts.iter().all(fits) {
        return Err(Error::Invalid("a start must give each feature a view".into()));
    }
    let (schedule, limit, remedy) = match settings.search {
        Search::Pooled => return pooled::search(table, settings, simd, control),
        Search::Anneal(schedule) => {
            (Some(schedule), MAX_CHAIN_FEATURES, Part::Choice("covariance_type", "pooled"))
        }
        Search::Exact => (None, MAX_EXACT_FEATURES, Part::Choice("search", "anneal")),
    };
    if width > limit {
        let problem = format!("this search takes up to {limit} features, not {width}; use ");
        return Err(Error::Limit(vec![Part::Text(problem), remedy]));
    }
    search::search(table, settings, schedule, simd, control)
}
