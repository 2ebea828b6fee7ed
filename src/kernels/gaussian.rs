//! The E and M steps of a Gaussian mixture, with a row in each lane.
//!
//! Rows come in groups of [`STRIP`]. `cells` holds each group's columns, a strip apiece, and then
//! the next group's.

#![allow(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]

use super::registers::{Floats, Vector};
use super::thin::ln;

/// The rows in a group.
pub(crate) const STRIP: usize = 32;
/// Columns are taken this many at a time, so that a tile's sums stay in registers.
const TILE: usize = 4;
/// Shares stop falling at e to this power, far above where products would turn subnormal and slow.
const LEAST_EXPONENT: f64 = -200.0;

/// A value for each row of a group, on whole cache lines.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Strip(pub [f64; STRIP]);

/// Runs `$body` with the constant `$size` equal to `$len`, or to `TILE` if that is less.
macro_rules! with_tile {
    ($len:expr, |$size:ident| $body:expr) => {
        with_tile!($len, $size, $body, 1 2 3)
    };
    ($len:expr, $size:ident, $body:expr, $($short:literal)+) => {
        match $len {
            $($short => { const $size: usize = $short; $body })+
            _ => { const $size: usize = TILE; $body }
        }
    };
}

/// Sets `out` to `peak` − ½ |P x − `offsets`|², where `factor` holds the lower triangular P.
#[inline(always)]
pub(crate) fn full_densities<F: Floats>(
    f: F,
    cells: &[Strip],
    factor: &[f64],
    offsets: &[f64],
    peak: f64,
    out: &mut [Strip],
) {
    out.fill(Strip([peak; STRIP]));
    for first in (0..offsets.len()).step_by(TILE) {
        with_tile!(offsets.len() - first, |K| if F::HAS_32_REGISTERS {
            subtract_squares::<F, K, 4>(f, cells, factor, offsets, first, out)
        } else {
            subtract_squares::<F, K, 2>(f, cells, factor, offsets, first, out)
        });
    }
}

/// The part of [`full_densities`] from `K` rows of P, on `U` registers of rows at a time.
#[inline(always)]
fn subtract_squares<F: Floats, const K: usize, const U: usize>(
    f: F,
    cells: &[Strip],
    factor: &[f64],
    offsets: &[f64],
    first: usize,
    out: &mut [Strip],
) {
    let width = offsets.len();
    let (mut lefts, mut corner, mut starts) = ([factor; K], [[0.0; K]; K], [0.0; K]);
    for k in 0..K {
        let row = &factor[(first + k) * width..];
        lefts[k] = &row[..first];
        corner[k].copy_from_slice(&row[first..first + K]);
        starts[k] = -offsets[first + k];
    }
    for (group, out) in cells.chunks_exact(width).zip(out) {
        let (earlier, own) = (&group[..first], &group[first..first + K]);
        for part in 0..STRIP / (U * F::WIDTH) {
            let lane = |u: usize| (part * U + u) * F::WIDTH;
            let mut whitened = [[f.fill(0.0); U]; K];
            for k in 0..K {
                whitened[k] = [f.fill(starts[k]); U];
            }
            for j in 0..first {
                for u in 0..U {
                    let x = f.load(&earlier[j].0[lane(u)..]);
                    for k in 0..K {
                        whitened[k][u] = f.mul_add(x, f.fill(lefts[k][j]), whitened[k][u]);
                    }
                }
            }
            for u in 0..U {
                let mut squares = f.fill(0.0);
                for k in 0..K {
                    let mut sum = whitened[k][u];
                    for j in 0..=k {
                        sum = f.mul_add(f.load(&own[j].0[lane(u)..]), f.fill(corner[k][j]), sum);
                    }
                    squares = f.mul_add(sum, sum, squares);
                }
                let out = &mut out.0[lane(u)..];
                f.store(f.mul_add(squares, f.fill(-0.5), f.load(out)), out);
            }
        }
    }
}

