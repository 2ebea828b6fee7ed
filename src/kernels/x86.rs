//! POPCNT, AVX2 and AVX-512.
//!
//! Each type here has a private field and is built only by its `detect`, so a value of it proves
//! that the CPU has the features. The safety comments below call that "detected".

use std::arch::x86_64::*;

use pulp::Scalar128b;
use pulp::x86::{V3, V4};

use super::bits::Kernels;
use super::hit::{Hit, SPARE_HITS};
use super::registers::Floats;
use super::vector::Lanes;
use super::{portable, vector};

macro_rules! instruction_set {
    ($name:ident, $pulp:ty, $token:expr, $($feature:tt),+) => {
        #[derive(Debug, Clone, Copy)]
        pub(crate) struct $name($pulp);

        impl $name {
            pub fn detect() -> Option<Self> {
                $token.filter(|_| $(is_x86_feature_detected!($feature))&&+).map(Self)
            }

            #[inline(always)]
            fn enable<R>(self, body: impl FnOnce() -> R) -> R {
                $(#[target_feature(enable = $feature)])+
                fn enabled<R>(body: impl FnOnce() -> R) -> R {
                    body()
                }
                // SAFETY: detected.
                unsafe { enabled(body) }
            }
        }

        impl Floats for $name {
            type Pulp = $pulp;

            #[inline(always)]
            fn pulp(self) -> $pulp {
                self.0
            }
        }
    };
}

instruction_set!(Popcnt, Scalar128b, Some(Scalar128b), "popcnt");
instruction_set!(Avx2, V3, V3::try_new(), "popcnt", "bmi1", "bmi2", "fma", "avx2");
instruction_set!(
    Avx512,
    V4,
    V4::try_new(),
    "popcnt",
    "bmi1",
    "bmi2",
    "fma",
    "avx2",
    "avx512f",
    "avx512bw",
    "avx512dq",
    "avx512vl"
);

impl Kernels for Popcnt {
    #[inline(always)]
    fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        self.enable(body)
    }
}

macro_rules! vector_kernels {
    ($name:ident $(, $own:item)*) => {
        impl Kernels for $name {
            $($own)*

            #[inline(always)]
            fn enter<R>(self, body: impl FnOnce() -> R) -> R {
                self.enable(body)
            }

            #[inline(always)]
            fn count_common(self, a: &[u64], b: &[u64]) -> u32 {
                vector::count_common(self, a, b)
            }

            #[inline(always)]
            fn scan<const W: usize>(
                self,
                mask: [u64; W],
                planes: [&[u64]; W],
                first: usize,
                min_count: u32,
                hits: &mut [Hit],
            ) -> usize {
                vector::scan(self, mask, planes, first, min_count, hits)
            }

            #[inline(always)]
            fn any_superset<const W: usize>(self, mask: [u64; W], planes: [&[u64]; W]) -> bool {
                vector::any_superset(self, mask, planes)
            }

            #[inline(always)]
            fn count_supersets(self, masks: (&[u64], usize), n_bits: usize, words: &[u64], counts: &mut [u64]) {
                match n_bits {
                    ..=16 if words.len() < 1 << 16 => vector::count_supersets::<_, 16>(self, masks, words, counts),
                    ..=32 => vector::count_supersets::<_, 32>(self, masks, words, counts),
                    _ => vector::count_supersets::<_, 64>(self, masks, words, counts),
                }
            }

            #[inline(always)]
            fn extract(self, word: u64, mask: u64) -> u64 {
                // SAFETY: detected.
                unsafe { _pext_u64(word, mask) }
            }
        }
    };
}

