//! The two precisions of a table, and what is written once for both.

use std::ops::{AddAssign, DivAssign, MulAssign};

use bytemuck::Zeroable;
use faer::traits::RealField;

/// `f32` or `f64`.
pub trait Float:
    RealField
    + Zeroable
    + Copy
    + Default
    + Send
    + Sync
    + AddAssign
    + DivAssign
    + MulAssign
    + From<f32>
    + Into<f64>
{
    /// Dividing a usual number by anything smaller could overflow once it is squared.
    const TINY: f64;

    /// The nearest number of this precision.
    fn rounded(value: f64) -> Self;

    /// The dot product, in as many lanes as fill 256 bits.
    fn dot(a: &[Self], b: &[Self]) -> Self;
}

impl Float for f32 {
    const TINY: f64 = 1e-12;

    #[inline(always)]
    fn rounded(value: f64) -> f32 {
        value as f32
    }

    #[inline(always)]
    fn dot(a: &[f32], b: &[f32]) -> f32 {
        dot_in_lanes::<f32, 8>(a, b)
    }
}

impl Float for f64 {
    const TINY: f64 = 1e-150;

    #[inline(always)]
    fn rounded(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn dot(a: &[f64], b: &[f64]) -> f64 {
        dot_in_lanes::<f64, 4>(a, b)
    }
}

#[inline(always)]
pub(crate) fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    T::dot(a, b)
}

/// Separate sums let the additions overlap.
#[inline(always)]
fn dot_in_lanes<T: Float + std::iter::Sum, const N: usize>(a: &[T], b: &[T]) -> T {
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<N>(), b.as_chunks::<N>());
    let mut sums = [T::default(); N];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..N {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.into_iter().sum::<T>() + a_rest.iter().zip(b_rest).map(|(&a, &b)| a * b).sum::<T>()
}

/// Gives a `vector` a length of 1, unless it is all zeros.
pub(crate) fn normalise<T: Float>(vector: &mut [T]) {
    let length = T::rounded(dot(vector, vector).into().sqrt());
    if length > T::default() {
        vector.iter_mut().for_each(|value| *value /= length);
    }
}
