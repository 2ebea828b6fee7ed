//! Products of a dense matrix with a thin one, in registers of any number of `f64` lanes.
//!
//! They read `f32` or `f64` cells in place, subtract a shift, take NaN as zero and sum in `f64`.

use std::array::from_fn;
use std::ops::Range;

use super::registers::{Floats, Real};

/// What a cell adds to a sum: its distance from `shift`, or nothing if it is missing.
#[inline(always)]
pub(crate) fn centre(cell: impl Real, shift: f64) -> f64 {
    let value = cell.into() - shift;
    if value.is_nan() { 0.0 } else { value }
}

/// Some fibers of a dense matrix, cut to some of their positions.
#[derive(Clone)]
pub(crate) struct Patch<'a, T> {
    pub values: &'a [T],
    pub fiber_len: usize,
    pub fibers: Range<usize>,
    pub positions: Range<usize>,
    pub shift: f64,
}

impl<T: Real> Patch<'_, T> {
    /// `R` fibers from `first` on. The last fiber stands in for those past the end.
    #[inline(always)]
    fn group<const R: usize>(&self, first: usize) -> [&[T]; R] {
        from_fn(|at| {
            let fiber = (first + at).min(self.fibers.end - 1);
            &self.values[fiber * self.fiber_len..][self.positions.clone()]
        })
    }
}

/// Adds the dot product of each fiber with each row of `weights` to `out`, a row for each fiber.
/// A row of `weights` is as long as a whole fiber.
#[inline(always)]
pub(crate) fn dot_fibers<F: Floats>(
    f: F,
    patch: &Patch<impl Real>,
    weights: &[f64],
    out: &mut [f64],
) {
    if F::HAS_32_REGISTERS {
        dot_groups::<F, 4>(f, patch, weights, out);
    } else {
        dot_groups::<F, 2>(f, patch, weights, out);
    }
}

#[inline(always)]
fn dot_groups<F: Floats, const R: usize>(
    f: F,
    patch: &Patch<impl Real>,
    weights: &[f64],
    out: &mut [f64],
) {
    let width = weights.len() / patch.fiber_len;
    for (first, out) in patch.fibers.clone().step_by(R).zip(out.chunks_mut(R * width)) {
        let fibers = patch.group::<R>(first);
        for start in (0..width).step_by(5) {
            macro_rules! tile {
                ($size:literal) => {{
                    let row = |at: usize| &weights[(start + at) * patch.fiber_len..];
                    let rows = from_fn(|at| &row(at)[patch.positions.clone()]);
                    let dots = dot_tile::<F, R, $size>(f, fibers, rows, patch.shift);
                    for (out, dots) in out.chunks_mut(width).zip(dots) {
                        out[start..].iter_mut().zip(dots).for_each(|(sum, dot)| *sum += dot);
                    }
                }};
            }
            match width - start {
                1 => tile!(1),
                2 => tile!(2),
                3 => tile!(3),
                4 => tile!(4),
                _ => tile!(5),
            }
        }
    }
}

#[inline(always)]
fn dot_tile<F: Floats, const R: usize, const C: usize>(
    f: F,
    fibers: [&[impl Real]; R],
    weights: [&[f64]; C],
    shift: f64,
) -> [[f64; C]; R] {
    let len = fibers[0].len();
    assert!(
        fibers.iter().all(|fiber| fiber.len() == len) && weights.iter().all(|w| w.len() == len)
    );
    let (zero, shifts, whole) = (f.fill(0.0), f.fill(shift), len - len % F::WIDTH);
    let mut sums = [[zero; C]; R];
    for at in (0..whole).step_by(F::WIDTH) {
        let mut cells = [zero; R];
        for r in 0..R {
            // SAFETY: `at + WIDTH <= len`, which every fiber has.
            cells[r] = f.centre(unsafe { Real::read(f, fibers[r].as_ptr().add(at)) }, shifts);
        }
        for (c, row) in weights.iter().enumerate() {
            // SAFETY: `at + WIDTH <= len`, which every row of weights has.
            let weight = unsafe { f.read(row.as_ptr().add(at)) };
            for r in 0..R {
                sums[r][c] = f.mul_add(cells[r], weight, sums[r][c]);
            }
        }
    }
    let mut dots = [[0.0; C]; R];
    for r in 0..R {
        for c in 0..C {
            dots[r][c] = f.total(sums[r][c]);
        }
    }
    for at in whole..len {
        for r in 0..R {
            for c in 0..C {
                dots[r][c] += centre(fibers[r][at], shift) * weights[c][at];
            }
        }
    }
    dots
}

/// Adds each fiber, times its weight number `j`, to row `j` of `out`.
#[inline(always)]
pub(crate) fn add_fibers<F: Floats>(
    f: F,
    patch: &Patch<impl Real>,
    weights: &[f64],
    out: &mut [f64],
) {
    if F::HAS_32_REGISTERS {
        add_groups::<F, 8>(f, patch, weights, out);
    } else {
        add_groups::<F, 4>(f, patch, weights, out);
    }
}

#[inline(always)]
fn add_groups<F: Floats, const R: usize>(
    f: F,
    patch: &Patch<impl Real>,
    weights: &[f64],
    out: &mut [f64],
) {
    let len = patch.positions.len();
    let width = out.len() / len;
    let (shifts, whole) = (f.fill(patch.shift), len - len % (2 * F::WIDTH));
    let mut factors = vec![[0.0; R]; width];
    for first in patch.fibers.clone().step_by(R) {
        let fibers = patch.group::<R>(first);
        for (j, factors) in factors.iter_mut().enumerate() {
            let fiber_factor =
                |fiber| if fiber < patch.fibers.end { weights[fiber * width + j] } else { 0.0 };
            *factors = from_fn(|r| fiber_factor(first + r));
        }
        for at in (0..whole).step_by(2 * F::WIDTH) {
            let mut cells = [[shifts; 2]; R];
            for (cells, fiber) in cells.iter_mut().zip(fibers) {
                for (half, cells) in cells.iter_mut().enumerate() {
                    // SAFETY: `at + 2 * WIDTH <= len`, and `group` cut every fiber to `len`.
                    let read = unsafe { Real::read(f, fiber.as_ptr().add(at + half * F::WIDTH)) };
                    *cells = f.centre(read, shifts);
                }
            }
            let sums = out.as_mut_ptr();
            for (j, factors) in factors.iter().enumerate() {
                // SAFETY: `out` has a row of `len` for each `j`, and `at + 2 * WIDTH <= len`.
                unsafe {
                    let (left, right) = (sums.add(j * len + at), sums.add(j * len + at + F::WIDTH));
                    let (mut a, mut b) = (f.read(left), f.read(right));
                    for r in 0..R {
                        let factor = f.fill(factors[r]);
                        a = f.mul_add(cells[r][0], factor, a);
                        b = f.mul_add(cells[r][1], factor, b);
                    }
                    f.write(a, left);
                    f.write(b, right);
                }
            }
        }
        for (sums, factors) in out.chunks_exact_mut(len).zip(&factors) {
            for (fiber, factor) in fibers.iter().zip(factors) {
                for (sum, &cell) in sums[whole..].iter_mut().zip(&fiber[whole..]) {
                    *sum += centre(cell, patch.shift) * factor;
                }
            }
        }
    }
}
