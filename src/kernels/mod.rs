//! Kernels for bitmaps and floats, once for each instruction set, chosen at run time.
//!
//! An engine is generic over [`Kernels`] and picks its implementation once, with [`dispatch!`].
//! Its hot code runs inside [`Kernels::enter`] and is `#[inline(always)]`, so that the compiler
//! builds all of it with that instruction set.

#![allow(unsafe_code)]

mod floats;
pub(crate) mod gaussian;
pub(crate) mod lanes;
mod portable;
#[cfg(test)]
mod tests;
mod thin;
#[cfg(target_arch = "x86_64")]
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(target_arch = "x86_64")]
mod x86_floats;

pub(crate) use floats::{Floats, Patch, Real, add_lines, centre, dot_lines};
pub(crate) use thin::{combine, ln, spread};

use crate::{Error, Result};

/// Vector code writes whole registers, so an output needs this many slots beyond its hits.
pub(crate) const SPARE_HITS: usize = 8;

/// A bitmap's position and how many bits it shares with a mask. Hits sort by that count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(crate) struct Hit(u64);

impl Hit {
    #[inline(always)]
    pub fn new(count: u32, position: usize) -> Self {
        Self(u64::from(count) << 32 | position as u64)
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn position(self) -> usize {
        self.0 as u32 as usize
    }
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

/// The operations on bitmaps. A value of an implementing type proves that this CPU can run them.
///
/// Short bitmaps come as `W` planes of equal length: `planes[w][i]` is word `w` of bitmap `i`.
/// One register then holds the same word of several bitmaps.
pub(crate) trait Kernels: floats::Floats + Send + Sync {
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
    /// [`SPARE_HITS`].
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

    /// Copies the weighted words that have all the bits of `wanted`, and returns how many. The
    /// outputs need a slot for each word, plus [`SPARE_HITS`].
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

/// An instruction set that this CPU is known to have.
#[derive(Debug, Clone, Copy)]
pub struct Simd(pub(crate) Backend);

#[derive(Debug, Clone, Copy)]
pub(crate) enum Backend {
    Portable(portable::Portable),
    #[cfg(target_arch = "x86_64")]
    Popcnt(x86::Popcnt),
    #[cfg(target_arch = "x86_64")]
    Avx2(x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(x86::Avx512),
}

/// Evaluates `$body` with `$kernels` bound to the implementation that `$simd` stands for.
macro_rules! dispatch {
    ($simd:expr, |$kernels:ident| $body:expr) => {
        match $simd.0 {
            $crate::kernels::Backend::Portable($kernels) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Backend::Popcnt($kernels) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Backend::Avx2($kernels) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Backend::Avx512($kernels) => $body,
        }
    };
}
pub(crate) use dispatch;

impl Simd {
    /// Every instruction set that this CPU has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let backends = [
            Some(Backend::Portable(portable::Portable)),
            #[cfg(target_arch = "x86_64")]
            x86::Popcnt::detect().map(Backend::Popcnt),
            #[cfg(target_arch = "x86_64")]
            x86::Avx2::detect().map(Backend::Avx2),
            #[cfg(target_arch = "x86_64")]
            x86::Avx512::detect().map(Backend::Avx512),
        ];
        backends.into_iter().flatten().map(Self)
    }

    /// The fastest instruction set that this CPU has.
    pub fn best() -> Self {
        Self::available().last().expect("the portable kernels run everywhere")
    }

    /// The instruction set of that name, if this CPU has it.
    pub fn named(name: &str) -> Result<Self> {
        Self::available().find(|simd| simd.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let offered = Self::available().map(Self::name).collect::<Vec<_>>().join(", ");
            Error::Invalid(format!("GINGHAM_SIMD is '{name}', but this CPU offers {offered}"))
        })
    }

    /// Runs plain loops with this instruction set enabled. `body` must be `#[inline(always)]`.
    #[inline(always)]
    pub(crate) fn enter<R>(self, body: impl FnOnce() -> R) -> R {
        dispatch!(self, |kernels| kernels.enter(body))
    }

    /// The name that [`Self::named`] takes.
    pub fn name(self) -> &'static str {
        match self.0 {
            Backend::Portable(_) => "portable",
            #[cfg(target_arch = "x86_64")]
            Backend::Popcnt(_) => "popcnt",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512(_) => "avx512",
        }
    }
}
