//! Which labels have changed since some sums were taken.

use crate::runtime::Result;
use crate::runtime::memory::collect;

/// How labels have changed.
pub(super) struct Moves<'a> {
    pub labels: &'a [u32],
    /// None if starting afresh is less work than taking members from their earlier clusters.
    pub earlier: Option<&'a [u32]>,
    /// The members whose labels differ, or all of them if there are no earlier ones.
    pub moved: Vec<u32>,
}

impl<'a> Moves<'a> {
    pub fn between(earlier: Option<&'a [u32]>, labels: &'a [u32]) -> Result<Self> {
        let mut moved = collect(0..labels.len() as u32)?;
        if let Some(earlier) = earlier {
            moved.retain(|&at| earlier[at as usize] != labels[at as usize]);
            if 2 * moved.len() > labels.len() {
                return Self::between(None, labels);
            }
        }
        Ok(Self { labels, earlier, moved })
    }

    /// The cluster that `member` joins, with 1, and any that it leaves, with -1.
    #[inline(always)]
    pub fn of(&self, member: u32) -> impl Iterator<Item = (usize, f64)> + Clone + use<> {
        let left = self.earlier.map(|earlier| (earlier[member as usize] as usize, -1.0));
        std::iter::once((self.labels[member as usize] as usize, 1.0)).chain(left)
    }
}