/// As [`full_densities`], where `factor` holds the diagonal of P.
#[inline(always)]
pub(crate) fn diagonal_densities<F: Floats>(
    f: F,
    cells: &[Strip],
    factor: &[f64],
    offsets: &[f64],
    peak: f64,
    out: &mut [Strip],
) {
    const U: usize = 4;
    for (group, out) in cells.chunks_exact(offsets.len()).zip(out) {
        for part in 0..STRIP / (U * F::WIDTH) {
            let lane = |u: usize| (part * U + u) * F::WIDTH;
            let mut squares = [f.fill(0.0); U];
            for ((strip, &scale), &offset) in group.iter().zip(factor).zip(offsets) {
                for u in 0..U {
                    let y = f.mul_add(f.load(&strip.0[lane(u)..]), f.fill(scale), f.fill(-offset));
                    squares[u] = f.mul_add(y, y, squares[u]);
                }
            }
            for u in 0..U {
                f.store(f.mul_add(squares[u], f.fill(-0.5), f.fill(peak)), &mut out.0[lane(u)..]);
            }
        }
    }
}

/// Turns log densities, raised to `power`, into shares of each row's weight. `shares` has a run
/// of strips for each component. At a power of 1, `totals` gets each row's log density.
#[inline(always)]
pub(crate) fn normalise<F: Floats>(
    f: F,
    shares: &mut [Strip],
    weights: &[Strip],
    power: f64,
    totals: &mut [Strip],
) {
    let n_groups = weights.len();
    let n_components = shares.len() / n_groups;
    for (group, (weights, totals)) in weights.iter().zip(totals).enumerate() {
        let (mut peaks, mut sums) = (shares[group], Strip::default());
        for component in 1..n_components {
            let logs = &shares[component * n_groups + group];
            for at in (0..STRIP / F::WIDTH).map(|u| u * F::WIDTH) {
                f.store(f.max(f.load(&logs.0[at..]), f.load(&peaks.0[at..])), &mut peaks.0[at..]);
            }
        }
        for component in 0..n_components {
            let shares = &mut shares[component * n_groups + group];
            for at in (0..STRIP / F::WIDTH).map(|u| u * F::WIDTH) {
                let below = f.sub(f.load(&shares.0[at..]), f.load(&peaks.0[at..]));
                let share = exp(f, f.max(f.mul(below, f.fill(power)), f.fill(LEAST_EXPONENT)));
                f.store(share, &mut shares.0[at..]);
                f.store(f.mul_add(share, f.fill(1.0), f.load(&sums.0[at..])), &mut sums.0[at..]);
            }
        }
        for lane in 0..STRIP {
            totals.0[lane] = peaks.0[lane] + ln(sums.0[lane]);
            sums.0[lane] = weights.0[lane] / sums.0[lane];
        }
        for component in 0..n_components {
            let shares = &mut shares[component * n_groups + group];
            for at in (0..STRIP / F::WIDTH).map(|u| u * F::WIDTH) {
                f.store(f.mul(f.load(&shares.0[at..]), f.load(&sums.0[at..])), &mut shares.0[at..]);
            }
        }
    }
}

/// e to powers from −700 to 700.
#[inline(always)]
fn exp<F: Floats>(f: F, x: Vector<F>) -> Vector<F> {
    use std::f64::consts::{LN_2, LOG2_E};
    // Adding this rounds to an integer n, and leaves the exponent field of 2^n in the low bits.
    const ROUNDER: f64 = (3u64 << 51) as f64 + 1023.0;
    const FACTORIALS: [f64; 11] =
        [3628800.0, 362880.0, 40320.0, 5040.0, 720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0];

    let rounded = f.mul_add(x, f.fill(LOG2_E), f.fill(ROUNDER));
    let rest = f.mul_add(f.sub(rounded, f.fill(ROUNDER)), f.fill(-LN_2), x);
    // |rest| < 0.35, so the series is good to 1e-14.
    let mut series = f.fill(1.0 / 39916800.0);
    for factorial in FACTORIALS {
        series = f.mul_add(series, rest, f.fill(1.0 / factorial));
    }
    f.mul(series, f.low_bits_as_exponents(rounded))
}

/// The sum over rows of `a` times `b`.
#[inline(always)]
pub(crate) fn sum_products<F: Floats>(f: F, a: &[Strip], b: &[Strip]) -> f64 {
    let mut sum = f.fill(0.0);
    for (a, b) in a.iter().zip(b) {
        let mut part = f.fill(0.0);
        for at in (0..STRIP / F::WIDTH).map(|u| u * F::WIDTH) {
            part = f.mul_add(f.load(&a.0[at..]), f.load(&b.0[at..]), part);
        }
        sum = f.mul_add(part, f.fill(1.0), sum);
    }
    f.total(sum)
}