vector_kernels!(
    Avx2,
    #[inline(always)]
    fn at_least(self, counts: &[u32], first: usize, min_count: u32, hits: &mut [Hit]) -> usize {
        let (runs, rest) = counts.as_chunks::<64>();
        let mut n_hits = 0;
        for (start, run) in (first..).step_by(64).zip(runs) {
            let eights = run.as_chunks::<8>().0.iter().rev();
            let mut found = eights
                .fold(0, |bits, &own| bits << 8 | u64::from(self.mark_at_least(own, min_count)));
            while found != 0 {
                let at = found.trailing_zeros() as usize % 64;
                hits[n_hits] = Hit::new(run[at], start + at);
                (found, n_hits) = (found & (found - 1), n_hits + 1);
            }
        }
        n_hits + portable::at_least(rest, first + 64 * runs.len(), min_count, &mut hits[n_hits..])
    },
    #[inline(always)]
    fn renumber(self, keys: &mut [u32], partners: &mut [u32], numbers: &[u32]) -> usize {
        let (done, mut len) = (keys.len() / 8 * 8, 0);
        for start in (0..done).step_by(8) {
            let (old, others) = (&keys[start..start + 8], &partners[start..start + 8]);
            // Plain loads are quicker than AMD's gather.
            let new: [u32; 8] = std::array::from_fn(|lane| numbers[old[lane] as usize]);
            let (others, kept) =
                (std::array::from_fn(|lane| others[lane]), self.mark_at_least(new, 1));
            keys[len..len + 8].copy_from_slice(&self.pack(new.map(|n| n.wrapping_sub(1)), kept));
            partners[len..len + 8].copy_from_slice(&self.pack(others, kept));
            len += kept.count_ones() as usize;
        }
        portable::renumber(keys, partners, numbers, [done, len])
    }
);
vector_kernels!(
    Avx512,
    #[inline(always)]
    fn select(self, rows: (&[u64], &[u32]), wanted: u64, out: (&mut [u64], &mut [u32])) -> usize {
        let ((words, _), (weights, _)) = (rows.0.as_chunks::<8>(), rows.1.as_chunks::<8>());
        assert!(out.0.len().min(out.1.len()) >= rows.0.len());
        let mut len = 0;
        for (words, weights) in words.iter().zip(weights) {
            // SAFETY: detected. Each chunk fills its register. `len` is at most the words before
            // this chunk, so by the assertion both outputs have room for eight more.
            unsafe {
                let words = _mm512_loadu_si512(words.as_ptr().cast());
                let weights = _mm256_loadu_si256(weights.as_ptr().cast());
                let chosen = _mm512_cmpeq_epi64_mask(
                    self.and(words, self.splat(wanted)),
                    self.splat(wanted),
                );
                _mm512_storeu_si512(
                    out.0.as_mut_ptr().add(len).cast(),
                    _mm512_maskz_compress_epi64(chosen, words),
                );
                _mm256_storeu_si256(
                    out.1.as_mut_ptr().add(len).cast(),
                    _mm256_maskz_compress_epi32(chosen, weights),
                );
                len += chosen.count_ones() as usize;
            }
        }
        let rest = (&rows.0[8 * words.len()..], &rows.1[8 * words.len()..]);
        len + portable::select(rest, wanted, (&mut out.0[len..], &mut out.1[len..]))
    },
    #[inline(always)]
    fn at_least(self, counts: &[u32], first: usize, min_count: u32, hits: &mut [Hit]) -> usize {
        assert!(hits.len() >= counts.len() + SPARE_HITS);
        let (floor, mut n_hits) = (self.splat((u64::from(min_count) << 32) - 1), 0);
        let mut positions = self.add(self.lane_numbers(), self.splat(first as u64));
        for run in counts.chunks(8) {
            // SAFETY: detected, and lanes beyond the run are not read. `n_hits` is at most the
            // counts before this run, so by the assertion there is room for eight more.
            unsafe {
                let counts =
                    _mm256_maskz_loadu_epi32(((1u32 << run.len()) - 1) as u8, run.as_ptr().cast());
                let found = self.or(self.shift_up(_mm512_cvtepu32_epi64(counts), 32), positions);
                n_hits += self.store_above(found, floor, hits.as_mut_ptr().add(n_hits).cast());
            }
            positions = self.add(positions, self.splat(8));
        }
        n_hits
    },
    #[inline(always)]
    fn renumber(self, keys: &mut [u32], partners: &mut [u32], numbers: &[u32]) -> usize {
        assert!(keys.len() == partners.len() && numbers.len() <= i32::MAX as usize);
        let mut len = 0;
        for start in (0..keys.len()).step_by(16) {
            let wanted = ((1u32 << (keys.len() - start).min(16)) - 1) as u16;
            // SAFETY: detected. Only the `wanted` lanes are touched, from `start` or from `len`,
            // which is no later. Only keys below the length of `numbers` are looked up.
            unsafe {
                let old = _mm512_maskz_loadu_epi32(wanted, keys.as_ptr().add(start).cast());
                let others = _mm512_maskz_loadu_epi32(wanted, partners.as_ptr().add(start).cast());
                let known = _mm512_mask_cmplt_epu32_mask(
                    wanted,
                    old,
                    _mm512_set1_epi32(numbers.len() as i32),
                );
                let new = _mm512_mask_i32gather_epi32::<4>(
                    self.splat(0),
                    known,
                    old,
                    numbers.as_ptr().cast(),
                );
                let (kept, new) =
                    (_mm512_test_epi32_mask(new, new), _mm512_sub_epi32(new, _mm512_set1_epi32(1)));
                _mm512_mask_storeu_epi32(
                    keys.as_mut_ptr().add(len).cast(),
                    wanted,
                    _mm512_maskz_compress_epi32(kept, new),
                );
                _mm512_mask_storeu_epi32(
                    partners.as_mut_ptr().add(len).cast(),
                    wanted,
                    _mm512_maskz_compress_epi32(kept, others),
                );
                len += kept.count_ones() as usize;
            }
        }
        len
    },
    #[inline(always)]
    fn weigh(self, rows: (&[u64], &[u32]), n_bits: usize) -> [u32; 64] {
        match n_bits.div_ceil(16) {
            0 | 1 => self.weigh_parts::<1>(rows),
            2 => self.weigh_parts::<2>(rows),
            3 => self.weigh_parts::<3>(rows),
            _ => self.weigh_parts::<4>(rows),
        }
    }
);

