//! The ways of holding the rows below a node, behind one interface.

mod bitmaps;
mod choice;
mod crossed;
mod intersections;
mod lists;
mod masks;
mod node;
mod space;
mod storage;
mod subsets;

pub(super) use bitmaps::settle;
pub(super) use choice::prefers_masks;
pub(super) use intersections::emit_intersections;
pub(super) use lists::{Ones, fill};
pub(super) use masks::{defer, from_words};
pub(super) use node::{Entry, Node};
pub(super) use space::{Database, Space};
pub(super) use subsets::emit_table;
