//! The kinds of cells: how each is recognised, what it costs, and the scale on which it adds up.
//!
//! A kind has two scales. On its *link* scale, layers add to the background exactly, and
//! [`Likelihood::cost`] codes a cell. On its *working* scale the noise is nearly even and zeros
//! stay zeros, so that a low-rank term can be fitted from the stored cells alone.

mod binary;
mod continuous;
mod counts;
mod intensities;
mod kind;
mod law;
mod stats;
pub(super) mod student;

pub use kind::Kind;
pub(crate) use law::{Likelihood, MAX_VALUE};
pub(crate) use stats::CellStats;
