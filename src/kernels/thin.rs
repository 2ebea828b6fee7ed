//! Loops that the compiler vectorises, for whichever instruction set they are inlined into.
//!
//! Their rows are a few values wide, and pulp's masked loads took 2.5 to 3 times as long on those.

/// Runs `$body` on chunks that cover `0..$width`, each with its start and a constant length.
/// A chunk's sums can then stay in registers.
macro_rules! for_chunks {
    ($width:expr, |$start:ident, $len:ident| $body:block) => {
        for_chunks!($width, $start, $len, $body, 1 2 3 4 5 6 7 8 9 10 11 12)
    };
    ($width:expr, $start:ident, $len:ident, $body:block, $($size:literal)+) => {{
        let mut $start = 0;
        while $start < $width {
            $start += match $width - $start {
                $($size => { const $len: usize = $size; $body; $len })+
                13..16 => { const $len: usize = 8; $body; $len }
                _ => { const $len: usize = 16; $body; $len }
            };
        }
    }};
}

/// Adds `factor` times row `at` of `rows` to `out`, for each of the `terms`.
#[inline(always)]
pub(crate) fn combine(
    terms: impl Iterator<Item = (usize, f64)> + Clone,
    rows: &[f64],
    out: &mut [f64],
) {
    let width = out.len();
    for_chunks!(width, |start, LEN| {
        let out = &mut out[start..start + LEN];
        let mut sums = [0.0; LEN];
        sums.copy_from_slice(out);
        for (at, factor) in terms.clone() {
            let row = &rows[at * width + start..][..LEN];
            for lane in 0..LEN {
                sums[lane] += factor * row[lane];
            }
        }
        out.copy_from_slice(&sums);
    });
}

/// Adds `factor` times `values` to row `at` of `rows`, for each of the `terms`.
#[inline(always)]
pub(crate) fn scatter_add(
    terms: impl Iterator<Item = (usize, f64)> + Clone,
    values: &[f64],
    rows: &mut [f64],
) {
    let width = values.len();
    for_chunks!(width, |start, LEN| {
        let mut chunk = [0.0; LEN];
        chunk.copy_from_slice(&values[start..start + LEN]);
        for (at, factor) in terms.clone() {
            let row = &mut rows[at * width + start..][..LEN];
            for lane in 0..LEN {
                row[lane] += factor * chunk[lane];
            }
        }
    });
}

/// The natural logarithm, without the call or the branch that would keep a loop scalar.
/// Whatever is below the smallest normal number, zero included, counts as that number.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    use std::f64::consts::{FRAC_1_SQRT_2, LN_2};
    const TWO_TO_52: f64 = (1u64 << 52) as f64;

    // x = 2^exponent * mantissa, with the mantissa between the square roots of 1/2 and 2.
    let bits = x.max(f64::MIN_POSITIVE).to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let exponent = f64::from_bits(TWO_TO_52.to_bits() | bits >> 52) - (TWO_TO_52 + 1023.0);
    let mantissa = f64::from_bits((bits & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    // ln(mantissa) = 2 atanh(s), and |s| < 0.172, so ten terms of the series are enough.
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let mut series = 0.0;
    for odd in [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0] {
        series = series * (s * s) + 2.0 / odd;
    }
    exponent * LN_2 + s * series
}
