//! The ways of holding the rows below a node, behind one interface.

mod bitmaps;
mod choice;
mod lists;
mod masks;
mod node;
mod space;
mod storage;
mod subsets;

pub(super) use bitmaps::settle;
pub(super) use choice::prefers_masks;
pub(super) use lists::fill;
pub(super) use masks::from_words;
pub(super) use node::{Entry, Node};
pub(super) use space::{Database, Space};
pub(super) use subsets::emit_table;
