//! The operations on bitmaps that each instruction set provides.

use super::hit::Hit;
use super::portable;
use super::portable::Portable;
use super::registers::Floats;

/// The operations on bitmaps. A value of an implementing type proves that this CPU can run them.
///
/// Short bitmaps come as `W` planes of equal length: `planes[w][i]` is word `w` of bitmap `i`.
/// One register then holds the same word of several bitmaps.
pub(crate) trait Kernels: Floats + Send + Sync {
    /// Runs `body` with this instruction set enabled.
    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        body()
    }

    /// The number of bits set in both of two equally long bitmaps.
    #[inline(always)]
    fn count_common(self, a: &[u64], b: &[u64]) -> u32 {
        portable::count_common(a, b)
    }

    /// Writes a hit for each bitmap that shares at least `min_count` ≥ 1 bits with `mask`, and
    /// returns how many. Positions count from `first`. `hits` needs a slot for each bitmap, plus
    /// `SPARE_HITS`.
    #[inline(always)]
    fn scan<const W: usize>(
        self,
        mask: [u64; W],
        planes: [&[u64]; W],
        first: usize,
        min_count: u32,
        hits: &mut [Hit],
    ) -> usize {
        portable::scan(mask, planes, first, min_count, hits)
    }

    /// Whether some bitmap has every bit of the non-empty `mask`.
    #[inline(always)]
    fn any_superset<const W: usize>(self, mask: [u64; W], planes: [&[u64]; W]) -> bool {
        portable::any_superset(mask, planes)
    }

    /// For each of the first so many `masks`, how many of the `words` have all its bits. None has
    /// more than `n_bits`. `masks` and `counts` need `SPARE_MASKS` further slots.
    #[inline(always)]
    fn count_supersets(
        self,
        masks: (&[u64], usize),
        _n_bits: usize,
        words: &[u64],
        counts: &mut [u64],
    ) {
        portable::count_supersets(&masks.0[..masks.1], words, counts)
    }

    /// Copies the weighted words that have all the bits of `wanted`, and returns how many. The
    /// outputs need a slot for each word, plus `SPARE_HITS`.
    #[inline(always)]
    fn select(self, rows: (&[u64], &[u32]), wanted: u64, out: (&mut [u64], &mut [u32])) -> usize {
        portable::select(rows, wanted, out)
    }

    /// For each bit, the total weight of the words that have it. None has more than `n_bits`.
    #[inline(always)]
    fn weigh(self, rows: (&[u64], &[u32]), n_bits: usize) -> [u32; 64] {
        portable::weigh(rows, n_bits)
    }

    /// Writes a hit for each of `counts` that is at least `min_count`, as [`Self::scan`] does.
    #[inline(always)]
    fn at_least(self, counts: &[u32], first: usize, min_count: u32, hits: &mut [Hit]) -> usize {
        portable::at_least(counts, first, min_count, hits)
    }

    /// Replaces each key by one less than its entry in `numbers`, and drops it with its partner
    /// where that entry is 0. Returns how many pairs are left.
    #[inline(always)]
    fn renumber(self, keys: &mut [u32], partners: &mut [u32], numbers: &[u32]) -> usize {
        portable::renumber(keys, partners, numbers, [0, 0])
    }

    /// The bits of `word` that lie under `mask`, packed into the low end.
    #[inline(always)]
    fn extract(self, word: u64, mask: u64) -> u64 {
        portable::extract(word, mask)
    }
}

impl Kernels for Portable {}
