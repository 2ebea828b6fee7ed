//! Registers of `f64` in AVX2 and AVX-512. As in `x86`, a value of either type is "detected".

use std::arch::x86_64::*;

use super::floats::Floats;
use super::x86::{Avx2, Avx512, register_methods};

/// Defines the methods of [`Floats`] that touch memory, from their intrinsics.
macro_rules! memory_methods {
    ($load:ident, $load_f32:ident, $convert:ident, $store:ident) => {
        #[inline(always)]
        unsafe fn read(self, values: *const f64) -> Self::Vector {
            // SAFETY: detected, and the caller promises a register's worth of values.
            unsafe { $load(values) }
        }

        #[inline(always)]
        unsafe fn widen(self, values: *const f32) -> Self::Vector {
            // SAFETY: detected, and the caller promises a value for each lane.
            unsafe { $convert($load_f32(values)) }
        }

        #[inline(always)]
        unsafe fn write(self, vector: Self::Vector, out: *mut f64) {
            // SAFETY: detected, and the caller promises room for a register.
            unsafe { $store(out, vector) }
        }
    };
}

impl Floats for Avx2 {
    type Vector = __m256d;
    const WIDTH: usize = 4;

    memory_methods!(_mm256_loadu_pd, _mm_loadu_ps, _mm256_cvtps_pd, _mm256_storeu_pd);
    register_methods! {
        fn fill(value: f64) -> __m256d { _mm256_set1_pd(value) }
        fn centre(cells: __m256d, shift: __m256d) -> __m256d {
            _mm256_and_pd(_mm256_sub_pd(cells, shift), _mm256_cmp_pd::<_CMP_ORD_Q>(cells, cells))
        }
        fn mul_add(a: __m256d, b: __m256d, c: __m256d) -> __m256d { _mm256_fmadd_pd(a, b, c) }
        fn sub(a: __m256d, b: __m256d) -> __m256d { _mm256_sub_pd(a, b) }
        fn mul(a: __m256d, b: __m256d) -> __m256d { _mm256_mul_pd(a, b) }
        fn max(a: __m256d, b: __m256d) -> __m256d { _mm256_max_pd(a, b) }
        fn low_bits_as_exponents(vector: __m256d) -> __m256d {
            _mm256_castsi256_pd(_mm256_slli_epi64::<52>(_mm256_castpd_si256(vector)))
        }
        fn total(vector: __m256d) -> f64 {
            let pair = _mm_add_pd(_mm256_castpd256_pd128(vector), _mm256_extractf128_pd::<1>(vector));
            _mm_cvtsd_f64(_mm_add_sd(pair, _mm_unpackhi_pd(pair, pair)))
        }
    }
}

impl Floats for Avx512 {
    type Vector = __m512d;
    const WIDTH: usize = 8;
    const HAS_32_REGISTERS: bool = true;

    memory_methods!(_mm512_loadu_pd, _mm256_loadu_ps, _mm512_cvtps_pd, _mm512_storeu_pd);
    register_methods! {
        fn fill(value: f64) -> __m512d { _mm512_set1_pd(value) }
        fn centre(cells: __m512d, shift: __m512d) -> __m512d {
            _mm512_maskz_sub_pd(_mm512_cmp_pd_mask::<_CMP_ORD_Q>(cells, cells), cells, shift)
        }
        fn mul_add(a: __m512d, b: __m512d, c: __m512d) -> __m512d { _mm512_fmadd_pd(a, b, c) }
        fn sub(a: __m512d, b: __m512d) -> __m512d { _mm512_sub_pd(a, b) }
        fn mul(a: __m512d, b: __m512d) -> __m512d { _mm512_mul_pd(a, b) }
        fn max(a: __m512d, b: __m512d) -> __m512d { _mm512_max_pd(a, b) }
        fn low_bits_as_exponents(vector: __m512d) -> __m512d {
            _mm512_castsi512_pd(_mm512_slli_epi64::<52>(_mm512_castpd_si512(vector)))
        }
        fn total(vector: __m512d) -> f64 { _mm512_reduce_add_pd(vector) }
    }
}
