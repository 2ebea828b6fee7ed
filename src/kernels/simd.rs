//! The choice of an instruction set at run time.

use super::bits::Kernels;
use super::portable;
use crate::runtime::{Error, Result};

/// An instruction set that this CPU is known to have.
#[derive(Debug, Clone, Copy)]
pub struct Simd(pub(crate) Backend);

#[derive(Debug, Clone, Copy)]
pub(crate) enum Backend {
    Portable(portable::Portable),
    #[cfg(target_arch = "x86_64")]
    Popcnt(super::x86::Popcnt),
    #[cfg(target_arch = "x86_64")]
    Avx2(super::x86::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(super::x86::Avx512),
}

/// Evaluates `$body` with `$kernels` bound to the implementation that `$simd` stands for.
macro_rules! dispatch {
    ($simd:expr, |$kernels:ident| $body:expr) => {
        match $simd.0 {
            $crate::kernels::simd::Backend::Portable($kernels) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::simd::Backend::Popcnt($kernels) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::simd::Backend::Avx2($kernels) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::simd::Backend::Avx512($kernels) => $body,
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
            super::x86::Popcnt::detect().map(Backend::Popcnt),
            #[cfg(target_arch = "x86_64")]
            super::x86::Avx2::detect().map(Backend::Avx2),
            #[cfg(target_arch = "x86_64")]
            super::x86::Avx512::detect().map(Backend::Avx512),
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
