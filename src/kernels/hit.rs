//! What a scan of bitmaps finds.

/// Vector code writes whole registers, so an output needs this many slots beyond its hits.
pub(crate) const SPARE_HITS: usize = 8;
/// Likewise for a register of the shortest masks.
pub(crate) const SPARE_MASKS: usize = 32;

/// A bitmap's position and how many bits it shares with a mask. Hits sort by that count.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub(crate) struct Hit(pub(super) u64);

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