impl Avx512 {
    /// Sixteen bits of a word are the mask of an addition.
    #[inline(always)]
    fn weigh_parts<const N: usize>(self, rows: (&[u64], &[u32])) -> [u32; 64] {
        // SAFETY: detected, no memory is touched, and any bits make a valid array of integers.
        unsafe {
            let mut sums = [_mm512_setzero_si512(); 4];
            for (&word, &weight) in rows.0.iter().zip(rows.1) {
                let weight = _mm512_set1_epi32(weight as i32);
                for (part, sum) in sums[..N].iter_mut().enumerate() {
                    *sum = _mm512_mask_add_epi32(*sum, (word >> (16 * part)) as u16, *sum, weight);
                }
            }
            std::mem::transmute::<[__m512i; 4], [u32; 64]>(sums)
        }
    }
}

/// Defines trait methods that touch registers alone.
macro_rules! register_methods {
    ($(fn $name:ident($($argument:ident: $kind:ty),*) -> $output:ty $body:block)+) => {$(
        #[inline(always)]
        fn $name(self, $($argument: $kind),*) -> $output {
            // SAFETY: detected, and no memory is touched.
            unsafe { $body }
        }
    )+};
}

/// The set bits in each of 0..8 and 8..16, a byte apiece: the table that a byte shuffle reads.
const NIBBLE_COUNTS: [i64; 2] = [0x0302_0201_0201_0100, 0x0403_0302_0302_0201];

/// For each choice among four lanes, the 32-bit shuffle that packs the chosen ones together.
static PACKING: [[u32; 8]; 16] = {
    let mut table = [[0; 8]; 16];
    let mut choice = 0;
    while choice < 16 {
        let (mut half, mut packed) = (0, 0);
        while half < 8 {
            if choice >> (half / 2) & 1 == 1 {
                table[choice][packed] = half;
                packed += 1;
            }
            half += 1;
        }
        choice += 1;
    }
    table
};

/// For each choice among eight lanes, the chosen ones in order, a byte apiece.
static CHOSEN_LANES: [u64; 256] = {
    let (mut table, mut at) = ([0; 256], 256 * 8);
    while at > 0 {
        at -= 1;
        if (at / 8) >> (at % 8) & 1 == 1 {
            table[at / 8] = table[at / 8] << 8 | (at % 8) as u64;
        }
    }
    table
};

