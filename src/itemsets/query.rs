//! What to search for, and how.

use serde::{Deserialize, Serialize};

use crate::kernels::Simd;
use crate::matrix::BinaryMatrix;
use crate::runtime::message::encode;
use crate::runtime::{Error, Result};

/// Which sets are wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Query {
    pub(crate) min_support: u32,
    pub(crate) min_size: u32,
    pub(crate) max_support: u32,
    pub(crate) max_size: u32,
    pub(crate) is_maximal: bool,
    pub(crate) is_closed: bool,
}

impl Query {
    /// Sets of at least `min_size` columns that at least `min_support` rows hold.
    pub fn new(min_support: u32, min_size: u32) -> Result<Self> {
        for (name, value) in [("min_support", min_support), ("min_size", min_size)] {
            if value == 0 {
                return Err(Error::Invalid(format!("{name} must be at least 1, not 0")));
            }
        }
        // No side is this long, and the kernels compare counts as signed numbers.
        let most = BinaryMatrix::MAX_SIDE as u32;
        Ok(Self {
            min_support: min_support.min(most),
            min_size: min_size.min(most),
            max_support: most,
            max_size: most,
            is_maximal: false,
            is_closed: true,
        })
    }

    /// Leaves out the sets of more than `max_size` columns.
    pub fn up_to(self, max_size: u32) -> Self {
        Self { max_size: max_size.min(self.max_size), ..self }
    }

    /// Leaves out the sets that lie within a larger one of enough support.
    pub fn maximal(self) -> Self {
        Self { is_maximal: true, ..self }
    }

    /// Takes in the sets that are not closed. The search then closes no set and excludes no item.
    pub fn frequent(self) -> Self {
        Self { is_closed: false, is_maximal: false, ..self }
    }

    /// For a [`super::Root`] in another process.
    pub fn to_bytes(self) -> Result<Vec<u8>> {
        encode(&self)
    }

    pub(crate) fn transpose(self) -> Self {
        let Self { min_support, min_size, max_support, max_size, .. } = self;
        Self {
            min_support: min_size,
            min_size: min_support,
            max_support: max_size,
            max_size: max_support,
            ..self
        }
    }

    #[inline(always)]
    pub(crate) fn admits(self, support: u32, size: u32) -> bool {
        (self.min_support..=self.max_support).contains(&support)
            && (self.min_size..=self.max_size).contains(&size)
    }
}

/// The side of the matrix that a search branches on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Orientation {
    /// Grows sets of columns.
    Columns,
    /// Grows sets of rows.
    Rows,
}

/// A way of holding the rows below a node of the search.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Layout {
    /// The ones alone, by row and by item. For sparse data.
    Lists,
    /// A bitmap of rows for each item. For few rows.
    #[default]
    Bitmaps,
    /// Those, and a bitmap of items for each row. For sparse data of some hundred items.
    Crossed,
    /// A word of items for each distinct row, with its weight. For dense data of many rows.
    Masks,
}

/// Where a search stops with [`Error::Limit`]. Whether it does never depends on the threads.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    /// The most memory that stored sets may take.
    pub max_bytes: u64,
    /// The most sets.
    pub max_sets: u64,
    /// The most work, in units of about one 64-bit word read.
    pub max_work: u64,
}

impl Limits {
    /// No limit at all.
    pub const NONE: Self = Self { max_bytes: u64::MAX, max_sets: u64::MAX, max_work: u64::MAX };
}

/// How to search. No option changes which sets are found.
#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The instruction set.
    pub simd: Simd,
    /// The side to branch on, or `None` for the one that looks cheaper.
    pub orientation: Option<Orientation>,
    /// The layout to use wherever it can be, or `None` for the cheapest at each node.
    pub layout: Option<Layout>,
    /// How many of a node's last candidates are finished together, or `None` for as many as pay.
    pub table_width: Option<usize>,
    /// The work after which a thread offers the rest of its task to the others.
    pub turn_work: u64,
    /// When to give up.
    pub limits: Limits,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            simd: Simd::best(),
            orientation: None,
            layout: None,
            table_width: None,
            turn_work: 1 << 18,
            limits: Limits::NONE,
        }
    }
}

/// All that is settled before a search starts. Its query sees the matrix as oriented.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Plan {
    pub query: Query,
    pub orientation: Orientation,
    pub options: Options,
    /// Whether sets are kept, or only counted.
    pub stores: bool,
}

impl Plan {
    /// Whether the caller's items are the search's items, and are wanted.
    #[inline(always)]
    pub fn needs_items(&self) -> bool {
        self.stores && self.orientation == Orientation::Columns
    }

    /// Whether they are the search's rows, and are wanted.
    #[inline(always)]
    pub fn needs_rows(&self) -> bool {
        self.stores && self.orientation == Orientation::Rows
    }
}
