//! Itemsets of a 0/1 matrix, the rules that they give, and the choice of biclusters among them.
//!
//! Rows are transactions and columns are items. A set of columns is closed when no other column
//! has ones in all of the rows that hold the set. The search is the prefix-preserving closure
//! extension of LCM (Uno, Asai, Uchida and Arimura, 2004). It reaches each closed set once and
//! remembers none, so subtrees run on any thread.
//!
//! ```
//! use gingham::itemsets::{Options, Query, closed_itemsets};
//! use gingham::matrix::BinaryMatrix;
//! use gingham::runtime::Control;
//!
//! let baskets = BinaryMatrix::from_rows(3, &[vec![0, 1], vec![0, 1, 2], vec![2]])?;
//! let found = closed_itemsets(&baskets, Query::new(2, 2)?, Options::default(), &Control::default())?;
//! assert_eq!((found.sets.row(0), found.supports), (&[0, 1][..], vec![2]));
//! # Ok::<(), gingham::runtime::Error>(())
//! ```

mod counter;
mod fimi;
mod layouts;
mod output;
mod query;
mod rules;
mod search;
mod seeded;
mod select;
#[cfg(test)]
mod tests;
mod tolerant;

pub use fimi::fimi_lines;
pub use output::{Itemsets, Usage};
pub use query::{Layout, Limits, Options, Orientation, Query};
pub use rules::{Fisher, RuleFilter, RuleSearch, Rules};
pub use search::closed::{Search, closed_itemsets, count_closed_itemsets};
pub use search::parts::{Explored, Part, Root};
pub use search::top::top_itemsets;
pub use seeded::seeded_biclusters;
pub use select::ranking::{Biclusters, Selection, select_biclusters};
pub use select::strength::member_strengths;
pub use tolerant::{Tolerance, tolerant_biclusters};