/// Adds Σ r (x − mean) to `firsts`, and Σ r (x − mean)(x − mean)ᵀ to the lower triangle of the
/// square `seconds` or, unless `IS_FULL`, its diagonal to `seconds`. Returns Σ r.
#[inline(always)]
pub(crate) fn add_moments<F: Floats, const IS_FULL: bool>(
    f: F,
    cells: &[Strip],
    shares: &[Strip],
    mean: &[f64],
    firsts: &mut [f64],
    seconds: &mut [f64],
) -> f64 {
    let mut size = 0.0;
    for first in (0..mean.len()).step_by(TILE) {
        with_tile!(mean.len() - first, |K| {
            size = add_corner::<F, K, IS_FULL>(f, cells, shares, mean, first, firsts, seconds);
            if IS_FULL && F::HAS_32_REGISTERS {
                add_lefts::<F, K, TILE>(f, cells, shares, mean, first, seconds);
            } else if IS_FULL {
                add_lefts::<F, K, 2>(f, cells, shares, mean, first, seconds);
            }
        });
    }
    size
}

/// The moments of `K` columns among themselves.
#[inline(always)]
fn add_corner<F: Floats, const K: usize, const IS_FULL: bool>(
    f: F,
    cells: &[Strip],
    shares: &[Strip],
    mean: &[f64],
    first: usize,
    firsts: &mut [f64],
    seconds: &mut [f64],
) -> f64 {
    let (width, zero, own_mean) = (mean.len(), f.fill(0.0), &mean[first..first + K]);
    let (mut size, mut sums, mut products) = (zero, [zero; K], [[zero; K]; K]);
    for (group, shares) in cells.chunks_exact(width).zip(shares) {
        let own = &group[first..first + K];
        for at in (0..STRIP / F::WIDTH).map(|u| u * F::WIDTH) {
            let (share, mut centred) = (f.load(&shares.0[at..]), [zero; K]);
            // Subtractions have their own ports, so these sums are kept negated.
            size = f.sub(size, share);
            for k in 0..K {
                centred[k] = f.sub(f.load(&own[k].0[at..]), f.fill(own_mean[k]));
                let weighted = f.mul(centred[k], share);
                sums[k] = f.sub(sums[k], weighted);
                for j in if IS_FULL { 0 } else { k }..=k {
                    products[k][j] = f.mul_add(weighted, centred[j], products[k][j]);
                }
            }
        }
    }
    for k in 0..K {
        firsts[first + k] -= f.total(sums[k]);
        let row = if IS_FULL { (first + k) * width } else { 0 };
        for j in if IS_FULL { 0 } else { k }..=k {
            seconds[row + first + j] += f.total(products[k][j]);
        }
    }
    -f.total(size)
}

/// The products of `K` columns with all the earlier ones, `J` at a time.
#[inline(always)]
fn add_lefts<F: Floats, const K: usize, const J: usize>(
    f: F,
    cells: &[Strip],
    shares: &[Strip],
    mean: &[f64],
    first: usize,
    seconds: &mut [f64],
) {
    let (width, zero, own_mean) = (mean.len(), f.fill(0.0), &mean[first..first + K]);
    for left in (0..first).step_by(J) {
        let (mut products, other_mean) = ([[zero; J]; K], &mean[left..left + J]);
        for (group, shares) in cells.chunks_exact(width).zip(shares) {
            let (own, other) = (&group[first..first + K], &group[left..left + J]);
            for at in (0..STRIP / F::WIDTH).map(|u| u * F::WIDTH) {
                let (share, mut centred) = (f.load(&shares.0[at..]), [zero; J]);
                for j in 0..J {
                    centred[j] = f.sub(f.load(&other[j].0[at..]), f.fill(other_mean[j]));
                }
                for k in 0..K {
                    let weighted =
                        f.mul(f.sub(f.load(&own[k].0[at..]), f.fill(own_mean[k])), share);
                    for j in 0..J {
                        products[k][j] = f.mul_add(weighted, centred[j], products[k][j]);
                    }
                }
            }
        }
        for k in 0..K {
            for j in 0..J {
                seconds[(first + k) * width + left + j] += f.total(products[k][j]);
            }
        }
    }
}
