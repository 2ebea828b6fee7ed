//! The six bases: which statistics an approximation preserves.

use serde::{Deserialize, Serialize};

use crate::runtime::{Error, Result};

/// What one side's effects vary with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Term {
    Absent,
    /// One for each fiber: μ_u or μ_v.
    ByFiber,
    /// One for each fiber and cluster of the other side: μ_uh or μ_gv.
    ByFiberAndCluster,
}

/// One of the six sets of statistics that an approximation preserves (Banerjee et al.).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Basis(u8);

impl Basis {
    /// The basis of this number, from 1 to 6.
    pub fn new(number: u8) -> Result<Self> {
        match number {
            1..=6 => Ok(Self(number)),
            _ => Err(Error::Invalid(format!("basis must be from 1 to 6, not {number}"))),
        }
    }

    /// The terms of the rows and of the columns.
    pub(crate) fn terms(self) -> [Term; 2] {
        match self.0 {
            3 => [Term::ByFiber, Term::Absent],
            4 => [Term::Absent, Term::ByFiber],
            5 => [Term::ByFiber; 2],
            6 => [Term::ByFiberAndCluster; 2],
            _ => [Term::Absent; 2],
        }
    }

    /// Whether a block's value is only a row cluster's joined with a column cluster's.
    pub(crate) fn is_separable(self) -> bool {
        self.0 == 1
    }

    pub(crate) fn is_block_average(self) -> bool {
        self.0 == 2
    }
}
