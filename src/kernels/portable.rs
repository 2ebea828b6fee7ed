//! The scalar twin of every kernel: what runs on any processor.

use super::{Hit, Kernels};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Portable;

impl Kernels for Portable {}

#[inline(always)]
pub fn count_common(a: &[u64], b: &[u64]) -> u32 {
    let mut count = 0;
    for (a, b) in a.iter().zip(b) {
        count += (a & b).count_ones();
    }
    count
}

#[inline(always)]
pub fn scan<const W: usize>(
    mask: [u64; W],
    planes: [&[u64]; W],
    first: usize,
    min_count: u32,
    hits: &mut [Hit],
) -> usize {
    let mut n_hits = 0;
    for index in 0..planes[0].len() {
        let mut count = 0;
        for (plane, mask) in planes.iter().zip(mask) {
            count += (plane[index] & mask).count_ones();
        }
        // Always writing avoids a branch that no predictor could learn.
        hits[n_hits] = Hit::new(count, first + index);
        n_hits += usize::from(count >= min_count);
    }
    n_hits
}

#[inline(always)]
pub fn any_superset<const W: usize>(mask: [u64; W], planes: [&[u64]; W]) -> bool {
    (0..planes[0].len()).any(|index| (0..W).all(|w| mask[w] & !planes[w][index] == 0))
}

#[inline(always)]
pub fn extract(word: u64, mask: u64) -> u64 {
    let mut packed = 0;
    let mut rest = word & mask;
    while rest != 0 {
        let below = (rest - 1) & !rest;
        packed |= 1 << (mask & below).count_ones();
        rest &= rest - 1;
    }
    packed
}
