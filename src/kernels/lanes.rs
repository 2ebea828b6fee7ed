//! Short runs of single-precision numbers, in plain loops that the compiler turns into vectors.
//!
//! Nothing here fuses a multiplication with an addition, so every instruction set rounds alike.
//! The loops run as fast as the same ones on pulp's registers.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

pub(crate) const WIDTH: usize = 32;

pub(crate) type Lanes = [f32; WIDTH];

/// Evaluates `$value` for each lane, numbered by `$lane`. A closure might not be inlined.
macro_rules! lanes {
    (|$lane:ident| $value:expr) => {{
        let mut values = [0.0f32; $crate::kernels::lanes::WIDTH];
        #[allow(clippy::needless_range_loop)]
        for $lane in 0..$crate::kernels::lanes::WIDTH {
            values[$lane] = $value;
        }
        values
    }};
}
pub(crate) use lanes;

/// The `values` at up to [`WIDTH`] ascending `places`, and then `padding`.
#[inline(always)]
pub(crate) fn gather(values: &[f32], places: &[u32], padding: f32) -> Lanes {
    let first = places[0] as usize;
    if places.len() == WIDTH && places[WIDTH - 1] as usize == first + WIDTH - 1 {
        return values[first..first + WIDTH].try_into().expect("the run has the width");
    }
    let mut found = [padding; WIDTH];
    for (slot, &place) in found.iter_mut().zip(places) {
        *slot = values[place as usize];
    }
    found
}

/// The greater, in one instruction. NaN gives `floor`.
#[inline(always)]
pub(crate) fn at_least(value: f32, floor: f32) -> f32 {
    if value > floor { value } else { floor }
}

/// The lesser, in one instruction. NaN gives `ceiling`.
#[inline(always)]
pub(crate) fn at_most(value: f32, ceiling: f32) -> f32 {
    if value < ceiling { value } else { ceiling }
}

/// The logarithm of a positive, normal number.
#[inline(always)]
pub(crate) fn ln(value: f32) -> f32 {
    const PIVOT: i32 = FRAC_1_SQRT_2.to_bits() as i32;
    let above = (value.to_bits() as i32).wrapping_sub(PIVOT);
    let near_one = f32::from_bits(((above & 0x7f_ffff) + PIVOT) as u32);
    // ln x = 2 artanh((x − 1) / (x + 1)), whose series is short this near to 1.
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let square = ratio * ratio;
    let series = 2.0 + square * (2.0 / 3.0 + square * (0.4 + square * (2.0 / 7.0)));
    (above >> 23) as f32 * LN_2 + ratio * series
}

/// The exponential of a number that is first held within ±60.
#[inline(always)]
pub(crate) fn exp(value: f32) -> f32 {
    /// Adding this leaves the nearest integer in the low bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let twos = at_most(at_least(value, -60.0), 60.0) * LOG2_E;
    let rounded = twos + ROUNDER;
    let rest = (twos - (rounded - ROUNDER)) * LN_2;
    let mut series = 1.0 / 720.0;
    for factorial in [120.0, 24.0, 6.0, 2.0, 1.0, 1.0] {
        series = series * rest + 1.0 / factorial;
    }
    f32::from_bits(series.to_bits().wrapping_add(rounded.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_and_exp_match_the_standard_library() {
        for step in -5900..5900 {
            let power = step as f32 / 100.0;
            assert!((exp(power) / power.exp() - 1.0).abs() < 1e-5, "exp({power})");
            assert!((ln(power.exp()) - power).abs() < 1e-6 * (1.0 + power.abs()), "ln at {power}");
        }
    }
}
