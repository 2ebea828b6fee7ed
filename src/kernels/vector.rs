//! The kernels written once, for registers of any number of 64-bit lanes.

use super::hit::{Hit, SPARE_HITS, SPARE_MASKS};

/// Operations on a register of 64-bit lanes. Holding `self` proves that the CPU has them.
pub trait Lanes: Copy {
    type Register: Copy;
    const LANES: usize;

    fn splat(self, word: u64) -> Self::Register;
    /// 0, 1, 2 and so on.
    fn lane_numbers(self) -> Self::Register;
    /// Loads `len` words and zeroes the other lanes.
    ///
    /// # Safety
    /// `len <= LANES`, and `len` words must be readable at `words`.
    unsafe fn load(self, words: *const u64, len: usize) -> Self::Register;
    fn and(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn or(self, a: Self::Register, b: Self::Register) -> Self::Register;
    /// The bits of `a` that `b` lacks.
    fn without(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn add(self, a: Self::Register, b: Self::Register) -> Self::Register;
    fn shift_up(self, a: Self::Register, by: u32) -> Self::Register;
    fn shift_down(self, a: Self::Register, by: u32) -> Self::Register;
    /// The number of set bits in each byte.
    fn count_in_bytes(self, a: Self::Register) -> Self::Register;
    /// The sum of each lane's bytes.
    fn sum_bytes(self, a: Self::Register) -> Self::Register;
    fn sum_lanes(self, a: Self::Register) -> u64;
    fn any_zero(self, a: Self::Register) -> bool;
    /// In parts of `BITS`, adds 1 to the `totals` where `word` has every bit of the `masks`.
    fn count_within<const BITS: u32>(
        self,
        totals: Self::Register,
        masks: Self::Register,
        word: u64,
    ) -> Self::Register;
    /// # Safety
    /// `LANES` words must be writable at `out`.
    unsafe fn store(self, values: Self::Register, out: *mut u64);
    /// Stores the lanes of `values` that exceed `floor`, in order, and returns how many.
    /// Lanes compare as signed numbers.
    ///
    /// # Safety
    /// `LANES` words must be writable at `out`.
    unsafe fn store_above(
        self,
        values: Self::Register,
        floor: Self::Register,
        out: *mut u64,
    ) -> usize;
}

/// Runs `$body` for each register's worth of `0..$len`. The last run may be short, or empty.
///
/// The two copies of the body let the compiler use plain loads for the full registers.
macro_rules! for_registers {
    ($lanes:expr, $len:expr, |$start:ident, $width:ident| $body:block) => {
        let mut $start = 0;
        while $len - $start > $lanes {
            let $width = $lanes;
            $body
            $start += $lanes;
        }
        let $width = $len - $start;
        $body
    };
}

#[inline(always)]
pub fn count_common<L: Lanes>(lanes: L, a: &[u64], b: &[u64]) -> u32 {
    let len = a.len().min(b.len());
    let mut total = lanes.splat(0);
    for_registers!(L::LANES, len, |start, width| {
        // SAFETY: `width <= LANES`, and `start + width <= len`, which both slices have.
        let (a, b) = unsafe {
            (lanes.load(a.as_ptr().add(start), width), lanes.load(b.as_ptr().add(start), width))
        };
        total = lanes.add(total, lanes.sum_bytes(lanes.count_in_bytes(lanes.and(a, b))));
    });
    lanes.sum_lanes(total) as u32
}

#[inline(always)]
pub fn scan<L: Lanes, const W: usize>(
    lanes: L,
    mask: [u64; W],
    planes: [&[u64]; W],
    first: usize,
    min_count: u32,
    hits: &mut [Hit],
) -> usize {
    const { assert!(W * 8 <= u8::MAX as usize && L::LANES <= SPARE_HITS) };
    let len = common_len(planes);
    assert!(hits.len() >= len + SPARE_HITS);
    // Lanes past the end count zero bits, so they stay under this floor.
    let floor = lanes.splat(Hit::new(min_count, 0).0 - 1);
    let mut positions = lanes.add(lanes.lane_numbers(), lanes.splat(first as u64));
    let mut n_hits = 0;
    for_registers!(L::LANES, len, |start, width| {
        let mut byte_counts = lanes.splat(0);
        for (plane, mask) in planes.iter().zip(mask) {
            // SAFETY: `width <= LANES`, and `start + width <= len`, which every plane has.
            let words = unsafe { lanes.load(plane.as_ptr().add(start), width) };
            let common = lanes.and(words, lanes.splat(mask));
            byte_counts = lanes.add(byte_counts, lanes.count_in_bytes(common));
        }
        let found = lanes.or(lanes.shift_up(lanes.sum_bytes(byte_counts), 32), positions);
        // SAFETY: `n_hits <= start <= len`, so `SPARE_HITS >= LANES` slots follow, and a `Hit`
        // is a transparent `u64`.
        n_hits += unsafe { lanes.store_above(found, floor, hits.as_mut_ptr().add(n_hits).cast()) };
        positions = lanes.add(positions, lanes.splat(L::LANES as u64));
    });
    let _ = positions;
    n_hits
}

#[inline(always)]
pub fn any_superset<L: Lanes, const W: usize>(
    lanes: L,
    mask: [u64; W],
    planes: [&[u64]; W],
) -> bool {
    let len = common_len(planes);
    for_registers!(L::LANES, len, |start, width| {
        // Lanes past the end lack the whole mask, which is not empty.
        let mut lacking = lanes.splat(0);
        for (plane, mask) in planes.iter().zip(mask) {
            // SAFETY: `width <= LANES`, and `start + width <= len`, which every plane has.
            let words = unsafe { lanes.load(plane.as_ptr().add(start), width) };
            lacking = lanes.or(lacking, lanes.without(lanes.splat(mask), words));
        }
        if lanes.any_zero(lacking) {
            return true;
        }
    });
    false
}

/// Masks of no more than `BITS` share a lane with others.
#[inline(always)]
pub fn count_supersets<L: Lanes, const BITS: u32>(
    lanes: L,
    (masks, len): (&[u64], usize),
    words: &[u64],
    counts: &mut [u64],
) {
    let (n_parts, low) = (64 / BITS as usize, lanes.splat(u64::MAX >> (64 - BITS)));
    assert!(
        n_parts * L::LANES <= SPARE_MASKS && masks.len().min(counts.len()) >= len + SPARE_MASKS
    );
    let mut start = 0;
    while start < len {
        let (mut run, mut totals) = (lanes.splat(0), lanes.splat(0));
        for part in (0..n_parts).rev() {
            // SAFETY: `start < len`, so by the assertion a register for each part follows.
            let part = unsafe { lanes.load(masks.as_ptr().add(start + part * L::LANES), L::LANES) };
            run = lanes.or(lanes.shift_up(run, BITS), lanes.and(part, low));
        }
        for &word in words {
            totals = lanes.count_within::<BITS>(totals, run, word);
        }
        for part in 0..n_parts {
            // SAFETY: as above.
            unsafe {
                lanes
                    .store(lanes.and(totals, low), counts.as_mut_ptr().add(start + part * L::LANES))
            };
            totals = lanes.shift_down(totals, BITS);
        }
        start += n_parts * L::LANES;
    }
}

#[inline(always)]
fn common_len<const W: usize>(planes: [&[u64]; W]) -> usize {
    let len = planes[0].len();
    assert!(planes.iter().all(|plane| plane.len() == len));
    len
}
