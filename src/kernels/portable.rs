//! The scalar twin of every kernel: what runs on any processor.

use super::hit::Hit;
use super::registers::Floats;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Portable;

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
pub fn count_supersets(masks: &[u64], words: &[u64], counts: &mut [u64]) {
    for (count, mask) in counts.iter_mut().zip(masks) {
        *count = words.iter().filter(|&word| mask & !word == 0).count() as u64;
    }
}

#[inline(always)]
pub fn select(rows: (&[u64], &[u32]), wanted: u64, out: (&mut [u64], &mut [u32])) -> usize {
    let mut len = 0;
    for (&word, &weight) in rows.0.iter().zip(rows.1) {
        (out.0[len], out.1[len]) = (word, weight);
        len += usize::from(word & wanted == wanted);
    }
    len
}

#[inline(always)]
pub fn at_least(counts: &[u32], first: usize, min_count: u32, hits: &mut [Hit]) -> usize {
    let (mut position, mut n_hits) = (first, 0);
    in_runs(counts, |count| {
        hits[n_hits] = Hit::new(count, position);
        n_hits += usize::from(count >= min_count);
        position += 1;
    });
    n_hits
}

/// Carries on after `done` pairs, of which `len` were kept.
#[inline(always)]
pub fn renumber(
    keys: &mut [u32],
    partners: &mut [u32],
    numbers: &[u32],
    [done, mut len]: [usize; 2],
) -> usize {
    for start in (done..keys.len()).step_by(64) {
        let mut kept = 0u64;
        for (place, key) in keys[start..].iter_mut().take(64).enumerate() {
            *key = numbers[*key as usize];
            kept |= u64::from(*key > 0) << place;
        }
        while kept != 0 {
            let at = start + kept.trailing_zeros() as usize;
            (keys[len], partners[len]) = (keys[at] - 1, partners[at]);
            (kept, len) = (kept & (kept - 1), len + 1);
        }
    }
    len
}

/// Each bit of each byte, as a lane of all ones or all zeros.
static BYTE_LANES: [[u32; 8]; 256] = {
    let (mut table, mut at) = ([[0; 8]; 256], 0);
    while at < 256 * 8 {
        table[at / 8][at % 8] = if (at / 8) >> (at % 8) & 1 == 1 { u32::MAX } else { 0 };
        at += 1;
    }
    table
};

#[inline(always)]
pub fn weigh(rows: (&[u64], &[u32]), n_bits: usize) -> [u32; 64] {
    let mut totals = [0; 64];
    for (part, totals) in totals.chunks_exact_mut(16).enumerate().take(n_bits.div_ceil(16)) {
        let mut sums = [[0u32; 8]; 2];
        for (&word, &weight) in rows.0.iter().zip(rows.1) {
            let bytes = ((word >> (16 * part)) as u16).to_le_bytes();
            for (sums, byte) in sums.iter_mut().zip(bytes) {
                let lanes = &BYTE_LANES[usize::from(byte)];
                *sums = std::array::from_fn(|k| sums[k] + (lanes[k] & weight));
            }
        }
        totals.copy_from_slice(sums.as_flattened());
    }
    totals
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

/// Visits the `values`, reading several at a time.
///
/// Many hosts forbid a load to pass a store whose address is unknown. A loop that stores where its
/// last load points then waits for every load in turn.
#[inline(always)]
pub(crate) fn in_runs<T: Copy>(values: &[T], mut visit: impl FnMut(T)) {
    let (runs, rest) = values.as_chunks::<8>();
    for &run in runs {
        for value in run {
            visit(value);
        }
    }
    for &value in rest {
        visit(value);
    }
}

impl Floats for Portable {
    type Pulp = pulp::Scalar128b;

    #[inline(always)]
    fn pulp(self) -> Self::Pulp {
        pulp::Scalar128b
    }
}
