//! Numbers from text, in bulk. What a file's layout means is for the caller to judge.

mod cells;
mod delimited;
mod line_ends;
mod words;

pub use delimited::{Layout, OddRow, Rows};
pub use words::{Stop, Words};
