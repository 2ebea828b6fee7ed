//! Medians.

use crate::matrix::Float;

/// The middle one of some `values`, or the upper of two, or 0 if there are none. It reorders them.
pub(crate) fn median<T: Float>(values: &mut [T]) -> T {
    match values.len() {
        0 => T::default(),
        len => *values.select_nth_unstable_by(len / 2, |&a, &b| a.into().total_cmp(&b.into())).1,
    }
}