impl Avx2 {
    register_methods! {
        fn mark_at_least(values: [u32; 8], least: u32) -> u8 {
            let values = pulp::cast(values);
            let is_enough = _mm256_cmpeq_epi32(values, _mm256_max_epu32(values, _mm256_set1_epi32(least as i32)));
            _mm256_movemask_ps(_mm256_castsi256_ps(is_enough)) as u8
        }
        fn pack(values: [u32; 8], chosen: u8) -> [u32; 8] {
            let lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(CHOSEN_LANES[usize::from(chosen)] as i64));
            pulp::cast(_mm256_permutevar8x32_epi32(pulp::cast(values), lanes))
        }
    }
}

impl Lanes for Avx2 {
    type Register = __m256i;
    const LANES: usize = 4;

    register_methods! {
        fn splat(word: u64) -> __m256i { _mm256_set1_epi64x(word as i64) }
        fn lane_numbers() -> __m256i { _mm256_setr_epi64x(0, 1, 2, 3) }
        fn and(a: __m256i, b: __m256i) -> __m256i { _mm256_and_si256(a, b) }
        fn or(a: __m256i, b: __m256i) -> __m256i { _mm256_or_si256(a, b) }
        fn without(a: __m256i, b: __m256i) -> __m256i { _mm256_andnot_si256(b, a) }
        fn add(a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi64(a, b) }
        fn shift_up(a: __m256i, by: u32) -> __m256i { _mm256_sll_epi64(a, _mm_cvtsi32_si128(by as i32)) }
        fn shift_down(a: __m256i, by: u32) -> __m256i { _mm256_srl_epi64(a, _mm_cvtsi32_si128(by as i32)) }
        fn sum_bytes(a: __m256i) -> __m256i { _mm256_sad_epu8(a, _mm256_setzero_si256()) }
        fn count_in_bytes(a: __m256i) -> __m256i {
            let table = _mm256_broadcastsi128_si256(_mm_set_epi64x(NIBBLE_COUNTS[1], NIBBLE_COUNTS[0]));
            let nibble = _mm256_set1_epi8(0x0f);
            let low = _mm256_and_si256(a, nibble);
            let high = _mm256_and_si256(_mm256_srli_epi64::<4>(a), nibble);
            _mm256_add_epi8(_mm256_shuffle_epi8(table, low), _mm256_shuffle_epi8(table, high))
        }
        fn sum_lanes(a: __m256i) -> u64 {
            let pair = _mm_add_epi64(_mm256_castsi256_si128(a), _mm256_extracti128_si256::<1>(a));
            (_mm_cvtsi128_si64(pair) + _mm_extract_epi64::<1>(pair)) as u64
        }
        fn any_zero(a: __m256i) -> bool {
            _mm256_movemask_epi8(_mm256_cmpeq_epi64(a, _mm256_setzero_si256())) != 0
        }
    }

    #[inline(always)]
    unsafe fn load(self, words: *const u64, len: usize) -> __m256i {
        // SAFETY: detected; masked-off lanes are not read, and the caller vouches for the rest.
        unsafe {
            let wanted = _mm256_cmpgt_epi64(self.splat(len as u64), self.lane_numbers());
            _mm256_maskload_epi64(words.cast(), wanted)
        }
    }

    #[inline(always)]
    fn count_within<const BITS: u32>(self, totals: __m256i, masks: __m256i, word: u64) -> __m256i {
        let zero = self.splat(0);
        // SAFETY: detected, and no memory is touched.
        unsafe {
            match BITS {
                16 => _mm256_sub_epi16(
                    totals,
                    _mm256_cmpeq_epi16(self.without(masks, _mm256_set1_epi16(word as i16)), zero),
                ),
                32 => _mm256_sub_epi32(
                    totals,
                    _mm256_cmpeq_epi32(self.without(masks, _mm256_set1_epi32(word as i32)), zero),
                ),
                _ => _mm256_sub_epi64(
                    totals,
                    _mm256_cmpeq_epi64(self.without(masks, self.splat(word)), zero),
                ),
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, values: __m256i, out: *mut u64) {
        // SAFETY: detected, and the caller vouches for `out`.
        unsafe { _mm256_storeu_si256(out.cast(), values) }
    }

    #[inline(always)]
    unsafe fn store_above(self, values: __m256i, floor: __m256i, out: *mut u64) -> usize {
        // SAFETY: detected; a row of the table fills one register, and the caller vouches for
        // `out`.
        unsafe {
            let chosen = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(values, floor)));
            let shuffle = _mm256_loadu_si256(PACKING[chosen as usize].as_ptr().cast());
            _mm256_storeu_si256(out.cast(), _mm256_permutevar8x32_epi32(values, shuffle));
            chosen.count_ones() as usize
        }
    }
}

