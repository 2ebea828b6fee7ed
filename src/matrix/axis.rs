//! The two sides of a matrix.

use serde::{Deserialize, Serialize};

/// The rows or the columns. As a number, it indexes a pair.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Axis {
    /// Samples.
    Rows = 0,
    /// Features.
    Columns = 1,
}

impl Axis {
    pub(crate) const BOTH: [Self; 2] = [Self::Rows, Self::Columns];

    pub(crate) fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }
}

impl<T> std::ops::Index<Axis> for [T; 2] {
    type Output = T;

    #[inline(always)]
    fn index(&self, axis: Axis) -> &T {
        &self[axis as usize]
    }
}

impl<T> std::ops::IndexMut<Axis> for [T; 2] {
    #[inline(always)]
    fn index_mut(&mut self, axis: Axis) -> &mut T {
        &mut self[axis as usize]
    }
}
