//! Kernels for bitmaps and floats, once for each instruction set, chosen at run time.
//!
//! An engine is generic over `Kernels` and picks its implementation once, with `dispatch!`.
//! Its hot code runs inside `Kernels::enter` and is `#[inline(always)]`, so that the compiler
//! builds all of it with that instruction set.

#![allow(unsafe_code)]

mod bits;
mod floats;
pub(crate) mod gaussian;
mod hit;
pub(crate) mod lanes;
mod portable;
mod prefetch;
mod registers;
pub(crate) mod simd;
#[cfg(test)]
mod tests;
mod thin;
#[cfg(target_arch = "x86_64")]
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub(crate) use bits::Kernels;
pub(crate) use floats::{Patch, add_fibers, centre, dot_fibers};
pub(crate) use hit::{Hit, SPARE_HITS, SPARE_MASKS};
pub(crate) use portable::in_runs;
pub(crate) use prefetch::prefetch;
pub(crate) use registers::{Floats, Real};
pub use simd::Simd;
pub(crate) use simd::dispatch;
pub(crate) use thin::{combine, ln, scatter_add};