impl Lanes for Avx512 {
    type Register = __m512i;
    const LANES: usize = 8;

    register_methods! {
        fn splat(word: u64) -> __m512i { _mm512_set1_epi64(word as i64) }
        fn lane_numbers() -> __m512i { _mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7) }
        fn and(a: __m512i, b: __m512i) -> __m512i { _mm512_and_si512(a, b) }
        fn or(a: __m512i, b: __m512i) -> __m512i { _mm512_or_si512(a, b) }
        fn without(a: __m512i, b: __m512i) -> __m512i { _mm512_andnot_si512(b, a) }
        fn add(a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi64(a, b) }
        fn shift_up(a: __m512i, by: u32) -> __m512i { _mm512_sll_epi64(a, _mm_cvtsi32_si128(by as i32)) }
        fn shift_down(a: __m512i, by: u32) -> __m512i { _mm512_srl_epi64(a, _mm_cvtsi32_si128(by as i32)) }
        fn sum_bytes(a: __m512i) -> __m512i { _mm512_sad_epu8(a, _mm512_setzero_si512()) }
        fn count_in_bytes(a: __m512i) -> __m512i {
            let table = _mm512_broadcast_i32x4(_mm_set_epi64x(NIBBLE_COUNTS[1], NIBBLE_COUNTS[0]));
            let nibble = _mm512_set1_epi8(0x0f);
            let low = _mm512_and_si512(a, nibble);
            let high = _mm512_and_si512(_mm512_srli_epi64::<4>(a), nibble);
            _mm512_add_epi8(_mm512_shuffle_epi8(table, low), _mm512_shuffle_epi8(table, high))
        }
        fn sum_lanes(a: __m512i) -> u64 { _mm512_reduce_add_epi64(a) as u64 }
        fn any_zero(a: __m512i) -> bool { _mm512_testn_epi64_mask(a, a) != 0 }
    }

    #[inline(always)]
    unsafe fn load(self, words: *const u64, len: usize) -> __m512i {
        // SAFETY: detected; masked-off lanes are not read, and the caller vouches for the rest.
        unsafe { _mm512_maskz_loadu_epi64(((1u32 << len) - 1) as u8, words.cast()) }
    }

    #[inline(always)]
    fn count_within<const BITS: u32>(self, totals: __m512i, masks: __m512i, word: u64) -> __m512i {
        let minus_one = self.splat(u64::MAX);
        // SAFETY: detected, and no memory is touched.
        unsafe {
            match BITS {
                16 => _mm512_mask_sub_epi16(
                    totals,
                    _mm512_testn_epi16_mask(masks, _mm512_set1_epi16(!word as i16)),
                    totals,
                    minus_one,
                ),
                32 => _mm512_mask_sub_epi32(
                    totals,
                    _mm512_testn_epi32_mask(masks, _mm512_set1_epi32(!word as i32)),
                    totals,
                    minus_one,
                ),
                _ => _mm512_mask_sub_epi64(
                    totals,
                    _mm512_testn_epi64_mask(masks, self.splat(!word)),
                    totals,
                    minus_one,
                ),
            }
        }
    }

    #[inline(always)]
    unsafe fn store(self, values: __m512i, out: *mut u64) {
        // SAFETY: detected, and the caller vouches for `out`.
        unsafe { _mm512_storeu_si512(out.cast(), values) }
    }

    #[inline(always)]
    unsafe fn store_above(self, values: __m512i, floor: __m512i, out: *mut u64) -> usize {
        // SAFETY: detected, and the caller vouches for `out`.
        unsafe {
            let chosen = _mm512_cmpgt_epi64_mask(values, floor);
            _mm512_storeu_si512(out.cast(), _mm512_maskz_compress_epi64(chosen, values));
            chosen.count_ones() as usize
        }
    }
}
